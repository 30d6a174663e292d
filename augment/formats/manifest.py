"""Knowing an export by its manifest."""

import json
from contextlib import suppress
from typing import Any

from pydantic import TypeAdapter

from augment.core.errors import AugscopeError
from augment.formats.parts import Shard
from augment.formats.tfrecord.schema import Schema
from augment.storage.files import File

MANIFEST, UNFINISHED = "manifest.json", "unfinished.json"

FORMAT, VERSION = "augscope-export", 1


def check_version(manifest: Any, name: str) -> None:
    if isinstance(manifest, dict) and manifest.get("format") == FORMAT and manifest.get("version") != VERSION:
        raise AugscopeError(f"{name} is of a later version than this Augscope reads, which is {VERSION}. Upgrade it.")


def exported_schema(manifest: File | None, shards: list[Shard]) -> Schema | None:
    """None for someone else's manifest, or one that lists other shards."""
    if manifest is None:
        return None
    try:
        written = json.loads(manifest.text())
    except (ValueError, RecursionError):
        return None
    check_version(written, manifest.shown)
    with suppress(ValueError, KeyError, TypeError):
        if {shard.name for shard in shards} <= {entry["name"] for entry in written["shards"]}:
            return TypeAdapter(Schema).validate_python(written["schema"])
    return None
