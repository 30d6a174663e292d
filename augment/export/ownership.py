"""Which files in an output folder an earlier export wrote. No other file is ever deleted or replaced."""

import re
from collections.abc import Iterable
from contextlib import suppress
from typing import Any, NamedTuple

from augment.core.errors import AugscopeError
from augment.export.job import stored_job
from augment.export.plan import config_text
from augment.export.shards import shard_of_receipt
from augment.formats.label_maps import BOX_CLASS_MAP, CLASS_MAP
from augment.formats.manifest import FORMAT, MANIFEST, PIPELINE, UNFINISHED, own_entries
from augment.storage.destination import CLUTTER, Folder, is_partial

# Exactly as release 1.0 wrote one. People's own nearly always differ in their quotes or spacing.
_FIRST_RELEASE_LABEL_MAP = re.compile(r'(item \{\n  id: -?\d+\n  name: "[^"\n]*"\n\}\n)+')


class Holdings(NamedTuple):
    earlier: dict[str, Any] | None
    """The earlier export's manifest, or else its note of unfinished work."""
    own: list[str]
    """What it wrote, other than those two and its scratch files."""
    scratch: list[str]
    """Receipts, and files that were being written."""
    foreign: list[str]


def holdings_of(folder: Folder, shard_patterns: list[str]) -> Holdings:
    """Raises if the folder holds files and no export."""
    present = folder.names()
    scratch = [name for name in present if _is_scratch(name, shard_patterns)]
    names = sorted({*present} - {*CLUTTER, *scratch})
    found = {name: own_entries(folder.file(name)) for name in (MANIFEST, UNFINISHED) if name in names}
    records = {name: entries for name, entries in found.items() if entries.get("format") == FORMAT}
    if names and not records:
        raise AugscopeError(
            f"{folder.name} already holds files, and is not an earlier export. Give a new or empty folder."
        )
    # Until the manifest takes over, each shard is vouched for by its receipt.
    listed = set(map(shard_of_receipt, scratch)) if UNFINISHED in records else set()
    for entries in records.values():
        listed |= set(_listed_in(entries, folder, names))
    others = [name for name in names if name not in records]
    own, foreign = [name for name in others if name in listed], [name for name in others if name not in listed]
    return Holdings(next(iter(records.values()), None), own, scratch, foreign)


def _is_scratch(name: str, shard_patterns: list[str]) -> bool:
    shard = shard_of_receipt(name) or ""
    return is_partial(name) or any(re.fullmatch(pattern, shard) for pattern in shard_patterns)


def require_no_collision(folder: Folder, foreign: Iterable[str], wanted: Iterable[str]) -> None:
    taken = {name.casefold() for name in wanted}  # A file system may ignore letter case.
    for name in foreign:
        if name.casefold() in taken:
            raise AugscopeError(
                f"{folder.name}/{name} was not written by the earlier export, and this one needs its name. "
                "Move it away, or give another folder."
            )


def _listed_in(entries: dict[str, Any], folder: Folder, names: list[str]) -> list[str]:
    try:
        shards = [shard["name"] for shard in entries.get("shards", ())]
        others = entries["files"] if "files" in entries else _unlisted_by_first_release(entries, folder, names)
        return [name for name in (*shards, *others) if isinstance(name, str)]
    except (KeyError, TypeError):
        raise AugscopeError(
            f"{folder.name} holds an export whose list of files is damaged. Give a new or empty folder."
        ) from None


def _unlisted_by_first_release(entries: dict[str, Any], folder: Folder, names: list[str]) -> list[str]:
    """It listed only shards. It always wrote its config, and its label maps are known by their text."""
    own = []
    for name in set(names) & {*_possible_label_maps(entries.get("schema")), PIPELINE}:
        with suppress(AugscopeError):
            text = folder.file(name).text()
            if name != PIPELINE:
                own += [name] if _FIRST_RELEASE_LABEL_MAP.fullmatch(text) else []
            elif "shards" in entries or text == config_text(stored_job(entries.get("job"), folder.name)):
                own.append(name)
    return own


def _possible_label_maps(schema: Any) -> list[str]:
    """It wrote one for each kind of class that its records have. Only a finished export tells which they are."""
    both = [BOX_CLASS_MAP, CLASS_MAP]
    return both[: sum(bool(schema.get(role)) for role in ("label", "box_label"))] if isinstance(schema, dict) else both
