"""The lines of a PyTorch script that trains on a source with the config in pipeline.yaml."""

from dataclasses import replace

from augment.formats.split_names import same_split
from augment.storage.source import Source

_TRAINING = """import augment
from torch.utils.data import DataLoader

pipeline = augment.Pipeline.load("pipeline.yaml")
{note}data = augment.Augmented({opened}, pipeline)
loader = DataLoader(data, batch_size=32, shuffle=True, collate_fn=augment.collate)
{validation}for epoch in range(10):
    data.set_epoch(epoch)
    for batch in loader:
        images = batch["image"]  # With "label", "boxes", "box_labels" and "mask" where there are any.
{mixed}"""
_MIXED = """        targets = batch["label_vector"]  # Each class's share, which cross_entropy takes as it is.
"""
_VALIDATION = """held_out = augment.Augmented({opened}, pipeline.for_eval())
held_out_loader = DataLoader(held_out, batch_size=32, collate_fn=augment.collate)
"""


def training_lines(source: Source, splits: list[str], held_out: list[str], mixes_labels: bool = False) -> str:
    """Of several splits, it trains on one, and measures on one of those that are `held_out`."""
    mixed = _MIXED if mixes_labels else ""
    if len(splits) < 2:
        return _TRAINING.format(mixed=mixed, note="", opened=_opening(source), validation="")
    training = _first([split for split in splits if split not in held_out] or splits, like="train")
    measured = _first(others, like="val") if (others := [split for split in held_out if split != training]) else None
    unused = [split for split in splits if split not in (training, measured)]
    return _TRAINING.format(
        mixed=mixed,
        note=f"# Splits that are not used here: {', '.join(map(repr, unused))}.\n" if unused else "",
        opened=_opening(replace(source, split=training)),
        validation=_VALIDATION.format(opened=_opening(replace(source, split=measured))) if measured else "",
    )


def _first(splits: list[str], like: str) -> str:
    return next((split for split in splits if same_split(split, like)), splits[0])


def _opening(source: Source) -> str:
    arguments = [repr(source.path), *(f"{name}={value!r}" for name, value in source.options().items())]
    return f"augment.open_dataset({', '.join(arguments)})"
