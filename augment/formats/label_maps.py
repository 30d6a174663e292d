"""Files that name classes: the Object Detection API's label maps, and plain lists."""

import codecs
import re
from collections.abc import Collection, Iterator, Mapping
from typing import NamedTuple

from augment.core.text import decode_name

Names = dict[int, str]
"""The name of each class id."""
CLASS_MAP, BOX_CLASS_MAP = "class_map.pbtxt", "label_map.pbtxt"
_TOKEN = re.compile(
    r"""
      \#[^\n]*               # a comment
    | "(?:[^"\\\n]|\\.)*"    # text in either kind of quotes
    | '(?:[^'\\\n]|\\.)*'
    | [{}<>]                 # the start or end of a message
    | [\w.+-]+               # a key, a number or a bare word
    """,
    re.VERBOSE,
)
_ESCAPE = re.compile(rb"\\(?:[0-3][0-7]{2}|x[0-9a-fA-F]{2}|[\\'\"nrt])")
_ID = re.compile(r"-?\d{1,18}")  # Any such number fits an int64.
_CODE = re.compile(r"/./|n\d{8}")  # Freebase's /m/0bt9lr, and WordNet's n02084071.


class Item(NamedTuple):
    """The Object Detection API matches a record's text against either name."""

    name: str
    display_name: str


def parse_label_map(text: str) -> Names:
    """The items of an Object Detection API label map. A display name is used where the name is only a code.

    People type these files, with bare names, quoted ids and capital letters, which protobuf's parser refuses or skips.
    """
    return {int(item["id"]): _name_of(item) for item in _items(text) if _ID.fullmatch(item.get("id", ""))}


def items_with_two_names(text: str) -> dict[str, Item]:
    """By the name that `parse_label_map` gives."""
    named_twice = (item for item in _items(text) if item.keys() >= set(Item._fields))
    return {_name_of(item): Item(item["name"], item["display_name"]) for item in named_twice}


def shown_names(items: Mapping[str, Item]) -> dict[str, str]:
    """The name that is shown, for either name of each item."""
    return {name: shown for shown, item in items.items() for name in item}


def _items(text: str) -> Iterator[dict[str, str]]:
    """The id and names of each outermost message. Those inside it, such as keypoints, have ids of their own."""
    depth = 0
    item: dict[str, str] = {}
    tokens = (token for token in _TOKEN.findall(text) if not token.startswith("#"))
    for token in tokens:
        if token in ("{", "<"):
            depth += 1
        elif token in ("}", ">"):
            depth -= 1
            if depth == 0:
                yield item
                item = {}
        elif depth == 1 and token.lower() in ("id", "name", "display_name"):
            item[token.lower()] = _unquoted(next(tokens, ""))


def _name_of(item: dict[str, str]) -> str:
    name = item.get("name", "")
    return item.get("display_name", name) if not name or _CODE.match(name) else name


def _unquoted(token: str) -> str:
    if not token.startswith(("'", '"')):
        return token
    # An escape stands for a byte, so a character of UTF-8 may take several.
    escaped = token[1:-1].encode()
    plain = _ESCAPE.sub(lambda match: codecs.decode(match[0], "unicode_escape").encode("latin-1"), escaped)
    return decode_name(plain)


def class_map_name(has_boxes: bool) -> str:
    """For the classes of whole pictures. Those of boxes have the first claim to the usual name."""
    return CLASS_MAP if has_boxes else BOX_CLASS_MAP


def label_map_names(holds: Collection[str], classes: Names, box_classes: Names) -> list[str]:
    """Of the label maps that an export may write. Names that only the records hold are not known beforehand."""
    names = [BOX_CLASS_MAP] if box_classes or "box_names" in holds else []
    names += [class_map_name("box_labels" in holds)] if classes or "label_name" in holds else []
    return list(dict.fromkeys(names))


def label_map_files(
    holds: Collection[str], classes: Names, box_classes: Names, items: Mapping[str, Item]
) -> Iterator[tuple[str, list[bytes]]]:
    """As a writer's side files."""
    maps = {BOX_CLASS_MAP: box_classes} | ({class_map_name("box_labels" in holds): classes} if classes else {})
    return ((name, [format_label_map(names, items).encode()]) for name, names in maps.items() if names)


def format_label_map(names: Names, items: Mapping[str, Item] | None = None) -> str:
    lines = []
    for number, name in sorted(names.items()):
        written = items[name]._asdict() if items and name in items else {"name": name}
        lines += ["item {", f"  id: {number}", *(f"  {key}: {_quoted(text)}" for key, text in written.items()), "}"]
    return "".join(f"{line}\n" for line in lines)


def _quoted(name: str) -> str:
    """Protobuf's writer would also escape the apostrophe in "carpenter's kit", and so change an export's bytes."""
    escaped = re.sub(r'[\\"\x00-\x1f]', lambda match: f"\\{ord(match[0]):03o}", name)
    return f'"{escaped}"'


def name_list(text: str) -> list[str]:
    return [line.strip() for line in text.splitlines() if line.strip()]
