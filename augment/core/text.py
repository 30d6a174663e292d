"""Text as people save it."""

from augment.core.errors import AugscopeError

_BYTE_ORDER_MARK = "\ufeff"
_DOS_END_OF_FILE = "\x1a"


def decode_text(data: bytes, name: str = "A text file") -> str:
    """UTF-8, UTF-16 with a byte order mark, Windows-1252 or an old Mac's MacRoman. Lines end in \\n."""
    import ftfy  # Slow to import, and many commands read no text.

    try:
        text, _ = ftfy.guess_bytes(data)
    except UnicodeDecodeError as error:
        raise AugscopeError(
            f"{name} starts as UTF-16, but is damaged at byte {error.start:,}. Save it again as UTF-8."
        ) from None
    text = text.removeprefix(_BYTE_ORDER_MARK).rstrip(_DOS_END_OF_FILE)
    return text.replace("\r\n", "\n").replace("\r", "\n")
