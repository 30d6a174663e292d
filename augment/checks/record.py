"""What can be seen in one record alone."""

import hashlib

import numpy as np

from augment.checks.boxes import examine_boxes, slack_for
from augment.checks.facts import Facts
from augment.core import codecs
from augment.core.errors import RecordError
from augment.core.remedies import SetOption
from augment.datasets.record_set import Address, RecordSet
from augment.formats.parts import Loader, Shard
from augment.formats.tfrecord.decoding import (
    frames,
    read_box_classes,
    read_instance_masks,
    read_label,
    read_mask,
    texts,
)
from augment.formats.tfrecord.schema import DETECTION_API, INDEX_KEY, Pixels
from augment.formats.tfrecord.stored_boxes import numbers, per_box_keys, read_boxes
from augment.formats.tfrecord.stored_pixels import read_stored, stored_bytes, whole_number
from tfrecord_io import Example

_FIX_FOR = {"undecodable": "drop-unusable", "box_lists": "drop-unusable", "size_mismatch": "drop-unusable"}


def examine(dataset: RecordSet, address: Address, load: Loader) -> Facts:
    facts, schema = Facts(address, dataset.place(address)[0]), dataset.schema
    try:
        example = load()
    except RecordError as error:
        facts.readable = False
        facts.add(error.kind, error.reason, remedies=error.remedies)
        return facts
    if isinstance(dataset.parts[address.part], Shard):
        facts.features = frozenset((key, example.kind(key)) for key in example)
    for number, frame in enumerate(frames(example) if schema.sequence else [example]):
        seen = Facts(address, facts.file) if number else facts
        try:
            _examine_frame(dataset, frame, seen)
        except RecordError as error:
            seen.add(error.kind, error.reason, _FIX_FOR.get(error.kind), remedies=error.remedies)
        if number:
            known = {finding.kind for finding in facts.findings}
            facts.findings += [
                f._replace(reason=f"frame {number}: {f.reason}") for f in seen.findings if f.kind not in known
            ]
    return facts


def _examine_frame(dataset: RecordSet, example: Example, facts: Facts) -> None:
    schema = dataset.schema
    facts.name = next(iter(texts(example, schema.name)), "")
    label, label_name = read_label(example, schema, dataset.classes)
    if label is not None or label_name:
        facts.classes = [label_name or f"{label:g}"]
    if isinstance(label, int):
        _examine_classes(facts, [label], texts(example, schema.label_text), dataset.classes)
    if schema.image:
        _examine_image(example, schema.image, schema.upright, facts)
    size = facts.shape[:2]
    if (mask := read_mask(example, schema, size)) is not None and mask.shape[:2] != size:
        facts.add(
            "size_mismatch",
            f"the mask is {_sides(mask.shape)}, and the image {_sides(size)}.",
            "drop-unusable",
        )
    if not schema.boxes:
        return
    boxes = read_boxes(example, schema.boxes, size)
    for key in per_box_keys(example, schema):
        length = len(numbers(example, key)) or len(example[key])
        exact = key in (schema.box_label, schema.box_text)
        if length != len(boxes) and length and (exact or not len(boxes) or length % len(boxes)):
            facts.add("box_lists", f'"{key}" has {length} values for {len(boxes)} boxes.', "drop-unusable")
    if not schema.upright:  # Those of annotation files are drawn to fit.
        read_instance_masks(example, schema, size, len(boxes))
    labels, names = read_box_classes(example, schema, dataset.box_classes, len(boxes))
    ids = [] if labels is None else labels.tolist()
    facts.classes += [
        name or str(i) for i, name in zip(ids or [""] * len(boxes), names or [""] * len(boxes), strict=True)
    ]
    if 0 in ids and schema.box_label == DETECTION_API.box_label:
        message = "a box has class id 0, which the Object Detection API takes for background. Count from 1."
        facts.add("class_id_zero", message, "count-from-one")
    written, known = texts(example, schema.box_text), dataset.box_classes
    _examine_classes(facts, ids, written, known)
    if known and 0 not in known:
        agreeing = any(known.get(number) == text for number, text in zip(ids, written, strict=False))
        facts.counts_from_one = agreeing or any(number in known and number + 1 not in known for number in ids)
    if len(boxes):
        facts.named_ids = set(zip(ids, names, strict=True)) if ids and names else set()
        examine_boxes(boxes, size, slack_for(size, schema.upright), facts)


def _sides(shape: tuple[int, ...]) -> str:
    return f"{shape[1]} wide and {shape[0]} high"


def _examine_image(example: Example, image: Pixels, loose: bool, facts: Facts) -> None:
    if image.storage == "encoded":
        data = stored_bytes(example, image)
        facts.shape, header = codecs.verify(data), codecs.read_header(data)
        if loose:
            facts.shape = (*header.upright_size, facts.shape[2])
        elif header.orientation > 1:
            message = (
                f"the image has EXIF orientation {header.orientation}. TensorFlow ignores it, and OpenCV obeys it."
            )
            facts.add("exif_rotation", message, severity="note")
        if not loose and header.format not in codecs.TENSORFLOW_FORMATS:
            facts.add(
                "undecodable",
                f"the image is {header.format.upper()}, which TensorFlow cannot decode.",
                "to-rgb",
            )
        if header.frames > 1:
            facts.add(
                "frames",
                f"the image has {header.frames} frames or pages. The first is used.",
                severity="note",
            )
        stated = tuple(whole_number(example, key) for key in image.size_keys or ())
        stated = (
            tuple(example[image.shape_key][:2].tolist()) if image.shape_key in example and image.shape_key else stated
        )
        if len(stated) == 2 and None not in stated and stated != facts.shape[:2]:
            message = f"it is said to be {_sides(stated)}, and the image is {_sides(facts.shape)}."  # type: ignore[arg-type]
            facts.add("size_mismatch", message, "update-size")
    else:
        pixels = read_stored(example, image)
        data, facts.shape = pixels.tobytes(), (pixels.shape[0], pixels.shape[1], pixels.shape[2])
        if image.range or pixels.dtype.kind == "f":
            low, high = image.range or (0, 1)
            margin = (high - low) / 4 if INDEX_KEY not in example else np.inf  # An export may be standardised.
            if pixels.min() < low - margin or pixels.max() > high + margin:
                message = f"its values run from {pixels.min():.3g} to {pixels.max():.3g}, not {low:g}..{high:g}."
                facts.add("value_range", message, severity="note", remedies=(SetOption("If that is meant", "range"),))
        if pixels.dtype.kind == "f" and not np.isfinite(pixels).all():
            facts.add("undecodable", "the image holds NaN or infinity.", "drop-unusable")
    facts.digest = hashlib.sha256(data).digest()[:16]


def _examine_classes(facts: Facts, ids: list[int], written: list[str], names: dict[int, str]) -> None:
    for number, text in zip(
        ids if names else [], written if len(written) == len(ids) else [""] * len(ids), strict=False
    ):
        if number in names and text in ("", names[number]):
            continue
        by_name = "ids-from-names" if text in names.values() else None
        if number not in names and number >= 0 and (number or text):
            facts.add("label_map", f"class id {number} is not in the label map.", by_name)
            return
        if text and by_name and names.get(number) != text:
            facts.add(
                "label_map",
                f'class id {number} is "{text}" here, and "{names.get(number)}" in the label map.',
                by_name,
            )
            return
        if text and not by_name and number in names and _plain(text) != _plain(names[number]):
            facts.add("label_map", f'class id {number} is "{text}" here, and "{names[number]}" in the label map.')
            return


def _plain(name: str) -> str:
    return "".join(filter(str.isalnum, name.casefold()))
