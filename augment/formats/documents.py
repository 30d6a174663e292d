"""Parsing the JSON, XML and YAML files that annotations come in."""

import json
import re
from contextlib import suppress
from typing import Any, ClassVar
from xml.etree import ElementTree

import numpy as np

from augment.core import limits
from augment.core.bounded_yaml import BoundedLoader
from augment.core.errors import AugscopeError, explain
from augment.core.text import decode_text, load_json, without_surrogates
from augment.formats.identify import identify
from augment.storage.files import File

MALFORMED = (KeyError, TypeError, ValueError, IndexError, AttributeError, OverflowError, RecursionError)
"""What reading a parsed document raises where it is not laid out as expected."""
UNPARSABLE = (json.JSONDecodeError, ElementTree.ParseError, AugscopeError)
_HEAD_BYTES, _FILES_SEEN = 1 << 16, 50
_DECLARATION = re.compile(rb"""\s*<\?xml[^>]*?encoding\s*=\s*["']([\w.-]+)""")
_WESTERN = re.compile(r"iso-8859-1|latin-?1|windows-1252", re.IGNORECASE)
_UNRELIABLE = re.compile(rf"utf.*|(us-)?ascii|{_WESTERN.pattern}", re.IGNORECASE)
"""Programs declare these by habit, whatever they write. All are read rightly without the declaration."""


def begins_with(file: File, pattern: bytes) -> bool:
    """Searches the head's bytes, which may end inside a character. Without its zeros, UTF-16 spells ASCII too."""
    return re.search(pattern, file.head(_HEAD_BYTES).replace(b"\0", b""), re.IGNORECASE) is not None


def those_that_begin_with(files: list[File], pattern: bytes) -> list[File]:
    """None unless one of the first few does, so that another format's thousands are not all opened."""
    if not any(begins_with(file, pattern) for file in files[:_FILES_SEEN]):
        return []
    return [file for file in files if begins_with(file, pattern)]


def read_utf8(file: File) -> bytes:
    """For a parser of bytes. A large file in ASCII is not copied, and so keeps its line ends."""
    data = file.read(limits.TEXT_BYTES)
    return data if data.isascii() and not file.encoding else decode_text(data, file.shown, file.encoding).encode()


def read_json(file: File) -> Any:
    return parse_json(file.text(), file)


def parse_json(text: str, file: File) -> Any:
    try:
        return load_json(text)
    except json.JSONDecodeError:
        raise
    except (RecursionError, ValueError):
        raise AugscopeError(f"{file.shown} is nested too deeply, or holds too long a number.") from None


def declares_other_than_unicode(data: bytes) -> bool:
    """Whether an XML file says by itself how it is read."""
    match = _DECLARATION.match(data)
    return bool(_declared_encoding(data) or (match and _WESTERN.fullmatch(match[1].decode())))


def _declared_encoding(data: bytes) -> str | None:
    """Of an XML file, if the file can be in it."""
    if (match := _DECLARATION.match(data)) and not _UNRELIABLE.fullmatch(name := match[1].decode()):
        with suppress(LookupError, UnicodeError):
            data.decode(name)
            return name
    return None


def read_xml(file: File) -> ElementTree.Element:
    """With its tags in lower case, and without their namespaces."""
    data = file.read(limits.TEXT_BYTES)
    text = decode_text(data, file.shown, _declared_encoding(data) or file.encoding)
    root = ElementTree.fromstring(re.sub(r"^\s*<\?xml[^>]*>", "", text))
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2].lower()
    return root


class _TextLoader(BoundedLoader):
    """Leaves every value as text, since a class may be called "no" or "007"."""

    yaml_implicit_resolvers: ClassVar[dict[Any, Any]] = {}  # type: ignore[misc]

    def construct_scalar(self, node: Any) -> str:
        return without_surrogates(super().construct_scalar(node))


def read_yaml(file: File) -> Any:
    return _TextLoader(file.text(limits.CONFIG_BYTES), file.shown).get_single_data()


def why_malformed(file: File, error: Exception) -> str:
    if isinstance(error, OSError | AugscopeError):
        return explain(error).text
    if not file.size:
        return "it is empty (0 bytes). Fetch it again, or remove it."
    if what := identify(file):
        return f"it is {what}"
    if isinstance(error, json.JSONDecodeError):
        return f"line {error.lineno}: {error.msg}. Mend the JSON there."
    if isinstance(error, ElementTree.ParseError):
        return f"line {error.position[0]}: the XML is not well formed ({str(error).partition(':')[0]}). Mend it there."
    return f"it cannot be read ({error})."


def as_int64(value: Any) -> int:
    """JSON can hold a whole number that no other format can."""
    return int(np.int64(int(value)))
