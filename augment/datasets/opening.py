"""Opening a source: finding its reader, its split, its schema and its class names."""

from contextlib import suppress
from dataclasses import replace
from itertools import islice

from augment.core.errors import AugscopeError, RecordError, RemediableError, explain
from augment.core.remedies import ClearOption
from augment.core.wording import suggestion
from augment.datasets.record_set import RecordSet
from augment.formats.identify import why_unreadable
from augment.formats.parts import Part, Shard
from augment.formats.registry import READERS
from augment.formats.split_names import same_split
from augment.formats.tfrecord.class_names import find_class_names
from augment.formats.tfrecord.detection import detect
from augment.storage.listing import list_source
from augment.storage.source import Source
from tfrecord_io import Example

_SEARCHED_RECORDS, _SEARCHED_BYTES = 5000, 1 << 25
_SAMPLED_FILES, _SAMPLED_RECORDS, _SAMPLED_BYTES = 4, 48, 1 << 20


def open_source(source: Source) -> RecordSet:
    try:
        return _open(source)
    except OSError as error:
        raise AugscopeError(f"{explain(error)} Check that it exists, and that you may read it.") from None


def _open(source: Source) -> RecordSet:
    listing = list_source(source.path, source.within)
    contents = next(filter(None, (read(listing) for read in READERS)), None)
    if contents is None:
        raise AugscopeError(why_unreadable(source.path, listing))
    parts, reasons, schema = _in_split(contents.parts, source), list[str](), contents.schema
    if schema is None or schema.image is None or not schema.upright:
        # Every split is sampled, so that all are read alike.
        examples = _first_examples(contents.parts if len(parts) == len(contents.parts) else parts + contents.parts)
        if schema is None or source.map or source.shape or source.range:
            wanted = {key for role, key in source.map.items() if key and role != "dtype" and ":" not in key}
            examples += _with_new_keys(parts, examples, wanted) if wanted else []
            schema, reasons = detect(examples, source)
            # A detection set may open with a run of pictures that hold no object, and no key for one.
            unlabelled = schema.image and not (schema.boxes or schema.label or schema.label_text or schema.mask)
            if unlabelled and "image/encoded" in examples[0] and (later := _with_new_keys(parts, examples, None)):
                schema, reasons = detect(examples := later + examples[: len(later)], source)
        else:
            reasons = ["The export's manifest says how its records are stored."] if schema.image else []
        if isinstance(parts[0], Shard):
            find_class_names(contents, schema, examples, listing.beside)
    elif source.map or source.shape:
        raise AugscopeError(f"{source.path} holds image files, which have no keys to map and know their own shape.")
    elif source.range:
        schema = replace(schema, image=replace(schema.image, range=source.range))
    return RecordSet(
        source,
        contents.format,
        parts,
        schema,
        contents.classes,
        contents.box_classes,
        reasons,
        contents.findings,
        contents.side_files,
    )


def _in_split(parts: list[Part], source: Source) -> list[Part]:
    if not source.split:
        return parts
    chosen = [part for part in parts if part.split == source.split.lower()]
    chosen = chosen or [part for part in parts if part.split and same_split(part.split, source.split)]
    if not chosen:
        splits = dict.fromkeys(part.split for part in parts if part.split)
        reason = f'{source.path} has no split "{source.split}".'
        if splits:
            raise AugscopeError(f"{reason} {suggestion(source.split, splits)}")
        raise RemediableError(f"{reason} It has no splits.", ClearOption("To open it", "split"))
    return chosen


def _first_examples(parts: list[Part]) -> list[Example]:
    """A few records from each of the first files that have any, within a budget of bytes."""
    examples: list[Example] = []
    sampled = 0
    for part in dict.fromkeys(parts):
        before, size = len(examples), 0
        for load in islice(part.scan(), _SAMPLED_RECORDS):
            try:
                examples.append(load())
            except RecordError:
                continue
            size += len(examples[-1].serialize())
            if size > _SAMPLED_BYTES and len(examples) - before >= 3:
                break
        sampled += len(examples) > before
        if sampled == _SAMPLED_FILES:
            break
    return examples


def _with_new_keys(parts: list[Part], examples: list[Example], wanted: set[str] | None) -> list[Example]:
    """The first few records with keys that `examples` lack. For keys that the user named, the search has no end."""
    known = {key for example in examples for key in (*example, *example.lists)}
    found, size = list[Example](), 0
    loaders = (load for part in parts for load in part.scan())
    for load in islice(loaders, _SEARCHED_RECORDS if wanted is None else None if wanted - known else 0):
        with suppress(RecordError):
            example = load()
            size += len(example.serialize())
            if (set(example) if wanted is None else wanted & set(example)) - known:
                found.append(example)
        if len(found) == 8 or (wanted is None and size > _SEARCHED_BYTES):
            break
    return found
