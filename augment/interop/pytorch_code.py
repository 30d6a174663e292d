"""The lines of a PyTorch script that trains with the config in pipeline.yaml."""

from collections.abc import Collection
from dataclasses import replace
from typing import NamedTuple

from augment.formats.split_names import same_split
from augment.pipeline.added_code import own_op_files
from augment.pipeline.pipeline import Pipeline
from augment.pipeline.training.boxes import MEANINGS
from augment.storage.source import Source

_TRAINING = """import augment
{imports}from torch.utils.data import DataLoader

pipeline = augment.Pipeline.load("pipeline.yaml")
{note}data = augment.Augmented({opened}, pipeline{boxes})
loader = DataLoader(data, batch_size=32, shuffle=True, collate_fn=augment.collate)
{validation}for epoch in range(10):
    data.set_epoch(epoch)
    for batch in loader:
        images = batch["image"]  # With "label", "boxes", "box_labels" and "mask" where there are any.
{targets}"""
_MIXED = """        targets = batch["label_vector"]  # Each class's share, which cross_entropy takes as it is.
"""
_VALIDATION = """held_out = augment.Augmented({opened}, pipeline.for_eval(){boxes})
held_out_loader = DataLoader(held_out, batch_size=32, collate_fn=augment.collate)
"""
_FOR_TORCHVISION = """import augment

pipeline = augment.Pipeline.load("pipeline.yaml")
transform = pipeline.transform()  # In place of your Compose, ToTensor and Normalize included.
eval_transform = pipeline.for_eval().transform()

# A PIL image, an H×W×C array or a C×H×W tensor gives C×H×W float32.
{call}"""
_TORCHVISION_CALLS = {
    "boxes": 'image, target = transform(image, {"boxes": boxes, "labels": labels})  # XYXY, in pixels.\n',
    "mask": "image, mask = transform(image, mask)\n",
}
_FOR_ALBUMENTATIONS = """import augment

pipeline = augment.Pipeline.load("pipeline.yaml")
transform = pipeline.transform({boxes})  # In place of your Compose, ToTensorV2 included.
eval_transform = pipeline.for_eval().transform({boxes})

result = transform(image=image{arguments})
image = result["image"]  # C×H×W float32. For H×W×C, pass channels_first=False to transform().
{meaning}"""


class Trainer(NamedTuple):
    box_format: str
    first_class: int


TRAINERS = {
    "torchvision detection": Trainer("pascal_voc", 1),
    "YOLO, DETR": Trainer("yolo", 0),
    "COCO tools": Trainer("coco", 1),
}
"""Where classes count from 1, 0 is the background."""


class Boxes(NamedTuple):
    trainer: Trainer
    ids: list[int]
    """Of the source's classes, in order."""

    def lines(self) -> str:
        format, first = self.trainer
        boxes = f'        boxes = batch["boxes"]  # For each picture, rows of {MEANINGS[format]}.\n'
        if not self.ids:
            return boxes
        if self.ids == list(range(self.ids[0], self.ids[-1] + 1)):
            shift = first - self.ids[0]
            ids = (
                f'[ids {"-+"[shift > 0]} {abs(shift)} for ids in batch["box_labels"]]'
                if shift
                else 'batch["box_labels"]'
            )
        else:
            ids = f'[torch.searchsorted(torch.tensor({self.ids}), ids){" + 1" * first} for ids in batch["box_labels"]]'
        return f"{boxes}        labels = {ids}  # From {first} to {first + len(self.ids) - 1}.\n"


def with_own_ops(lines: str, pipeline: Pipeline) -> str:
    """They must be declared before the config is read."""
    stems = [name.removesuffix(".py") for name in own_op_files(pipeline)]
    imports = [f"import {stem}" if stem.isidentifier() else f"__import__({stem!r})" for stem in stems]
    return lines.replace(
        "import augment\n", "".join(["import augment\n", *(f"{line}  # Your ops.\n" for line in imports)]), 1
    )


def wrapping_lines(mixes_labels: bool) -> str:
    """For a script's own dataset, where the steps need more than a Compose is given."""
    note = "# Give it your dataset with no transform, such as ImageFolder(path).\n"
    targets = _MIXED * mixes_labels
    return _TRAINING.format(imports="", note=note, opened="your_dataset", boxes="", validation="", targets=targets)


def torchvision_lines(holds: Collection[str]) -> str:
    return _FOR_TORCHVISION.format(
        call=next((call for key, call in _TORCHVISION_CALLS.items() if key in holds), "image = transform(image)\n")
    )


def albumentations_lines(holds: Collection[str], box_format: str) -> str:
    has_boxes = "boxes" in holds
    return _FOR_ALBUMENTATIONS.format(
        boxes=f'box_format="{box_format}"' * has_boxes,
        arguments=", mask=mask" * ("mask" in holds) + ", bboxes=bboxes, labels=labels" * has_boxes,
        meaning=f'bboxes = result["bboxes"]  # {MEANINGS[box_format]}. Labels come back as you gave them.\n'
        * has_boxes,
    )


def training_lines(
    source: Source, splits: list[str], held_out: list[str], mixes_labels: bool = False, boxes: Boxes | None = None
) -> str:
    """Of several splits, it trains on one, and measures on one of those that are `held_out`."""
    parts = {"targets": _MIXED * mixes_labels + (boxes.lines() if boxes else "")}
    parts["boxes"] = f', box_format="{boxes.trainer.box_format}"' if boxes else ""
    parts["imports"] = "import torch\n" * ("torch." in parts["targets"])
    if len(splits) < 2:
        return _TRAINING.format(**parts, note="", opened=_opening(source), validation="")
    training = _first([split for split in splits if split not in held_out] or splits, like="train")
    measured = _first(others, like="val") if (others := [split for split in held_out if split != training]) else None
    unused = [split for split in splits if split not in (training, measured)]
    return _TRAINING.format(
        **parts,
        note=f"# Splits that are not used here: {', '.join(map(repr, unused))}.\n" if unused else "",
        opened=_opening(replace(source, split=training)),
        validation=_VALIDATION.format(**parts, opened=_opening(replace(source, split=measured))) if measured else "",
    )


def _first(splits: list[str], like: str) -> str:
    return next((split for split in splits if same_split(split, like)), splits[0])


def _opening(source: Source) -> str:
    arguments = [repr(source.path), *(f"{name}={value!r}" for name, value in source.options().items())]
    return f"augment.open_dataset({', '.join(arguments)})"
