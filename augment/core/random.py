"""The random stream behind `tf.random.stateless_*` (Philox4x32-10), bit for bit. Frozen with version 1."""

import math
import zlib
from functools import lru_cache

import numpy as np
from numpy import float32 as f32

from augment.core.arrays import Array
from augment.core.kernel import inner, kernel

Seed = tuple[int, int]
Word = np.uint64
_LOW = np.uint64(0xFFFFFFFF)
_32 = np.uint64(32)
_ROUNDS = 10
_BATCH = 256
_BITS_OF_ROOT_OF_HALF = 0x3F3504F3
_REST_OF_PI = f32(math.pi - float(f32(math.pi)))


@inner
def _round(c0: Word, c1: Word, c2: Word, c3: Word, k0: Word, k1: Word, number: int) -> tuple[Word, Word, Word, Word]:
    k0, k1 = k0 + np.uint64(0x9E3779B9 * number), k1 + np.uint64(0xBB67AE85 * number)
    p, q = np.uint64(0xD2511F53) * c0, np.uint64(0xCD9E8D57) * c2
    return ((q >> _32) ^ c1 ^ k0) & _LOW, q & _LOW, ((p >> _32) ^ c3 ^ k1) & _LOW, p & _LOW


@inner
def _philox(c0: Word, c1: Word, c2: Word, c3: Word, k0: Word, k1: Word) -> tuple[Word, Word, Word, Word]:
    for number in range(_ROUNDS):
        c0, c1, c2, c3 = _round(c0, c1, c2, c3, k0, k1, number)
    return c0, c1, c2, c3


@inner
def _mixed(a: int, b: int) -> tuple[Word, Word, Word, Word]:
    """The stream's key, and the upper half of its counter."""
    ua, ub = np.uint64(a), np.uint64(b)
    return _philox(ua & _LOW, ua >> _32, ub & _LOW, ub >> _32, np.uint64(0x3EC8F720), np.uint64(0x02461E29))


@inner
def _block(m: tuple[Word, Word, Word, Word], number: int) -> tuple[Word, Word, Word, Word]:
    return _philox(np.uint64(number) & _LOW, np.uint64(number) >> _32, m[2], m[3], m[0], m[1])


@kernel
def words(a: int, b: int, count: int) -> Array:
    """The first `count` 32-bit words of the stream with seed (a, b)."""
    m, out = _mixed(a, b), np.empty(count + 3, np.uint32)
    for at in range(0, count, 4):
        out[at], out[at + 1], out[at + 2], out[at + 3] = _block(m, at // 4)
    return out[:count]


@kernel
def folded(key: int, number: int) -> int:
    """A new key, made of both."""
    pair = _block(_mixed(key, number), 0)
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
    unit = f32(_block(_mixed(a, b), 0)[0] & np.uint64(0x7FFFFF)) * f32(2.0**-23)
    return float(unit * (f32(high) - f32(low)) + f32(low))


@kernel
def below(a: int, b: int, count: int) -> int:
    """An int32 in [0, count)."""
    return int(np.int64(_block(_mixed(a, b), 0)[0]) % count)


@kernel
def _units(a: int, b: int, out: Array) -> None:
    for i, word in enumerate(words(a, b, out.size)):
        out[i] = (word & 0x7FFFFF) * 2.0**-23


def units(seed: Seed, count: int) -> Array:
    """`count` float32 values in [0, 1)."""
    return wide_units(seed, count).astype(f32)


def wide_units(seed: Seed, *shape: int) -> Array:
    """The same values in float64, for sums that must round alike here and in TensorFlow."""
    values = np.empty(math.prod(shape))
    _units(*seed, values)
    return values.reshape(shape)


def shuffled_places(seed: Seed, count: int) -> Array:
    return wide_units(seed, count).argsort(kind="stable")


@inner
def _log(value: f32) -> f32:
    """A Taylor series, as the sine and cosine below are, since the C library takes one value at a time."""
    bits = f32(value).view(np.int32)
    exponent = np.int32(bits - _BITS_OF_ROOT_OF_HALF) >> 23
    mantissa = np.int32(bits - (exponent << 23)).view(f32)  # Within a factor of √2 of 1.
    s = (mantissa - f32(1)) / (mantissa + f32(1))
    t = s * s
    series = f32(2) + t * (f32(2 / 3) + t * (f32(2 / 5) + t * f32(2 / 7)))
    return f32(f32(np.int32(exponent)) * f32(math.log(2)) + s * series)


@inner
def _sine_and_cosine(angle: f32) -> tuple[f32, f32]:
    half_turns = np.rint(angle * f32(1 / math.pi))
    x = angle - half_turns * f32(math.pi) - half_turns * _REST_OF_PI
    t, sign = x * x, f32(-1) if half_turns == f32(1) else f32(1)
    sine = f32(1 / 120) - t * (f32(1 / 5040) - t * (f32(1 / 362880) - t * f32(1 / 39916800)))
    cosine = f32(1 / 24) - t * (f32(1 / 720) - t * (f32(1 / 40320) - t * (f32(1 / 3628800) - t * f32(1 / 479001600))))
    return sign * x * (f32(1) - t * (f32(1 / 6) - t * sine)), sign * (f32(1) - t * (f32(1 / 2) - t * cosine))


@inner
def _batch_of_blocks(m: tuple[Word, Word, Word, Word], first: int, state: Array) -> None:
    """As `_block`, into the four rows of `state`. All take each round together, which lets vectors do it."""
    w0, w1, w2, w3 = state[0], state[1], state[2], state[3]
    for i in range(len(w0)):
        w0[i], w1[i], w2[i], w3[i] = np.uint64(first + i) & _LOW, np.uint64(first + i) >> _32, m[2], m[3]
    for number in range(0, _ROUNDS, 2):
        for i in range(len(w0)):
            c0, c1, c2, c3 = _round(w0[i] & _LOW, w1[i], w2[i] & _LOW, w3[i], m[0], m[1], number)
            w0[i], w1[i], w2[i], w3[i] = _round(c0, c1, c2, c3, m[0], m[1], number + 1)


@kernel
def normals(a: int, b: int, count: int) -> Array:
    """Box and Muller's, from the stream's words. They are TensorFlow's to within 2e-6."""
    m, values = _mixed(a, b), np.empty(count + 4 * _BATCH, f32)
    state, radii, angles = np.empty((4, _BATCH), np.uint64), np.empty((2, _BATCH), f32), np.empty((2, _BATCH), f32)
    for start in range(0, count, 4 * _BATCH):
        _batch_of_blocks(m, start // 4, state)
        for pair in range(2):
            first, second, radius, angle = state[2 * pair], state[2 * pair + 1], radii[pair], angles[pair]
            for i in range(_BATCH):
                unit = f32(np.int32(first[i] & np.uint64(0x7FFFFF))) * f32(2.0**-23)
                radius[i] = np.sqrt(f32(-2) * _log(unit if unit > f32(1e-7) else f32(1e-7)))
                angle[i] = 2 * math.pi * 2.0**-23 * np.float64(np.int32(second[i] & np.uint64(0x7FFFFF)))
            for i in range(_BATCH):
                sine, cosine = _sine_and_cosine(angle[i])
                radius[i], angle[i] = sine * radius[i], cosine * radius[i]
        out = values[start:]
        for i in range(_BATCH):
            out[4 * i], out[4 * i + 1], out[4 * i + 2], out[4 * i + 3] = (
                radii[0, i],
                angles[0, i],
                radii[1, i],
                angles[1, i],
            )
    return values[:count]
