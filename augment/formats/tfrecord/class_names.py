"""Class names from the files that people keep beside their records."""

import os
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from augment.core import limits
from augment.core.findings import Finding
from augment.core.text import load_json
from augment.formats.label_maps import CLASS_MAP, Names, items_with_two_names, name_list, parse_label_map
from augment.formats.tfrecord.contents import ExampleContents
from augment.formats.tfrecord.features.boxes import numbers
from augment.formats.tfrecord.features.labels import texts
from augment.formats.tfrecord.features.sequences import frames
from augment.formats.tfrecord.schema import LABEL_VECTOR_KEY, Schema
from augment.storage.files import File
from tfrecord_io import Example

_NAME_LIST = re.compile(r"(.*[._-])?(labels?|classes|class_?names|names|synsets)\.txt|.*\.names|vocab.*", re.IGNORECASE)
_NUMBERED_LINE = re.compile(r"(\d{1,9})(\s*[:,;](?!\d)\s*|\s+)(.+)")


def with_class_names(contents: ExampleContents, examples: list[Example], files: list[File]) -> ExampleContents:
    """Of several files, the one whose name is most like the records' wins."""
    schema, first = contents.schema, contents.parts[0].name
    files = sorted(files, key=lambda file: -len(os.path.commonprefix([file.name, first])))
    flat = [frames(example, 1)[0] for example in examples] if schema.sequence else examples
    used, findings = list(contents.side_files), list(contents.findings)

    def names_for(key: str | None, text_key: str | None, candidates: list[File]) -> Names:
        for file in candidates if key else []:
            if found := _names_in(file, key or "", _seen(flat, schema, key or "", text_key)):
                used.append(file)
                return found
            if file.suffix == ".pbtxt" and "label" in file.path.name.lower():
                reason = "no class with an id could be read from this label map."
                findings.append(Finding("bad_annotation", file.shown, None, reason, severity="note"))
        return {}

    # Where there are boxes too, a label map is theirs, unless it is the one an export made for classes.
    class_maps = [file for file in files if file.path.name == CLASS_MAP]
    box_classes = names_for(schema.box_label, schema.box_text, [file for file in files if file not in class_maps])
    classes = names_for(schema.label, schema.label_text, class_maps if schema.box_label else files)
    if "label_vector" in contents.holds and not schema.label:
        key = schema.label_vector.key if schema.label_vector else LABEL_VECTOR_KEY
        classes = names_for(key, None, class_maps if schema.box_label else files)
    items = {name: item for file in used for name, item in items_with_two_names(file.text()).items()}
    named = replace(contents, classes=classes, box_classes=box_classes, label_map_items=items)
    return replace(named, side_files=used, findings=findings)


def _seen(examples: list[Example], schema: Schema, key: str, text_key: str | None) -> Names:
    """The class ids in these records, each with the name that a record gives it, if any."""
    vector = schema.vector
    if vector and vector.key == key and vector.storage != "ids":
        return {0: ""}  # The places of a vector count from 0, whatever values they hold.
    seen: Names = {}
    for example in examples:
        ids, names = numbers(example, key).tolist(), texts(example, text_key)
        seen.update(zip(ids, names if len(names) == len(ids) else [""] * len(ids), strict=True))
    return seen


def _names_in(file: File, key: str, seen: Names) -> Names:
    name = file.path.name
    if file.suffix in (".pbtxt", ".pbtext", ".prototxt") or re.fullmatch(r".*label_?map.*\.txt", name.lower()):
        if file.size <= limits.CLASS_LIST_BYTES.value and (found := parse_label_map(file.text())):
            return found
    elif name in ("features.json", "dataset_info.json"):
        try:
            return dict(enumerate(next(_json_names(load_json(file.text()), key.rsplit("/")[-1], False), [])))
        except (ValueError, RecursionError):
            return {}
    if not re.fullmatch(r".*label_?map.*\.txt", name.lower()) and not _NAME_LIST.fullmatch(name):
        return {}
    if name.endswith(".labels.txt") and name.removesuffix(".labels.txt") != key.replace("/", "-"):
        return {}  # TensorFlow Datasets keeps one for each feature.
    lines = name_list(file.text()) if file.size <= limits.CLASS_LIST_BYTES.value else []
    if numbered := _numbered(lines, seen):
        return numbered
    from_one = dict(enumerate(lines, 1))
    agrees = any(text and from_one.get(number) == text for number, text in seen.items())
    return from_one if agrees or (0 not in seen and len(lines) in seen) else dict(enumerate(lines))


def _numbered(lines: list[str], seen: Names) -> Names:
    """Empty unless each line begins with its id. A name can begin with a number too, as "10 euro" does."""
    matches = [match for line in lines if (match := _NUMBERED_LINE.fullmatch(line))]
    names = {int(match[1]): match[3] for match in matches}
    if not lines or len(names) < len(lines) or any(text in lines for text in seen.values()):
        return {}
    if all(match[2].strip(" ") for match in matches) or any(names.get(n) == text for n, text in seen.items()):
        return names
    if 2 * len(set(names.values())) <= len(names):  # What follows the numbers is their unit.
        return {}
    counts_up = sorted(names) in (list(range(len(names))), list(range(1, len(names) + 1)))
    used = {number for number in seen if number >= 0}
    return names if counts_up or (used and used <= names.keys()) else {}


def _json_names(node: Any, key: str, inside: bool) -> Iterator[list[str]]:
    for name, child in node.items() if isinstance(node, dict) else ():
        if name == "names" and inside and isinstance(child, list):
            yield [str(item) for item in child]
        yield from _json_names(child, key, inside or name == key)
