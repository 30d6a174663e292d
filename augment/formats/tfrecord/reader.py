"""TFRecord files, known by their content."""

import re
from contextlib import suppress
from dataclasses import replace
from itertools import islice

from pydantic import TypeAdapter

from augment.core.errors import AugscopeError, RecordError
from augment.core.findings import Finding, Severity
from augment.core.wording import counted
from augment.formats.contents import Contents
from augment.formats.identify import describe_file, identify
from augment.formats.manifest import manifest_of
from augment.formats.missing_shards import missing_among
from augment.formats.split_names import settle, splits_of
from augment.formats.tfrecord.class_names import with_class_names
from augment.formats.tfrecord.contents import contents_of, detect_schema
from augment.formats.tfrecord.features.labels import MOST_CLASSES
from augment.formats.tfrecord.parts import Shard
from augment.formats.tfrecord.schema import Schema
from augment.formats.tfrecord.side_files import find_mixers, tfds_files
from augment.storage.files import IMAGE_SUFFIXES, File
from augment.storage.listing import Listing
from augment.storage.source import Source
from tfrecord_io.compression import detect_compression
from tfrecord_io.framing import HEADER, stated_length

TITLE = "TFRecord files"
PRIORITY = 0
_TEXT_SUFFIXES = (".txt", ".xml", ".json", ".csv", ".tsv", ".yaml", ".yml", ".md", ".pbtxt", ".py")
_OTHER_SUFFIXES = {*IMAGE_SUFFIXES, *_TEXT_SUFFIXES, ".zip", ".partial", ".lock"}
_USUAL_NAME = re.compile(r"\.(tf_?rec(ord)?s?|records?|tfr)(\W|$)|-\d+-of-\d+", re.IGNORECASE)


def read(listing: Listing, source: Source) -> Contents | None:
    alone = len(listing.files) == 1
    shards, findings = list[Shard](), []
    for file in listing.files:
        usual = bool(_USUAL_NAME.search(file.name))
        if file.suffix in _OTHER_SUFFIXES and not alone:
            continue
        # Opening thousands of shards to see their first bytes would hold up the first picture.
        if (usual and len(shards) >= 64) or _is_tfrecord(
            file, thorough=usual or (alone and file.suffix not in _OTHER_SUFFIXES)
        ):
            shards.append(Shard(file))
        elif usual:
            severity: Severity = "fault" if file.size else "note"
            findings.append(
                Finding("unreadable_file", file.shown, None, f"it is {describe_file(file)}", severity=severity)
            )
    logs = [shard for shard in shards if "tfevents" in shard.name]
    shards = [shard for shard in shards if shard not in logs] or ([] if listing.images else logs)
    if not shards:
        return None
    _refuse_other_protobufs(shards)
    splits = settle(splits_of([shard.name for shard in shards], by_file_name=True))
    for shard, split in zip(shards, splits, strict=True):
        shard.split = split
    findings += missing_among(listing.files, listing)
    return _contents(shards, listing, source, findings)


def _contents(shards: list[Shard], listing: Listing, source: Source, findings: list[Finding]) -> Contents:
    mixers = find_mixers(listing.beside, shards[0].name)
    patch_size = mixers[0].patch_size if mixers else None
    detected = detect_schema(shards, source, _exported_schema(shards, listing), patch_size)
    contents = contents_of("TFRecord", shards, detected, findings=findings)
    contents = with_class_names(contents, detected.examples, listing.beside)
    schema = contents.schema.with_class_count(min(1 + max(contents.classes, default=0), MOST_CLASSES))
    for shard in shards:
        shard.schema = schema
    used = [*contents.side_files, *(mixer.file for mixer in mixers), *tfds_files(listing.beside)]
    return replace(contents, schema=schema, side_files=list({file.name: file for file in used}.values()))


def _exported_schema(shards: list[Shard], listing: Listing) -> Schema | None:
    if manifest := manifest_of((shard.name for shard in shards), listing):
        with suppress(ValueError):
            return TypeAdapter(Schema).validate_python(manifest.entries.get("schema"))
    return None


def _is_tfrecord(file: File, thorough: bool) -> bool:
    head = file.head(HEADER.size)
    if stated_length(head) is not None:
        return True
    if not head or not (thorough or detect_compression(head) != "none"):
        return False
    records = Shard(file).records
    if thorough:
        return records.is_tfrecord() and not identify(file)
    return records.is_tfrecord(search=1)


def _refuse_other_protobufs(shards: list[Shard]) -> None:
    kinds = set()
    for shard in shards[:4]:
        for load in islice(shard.scan(), 8):
            try:
                load()
                return
            except RecordError as error:
                kinds.add(error.kind)
    if "not_example" in kinds:
        first = next(shard.records.scan(), b"")
        if isinstance(first, bytes) and (b"brain.Event" in first[:64] or "tfevents" in shard.name):
            raise AugscopeError(f"{shard.file.shown} is a TensorBoard log, not a dataset. Open it with TensorBoard.")
        raise AugscopeError(
            f"{shard.file.shown} is a TFRecord file, but its {counted(len(shard), 'record')} hold some other protobuf "
            "or plain bytes, not tf.train.Example. Read them with tfrecord_io.read_records and your own parser."
        )
