"""The lines of TensorFlow that parse a source's records."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from augment.core.errors import AugscopeError
from augment.core.pool import Pool
from augment.formats.contents import Contents
from augment.formats.tfrecord.contents import ExampleContents
from augment.formats.tfrecord.parts import Shard
from augment.formats.tfrecord.schema import LABEL_VECTOR_KEY, OBJECT_MASKS_KEY, PARTNERS_KEY, Schema
from augment.formats.tfrecord.tensorflow_parser.expressions import Expression, Fields, Parser
from augment.formats.tfrecord.tensorflow_parser.fields import field_code
from augment.formats.tfrecord.tensorflow_parser.seen import Seen, lacking_annotations
from augment.storage.remote import is_url


class NoReaderError(AugscopeError):
    """No reader can be generated for this source, and one can for its export as TFRecord."""

    def __init__(self, limit: str) -> None:
        super().__init__(f"The generated reader {limit}.")


class Parsing(NamedTuple):
    files: dict[str, list[tuple[str, str, int]]]
    counts: dict[str, int]
    specs: dict[str, str]
    statements: list[str]
    fields: Fields
    on_request: Mapping[str, Expression] = {}
    """Text, or what is ragged or nested, which code that batches samples does not expect."""
    ids: Mapping[str, Expression] = {}
    box_flags: Mapping[str, str] = {}
    unlabelled: Mapping[str, list[str]] = {}
    """The splits that lack annotations, each with the keys that its samples do without."""
    secondary: tuple[str, ...] = ()
    """The keys that a model is taken to have an output for only if the source has no other annotation."""
    flip_pairs: tuple[tuple[int, int], ...] = ()


def parsing_code(contents: Contents, path: str, classes: Pool | None = None, min_side: int = 0) -> Parsing:
    """With `classes`, records that give a class by its name alone get its id. `min_side` is for reduced decoding."""
    shards = [part for part in contents.parts if isinstance(part, Shard) and not part.file.member]
    if not isinstance(contents, ExampleContents) or len(shards) < len(contents.parts):
        raise NoReaderError("reads TFRecord files, and loose pictures with classes or masks, and no archive")
    schema = contents.schema
    if schema.image is None or schema.sequence:
        raise AugscopeError(f"The generated reader needs one picture in each record, which {path} does not have.")
    splits: dict[str, list[Shard]] = {}
    for shard in shards:
        splits.setdefault(shard.split or "data", []).append(shard)
    seen, unlabelled = Seen(schema), {}
    for split, own in splits.items():
        if (lacking := lacking_annotations(own, seen)) is not None:
            unlabelled[split] = lacking
    parser, others = Parser(schema, seen), field_code(schema, seen)
    fields = parser.fields(schema.image, min_side)
    if classes is not None:
        fields |= parser.classes_by_id(classes.classes, classes.box_classes)
    return Parsing(
        files={split: _files(own) for split, own in splits.items()},
        counts={split: sum(map(len, own)) for split, own in splits.items()},
        specs=parser.specs,
        statements=parser.statements,
        fields=fields,
        on_request=parser.outlines_and_layers() | others.on_request,
        ids=others.ids,
        box_flags=others.box_flags,
        unlabelled=unlabelled,
        secondary=_secondary(schema, seen),
        flip_pairs=seen.flip_pairs,
    )


def _files(shards: list[Shard]) -> list[tuple[str, str, int]]:
    files, first = [], 0
    for shard in shards:
        location, compression = shard.file.location, shard.records.compression.upper().replace("NONE", "")
        files.append((location if is_url(location) else str(Path(location).absolute()), compression, first))
        first += len(shard)
    return files


def _secondary(schema: Schema, seen: Seen) -> tuple[str, ...]:
    found = {
        "label_vector": LABEL_VECTOR_KEY not in seen.kinds,
        "label": LABEL_VECTOR_KEY in seen.kinds and PARTNERS_KEY in seen.kinds,  # It is only the greatest share.
        "keypoints": schema.landmarks is not None,
        "instance_masks": schema.instance_masks != OBJECT_MASKS_KEY,
    }
    return tuple(key for key, is_secondary in found.items() if is_secondary)
