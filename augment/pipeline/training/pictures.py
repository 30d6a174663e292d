"""A script's PIL images, arrays and tensors as arrays. PyTorch is never imported for it."""

import sys
import warnings
from typing import Any

import numpy as np
from PIL import Image

from augment.core.arrays import Array
from augment.core.errors import AugscopeError
from augment.ops.parameters import FAR_BEYOND_WHITE

_MOST_CHANNELS_FIRST = 4


def is_tensor(value: Any) -> bool:
    return (torch := sys.modules.get("torch")) is not None and isinstance(value, torch.Tensor)


def as_array(value: Any) -> Array:
    return np.asarray(value.detach().cpu() if is_tensor(value) else value)


def as_picture(image: Any) -> Array:
    if isinstance(image, Image.Image) and image.mode in ("P", "1", "CMYK", "YCbCr", "HSV", "LAB"):
        image = image.convert("L" if image.mode == "1" else "RGB")
    pixels = as_array(image)
    if pixels.ndim not in (2, 3) or pixels.dtype.kind not in "uif":
        got = f"an array of the shape {pixels.shape}" if pixels.ndim else f"a {type(image).__name__}"
        raise AugscopeError(f"An image is one PIL image, H×W×C array or C×H×W tensor, and this is {got}.")
    pixels = pixels.transpose(1, 2, 0) if is_tensor(image) and pixels.ndim == 3 else np.atleast_3d(pixels)
    height, width, channels = pixels.shape
    if min(height, width) <= _MOST_CHANNELS_FIRST < min(max(height, width), channels):
        raise AugscopeError(f"An array is H×W×C and a tensor C×H×W, and this one's shape is {tuple(image.shape)}.")
    if pixels.dtype.kind == "f" and pixels.size and pixels.max() > FAR_BEYOND_WHITE:
        warnings.warn(
            "An image of floats has values far above 1, which is white. Pass bytes, or divide by 255.", stacklevel=4
        )
    return pixels
