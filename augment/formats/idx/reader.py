"""MNIST's idx files: a type, the sides, and then the values, all big-endian."""

import math
import re
import struct
from dataclasses import replace
from functools import partial

import numpy as np

from augment.core.errors import AugscopeError
from augment.core.findings import Finding
from augment.formats.containers.array_rows import contents_of_arrays
from augment.formats.containers.finding import containers_in, unless_stray
from augment.formats.containers.stored_array import StoredArray
from augment.formats.contents import Contents
from augment.formats.identify import identify
from augment.storage.files import File
from augment.storage.listing import Listing
from augment.storage.source import Source
from augment.storage.unpacking import PlainBytes

TITLE = "MNIST's idx files"
PRIORITY = 48
_DTYPES = {0x08: "u1", 0x09: "i1", 0x0B: ">i2", 0x0C: ">i4", 0x0D: ">f4", 0x0E: ">f8"}
_MOST_AXES = 4
_LONGEST_HEADER = 4 + 4 * _MOST_AXES


def read(listing: Listing, source: Source) -> Contents | None:
    files = containers_in(listing, r"[._-]idx\d[._-][a-z]+(\.gz)?$", _is_idx)
    return unless_stray(listing, partial(_read, files, listing, source)) if files else None


def _read(files: list[File], listing: Listing, source: Source) -> Contents | None:
    # torchvision keeps each download beside its unpacked copy, and Kaggle spells each name in two ways.
    firsts = {_plain_name(file): file for file in reversed(files)}
    files = [file for file in files if firsts[_plain_name(file)] is file]
    arrays = {file: _stored_array(file) for file in files}
    findings = [
        Finding("unreadable_file", file.shown, None, f"it is {identify(file) or 'no idx file. Fetch it again.'}")
        for file, array in arrays.items()
        if array is None
    ]
    contents = contents_of_arrays("idx", list(filter(None, arrays.values())), listing, source)
    if contents is None:
        if findings:
            raise AugscopeError(findings[0].message_with_place.text)
        raise AugscopeError(f"{files[0].shown} is an idx file that holds no pictures. Open the folder that has both.")
    first = contents.parts[0].files()[0]
    if first.path.name.lower().startswith("emnist"):
        reason = "EMNIST stores its pictures with rows and columns exchanged. They are read as they are stored."
        findings.append(Finding("transposed", first.shown, None, reason, severity="note"))
    return replace(contents, findings=[*findings, *contents.findings])


def _plain_name(file: File) -> tuple[str, ...]:
    """The same for a file, its gzip, and its copy in a folder of its own name."""
    names = (re.sub(r"[._]", "-", name.removesuffix(".gz")) for name in file.path.parts)
    return tuple(dict.fromkeys(names))


def _is_idx(file: File) -> bool:
    return _stored_array(file) is not None


def _stored_array(file: File) -> StoredArray | None:
    plain = PlainBytes(file.shown, file.open)
    head = plain.head(_LONGEST_HEADER)
    if len(head) < 4 or head[:2] != b"\0\0" or head[2] not in _DTYPES or not 1 <= head[3] <= _MOST_AXES:
        return None
    offset = 4 + 4 * head[3]
    if len(head) < offset or not math.prod(shape := struct.unpack(f">{head[3]}I", head[4:offset])):
        return None
    return StoredArray(file, None, shape, np.dtype(_DTYPES[head[2]]), plain, offset, plain.size() - offset)
