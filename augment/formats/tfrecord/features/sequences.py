"""A `SequenceExample` as frames, and back."""

from augment.core import limits
from tfrecord_io import Example


def frames(example: Example, most: int | None = None) -> list[Example]:
    """A `SequenceExample` step by step, each as a flat record with the context's features too."""
    lists = {key: example.steps(key) for key in example.lists}
    count = max(map(len, lists.values()), default=0)
    context, count = dict(example), min(count, most or count)
    size = sum(sum(map(len, values)) if values.dtype == object else values.nbytes for values in context.values())
    limits.RECORD_BYTES.check(count * size, f"its context, repeated for {count:,} frames,")
    flat = [
        Example(context | {key: steps[step] for key, steps in lists.items() if step < len(steps)})
        for step in range(count)
    ]
    return flat or [example]


def join_frames(example: Example, flat: list[Example]) -> Example:
    """The inverse of `frames`: writes changed frames back into their sequence."""
    lists = set(example.lists)
    for key in lists:
        example.set_steps(key, [frame[key] for frame in flat if key in frame] if any(key in f for f in flat) else None)
    for key in flat[0]:
        if key not in lists and (len(flat[0][key]) or example.kind(key)):
            example[key] = flat[0][key]
    return example
