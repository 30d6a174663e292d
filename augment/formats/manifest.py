"""Knowing an export by its manifest."""

import json
import re
from collections.abc import Iterable
from contextlib import suppress
from typing import Any, NamedTuple

from augment.core.errors import AugscopeError
from augment.storage.files import File
from augment.storage.listing import Listing

MANIFEST, UNFINISHED, PIPELINE = "manifest.json", "unfinished.json", "pipeline.yaml"
FORMAT, VERSION = "augscope-export", 1
REPAIR_FORMAT = "augscope-repair"
"""In the note of an unfinished repair. A finished one has no manifest."""


class Manifest(NamedTuple):
    file: File
    entries: dict[str, Any]

    def checksums(self) -> dict[str, str]:
        """The SHA-256 of each shard, and of any other file that holds annotations."""
        others = self.entries.get("checksums")
        shards = {shard["name"]: shard.get("sha256") for shard in self.entries["shards"]}
        return shards | (others if isinstance(others, dict) else {})


def check_version(manifest: Any, name: str) -> None:
    if isinstance(manifest, dict) and manifest.get("format") == FORMAT and manifest.get("version") != VERSION:
        raise AugscopeError(f"{name} is of a later version than this Augscope reads, which is {VERSION}. Upgrade it.")


def own_entries(file: File) -> dict[str, Any]:
    """Of a manifest or a note of unfinished work. Empty for someone else's file of that name."""
    with suppress(ValueError, RecursionError):
        entries = json.loads(file.text())
        if isinstance(entries, dict) and entries.get("format") in (FORMAT, REPAIR_FORMAT):
            return entries
    return {}


def manifest_of(shard_names: Iterable[str], listing: Listing) -> Manifest | None:
    """None for someone else's manifest, or one that lists other shards."""
    file = next((file for file in listing.beside if file.name == MANIFEST), None)
    if file is None:
        return None
    try:
        entries = json.loads(file.text())
    except (ValueError, RecursionError):
        return None
    check_version(entries, file.shown)
    with suppress(KeyError, TypeError):
        listed = {shard["name"] for shard in entries["shards"]}
        if "job" in entries and set(shard_names) <= listed and all(isinstance(name, str) for name in listed):
            return Manifest(file, entries)
    return None


def output_of(shard_name: str) -> str:
    """The split that an export's shard belongs to, such as "train"."""
    return re.split(r"[.-]", shard_name.rpartition("/")[2])[0]
