"""TFRecord files, known by their content."""

import re
from itertools import islice

from augment.core.errors import AugscopeError, RecordError
from augment.core.findings import Finding, Severity
from augment.core.remedies import SetOption
from augment.core.wording import counted
from augment.formats.identify import identify
from augment.formats.manifest import MANIFEST, UNFINISHED, exported_schema
from augment.formats.parts import Contents, Shard
from augment.formats.split_names import settle, split_of_path
from augment.storage.files import IMAGE_SUFFIXES, File
from augment.storage.listing import Listing
from tfrecord_io.compression import detect_compression
from tfrecord_io.framing import HEADER, stated_length
from tfrecord_io.shards import missing_shards

PRIORITY = 0
_TEXT_SUFFIXES = (".txt", ".xml", ".json", ".csv", ".tsv", ".yaml", ".yml", ".md", ".pbtxt", ".py")
_OTHER_SUFFIXES = {*IMAGE_SUFFIXES, *_TEXT_SUFFIXES, ".zip", ".partial", ".lock"}
_MOST_MISSING = 10_000
_USUAL_NAME = re.compile(r"\.(tf_?rec(ord)?s?|records?|tfr)(\W|$)|-\d+-of-\d+", re.IGNORECASE)


def read(listing: Listing) -> Contents | None:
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
            findings.append(Finding("unreadable_file", file.shown, None, f"it is {identify(file)}", severity=severity))
    logs = [shard for shard in shards if "tfevents" in shard.name]
    shards = [shard for shard in shards if shard not in logs] or ([] if listing.images else logs)
    if not shards:
        return None
    _refuse_other_protobufs(shards)
    for shard, split in zip(
        shards, settle(split_of_path(shard.name, by_file_name=True) for shard in shards), strict=True
    ):
        shard.split = split
    if listing.whole_folder or not alone or listing.counted:
        findings += _missing(listing)
    if listing.images:
        message = f"the records are opened, and not the {counted(len(listing.images), 'image file')} beside them."
        findings.append(Finding("left_out", listing.root, None, message, severity="note"))
    beside = {file.name: file for file in listing.beside}
    if UNFINISHED in beside and MANIFEST not in beside:
        message = "this export did not finish."
        remedy = SetOption("When you export it again", "resume")
        findings.append(Finding("unfinished_export", listing.root, None, message, remedies=(remedy,)))
    schema = exported_schema(beside.get(MANIFEST), shards)
    return Contents(
        "TFRecord", list(shards), schema, findings=findings, side_files=[beside[MANIFEST]] if schema else []
    )


def _is_tfrecord(file: File, thorough: bool) -> bool:
    head = file.head(HEADER.size)
    if stated_length(head) is not None:
        return True
    if not head or not (thorough or detect_compression(head) != "none"):
        return False
    records = Shard(file).records
    if thorough:
        return records.is_tfrecord() and identify(file).startswith("neither")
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


def _missing(listing: Listing) -> list[Finding]:
    present = {file.name for file in listing.beside} | {file.name for file in listing.files}
    absent = (name for name in missing_shards(file.name for file in listing.files) if name not in present)
    message = "this shard is missing, so the records after it are numbered, and drawn, differently. Fetch it again."
    return [Finding("missing_shard", f"{listing.root}/{name}", None, message) for name in islice(absent, _MOST_MISSING)]
