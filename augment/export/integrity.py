"""Whether what an earlier run wrote is still as it left it."""

from collections.abc import Iterator
from contextlib import suppress

from augment.core.errors import RemediableError
from augment.core.remedies import SetOption
from augment.export.finishing import Manifest
from augment.export.plan import ExportPlan
from augment.export.shards import Receipt
from augment.formats.record_list import RECORD_LIST, entries_of
from augment.storage.destination import Folder
from augment.storage.remote import is_url


def is_intact(plan: ExportPlan, folder: Folder, manifest: Manifest) -> bool:
    """Of a finished export. Raises if a loose file differs: that may be a label which someone has corrected."""
    for name, checksum in _loose_checksums(folder, manifest) if plan.writer.has_loose_files else ():
        if _is_there(folder, name) and not _has_checksum(folder, name, checksum):
            reason = f"{folder.name}/{name} has changed since the export was finished."
            raise RemediableError(reason, SetOption("To write everything again", "overwrite"))
    has_shards = all(is_whole(plan, folder, shard) for shard in manifest["shards"])
    return has_shards and all(_is_there(folder, name) for name in manifest.get("files", ()))


def is_whole(plan: ExportPlan, folder: Folder, shard: Receipt) -> bool:
    """With the loose files that it lists."""
    with suppress(OSError):
        file = folder.file(shard["name"])
        if file.size == shard["bytes"] and _has_checksum(folder, shard["name"], shard["sha256"]):
            entries = entries_of(file) if plan.writer.has_loose_files else ()
            return all(_has_checksum(folder, *listed) for entry in entries for listed in entry.files.items())
    return False


def _loose_checksums(folder: Folder, manifest: Manifest) -> Iterator[tuple[str, str]]:
    if not is_url(folder.name) and _is_there(folder, RECORD_LIST):
        yield from manifest.get("checksums", {}).items()
        yield from (listed for entry in entries_of(folder.file(RECORD_LIST)) for listed in entry.files.items())


def _is_there(folder: Folder, name: str) -> bool:
    with suppress(OSError):
        return folder.file(name).size >= 0
    return False


def _has_checksum(folder: Folder, name: str, checksum: str) -> bool:
    """Fetching a bucket's files back would take as long as writing them did, so those are trusted."""
    with suppress(OSError):
        return is_url(folder.name) or folder.file(name).sha256() == checksum
    return False
