"""Class names from the files that people keep beside their records."""

import json
import os
import re
from collections.abc import Iterator
from typing import Any

from augment.core.findings import Finding
from augment.formats.label_maps import CLASS_MAP, name_list, parse_label_map
from augment.formats.parts import Contents
from augment.formats.tfrecord.decoding import Names, frames, texts
from augment.formats.tfrecord.schema import Schema
from augment.formats.tfrecord.stored_boxes import numbers
from augment.storage.files import File
from tfrecord_io import Example

_NAME_LIST = re.compile(r"(.*[._-])?(labels?|classes|class_names|names|synsets)\.txt|.*\.names|vocab.*", re.IGNORECASE)
_MOST_BYTES = 20_000_000


def find_class_names(contents: Contents, schema: Schema, examples: list[Example], files: list[File]) -> None:
    """Fills in `contents`. Of several files, the one whose name is most like the records' wins."""
    first = contents.parts[0].name
    files = sorted(files, key=lambda file: -len(os.path.commonprefix([file.name, first])))
    flat = [frames(example, 1)[0] for example in examples] if schema.sequence else examples
    for names, key, text_key in (
        (contents.box_classes, schema.box_label, schema.box_text),
        (contents.classes, schema.label, schema.label_text),
    ):
        # Where there are boxes too, a label map is theirs, unless it is the one an export made for classes.
        shared = names is contents.classes and schema.box_label
        candidates = [file for file in files if (file.path.name == CLASS_MAP) == bool(shared) or not schema.box_label]
        for file in candidates if key else []:
            found = _names_in(file, key or "", _seen(flat, key or "", text_key))
            if found:
                names.update(found)
                contents.side_files.append(file)
                break
            if file.suffix == ".pbtxt" and "label" in file.path.name.lower():
                message = "no class with an id could be read from this label map."
                contents.findings.append(Finding("bad_annotation", file.shown, None, message, severity="note"))


def _seen(examples: list[Example], key: str, text_key: str | None) -> Names:
    seen: Names = {}
    for example in examples:
        ids, names = numbers(example, key).tolist(), texts(example, text_key)
        seen.update(zip(ids, names if len(names) == len(ids) else [""] * len(ids), strict=True))
    return seen


def _names_in(file: File, key: str, seen: Names) -> Names:
    name = file.path.name
    if file.suffix in (".pbtxt", ".pbtext", ".prototxt") or re.fullmatch(r".*label_?map.*\.txt", name.lower()):
        if file.size < _MOST_BYTES and (found := parse_label_map(file.text())):
            return found
    elif name in ("features.json", "dataset_info.json"):
        try:
            return dict(enumerate(next(_json_names(json.loads(file.text()), key.rsplit("/")[-1], False), [])))
        except (ValueError, RecursionError):
            return {}
    if not re.fullmatch(r".*label_?map.*\.txt", name.lower()) and not _NAME_LIST.fullmatch(name):
        return {}
    if name.endswith(".labels.txt") and name.removesuffix(".labels.txt") != key.replace("/", "-"):
        return {}  # TensorFlow Datasets keeps one for each feature.
    lines = name_list(file.text()) if file.size < _MOST_BYTES else []
    numbered = [re.fullmatch(r"(\d{1,9})\s*[:,;\s]\s*(.+)", line) for line in lines]
    if lines and all(numbered):
        return {int(match[1]): match[2] for match in numbered if match}
    from_one = dict(enumerate(lines, 1))
    agrees = any(text and from_one.get(number) == text for number, text in seen.items())
    return from_one if agrees or (0 not in seen and len(lines) in seen) else dict(enumerate(lines))


def _json_names(node: Any, key: str, inside: bool) -> Iterator[list[str]]:
    for name, child in node.items() if isinstance(node, dict) else ():
        if name == "names" and inside and isinstance(child, list):
            yield [str(item) for item in child]
        yield from _json_names(child, key, inside or name == key)
