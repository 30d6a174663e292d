"""Files that name classes: the Object Detection API's label maps, and plain lists."""

import codecs
import re

Names = dict[int, str]
"""The name of each class id."""
CLASS_MAP, BOX_CLASS_MAP = "class_map.pbtxt", "label_map.pbtxt"
_TOKEN = re.compile(r"""#[^\n]*|"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|[{}<>]|[\w.+-]+""")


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
