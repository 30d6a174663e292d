"""Decoding a JPEG only as far down as a crop reaches.

The decoder cannot be told to stop, so it is given a header with fewer rows. It decodes those, and then complains of the
bytes that are left before the end marker. That one complaint shows that all before it was sound, and the file whole.
"""

import struct
from dataclasses import dataclass

import numpy as np
import simplejpeg

from augment.core import codecs, limits
from augment.core.reduction import Picture, reduced_size

_BASELINE_FRAME, _RESTART_INTERVAL = 0xFFC0, 0xFFDD
_ONLY_BYTES_WERE_LEFT = "extraneous bytes before marker 0xd9"
_MARGIN = 8
"""Rows. Colours are stored coarser, and blend with those of the rows below."""
_FEWEST_ROWS = 128
"""A smaller picture takes less time than is spent on saving any."""


@dataclass(frozen=True)
class PendingJpeg:
    data: bytes
    frame_at: int
    picture: Picture
    """Its pixels mean nothing until they are decoded."""

    def decode(self, rows: int) -> bool:
        """At least so many rows of the picture, from the top. They are those that decoding it all would give.

        It is False if the file is odd or damaged, and must be decoded in the usual way.
        """
        pixels, (full_height, _) = self.picture
        (height, width, channels), rows = pixels.shape, rows + _MARGIN
        data = self.data
        if rows < height:
            stated = (rows * round(full_height / height)).to_bytes(2)
            data = b"".join([data[: self.frame_at + 5], stated, memoryview(data)[self.frame_at + 7 :]])
        try:
            space = "RGB" if channels == 3 else "GRAY"
            simplejpeg.decode_jpeg(data, space, min_height=min(rows, height), min_width=width, buffer=pixels)
        except ValueError as error:
            if _ONLY_BYTES_WERE_LEFT not in str(error):
                return False
        return True


def pending_jpeg(data: bytes, min_side: int) -> PendingJpeg | None:
    """None for any but a baseline JPEG without restart markers, at which the decoder would complain too soon."""
    segments = dict(codecs.jpeg_segments(data))
    if _BASELINE_FRAME not in segments or _RESTART_INTERVAL in segments:
        return None
    height, width, channels = struct.unpack(">HHB", data[(at := segments[_BASELINE_FRAME]) + 5 : at + 10].ljust(5))
    if channels not in (1, 3) or height < _FEWEST_ROWS or not 0 < height * width <= limits.PIXELS.value:
        return None
    pixels = np.empty((*reduced_size((height, width), min_side), channels), np.uint8)
    return PendingJpeg(data, at, Picture(pixels, (height, width)))
