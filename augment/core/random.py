"""The random stream behind `tf.random.stateless_*` (Philox4x32-10), bit for bit. Frozen with version 1."""

import math
import zlib
from functools import lru_cache

import numpy as np

from augment.core.arrays import Array
from augment.core.kernel import kernel

Seed = tuple[int, int]
Word = np.uint64
_LOW = np.uint64(0xFFFFFFFF)
_32 = np.uint64(32)


@kernel
def _philox(c0: Word, c1: Word, c2: Word, c3: Word, k0: Word, k1: Word) -> tuple[Word, Word, Word, Word]:
    for _ in range(10):
        p, q = np.uint64(0xD2511F53) * c0, np.uint64(0xCD9E8D57) * c2
        c0, c1, c2, c3 = (q >> _32) ^ c1 ^ k0, q & _LOW, (p >> _32) ^ c3 ^ k1, p & _LOW
        k0, k1 = (k0 + np.uint64(0x9E3779B9)) & _LOW, (k1 + np.uint64(0xBB67AE85)) & _LOW
    return c0, c1, c2, c3


@kernel
def words(a: int, b: int, count: int) -> Array:
    """The first `count` 32-bit words of the stream with seed (a, b)."""
    ua, ub = np.uint64(a), np.uint64(b)
    m = _philox(ua & _LOW, ua >> _32, ub & _LOW, ub >> _32, np.uint64(0x3EC8F720), np.uint64(0x02461E29))
    out = np.empty(count + 3, np.uint32)
    for block in range((count + 3) // 4):
        i, at = np.uint64(block), 4 * block
        out[at], out[at + 1], out[at + 2], out[at + 3] = _philox(i & _LOW, i >> _32, m[2], m[3], m[0], m[1])
    return out[:count]


@kernel
def folded(key: int, number: int) -> int:
    """A new key, made of both."""
    pair = words(key, number, 2)
    return int(np.int64(pair[0]) | (np.int64(pair[1]) << 32))


@kernel
def record_key(seed: int, index: int, copy: int) -> int:
    """Folds the three numbers that tell one draw of one record from all others into an int64."""
    return folded(folded(seed, index), copy)


@lru_cache(maxsize=4096)
def salt(step_id: str, parameter: str) -> int:
    """The second half of a draw's seed. The first is the record's key."""
    return zlib.crc32(f"{step_id}/{parameter}".encode())


@kernel
def uniform(a: int, b: int, low: float, high: float) -> float:
    """A float32 in [low, high)."""
    unit = np.float32(words(a, b, 1)[0] & 0x7FFFFF) * np.float32(2.0**-23)
    return float(unit * (np.float32(high) - np.float32(low)) + np.float32(low))


@kernel
def below(a: int, b: int, count: int) -> int:
    """An int32 in [0, count)."""
    return int(np.int64(words(a, b, 1)[0]) % count)


def units(seed: Seed, count: int) -> Array:
    """`count` float32 values in [0, 1)."""
    return (words(*seed, count) & 0x7FFFFF).astype(np.float32) * np.float32(2.0**-23)


def wide_units(seed: Seed, *shape: int) -> Array:
    """The same values in float64, for sums that must round alike here and in TensorFlow."""
    return units(seed, math.prod(shape)).astype(np.float64).reshape(shape)


def shuffled_places(seed: Seed, count: int) -> Array:
    return np.argsort(units(seed, count), kind="stable")


@kernel
def normals(a: int, b: int, count: int) -> Array:
    stream, out = words(a, b, count + 1), np.empty(count + 1, np.float32)
    for i in range(0, count, 2):
        u = max(np.float32(stream[i] & 0x7FFFFF) * np.float32(2.0**-23), np.float32(1e-7))
        angle = np.float32(2 * math.pi * (stream[i + 1] & 0x7FFFFF) * 2.0**-23)
        radius = np.sqrt(np.float32(-2) * np.log(u))
        out[i], out[i + 1] = np.sin(angle) * radius, np.cos(angle) * radius
    return out[:count]
