"""TIFF files that Pillow would refuse or flatten: many bands, deep colour, and the rarer number types."""

import io
import logging
import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np

from augment.core import limits
from augment.core.arrays import Array, blank
from augment.core.errors import AugscopeError, RecordError, missing_extra

_GREY = (0, 1)
"""The photometric tags of plain bands, which are no colours."""
_ONE_BAND_OF_PILLOW = ("uint16", "int16", "int32", "float32")
_ORIENTATION = 274


class Layout(NamedTuple):
    height: int
    width: int
    bands: int
    dtype: str
    orientation: int
    pages: int
    is_ordinary: bool
    """Of at most 8 bits, and grey or colour."""

    @property
    def suits_pillow(self) -> bool:
        """Pillow unpacks LZW by itself, for which tifffile needs an extra."""
        return self.is_ordinary or (self.bands == 1 and self.dtype in _ONE_BAND_OF_PILLOW)


def layout_of(data: bytes, what: str) -> Layout:
    with _first_page(data, what) as page:
        if stack := _stack_of(page):
            height, width, bands = _bands_last(blank(tuple(stack.shape))).shape
            return Layout(height, width, bands, stack.dtype.name, 1, 1, is_ordinary=False)
        dtype, bands, tag = page.dtype.name, int(page.samplesperpixel), page.tags.valueof(_ORIENTATION, 1)
        has_alpha = bands == 2 and any(page.extrasamples)
        is_ordinary = dtype in ("bool", "uint8") and (
            bands == 1 or has_alpha or (bands <= 4 and page.photometric not in _GREY)
        )
        orientation = int(tag) if tag in range(1, 9) else 1
        pages = sum(not other.subfiletype for other in page.parent.pages) or 1  # Overviews are no pages.
        return Layout(int(page.imagelength), int(page.imagewidth), bands, dtype, orientation, pages, is_ordinary)


def read_bands(data: bytes, what: str) -> Array:
    """H×W×C values of the first page, as they are stored, in a type that a record can hold."""
    import tifffile

    with _first_page(data, what) as page:
        limits.PIXELS.check(page.imagelength * page.imagewidth, what)
        limits.RECORD_BYTES.check(math.prod(page.shape) * page.dtype.itemsize, "the decoded image")
        limits.RECORD_BYTES.check(math.prod(page.chunks) * page.dtype.itemsize, "one tile of the image")
        if page.compression not in tifffile.TIFF.DECOMPRESSORS or page.predictor not in tifffile.TIFF.UNPREDICTORS:
            raise missing_extra("Unpacking this TIFF", "tiff")
        if page.dtype.kind not in "iuf":
            raise AugscopeError(f"its values are {page.dtype.name}, which no picture has. Convert them to floats.")
        dtype = np.int64 if page.dtype.name in ("uint32", "uint64") else None  # Few of TensorFlow's ops take those.
        if stack := _stack_of(page):
            limits.RECORD_BYTES.check(stack.size * stack.dtype.itemsize, "the decoded image")
            return np.ascontiguousarray(_bands_last(stack.asarray(maxworkers=1)), dtype)
        # The axes are planes, depth, height, width and interleaved bands.
        values = page.asarray(squeeze=False, maxworkers=1)[:, 0]
        return np.ascontiguousarray(np.moveaxis(values, 0, 2).reshape(*values.shape[1:3], -1), dtype)


def _stack_of(page: Any) -> Any:
    """The file's pages, if they say that they are one array of bands, as tifffile and ImageJ write it."""
    tiff = page.parent
    if page.samplesperpixel > 1 or not (tiff.is_shaped or tiff.is_imagej):
        return None
    series = tiff.series[0]
    is_bands = series.ndim == 3 and min(series.shape) > 1 and not set(series.axes) & set("TZI")
    return series if is_bands else None


def encode(values: Array) -> bytes:
    """H×W×C values of any type, as plain bands."""
    import tifffile

    bands, layout = (values[..., 0], None) if values.shape[2] == 1 else (values, "contig")
    tifffile.imwrite(buffer := io.BytesIO(), bands, photometric="minisblack", planarconfig=layout, metadata=None)
    return buffer.getvalue()


def _bands_last(values: Array) -> Array:
    """Nothing says which axis they are, but there are fewer bands than rows."""
    return np.moveaxis(values, 0, 2) if values.shape[0] <= values.shape[2] else values


@contextmanager
def _first_page(data: bytes, what: str) -> Iterator[Any]:
    import tifffile

    logging.getLogger("tifffile").setLevel(logging.CRITICAL)  # It reports every odd tag, and few are used.
    try:
        with tifffile.TiffFile(io.BytesIO(data)) as tiff:
            yield tiff.pages.first
    except AugscopeError as error:
        raise RecordError(str(error)) from None
    except Exception as error:  # Each of its codecs has errors of its own.
        raise RecordError(f"{what} does not decode ({error}).") from None
