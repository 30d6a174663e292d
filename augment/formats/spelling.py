"""Findings about class names: those that were not stored as Unicode, and those that are nearly the same."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress

from augment.core import limits
from augment.core.errors import AugscopeError
from augment.core.findings import Finding
from augment.core.remedies import SetOption
from augment.core.text import guessed_encoding
from augment.core.wording import counted, some
from augment.formats.contents import Contents
from augment.formats.documents import declares_other_than_unicode
from augment.storage.files import File
from augment.storage.source import Source

_NAME_THE_ENCODING = SetOption("If it is in another encoding, such as shift_jis or gbk", "text_encoding")
_TABLES = (".csv", ".tsv")


def spelling_findings(contents: Contents, source: Source) -> list[Finding]:
    names = [*contents.classes.values(), *contents.box_classes.values()]
    guessed = () if source.text_encoding else _guessed_text(contents, [name for name in names if not name.isascii()])
    return [*guessed, *_near_twins(contents, source)]


def _guessed_text(contents: Contents, foreign_names: list[str]) -> Iterator[Finding]:
    used = contents.used_files()
    texts = [file for file in used if file.suffix in _TABLES]
    # Reading every annotation file again pays only where some name has shown letters beyond ASCII.
    if foreign_names or not all(finding.reason.isascii() for finding in contents.findings):
        texts = list(dict.fromkeys([*texts, *contents.side_files]))
    if guesses := {file: encoding for file in texts if (encoding := _guess_for(file))}:
        (first, encoding), *others = guesses.items()
        text = first.text()
        words = [name for name in foreign_names if name in text] or re.findall(r"[\w-]*[^\x00-\x7f][^\s,;\"'<]*", text)
        reason = f"this file is not Unicode, so it is read as {encoding}, which gives {_quoted(words)}."
        reason += f" The same goes for {counted(len(others), 'more file')}." if others else ""
        yield _encoding_note(list(guesses), reason)
    if odd := [file for file in used if not file.name.isascii() and re.search("[\udc80-\udcff]", file.name)]:
        reason = f'its path is not Unicode, so it is read as Windows-1252, which gives "{odd[0].readable_name}".'
        yield _encoding_note(odd, reason)


def _guess_for(file: File) -> str | None:
    with suppress(OSError, AugscopeError):  # Its reader has said why.
        data = file.read(limits.TEXT_BYTES)
        return None if declares_other_than_unicode(data) else guessed_encoding(data)
    return None


def _encoding_note(files: list[File], reason: str) -> Finding:
    shown = tuple(file.shown for file in files)
    return Finding("text_encoding", shown[0], None, reason, None, "note", remedies=(_NAME_THE_ENCODING,), files=shown)


def _near_twins(contents: Contents, source: Source) -> Iterator[Finding]:
    for names in (contents.classes, contents.box_classes):
        spellings: dict[str, dict[str, None]] = defaultdict(dict)
        for name in names.values():
            spellings[re.sub(r"[\s_]+", "", unicodedata.normalize("NFKC", name).casefold())][name] = None
        # Where every letter is a class, "A" and "a" are meant to differ.
        for twins in (list(found) for plain, found in spellings.items() if len(found) > 1 and not _is_letter(plain)):
            # Two Unicode forms of a name look the same, so their code points are shown.
            look_alike = len({unicodedata.normalize("NFC", name) for name in twins}) < len(twins)
            listed = _quoted([ascii(name)[1:-1] for name in twins] if look_alike else twins)
            reason = (
                f"the class names {listed} differ only in case, spacing or Unicode form, and are different classes. "
                "If they are one, spell them alike."
            )
            yield Finding("similar_names", source.path, None, reason, severity="note")


def _is_letter(name: str) -> bool:
    return len(name) == 1 and name.isascii()


def _quoted(words: list[str]) -> str:
    shown = ("".join(c if c.isprintable() else ascii(c)[1:-1] for c in word[:60]) for word in dict.fromkeys(words))
    return some([f'"{word}"' for word in shown], 5)
