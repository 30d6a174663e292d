"""Finding the label and the file name."""

from dataclasses import replace

import numpy as np

from augment.core.arrays import Array
from augment.formats.tfrecord.features.labels import one_hot_values, texts
from augment.formats.tfrecord.schema import Schema
from augment.formats.tfrecord.schema_detection.evidence import Evidence, by_name, mostly, named
from augment.storage.files import IMAGE_SUFFIXES

LABEL_WORDS = ("labels?", "class|classes|cls", "targets?|category|categories|species|digit", "^y$")

_NOT_LABELS = (
    "id|idx|index|time\\w*|duration|count|num|n|size|pixels|length|rate|height|width|depth|channels?|frames?|year"
)


def find_label(evidence: Evidence, schema: Schema) -> Schema:
    ints = evidence.scalars("int64")
    one_hots = {key: kind for key in evidence.keys if (kind := _one_hot(evidence, key))}
    free_one_hots = [key for key in evidence.free() if key in one_hots]
    unnamed = [
        key
        for key in ints
        if not named(key, _NOT_LABELS) and all(-1 <= v[0] < 100_000 for v in evidence.column(key).values())
    ]
    varying = [key for key in unnamed if len({values[0] for values in evidence.column(key).values()}) > 1]
    # A position in the file differs in every record; a class comes again.
    repeating = [key for key in varying if len({v[0] for v in evidence.column(key).values()}) < len(evidence.examples)]
    counts = [key for key in ints if named(key, "num|n|count")]
    candidates = [
        *by_name([key for key in ints if key not in counts], *LABEL_WORDS),
        *by_name([*free_one_hots, *evidence.scalars("float")], *LABEL_WORDS, "one_?hot"),
        *(key for key in by_name(evidence.scalars("bytes"), *LABEL_WORDS) if evidence.is_tensor(key)),
        *(
            keys[0]
            for keys in (unnamed, varying, repeating, free_one_hots)
            if len(keys) == 1 and (schema.image or keys is unnamed)
        ),
    ]
    label = evidence.choose("label", candidates)
    words = [
        key for key in evidence.scalars("bytes") if not named(key, "format|encoded") and _is_short_text(evidence, key)
    ]
    text = evidence.choose("label_text", by_name(words, "class_text|class_name|label_name|label_text", *LABEL_WORDS))
    if label and label not in one_hots and evidence.kind(label) == "bytes" and not evidence.is_tensor(label):
        label, text = None, label
    if label or text:
        how = "one-hot" if label in one_hots else "a number" if label else "text"
        rivals = [key for key in by_name(ints, LABEL_WORDS[0]) if key != label and "label" not in evidence.source.map]
        evidence.say(
            f'The label is "{label or text}" ({how}).' + (f' "{rivals[0]}" could be it as well.' if rivals else "")
        )
    elif schema.image and not schema.boxes and len(unnamed) > 1:
        evidence.say(f"Any of {', '.join(unnamed[:6])} could be the label. Map the right one.")
    return replace(schema, label=label, one_hot=one_hots.get(label or ""), label_text=text)


def _one_hot(evidence: Evidence, key: str) -> str | None:
    def is_one_hot(values: Array) -> bool:
        return 1 < len(values) <= 100_000 and np.count_nonzero(values) == 1 and values.max() == 1

    raw = ("float64", "float32", "int64", "int32", "uint8") if evidence.kind(key) == "bytes" else ()
    numbered = list(evidence.column(key))[:16]
    for storage in ("list", *raw):
        if numbered and all(is_one_hot(one_hot_values(evidence.examples[n], key, storage)) for n in numbered):
            return storage
    return None


def _is_short_text(evidence: Evidence, key: str) -> bool:
    return all(len(v[0]) < 1024 and v[0].decode(errors="ignore").isprintable() for v in evidence.column(key).values())


def find_name(evidence: Evidence, schema: Schema) -> Schema:
    words = [key for key in evidence.scalars("bytes") if _is_short_text(evidence, key)]
    files = [
        key
        for key in words
        if mostly(text.lower().endswith(tuple(IMAGE_SUFFIXES)) for e in evidence.examples for text in texts(e, key))
    ]
    ordered = [
        *by_name(words, "file_?name|fname"),
        *files,
        *by_name(words, "name|path|file", "source_id|image_id|^id$"),
    ]
    return replace(schema, name=evidence.choose("name", ordered))
