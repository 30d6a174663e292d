"""The bytes that `tf.io.serialize_tensor` writes."""

import math
from typing import Any

import numpy as np
from google.protobuf.message import DecodeError
from numpy.typing import NDArray

from tfrecord_io.protos import TensorMessage

_DTYPES = {1: "<f4", 2: "<f8", 3: "<i4", 4: "u1", 5: "<i2", 6: "i1", 9: "<i8", 10: "?", 17: "<u2", 19: "<f2"}
_CODES = {np.dtype(name): code for code, name in _DTYPES.items()}


def parse_tensor(data: bytes) -> NDArray[Any] | None:
    """The numeric tensor in `data`, or None if it holds something else."""
    if not data.startswith(b"\x08"):
        return None
    try:
        tensor = TensorMessage.FromString(data)
    except DecodeError:
        return None
    shape, content = [dimension.size for dimension in tensor.shape.dim], tensor.content
    if tensor.dtype not in _DTYPES or len(shape) > 8 or min(shape, default=1) < 0:
        return None
    dtype = np.dtype(_DTYPES[tensor.dtype])
    if not tensor.HasField("shape") or math.prod(shape) * dtype.itemsize != len(content):
        return None
    return np.frombuffer(content, dtype).reshape(shape)


def serialize_tensor(array: NDArray[Any]) -> bytes:
    shape = {"dim": [{"size": size} for size in array.shape]}
    return bytes(TensorMessage(dtype=_CODES[array.dtype], shape=shape, content=array.tobytes()).SerializeToString())
