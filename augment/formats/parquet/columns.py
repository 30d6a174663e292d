"""The columns of an export, as Hugging Face's features and as Arrow's types. A feature is lost if the two differ."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

Feature = dict[str, Any]
"""As Hugging Face's metadata has it: with a "_type", or else a struct of further features."""
IMAGE: Feature = {"_type": "Image"}
_DTYPES = {"b": "int64", "i": "int64", "u": "int64", "f": "float64"}
_FITS = {"int64": (int,), "float32": (int, float), "float64": (int, float), "string": (str,)}


def value(dtype: str) -> Feature:
    return {"dtype": dtype, "_type": "Value"}


def list_of(feature: Feature) -> Feature:
    """Under the name that every release of `datasets` reads."""
    return {"feature": feature, "_type": "Sequence"}


def class_label(names: Iterable[str]) -> Feature:
    return {"names": list(names), "_type": "ClassLabel"}


def features_of(rows: Iterable[Mapping[str, Any]], per_box: bool) -> dict[str, Feature]:
    """For the source's fields, from a few records: text if any is, else floats if any is, and a list if any is."""
    seen: dict[str, list[Any]] = {}
    for row in rows:
        for name, found in row.items():
            seen.setdefault(name, []).append(np.asarray(found))
    features = {}
    for name, arrays in sorted(seen.items()):
        dtypes = {_DTYPES.get(array.dtype.kind, "string") for array in arrays if array.size} or {
            _DTYPES.get(arrays[0].dtype.kind, "string")
        }
        feature = value(next(dtype for dtype in ("string", "float64", "int64") if dtype in dtypes))
        for _ in range(max(int(per_box), *(array.ndim for array in arrays))):
            feature = list_of(feature)
        features[name] = feature
    return features


def fitted(found: Any, feature: Feature) -> Any:
    """A field's value in the shape of its column. Raises TypeError if the column cannot hold it."""
    if found is None:
        return None
    if feature["_type"] == "Sequence":
        return [fitted(inner, feature["feature"]) for inner in (found if isinstance(found, list) else [found])]
    if found == []:
        return None
    if feature["dtype"] == "string" and isinstance(found, int | float):
        return str(found)
    if not isinstance(found, _FITS[feature["dtype"]]):
        raise TypeError
    return float(found) if feature["dtype"] != "int64" and isinstance(found, int) else found


def arrow_type(feature: Feature) -> Any:
    import pyarrow

    match feature.get("_type"):
        case "Image":
            return pyarrow.struct({"bytes": pyarrow.binary(), "path": pyarrow.string()})
        case "ClassLabel":
            return pyarrow.int64()
        case "Sequence":
            return pyarrow.list_(arrow_type(feature["feature"]))
        case "Value":
            return pyarrow.type_for_alias(feature["dtype"])
        case _:
            return pyarrow.struct({name: arrow_type(inner) for name, inner in feature.items()})
