"""Numbers, places and hints as messages put them."""

import difflib
from collections.abc import Iterable, Sequence


def place(file: str, record: int | None) -> str:
    return file if record is None else f"{file}, record {record}"


def suggestion(word: object, choices: Iterable[str]) -> str:
    names = list(choices)
    if close := difflib.get_close_matches(str(word).lower(), names, n=1):
        return f'Did you mean "{close[0]}"?'
    return f"Choose from: {', '.join(names[:40])}." if names else "There are none to choose from."


def counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def some(words: Sequence[str], most: int) -> str:
    """The first few, as in "a, b and 7 more"."""
    shown = [*words[:most], f"{len(words) - most:,} more"] if len(words) > most else list(words)
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def byte_size(count: float) -> str:
    for unit in ("bytes", "kB", "MB", "GB"):
        if count < 999.5:
            return f"{count:.3g} {unit}"
        count /= 1000
    return f"{count:,.1f} TB"


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{max(round(seconds), 1)} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:,.1f} h"


def sentence(text: str) -> str:
    """For a reason that is shown without the place before it. `capitalize` would lower the rest."""
    return text[:1].upper() + text[1:]


def clause(text: str) -> str:
    """The inverse of `sentence`, without its full stop."""
    return text[:1].lower() + text[1:].removesuffix(".")
