"""Inferring a dtype and a shape from bare values.

In a picture, a value is like the one a row later. In sound and embeddings no such distance stands out.
"""

import math
from typing import NamedTuple

import numpy as np

from augment.core.arrays import Array

_MOST_VALUES = 1 << 17
_SHORTEST_SIDE, _WIDEST_ASPECT = 6, 12


class Guess(NamedTuple):
    shape: tuple[int, int, int]
    channels_first: bool = False
    rival: tuple[int, int, int] | None = None
    """Another shape that fits about as well."""


def raw_dtypes(blobs: list[bytes]) -> list[str]:
    """The dtypes that these bytes could be, the likeliest first."""
    data = b"".join(_middle(np.frombuffer(blob, np.uint8), 1 << 15, 24).tobytes() for blob in blobs)
    fits = [size for size in (8, 4, 2) if all(len(blob) % size == 0 for blob in blobs)]
    if not any(data):
        return ["uint8", *(name for size, name in ((4, "float32"), (8, "int64")) if size in fits)]
    # A pair of float16 values passes for a float32, but the low half of a real float32 is no fraction.
    halves = np.abs(np.frombuffer(data if 2 in fits else bytes(2), "<f2").astype(np.float32))
    if 0.1 < halves.max() <= 1 and np.median(halves[halves > 0]) > 0.02 and len(set(data[::2])) > 64:
        return ["float16", "uint8"]
    floats = 4 in fits and _ordinary(np.frombuffer(data, "<f4"))
    doubles = 8 in fits and _ordinary(np.frombuffer(data, "<f8"))
    # Doubles pass for floats too if they are round numbers, whose low bits are all zero.
    if doubles and (not floats or not (np.frombuffer(data, "<u8") & 0x1FFFFFFF).any()):
        return ["float64", "uint8"]
    if floats:
        return ["float32", "uint8"]
    for size, name in ((8, "int64"), (4, "int32")):
        if size in fits and (np.abs(np.frombuffer(data, name).astype(np.float64)) < 65536).all():
            return [name, "uint8"]
    if 2 in fits and len(data) > 64:
        signed = np.frombuffer(data, "<i2")
        if signed.min() < 0 and np.abs(signed.astype(np.int32)).max() < 8192 and len(np.unique(signed)) > 16:
            return ["int16", "uint8"]
        low, high = (np.frombuffer(data, np.uint8)[start::2].astype(np.int16) for start in (0, 1))
        roughness = [min(np.abs(half[lag:] - half[:-lag]).mean() for lag in (1, 2, 3)) for half in (low, high)]
        if roughness[0] > 3 * roughness[1] and not (high[1::2] == 255).all():
            return ["uint16", "uint8"]
    return ["uint8", *(["uint16"] if 2 in fits else [])]


def _ordinary(values: Array) -> bool:
    with np.errstate(invalid="ignore"):
        sizes = np.abs(values[values != 0])
        return bool(len(sizes) and np.mean(sizes < 1e6) > 0.999 and np.mean(sizes > 1e-9) > 0.7 and sizes.max() > 1e-4)


def _middle(values: Array, most: int, multiple: int) -> Array:
    start = max(len(values) - most, 0) // 2 // multiple * multiple
    return values[start : start + most]


def _distances(array: Array, longest: int) -> Array:
    """For each lag up to `longest`, the mean squared difference between values that far apart."""
    part = _middle(array.ravel(), max(_MOST_VALUES, 8 * longest), 12)
    values = part.astype(np.float64).clip(-1e30, 1e30)
    values -= values.mean()
    count, lags = len(values), np.arange(longest + 1)
    spectrum = np.fft.rfft(values, 1 << (count + longest).bit_length())
    products = np.fft.irfft(spectrum * spectrum.conj())[: longest + 1]
    squares = np.concatenate([[0], np.cumsum(values * values)])
    total = squares[count - lags] + squares[count] - squares[lags] - 2 * products
    return np.asarray(np.maximum(total / (count - lags), 0))


def _has_rows(steps: Array, width: int) -> bool:
    """A tone also repeats, but does so within what would be a row, too."""
    within_row = steps[max(2, width // 4) : 3 * width // 4 + 1]
    return bool(steps[width] + 1e-3 * within_row.mean() < 0.8 * within_row.min() and steps[1] < 0.8 * within_row.mean())


def infer_shape(arrays: list[Array]) -> Guess | None:
    """The shape of these equally long arrays, or None if they do not look like pictures."""
    count = arrays[0].size
    if count < _SHORTEST_SIDE**2:
        return None
    arrays = [np.nan_to_num(array, posinf=0, neginf=0) for array in arrays[: max(2, 4 * _MOST_VALUES // count)]]
    longest = min(count // _SHORTEST_SIDE, 2 * math.isqrt(count * _WIDEST_ASPECT))
    each = [_distances(array, longest) for array in arrays if array.min() != array.max()]
    if not each:
        return None
    apart = np.sum(each, axis=0)
    channels = _interleaved_channels(arrays, apart)
    area, steps = count // channels, apart[::channels]
    widths = [w for w in range(_SHORTEST_SIDE, len(steps)) if area % w == 0 and area // w <= w * _WIDEST_ASPECT * 3]
    widths.sort(key=lambda width: steps[width])
    if not widths:
        return None
    width = widths[0]
    if 2 * sum(_has_rows(lags[::channels], width) for lags in each) < len(each):
        return None
    if channels == 1 and area // width % 3 == 0 and _has_three_planes(arrays, width):
        return Guess((area // width // 3, width, 3), channels_first=True)
    rival = next((w for w in widths[1:2] if steps[w] <= 1.05 * steps[width] + 1e-9), None)
    return Guess((area // width, width, channels), rival=(area // rival, rival, channels) if rival else None)


def _interleaved_channels(arrays: list[Array], apart: Array) -> int:
    count = arrays[0].size
    for channels in (3, 4):
        if count % channels == 0:
            if apart[channels] < 0.9 * apart[channels - 1] and apart[channels] <= apart[7 - channels]:
                return channels
            # In a dull picture the channels are alike, but the step into the next pixel is the greatest.
            pixels = np.concatenate([_middle(a.ravel(), _MOST_VALUES // 12 * 12, 12) for a in arrays]).astype(float)
            jumps = np.abs(np.diff(pixels, append=pixels[-1]))
            # The jump at the end of each row falls on that step too, so the largest are capped.
            cap = np.median(jumps[jumps > 0]) if jumps.any() else 0
            steps = np.minimum(jumps, cap).reshape(-1, channels).mean(axis=0)
            if steps[-1] > (1.3 + 20 / math.sqrt(len(pixels))) * steps[:-1].max():
                return channels
    return 1


def _has_three_planes(arrays: list[Array], width: int) -> bool:
    """Red, green and blue planes have their edges at the same places; the thirds of a grey picture do not."""
    edges = np.concatenate([np.diff(a.reshape(3, -1, width)[:, :64].astype(float), axis=1) for a in arrays], axis=1)
    red, green, blue = (edges - edges.mean(axis=(1, 2), keepdims=True)).reshape(3, -1)
    return all(a @ b > 0.5 * math.sqrt((a @ a) * (b @ b)) > 0 for a, b in ((red, green), (green, blue)))


def roughness(image: Array) -> float:
    """How unlike its neighbours a pixel of this H×W×C picture is."""
    part = np.nan_to_num(image[:256, :256].astype(np.float64))
    return float(sum(np.abs(np.diff(part, axis=axis)).sum() for axis in (0, 1)) / part.size)


def square_shape(count: int) -> tuple[int, int, int] | None:
    for channels in (3, 1, 4):
        side = math.isqrt(count // channels)
        if side >= 4 and side * side * channels == count:
            return side, side, channels
    return None
