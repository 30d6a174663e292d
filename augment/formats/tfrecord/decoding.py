"""From a record to a `Sample`."""

from typing import Any

import numpy as np

from augment.core import codecs, limits
from augment.core.arrays import Array, Size
from augment.core.errors import RecordError
from augment.core.sample import Sample
from augment.formats.tfrecord.schema import Schema
from augment.formats.tfrecord.stored_boxes import numbers, read_boxes
from augment.formats.tfrecord.stored_pixels import NOTHING, read_stored, to_unit
from tfrecord_io import Example

Names = dict[int, str]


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


def to_sample(example: Example, schema: Schema, classes: Names, box_classes: Names, index: int = 0) -> Sample:
    """`example` is flat. With no image in the schema, the sample's is empty."""
    image = np.empty((0, 0, 0), np.uint8)
    if schema.image:
        image = to_unit(read_stored(example, schema.image, schema.upright), schema.image)
    size = image.shape[0], image.shape[1]
    boxes = read_boxes(example, schema.boxes, size)
    box_labels, box_names = read_box_classes(example, schema, box_classes, len(boxes))
    label, label_name = read_label(example, schema, classes)
    return Sample(
        image=image,
        boxes=boxes,
        box_labels=box_labels,
        box_names=box_names,
        label=label,
        label_name=label_name,
        mask=read_mask(example, schema, size),
        instance_masks=read_instance_masks(example, schema, size, len(boxes)),
        keypoints=_keypoints(example, schema, len(boxes)),
        name=next(iter(texts(example, schema.name)), None),
        index=index,
    )


def texts(example: Example, key: str | None) -> list[str]:
    return [v.decode(errors="replace") if isinstance(v, bytes) else str(v) for v in example.get(key or "", ())]


def one_hot_values(example: Example, key: str, storage: str) -> Array:
    if storage == "list":
        return numbers(example, key)
    data = example[key][0] if example.kind(key) == "bytes" and len(example[key]) else b""
    return np.frombuffer(data if len(data) % np.dtype(storage).itemsize == 0 else b"", storage)


def read_label(example: Example, schema: Schema, classes: Names) -> tuple[Any, str | None]:
    label = None
    if schema.label and len(values := one_hot_values(example, schema.label, schema.one_hot or "list")):
        label = int(values.argmax()) if schema.one_hot else values[0].item()
    stored = texts(example, schema.label_text) if schema.label_text else None
    return label, stored[0] if stored and stored[0] else classes.get(label)  # type: ignore[arg-type]


def read_box_classes(
    example: Example, schema: Schema, names: Names, count: int
) -> tuple[Array | None, tuple[str, ...] | None]:
    """A list of the wrong length is left out, since it cannot be told which box each value is for."""
    if not schema.boxes:
        return None, None
    stored = numbers(example, schema.box_label or "")
    labels = (
        np.nan_to_num(stored, posinf=0, neginf=0).astype(np.int64)
        if schema.box_label and len(stored) == count
        else None
    )
    if len(written := texts(example, schema.box_text)) == count and schema.box_text:
        return labels, tuple(written)
    return labels, tuple(names.get(int(label), "") for label in labels) if labels is not None and names else None


def read_mask(example: Example, schema: Schema, size: Size) -> Array | None:
    if not schema.mask or not len(values := example.get(schema.mask.key, NOTHING)) or values[0] == b"":
        return None
    mask = read_stored(example, schema.mask, like=size)
    return mask[..., 0] if mask.shape[2] == 1 else mask


def check_instance_masks(count: int, size: Size) -> None:
    limits.RECORD_BYTES.check(count * size[0] * size[1], f"the stack of its {count:,} instance masks")


def read_instance_masks(example: Example, schema: Schema, size: Size, count: int) -> Array | None:
    stored = example.get(schema.instance_masks or "")
    if stored is None or (count and not len(stored)):
        return None
    if stored.dtype != object and stored.size == count * size[0] * size[1]:
        return stored.reshape(count, *size)
    if stored.dtype == object and len(stored) == count:
        check_instance_masks(count, size)
        if all(codecs.read_header(data)[1:3] == size for data in stored if data):
            masks = [codecs.decode(data, ids=True)[..., 0] if data else np.zeros(size, np.uint8) for data in stored]
            if all(mask.shape == size for mask in masks):
                return np.array(masks, None if masks else np.uint8).reshape(count, *size)
    raise RecordError(
        f'"{schema.instance_masks}" does not hold one mask of the image\'s size for each box.', "box_lists"
    )


def _keypoints(example: Example, schema: Schema, box_count: int) -> Array | None:
    if not schema.keypoints or not len(y := numbers(example, schema.keypoints[0])):
        return None
    x, visible = numbers(example, schema.keypoints[1]), numbers(example, "".join(schema.keypoints[2:]))
    if len(x) != len(y) or (box_count and len(y) % box_count):
        raise RecordError("the keypoints do not divide evenly among the boxes.", "box_lists")
    points = np.stack([y, x, visible if len(visible) == len(y) else np.isfinite(y)], axis=1).astype(np.float32)
    return points.reshape(box_count, -1, 3) if box_count else points
