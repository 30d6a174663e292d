"""The list that an export keeps of its loose files. It has a line of JSON for each record."""

import json
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

from augment.core.findings import Finding
from augment.formats.documents import MALFORMED, as_int64
from augment.formats.record import Stamp
from augment.storage.files import File

RECORD_LIST = "records.jsonl"


class Entry(NamedTuple):
    split: str
    stamp: Stamp
    files: Mapping[str, str]
    """The SHA-256 of each, by its path. The picture comes first."""


def format_entry(entry: Entry) -> str:
    stamp = entry.stamp
    origin: dict[str, object] = {"index": stamp.record_index, "copy": stamp.copy, "original": stamp.original}
    origin |= {"partners": stamp.partners} if stamp.partners else {}
    return json.dumps({"split": entry.split, **origin, "files": entry.files})


def entries_of(file: File) -> Iterator[Entry]:
    """What follows a tab is a writer's own note. A damaged line is passed over: the list's checksum tells of it."""
    for line in file.lines():
        with suppress(*MALFORMED):
            found = json.loads(line.partition(b"\t")[0])
            original = None if found["original"] is None else as_int64(found["original"])
            partners = tuple(map(as_int64, found.get("partners", ())))
            stamp = Stamp(as_int64(found["index"]), as_int64(found["copy"]), original, partners)
            if files := dict(found["files"].items()):
                yield Entry(str(found["split"]), stamp, files)


class RecordList:
    """That of a finished export which is opened as a source."""

    def __init__(self, file: File, checksums: Mapping[str, str]) -> None:
        """`checksums` are the manifest's, for this list and for the files that describe all records."""
        self.file, self._checksums = file, checksums

    @cached_property
    def _stamps(self) -> dict[str, Stamp]:
        return {next(iter(entry.files)): entry.stamp for entry in entries_of(self.file)}

    def stamp_of(self, picture: File) -> Stamp | None:
        return self._stamps.get(picture.name)

    def faults(self, files: Mapping[str, File], splits: list[str]) -> Iterator[Finding]:
        """`files` are those that were found. A split that is not among `splits` may have been moved on purpose."""
        for name in sorted(self._checksums.keys() & files.keys()):
            yield from self._differences({name: self._checksums[name]}, files)
        for entry in entries_of(self.file):
            if entry.split in splits:
                yield from self._differences(entry.files, files)

    def _differences(self, checksums: Mapping[str, str], files: Mapping[str, File]) -> Iterator[Finding]:
        for name, checksum in checksums.items():
            if name not in files:
                reason = "the export wrote this file, and it is missing. Export it again."
                yield Finding("manifest", self.file.shown.removesuffix(RECORD_LIST) + name, None, reason)
                return  # Without its picture, a record's other files are not read.
            if files[name].sha256() != checksum:
                reason = "this file has changed since the export wrote it. Unless you edited it, export it again."
                yield Finding("manifest", files[name].shown, None, reason)
