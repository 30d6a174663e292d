"""Class names from the files that people keep beside their records."""

import codecs
import json
import os
import re
from collections.abc import Iterator
from typing import Any

from augment.core.findings import Finding
from augment.formats.parts import Contents
from augment.formats.tfrecord.decoding import Names, frames, texts
from augment.formats.tfrecord.schema import Schema
from augment.formats.tfrecord.stored_boxes import numbers
from augment.storage.files import File
from tfrecord_io import Example

CLASS_MAP, BOX_CLASS_MAP = "class_map.pbtxt", "label_map.pbtxt"
_NAME_LIST = re.compile(r"(.*[._-])?(labels?|classes|class_names|names|synsets)\.txt|.*\.names|vocab.*", re.IGNORECASE)
_TOKEN = re.compile(r"""#[^\n]*|"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|[{}<>]|[\w.+-]+""")
_MOST_BYTES = 20_000_000


def parse_label_map(text: str) -> Names:
    """The items of an Object Detection API label map. A display name is used where the name is only a code."""
    names: Names = {}
    depth, item = 0, dict[str, str]()
    tokens = (token for token in _TOKEN.findall(text) if not token.startswith("#"))
    for token in tokens:
        if token in ("{", "<"):
            depth += 1
        elif token in ("}", ">"):
            depth -= 1
            if depth == 0:
                name = item.get("name", "")
                if re.fullmatch(r"-?\d{1,18}", item.get("id", "")):
                    names[int(item["id"])] = item.get("display_name", name) if re.match(r"/./|n\d{8}|$", name) else name
                item = {}
        elif depth == 1 and token.lower() in ("id", "name", "display_name"):
            item[token.lower()] = _unquoted(next(tokens, ""))
    return names


def _unquoted(token: str) -> str:
    if token[:1] not in ("'", '"'):
        return token
    escape = re.compile(rb"\\(?:[0-3][0-7]{2}|x[0-9a-fA-F]{2}|[\\'\"nrt])")
    plain = escape.sub(lambda match: codecs.decode(match[0], "unicode_escape").encode("latin-1"), token[1:-1].encode())
    return plain.decode(errors="replace")


def format_label_map(names: Names) -> str:
    def quoted(name: str) -> str:
        return re.sub(r'[\\"\x00-\x1f]', lambda match: f"\\{ord(match[0]):03o}", name)

    return "".join(f'item {{\n  id: {number}\n  name: "{quoted(name)}"\n}}\n' for number, name in sorted(names.items()))


def name_list(text: str) -> list[str]:
    return [line.strip() for line in text.splitlines() if line.strip()]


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
