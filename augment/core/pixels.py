"""Between stored pixels (H×W×C) and the planes that ops work on (C×H×W, float32).

Planes let the compiler use vector instructions, which interleaved colours do not.
"""

import numpy as np

from augment.core.arrays import Array
from augment.core.errors import AugscopeError
from augment.core.intrinsics import as_contiguous
from augment.core.kernel import ANY_PLANES, PACKED_ROWS, inner, kernel, kernel_for

_UNIT = np.float32(1 / 255)  # TensorFlow multiplies; dividing by 255 rounds differently.
_GRAY_WEIGHTS = (9797, 19234, 3737)  # libpng's, in 32768ths.

# glibc hands freed planes back to the system, and mapping them again for each picture costs as much as the
# ops do. Freeing one large block makes it keep that much for reuse. Elsewhere this does nothing.
np.empty(31_000_000, np.uint8)


def planes_of(source: Array, channels: int | None) -> Array:
    """From a C×H×W view of a stored picture. Floats are a copy, and bytes stay bytes until a step needs floats."""
    if source.dtype == np.uint16:
        source = source * np.float32(1 / 65535)
    elif source.dtype != np.uint8 and source.dtype.kind != "f":
        raise AugscopeError(f"An image must be uint8, uint16 or float, not {source.dtype}. Convert it first.")
    if channels not in (None, len(source)):
        source = with_channels(source.transpose(1, 2, 0), channels).transpose(2, 0, 1)
    return source if source.dtype == np.uint8 else np.array(source, np.float32, order="C")


def is_packed(planes: Array) -> bool:
    """Whether they are a view of RGB bytes as a decoder gives them, perhaps cropped or upside down."""
    return planes.dtype == np.uint8 and len(planes) == 3 and planes.strides[::2] == (1, 3)


def packed_rows(planes: Array) -> Array:
    """H rows of W×3 bytes, with no copy if the planes are packed."""
    pixels = planes.transpose(1, 2, 0)
    return (pixels if is_packed(planes) else np.ascontiguousarray(pixels)).reshape(len(pixels), 3 * pixels.shape[1])


def as_float(planes: Array) -> Array:
    """Contiguous float32 planes in 0..1: `planes` itself if it already is."""
    if planes.dtype == np.float32 and planes.flags.c_contiguous:
        return planes
    out = np.empty(planes.shape, np.float32)
    if planes.strides[2] < 0:  # NumPy is slow to copy backwards.
        _reverse_rows(as_float(planes[..., ::-1]), out)
    else:
        copy_as_float(planes, out)
    return out


def copy_as_float(planes: Array, out: Array) -> None:
    """`out` may be a crop of larger planes."""
    if planes.dtype != np.uint8:
        out[:] = planes
    elif len(planes) == 3:
        _split(packed_rows(planes), out)
    else:
        np.multiply(planes, _UNIT, out=out)


def as_uint8(image: Array) -> Array:
    """H×W×C bytes, as `convert_image_dtype` with `saturate=True` gives them."""
    if image.dtype == np.uint8:
        return np.ascontiguousarray(image)
    planes, out = image.transpose(2, 0, 1), np.empty(image.shape, np.uint8)
    if image.dtype != np.float32:
        out[:] = np.fmin(np.fmax(image * np.float32(255.5), 0), 255)  # These two take NaN to 0.
    elif len(planes) == 3 and abs(planes.strides[2]) == image.itemsize:
        _merge(as_float(planes).reshape(3, -1), out.reshape(-1))
    else:
        _levels(image.ravel(), out.reshape(-1))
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


@kernel_for(PACKED_ROWS, ANY_PLANES)
def _split(rows: Array, planes: Array) -> None:
    for y in range(len(rows)):
        row, red = as_contiguous(rows[y]), as_contiguous(planes[0, y])
        green, blue = as_contiguous(planes[1, y]), as_contiguous(planes[2, y])
        for x in range(len(red)):
            red[x] = np.float32(row[3 * x]) * _UNIT
            green[x] = np.float32(row[3 * x + 1]) * _UNIT
            blue[x] = np.float32(row[3 * x + 2]) * _UNIT


@kernel
def _reverse_rows(planes: Array, out: Array) -> None:
    last = planes.shape[2] - 1
    for c in range(planes.shape[0]):
        for y in range(planes.shape[1]):
            source, row = planes[c, y], out[c, y]
            for x in range(len(row)):
                row[x] = source[np.uint64(last - x)]


@inner
def _level(value: np.float32) -> np.uint8:
    scaled = value * np.float32(255.5)
    scaled = scaled if scaled > np.float32(0) else np.float32(0)
    return np.uint8(np.int32(scaled if scaled < np.float32(255) else np.float32(255)))


@kernel
def _levels(values: Array, out: Array) -> None:
    for i in range(len(values)):
        out[i] = _level(values[i])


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
