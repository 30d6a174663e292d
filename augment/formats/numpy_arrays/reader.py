"""Arrays of pictures, with their labels or masks, in .npy and .npz files."""

import io
import zipfile
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import IO, cast

from augment.core.errors import AugscopeError
from augment.core.findings import Finding
from augment.core.wording import some
from augment.formats.containers.array_rows import contents_of_arrays
from augment.formats.containers.finding import containers_in, unless_stray
from augment.formats.containers.stored_array import StoredArray
from augment.formats.contents import Contents
from augment.formats.identify import identify
from augment.formats.numpy_arrays.header import LONGEST_HEADER, SIGNATURE, read_header
from augment.storage.files import File
from augment.storage.listing import Listing
from augment.storage.source import Source
from augment.storage.unpacking import Compression, PlainBytes
from augment.storage.zips import ZipArchive, is_zip

TITLE = "NumPy arrays"
PRIORITY = 49


def read(listing: Listing, source: Source) -> Contents | None:
    files = containers_in(listing, r"\.np[yz]$", partial(_is_numpy, is_alone=len(listing.files) == 1))
    return unless_stray(listing, partial(_read, files, listing, source)) if files else None


def _is_numpy(file: File, is_alone: bool) -> bool:
    head = file.head(len(SIGNATURE))
    if is_alone and is_zip(head):
        with file.open() as stream:
            return ZipArchive(file.shown, stream).holds_arrays()
    return head == SIGNATURE


def _read(files: list[File], listing: Listing, source: Source) -> Contents | None:
    arrays, unread, faults = list[StoredArray](), list[tuple[File, str]](), list[Finding]()
    for file in files:
        try:
            for key, plain, size in _members(file):
                header = read_header(plain.head(LONGEST_HEADER), plain.name)
                if why := header.why_unusable():
                    unread.append((file, f'the array "{key or file.path.stem}", which {why}'))
                    continue
                shape, by_columns, dtype, offset = header
                arrays.append(StoredArray(file, key, shape, dtype, plain, offset, size - offset, by_columns))
        except AugscopeError as error:
            what = identify(file) if not file.head(4).startswith((b"PK", SIGNATURE[:4])) else None
            reason = f"it is {what}" if what else str(error).replace(f"{file.shown} ", "it ", 1)
            faults.append(Finding("unreadable_file", file.shown, None, reason))
    contents = contents_of_arrays("NumPy arrays", arrays, listing, source)
    if contents:
        return replace(contents, findings=[*faults, *contents.findings], unread=[*unread, *contents.unread])
    if listing.ending(".csv", ".tsv"):  # These still open, as a table.
        return None
    if faults:
        raise AugscopeError(faults[0].message_with_place.text)
    seen = [f"{array.title} is {'×'.join(map(str, array.shape)) or 'one value'}" for array in arrays]
    raise AugscopeError(
        f"{source.path} has no array of pictures: {some([*seen, *(what for _, what in unread)], 6)}. "
        "Save the pictures as one array of numbers, N×H×W or N×H×W×C."
    )


def _members(file: File) -> Iterator[tuple[str | None, PlainBytes, int]]:
    """The key, bytes and size of each array."""
    if not is_zip(file.head(4)):
        plain = PlainBytes(file.shown, file.open)
        yield None, plain, plain.size()
        return
    with file.open() as stream:
        members = ZipArchive(file.shown, stream).members
    for info in members:
        compression = Compression("zip", partial(_open_member, info.filename))
        plain = PlainBytes(f"{file.shown}/{info.filename}", file.open, compression)
        yield info.filename.removesuffix(".npy"), plain, info.file_size


def _open_member(name: str, stream: IO[bytes]) -> io.BufferedIOBase:
    try:
        return cast(io.BufferedIOBase, zipfile.ZipFile(stream).open(name))
    except (KeyError, ValueError, OverflowError, OSError) as error:
        if isinstance(error, OSError) and error.filename:
            raise
        raise zipfile.BadZipFile(error) from None
