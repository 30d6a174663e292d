"""`Example` and `SequenceExample` as a mapping from key to values."""

from collections.abc import Iterable, Iterator, Mapping, MutableMapping
from typing import Any, Literal, Self

import numpy as np
from google.protobuf.message import DecodeError
from google.protobuf.unknown_fields import UnknownFieldSet
from numpy.typing import NDArray

from tfrecord_io.errors import TFRecordError
from tfrecord_io.protos import SequenceExampleMessage

Kind = Literal["bytes", "float", "int64"]
Values = NDArray[Any]
"""One dimension, of dtype int64, float32, or object for bytes."""

_DTYPES = {"bytes": object, "float": np.float32, "int64": np.int64}
# Tuples, since a union would be built anew for each feature that is written.
_SCALARS, _SEQUENCES, _STRINGS = (bytes, str, int, float), (list, tuple), (bytes, str)
_KIND_OF_TYPE: dict[type, Kind] = {bytes: "bytes", float: "float", int: "int64"}
_KINDS: dict[str, Kind] = {"b": "int64", "i": "int64", "u": "int64", "f": "float", "O": "bytes"}


class Example(MutableMapping[str, Values]):
    """A record's features. Those of a `SequenceExample` are its context, and it has `lists` too.

    Assign numbers, bytes or text, alone or in a sequence. Values read back as a flat array.
    """

    def __init__(
        self, features: Mapping[str, Any] | None = None, lists: Mapping[str, Iterable[Any]] | None = None
    ) -> None:
        self._message = SequenceExampleMessage()
        self._features = self._message.context.feature
        for key, values in (features or {}).items():
            self[key] = values
        for key, steps in (lists or {}).items():
            self.set_steps(key, steps)

    @classmethod
    def parse(cls, record: bytes) -> Self:
        """Raises `TFRecordError` for bytes that are neither kind of message."""
        example = cls.__new__(cls)
        message = example._message = SequenceExampleMessage()
        try:
            message.MergeFromString(record)
        except DecodeError:
            raise TFRecordError("The record is not a tf.train.Example or SequenceExample.") from None
        example._features = message.context.feature
        # Protobuf keeps what it cannot place, so another message type often parses as "empty".
        empty = not example._features and not message.lists.steps
        if empty and (len(UnknownFieldSet(message)) or message.context.ByteSize() or message.lists.ByteSize()):
            raise TFRecordError("The record is not a tf.train.Example or SequenceExample.")
        return example

    def serialize(self) -> bytes:
        """The same features always give the same bytes."""
        record: bytes = self._message.SerializeToString(deterministic=True)
        return record

    def copy(self) -> Self:
        """Shares nothing with this one."""
        twin = object.__new__(type(self))
        twin._message = SequenceExampleMessage()
        twin._message.CopyFrom(self._message)
        twin._features = twin._message.context.feature
        return twin

    def kind(self, key: str) -> Kind | None:
        """None for a feature that is absent, or that has no kind set."""
        return self._features[key].WhichOneof("kind") if key in self._features else None

    @property
    def lists(self) -> list[str]:
        """The keys of a `SequenceExample`'s feature lists."""
        return sorted(self._message.lists.steps)

    def steps(self, key: str) -> list[Values]:
        """One feature list: the values at each step."""
        if key not in self._message.lists.steps:
            raise KeyError(key)
        return [_read(feature) for feature in self._message.lists.steps[key].feature]

    def set_steps(self, key: str, steps: Iterable[Any] | None) -> None:
        """Replaces one feature list, or removes it if `steps` is None."""
        if steps is None:
            del self._message.lists.steps[key]
            return
        features = self._message.lists.steps[key].feature
        del features[:]
        for values in steps:
            _write(features.add(), values)

    def __getitem__(self, key: str) -> Values:
        if key not in self._features:
            raise KeyError(key)
        return _read(self._features[key])

    def __setitem__(self, key: str, values: Any) -> None:
        if (kind := _KIND_OF_TYPE.get(type(values))) and key not in self._features:
            getattr(self._features[key], kind).value.append(values)
        else:
            _write(self._features[key], values)

    def __delitem__(self, key: str) -> None:
        del self._features[key]

    def __contains__(self, key: object) -> bool:
        return isinstance(key, str) and key in self._features

    def __iter__(self) -> Iterator[str]:
        return iter(sorted(self._features))

    def __len__(self) -> int:
        return len(self._features)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Example) and self._message == other._message

    def __reduce__(self) -> tuple[Any, ...]:
        return self.parse, (self.serialize(),)

    def __repr__(self) -> str:
        return f"<Example {', '.join([*self, *self.lists])}>"


def listed(example: Example, key: str | None) -> list[Any]:
    """A feature's values, or none if it is absent. For a few values, this is much quicker than an array."""
    if key is None or key not in (features := example._features):
        return []
    return getattr(feature, kind).value[:] if (kind := (feature := features[key]).WhichOneof("kind")) else []


def overwrite(example: Example, key: str, kind: Kind, values: list[Any]) -> bool:
    """Gives new values to a feature that has this kind already, and says whether it has."""
    if key not in example._features or (feature := example._features[key]).WhichOneof("kind") != kind:
        return False
    getattr(feature, kind).value[:] = values
    return True


def has_prefix(example: Example, prefix: str) -> bool:
    """False if no key begins with it. This is quicker than listing them."""
    return f"\0{prefix}" in "\0".join(("", *example._features))


def kind_of(values: Values) -> Kind:
    return _KINDS[values.dtype.kind]


def _read(feature: Any) -> Values:
    kind = feature.WhichOneof("kind")
    if kind is None:
        return np.empty(0, object)
    values = getattr(feature, kind).value
    return np.array(values[:] if len(values) < 32 or kind == "bytes" else values, _DTYPES[kind])


def _write(feature: Any, values: Any) -> None:
    kind, values = (plain, [values]) if (plain := _KIND_OF_TYPE.get(type(values))) else _typed(values)
    feature.Clear()
    if values:
        getattr(feature, kind).value.extend(values)
    else:
        getattr(feature, kind).SetInParent()


def _typed(values: Any) -> tuple[Kind, list[Any]]:
    if isinstance(values, _SCALARS):
        values = [values]
    if isinstance(values, list) and len(values) == 1 and type(values[0]) is int:
        return "int64", values
    if not (isinstance(values, _SEQUENCES) and values and isinstance(values[0], _STRINGS)):
        array = np.asarray(values).ravel()
        values = (array.astype(np.int64) if array.dtype.kind == "b" else array).tolist()
        if (kind := _KINDS.get(array.dtype.kind, "bytes")) != "bytes":
            return kind, values
    return "bytes", [value.encode(errors="surrogateescape") if isinstance(value, str) else value for value in values]
