"""The faults that only an Example can have, such as lists of unequal length, or features that others lack."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from augment.core import codecs
from augment.core.arrays import Size
from augment.core.findings import Problem
from augment.core.remedies import SetOption
from augment.formats.record import Layout, Verification
from augment.formats.tfrecord.features.boxes import count_boxes, count_values, numbers, per_box_keys
from augment.formats.tfrecord.features.masks import has_instance_masks, read_instance_masks
from augment.formats.tfrecord.features.pixels import read_stored, stored_bytes, whole_number
from augment.formats.tfrecord.schema import DETECTION_API, INDEX_KEY, OBJECT_PREFIX, OWN_OBJECT_PREFIX, Pixels, Schema
from tfrecord_io import Example


def verify(example: Example, schema: Schema) -> Verification:
    if schema.image is None:
        found = Verification((0, 0, 0), b"")
    else:
        found = (_verify_file if schema.image.storage == "encoded" else _verify_values)(example, schema.image)
    if not schema.boxes:
        return found
    return found._replace(problems=[*found.problems, *_box_problems(example, schema, found.shape[:2])])


def _verify_file(example: Example, image: Pixels) -> Verification:
    data, problems = stored_bytes(example, image), []
    shape, header = codecs.verify(data), codecs.read_header(data)
    if header.orientation > 1:
        reason = f"the image has EXIF orientation {header.orientation}. TensorFlow ignores it, and OpenCV obeys it."
        problems.append(Problem("exif_rotation", reason, severity="note"))
    if header.format not in codecs.TENSORFLOW_FORMATS:
        reason = f"the image is {header.format.upper()}, which TensorFlow cannot decode."
        problems.append(Problem("undecodable", reason, "to-rgb"))
    return Verification(shape, data, header, _stated_size(example, image), problems)


def _stated_size(example: Example, image: Pixels) -> Size | None:
    if image.shape_key and image.shape_key in example:
        sides = example[image.shape_key][:2].tolist()
    else:
        sides = [whole_number(example, key) for key in image.size_keys or ()]
    return (sides[0], sides[1]) if len(sides) == 2 and None not in sides else None


def _verify_values(example: Example, image: Pixels) -> Verification:
    pixels, problems = read_stored(example, image), []
    if image.range or pixels.dtype.kind == "f":
        low, high = image.range or (0, 1)
        margin = (high - low) / 4 if INDEX_KEY not in example else np.inf  # An export may be standardised.
        if pixels.min() < low - margin or pixels.max() > high + margin:
            reason = f"its values run from {pixels.min():.3g} to {pixels.max():.3g}, not {low:g}..{high:g}."
            problems.append(Problem("value_range", reason, None, "note", (SetOption("If that is meant", "range"),)))
    if pixels.dtype.kind == "f" and not np.isfinite(pixels).all():
        problems.append(Problem("undecodable", "the image holds NaN or infinity.", "drop-unusable"))
    height, width, channels = pixels.shape
    return Verification((height, width, channels), pixels.tobytes(), problems=problems)


def _box_problems(example: Example, schema: Schema, size: Size) -> Iterator[Problem]:
    count = count_boxes(example, schema.boxes)
    for key in per_box_keys(example, schema):
        length = count_values(example[key])
        one_each = key in (schema.box_label, schema.box_text) or not count
        if length and (length != count if one_each else length % count):
            yield Problem("box_lists", f'"{key}" has {length} values for {count} boxes.', "drop-unusable")
    if schema.instance_masks and has_instance_masks(example, schema, count):
        read_instance_masks(example, schema.instance_masks, size, count, np.arange(count))
    if schema.box_label and schema.box_label == DETECTION_API.box_label:
        ids = numbers(example, schema.box_label).tolist()
        if len(ids) == count and 0 in ids:
            reason = "a box has class id 0, which the Object Detection API takes for background. Count from 1."
            yield Problem("class_id_zero", reason, "count-from-one")


def varying_features(schema: Schema, rows_of: Mapping[Layout, Sequence[int]]) -> Iterator[tuple[int, Problem]]:
    """TensorFlow parses every record of a dataset with one spec."""
    total, having = sum(map(len, rows_of.values())), Counter[tuple[str, str | None]]()
    for layout, rows in rows_of.items():
        having.update(dict.fromkeys(layout, len(rows)))
    usual = {key: kind for (key, kind), count in having.most_common()[::-1] if 2 * count >= total and kind}
    for layout, rows in rows_of.items():
        kinds = dict(layout)
        has_boxes = bool(schema.boxes and kinds.get(schema.boxes.keys[0]))
        odd = [key for key in sorted(usual) if kinds.get(key, "") not in (usual[key], None)]
        # A picture with no objects may leave their lists out.
        odd = [key for key in odd if kinds.get(key) or not _is_about_boxes(key, schema) or has_boxes]
        if words := [f'"{k}" is {kinds[k]}, not {usual[k]}' if kinds.get(k) else f'"{k}" is missing' for k in odd]:
            problem = Problem("features_vary", f"unlike in most records, {' and '.join(words[:5])}.", "drop-unusable")
            yield from ((row, problem) for row in rows)
        if rare := sorted(
            key for key, kind in layout if kind and key not in usual and not _is_about_boxes(key, schema)
        ):
            reason = f'"{rare[0]}" is in only {having[rare[0], kinds[rare[0]]]:,} of {total:,} records.'
            yield rows[0], Problem("features_vary", reason, severity="note")


def _is_about_boxes(key: str, schema: Schema) -> bool:
    if schema.boxes is None:
        return False
    return key.startswith((OBJECT_PREFIX, OWN_OBJECT_PREFIX)) or key in (*schema.per_box, *schema.boxes.keys)
