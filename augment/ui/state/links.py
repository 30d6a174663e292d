"""The query of a link: a source, a record, a draw and a pipeline. The address bar always holds one."""

import base64
import json
import zlib
from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple
from urllib.parse import urlencode

from augment.core import limits
from augment.core.errors import AugscopeError
from augment.datasets.record_set import FIRST, Address
from augment.pipeline.pipeline import Pipeline
from augment.storage.source import Source, parse_range, parse_shape


class Link(NamedTuple):
    source: Source | None
    address: Address
    copy: int
    pipeline: Pipeline | None
    lesson: str = ""

    def query(self) -> str:
        fields = {"record": f"{self.address.part}.{self.address.position}", "copy": str(self.copy)}
        if source := self.source:
            numbers = {key: ",".join(map(str, getattr(source, key) or ())) for key in ("shape", "range")}
            roles = json.dumps(source.map) if source.map else ""
            fields = {"source": source.path, "split": source.split or "", **numbers, "map": roles, **fields}
            fields |= {"masks": source.masks or "", "text_encoding": source.text_encoding or ""}
        fields = {"lesson": self.lesson, **fields}
        if self.pipeline:
            config = json.dumps(self.pipeline.to_config(), separators=(",", ":"))
            fields["pipeline"] = base64.urlsafe_b64encode(zlib.compress(config.encode())).decode().rstrip("=")
        return urlencode({key: value for key, value in fields.items() if value}, safe=":/,", errors="replace")


def read_link(query: Mapping[str, str]) -> Link:
    try:
        source = pipeline = None
        if "source" in query:
            roles = {role.strip(): str(key) for role, key in json.loads(query.get("map", "{}")).items()}
            shape, ends = parse_shape(query.get("shape")), parse_range(query.get("range"))
            source = Source(query["source"], query.get("split"), shape, ends, roles)
            source = replace(source, masks=query.get("masks"), text_encoding=query.get("text_encoding"))
        address = Address(*map(int, query["record"].split("."))) if "record" in query else FIRST
        copy = int(query.get("copy", 0))
        if not all(0 <= number < 2**53 for number in (*address, copy)):
            raise ValueError
        if "pipeline" in query:
            unpacker = zlib.decompressobj()
            config = unpacker.decompress(
                base64.urlsafe_b64decode(query["pipeline"] + "=="), limits.CONFIG_BYTES.value + 1
            )
            limits.CONFIG_BYTES.check(len(config), "The link's pipeline")
            pipeline = Pipeline.from_config(json.loads(config if unpacker.eof else ""), "The link's pipeline")
    except AugscopeError:
        raise
    except (ValueError, TypeError, AttributeError, RecursionError, zlib.error):
        raise AugscopeError(
            "This link is damaged or was cut short, so it was not used. Copy the whole link again."
        ) from None
    return Link(source, address, copy, pipeline, query.get("lesson", ""))
