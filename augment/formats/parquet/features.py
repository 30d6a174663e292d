"""What Hugging Face's metadata says of the columns."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from augment.core.text import load_json
from augment.formats.label_maps import Names


class ClassColumn(NamedTuple):
    names: Names
    is_list: bool


def class_columns(schema: Any) -> dict[str, ClassColumn]:
    """Each ClassLabel, by its key, such as "label" or "objects/category". Raises ValueError for damaged metadata."""
    text = (schema.metadata or {}).get(b"huggingface")
    try:
        features = load_json(text.decode()).get("info", {}).get("features") if text else None
        return dict(_class_columns(features, "", False))
    except (AttributeError, RecursionError) as error:
        raise ValueError(error) from None


def _class_columns(feature: Any, key: str, is_list: bool) -> Iterator[tuple[str, ClassColumn]]:
    if isinstance(feature, list) and feature:
        yield from _class_columns(feature[0], key, True)
    elif isinstance(feature, dict) and feature.get("_type") == "ClassLabel":
        names = feature.get("names")
        yield key, ClassColumn(dict(enumerate(map(str, names))) if isinstance(names, list) else {}, is_list)
    elif isinstance(feature, dict) and feature.get("_type") in ("Sequence", "List", "LargeList"):
        yield from _class_columns(feature.get("feature"), key, True)
    elif isinstance(feature, dict) and not isinstance(feature.get("_type"), str):
        for name, inner in feature.items():
            yield from _class_columns(inner, f"{key}/{name}" if key else name, is_list)
