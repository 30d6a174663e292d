"""Text as people save it."""

import json
import re
from typing import Any

from augment.core.errors import AugscopeError, RemediableError
from augment.core.remedies import SetOption

_BYTE_ORDER_MARK = "\ufeff"
_MARKS = tuple(_BYTE_ORDER_MARK.encode(name) for name in ("utf-8", "utf-16-le", "utf-16-be"))
_DOS_END_OF_FILE = "\x1a"
_GUESSES = {"sloppy-windows-1252": "Windows-1252", "macroman": "MacRoman"}
_ESCAPES = re.compile(r"\\(?:\\|ud[89ab]..\\ud[c-f]..|(?P<half>ud[89a-f]))", re.IGNORECASE)
"""In JSON: a backslash, a whole surrogate pair, or half of one."""
_BYTES_OF_A_NAME = re.compile("[\udc80-\udcff]+")


def decode_text(data: bytes, name: str = "A text file", encoding: str | None = None) -> str:
    """With no `encoding`: UTF-8, UTF-16 with a byte order mark, Windows-1252 or MacRoman. Lines end in \\n."""
    if encoding and not data.startswith(_MARKS):
        try:
            text = data.decode(encoding)
        except UnicodeError as error:
            reason = f"{name} is not in {encoding}, from byte {getattr(error, 'start', 0):,} on."
            raise RemediableError(reason, SetOption("To name another encoding", "text_encoding")) from None
    else:
        text, _ = _guess(data, name)
    text = text.removeprefix(_BYTE_ORDER_MARK).rstrip(_DOS_END_OF_FILE)
    return text.replace("\r\n", "\n").replace("\r", "\n")


def guessed_encoding(data: bytes) -> str | None:
    """The encoding that `decode_text` guesses for these bytes. None if they are Unicode."""
    return None if data.isascii() else _GUESSES.get(_guess(data, "A text file")[1])


def decode_name(data: bytes, encoding: str | None = None) -> str:
    """For a file's or a class's name. It never fails, and different bytes give different names."""
    try:
        return data.decode()
    except UnicodeDecodeError:
        if encoding:
            return data.decode(encoding, "backslashreplace")
        return "".join(bytes([byte]).decode("cp1252", "ignore") or chr(byte) for byte in data)


def without_surrogates(text: str) -> str:
    """Half of a surrogate pair, as of an emoji that was cut in two, can be neither shown nor written.

    It is spelled out, unless it is Python's way to hold a byte of a file's name.
    """
    if text.isascii():
        return text
    paired = text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "surrogatepass")
    named = _BYTES_OF_A_NAME.sub(lambda found: decode_name(found[0].encode(errors="surrogateescape")), paired)
    return named.encode(errors="backslashreplace").decode()


def load_json(text: str) -> Any:
    """For a dataset's JSON, whose texts will be shown and written."""
    value = json.loads(text)
    return _with_whole_texts(value) if any(escape["half"] for escape in _ESCAPES.finditer(text)) else value


def _with_whole_texts(value: Any) -> Any:
    if isinstance(value, dict):
        return {without_surrogates(key): _with_whole_texts(inner) for key, inner in value.items()}
    if isinstance(value, list):
        return [_with_whole_texts(inner) for inner in value]
    return without_surrogates(value) if isinstance(value, str) else value


def as_encoding(name: str | None) -> str | None:
    try:
        b"ab".decode(name or "utf-8", "ignore")
    except (LookupError, ValueError):
        raise AugscopeError(f'"{name}" is not a text encoding. Give one such as shift_jis, gbk or cp1251.') from None
    return name or None


def _guess(data: bytes, name: str) -> tuple[str, str]:
    import ftfy  # Slow to import, and many commands read no text.

    try:
        return ftfy.guess_bytes(data)
    except UnicodeDecodeError as error:
        raise AugscopeError(
            f"{name} starts as UTF-16, but is damaged at byte {error.start:,}. Save it again as UTF-8."
        ) from None
