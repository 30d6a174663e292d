"""Between stored pixels (H×W×C) and the planes that ops work on (C×H×W, float32).

Planes let the compiler use vector instructions, which interleaved colours do not.
"""

import numpy as np

from augment.core.arrays import Array
from augment.core.errors import AugscopeError
from augment.core.kernel import kernel

_UNIT = np.float32(1 / 255)  # TensorFlow multiplies; dividing by 255 rounds differently.
_GRAY_WEIGHTS = (9797, 19234, 3737)  # libpng's, in 32768ths.
_EXPONENT = 0x7F800000  # All set in a float32 only for NaN and infinity.

# glibc hands freed planes back to the system, and mapping them again for each picture costs as much as the
# ops do. Freeing one large block makes it keep that much for reuse. Elsewhere this does nothing.
np.empty(31_000_000, np.uint8)


def as_float(planes: Array) -> Array:
    """Contiguous float32 planes in 0..1: `planes` itself if it already is."""
    if planes.dtype != np.uint8:
        return np.ascontiguousarray(planes, np.float32)
    if len(planes) != 3:
        return np.multiply(planes, _UNIT, order="C")
    out = np.empty(planes.shape, np.float32)
    _split(np.require(planes.transpose(1, 2, 0), requirements=("C", "W")).reshape(-1), out.reshape(3, -1))
    return out


def as_uint8(image: Array) -> Array:
    """H×W×C bytes, as `convert_image_dtype` with `saturate=True` gives them."""
    if image.dtype == np.uint8:
        return np.ascontiguousarray(image)
    planes = image.transpose(2, 0, 1)
    if len(planes) != 3 or not planes.flags.c_contiguous:
        levels: Array = np.fmin(np.fmax(image * np.float32(255.5), 0), 255)  # These two take NaN to 0.
        return levels.astype(np.uint8, order="C")
    out = np.empty(image.shape, np.uint8)
    _merge(planes.reshape(3, -1), out.reshape(-1))
    return out


def visible(image: Array, stretch: bool = False) -> Array:
    """Bytes with one, three or four channels."""
    image = image[..., :3] if image.shape[2] > 4 else image[..., [0, 0, 0, 1]] if image.shape[2] == 2 else image
    if stretch and image.dtype != np.uint8:
        low, high = np.nanmin(image), np.nanmax(image)
        image = (image - low) / max(high - low, np.float32(1e-12))
    return as_uint8(image)


def with_channels(image: Array, channels: int | None) -> Array:
    """Repeats grey, drops alpha or mixes grey, as TensorFlow's decoders do."""
    present = image.shape[2]
    if channels is None or channels == present:
        return image
    check_convertible(present, channels)
    if present < 3:
        return np.repeat(image[..., :1], channels, axis=2)
    if channels == 3:
        return image[..., :3]
    if image.dtype == np.uint8:
        return np.asarray((image[..., :3] @ np.array(_GRAY_WEIGHTS, np.int32)) >> 15, np.uint8)[..., None]
    red, green, blue = (image[..., i : i + 1] * np.float32(w / 32768) for i, w in enumerate(_GRAY_WEIGHTS))
    return red + green + blue


def check_convertible(present: int, channels: int | None) -> None:
    if channels and present > 4:
        raise AugscopeError(
            f"A picture with {present} channels cannot be converted to {channels}. "
            'Remove "channels" from the pipeline\'s config to keep them all.'
        )


@kernel
def _split(flat: Array, planes: Array) -> None:
    red, green, blue = planes[0], planes[1], planes[2]
    for i in range(len(red)):
        red[i] = np.float32(flat[3 * i]) * _UNIT
        green[i] = np.float32(flat[3 * i + 1]) * _UNIT
        blue[i] = np.float32(flat[3 * i + 2]) * _UNIT


@kernel
def _level(value: np.float32) -> np.uint8:
    scaled = value * np.float32(255.5)
    scaled = scaled if scaled > np.float32(0) else np.float32(0)
    return np.uint8(np.int32(scaled if scaled < np.float32(255) else np.float32(255)))


@kernel
def _merge(planes: Array, flat: Array) -> None:
    red, green, blue = planes[0], planes[1], planes[2]
    for i in range(len(red)):
        flat[3 * i], flat[3 * i + 1], flat[3 * i + 2] = _level(red[i]), _level(green[i]), _level(blue[i])


def share_outside(planes: Array) -> float:
    """Of the values, beyond 0..1 by more than rounding."""
    return 0.0 if planes.dtype == np.uint8 else _count_outside(as_float(planes).reshape(-1)) / planes.size


@kernel
def _count_outside(values: Array) -> int:
    count = 0
    for i in range(len(values)):
        count += abs(values[i] - np.float32(0.5)) > np.float32(0.501)
    return count


def all_finite(planes: Array) -> bool:
    return _greatest_exponent(planes.reshape(-1).view(np.int32)) != _EXPONENT


@kernel
def _greatest_exponent(bits: Array) -> int:
    greatest = np.int32(0)
    for i in range(len(bits)):
        greatest = max(greatest, np.int32(bits[i] & _EXPONENT))
    return int(greatest)
