"""Saying what a file is, when it is not a dataset."""

import zlib

from augment.storage.files import File
from augment.storage.listing import Listing
from augment.storage.tars import TarArchive, is_tar
from augment.storage.unpacking import PlainBytes
from tfrecord_io.errors import Damage

LFS_POINTER = b"version https://git-lfs"
LFS_MESSAGE = 'a Git LFS pointer, not the file itself. Run "git lfs pull" to fetch it.'
_SIGNATURES = {
    LFS_POINTER: LFS_MESSAGE,
    b"/annex/objects": 'a git-annex pointer, not the file itself. Run "git annex get" to fetch it.',
    b"<!doctype html": "a web page. A download probably failed; fetch the file again.",
    b"<html": "a web page. A download probably failed; fetch the file again.",
    b"%pdf": "a PDF document.",
    b"par1": "a Parquet table. To open it, give its own path.",
    b"\x93numpy": "a NumPy array. To open it, give its own path.",
    b"\x89hdf": "an HDF5 file.",
    b"7z\xbc\xaf": "a 7-Zip archive. Unpack it, and open the folder.",
    b"(\xb5/\xfd": "packed with Zstandard. Unpack it first.",
    b"rar!": "a RAR archive. Unpack it, and open the folder.",
}


def why_unreadable(path: str, listing: Listing) -> str:
    if not listing.files and listing.unreachable:
        return listing.unreachable[0].message_with_place.text
    if not listing.files:
        return f"{path} holds no files."
    if len(listing.files) == 1 and not listing.whole_folder and (damage := _tar_damage(listing.files[0])):
        return f"{listing.files[0].shown} is a damaged tar file: {damage.reason}. Fetch it again."
    if len(listing.files) == 1:
        return f"{listing.files[0].shown} is {describe_file(listing.files[0])}"
    pointer = next((file for file in listing.files[:50] if file.head(64).startswith(LFS_POINTER)), None)
    if pointer:
        return f"{pointer.shown} is {LFS_MESSAGE}"
    return f"{path} holds nothing that can be opened, among {len(listing.files):,} files."


def _tar_damage(file: File) -> Damage | None:
    plain = PlainBytes(file.shown, file.open)
    return TarArchive(plain).damage if is_tar(plain) else None


def describe_file(file: File) -> str:
    return identify(file) or "neither an image nor a TFRecord file, nor annotations in a known layout."


def identify(file: File) -> str | None:
    """What a file plainly is, if that is something which cannot be opened."""
    head = file.head(4096)
    if not head:
        return "empty (0 bytes). If a script wrote it, see that the script closes its writer."
    if head.startswith(b"\x1f\x8b"):
        try:
            head = zlib.decompressobj(31).decompress(head, 1024)
        except zlib.error:
            return "a damaged gzip file. Fetch it again."
    if is_tar(PlainBytes(file.shown, file.open)):
        return "a tar archive. To open what it holds, give its own path."
    for signature, description in _SIGNATURES.items():
        if head.lstrip().lower().startswith(signature):
            return description
    if file.suffix == ".pbtxt":
        return "a label map or another text protobuf. Open the records beside it."
    return None
