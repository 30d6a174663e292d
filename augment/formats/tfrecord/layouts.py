"""Records whose features are unlike those of the others. TensorFlow parses a whole split with one spec."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from augment.core.findings import Problem
from augment.formats.contents import RowsOfLayout
from augment.formats.record import Layout
from augment.formats.tfrecord.features.boxes import is_per_box
from augment.formats.tfrecord.schema import INDEX_KEY, OBJECT_PREFIX, OWN_PREFIX, Schema

Kinds = Mapping[str, str | None]
"""The type of each feature. It is None for an empty list that has none."""
_KIND = "features_vary"
_MOST_NAMED = 5


def varying_features(schema: Schema, rows_of: RowsOfLayout) -> Iterator[tuple[int, Problem]]:
    """A record is compared with its own split, since a test split may well have no labels."""
    splits: dict[str | None, dict[Layout, Sequence[int]]] = {}
    for (split, layout), rows in rows_of.items():
        splits.setdefault(split, {})[layout] = rows
    first_seen: dict[str, tuple[str | None, str]] = {}
    for split, layouts in splits.items():
        total, having = sum(map(len, layouts.values())), Counter[tuple[str, str | None]]()
        for layout, rows in layouts.items():
            having.update(dict.fromkeys(layout, len(rows)))
        usual = {key: kind for (key, kind), count in having.most_common()[::-1] if 2 * count >= total and kind}
        for layout, rows in layouts.items():
            if problem := _unlike_most(schema, dict(layout), usual):
                yield from ((row, problem) for row in (rows if problem.severity == "fault" else rows[:1]))
            if rare := _rare_feature(schema, dict(layout), usual):
                reason = f'"{rare}" is in only {having[rare, dict(layout)[rare]]:,} of {total:,} records.'
                yield rows[0], Problem(_KIND, reason, severity="note")
        for key, kind in sorted(usual.items()):
            other, its_kind = first_seen.setdefault(key, (split, kind))
            if its_kind != kind:  # Either split may be the right one, so no fix drops it.
                row = next(rows[0] for layout, rows in layouts.items() if (key, kind) in layout)
                yield row, Problem(_KIND, f'"{key}" is {kind} in this split, and {its_kind} in the split "{other}".')


def _unlike_most(schema: Schema, kinds: Kinds, usual: Kinds) -> Problem | None:
    retyped = [key for key in sorted(usual) if kinds.get(key) not in (usual[key], None)]
    absent = [key for key in sorted(usual) if key not in kinds]
    unlabelled = [key for key in absent if key in _labels_and_maps(schema)]
    # An export writes what its source has. Whatever describes a label or a mask goes missing with it.
    missing = [] if INDEX_KEY in kinds or unlabelled else [key for key in absent if _is_needed(key, schema, kinds)]
    words = [
        *(f'"{key}" is {kinds[key]}, not {usual[key]}' for key in retyped),
        *(f'"{k}" is missing' for k in missing),
    ]
    if words:
        is_unusable = retyped or not schema.role_keys.isdisjoint(missing)
        reason = f"unlike in most records, {' and '.join(words[:_MOST_NAMED])}."
        return Problem(_KIND, reason, "drop-unusable" if is_unusable else None)
    if unlabelled and INDEX_KEY not in kinds:
        return Problem(_KIND, f'it has no "{unlabelled[0]}", which most records of its split have.', severity="note")
    return None


def _labels_and_maps(schema: Schema) -> set[str | None]:
    """A picture that lacks these is not annotated, and is none the worse for it."""
    keys = {schema.label, schema.label_text, schema.label_vector.key if schema.label_vector else None}
    keys |= {pixels.key for pixels in filter(None, (schema.mask, *schema.layers))}
    return keys | set(schema.landmarks.keys if schema.landmarks and not schema.landmarks.per_box else ())


def _is_needed(key: str, schema: Schema, kinds: Kinds) -> bool:
    """A picture with no objects may leave their lists out, and objects need no masks or keypoints."""
    if key.startswith(OWN_PREFIX):
        return False
    if schema.boxes is None or not _is_about_boxes(key, schema):
        return True
    outlines = (schema.instance_masks, *schema.keypoints, *(schema.landmarks.keys if schema.landmarks else ()))
    return bool(kinds.get(schema.boxes.keys[0])) and key not in outlines


def _is_about_boxes(key: str, schema: Schema) -> bool:
    if schema.boxes is None:
        return False
    return key in schema.boxes.keys or key.startswith(OBJECT_PREFIX) or is_per_box(key, schema)


def _rare_feature(schema: Schema, kinds: Kinds, usual: Kinds) -> str | None:
    unusual = sorted(key for key, kind in kinds.items() if kind and key not in usual)
    if INDEX_KEY in kinds or not _labels_and_maps(schema).isdisjoint(unusual):
        return None
    return next((key for key in unusual if not _is_about_boxes(key, schema)), None)
