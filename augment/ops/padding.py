"""Ops that add a margin, whatever the picture's size is."""

from typing import TYPE_CHECKING, Annotated

from augment.core.arrays import Size
from augment.core.geometry import affine
from augment.ops.crop import Ground, sized
from augment.ops.declaration import Canvas, Family, op, tensorflow_form
from augment.ops.effects import Fill, Warp, Window
from augment.ops.geometry import Border
from augment.ops.parameters import Flag, Number
from augment.ops.tensorflow.moves import project_image, shift_by, window
from augment.ops.tensorflow.tensors import Tensor, Tensors, size_of, to_double

if TYPE_CHECKING:
    import tensorflow as tf


def _margin(where: str) -> Number:
    return Number(f"Pixels added {where}.", (0, 256), 32, 0, (0, 65500), whole=True, curved=True)


def _least(side: str) -> Number:
    return Number(f"The least {side}, in pixels.", (1, 2048), 256, limits=(1, 65500), whole=True, curved=True)


def _placed(top: int, left: int, size: Size, fill: Fill, border: str) -> Window | Warp:
    if border == "constant":
        return Window(-top, -left, size, fill=fill)
    return Warp(size, affine(x=left, y=top), fill, border, "nearest")


def place(s: Tensors, top: Tensor, left: Tensor, height: Tensor, width: Tensor, fill: Tensor, border: str) -> Tensors:
    if border == "constant":
        return window(s, -top, -left, height, width, fill)
    return project_image(s, shift_by(to_double(left), to_double(top)), [height, width], fill, border, "nearest")


@op(Family.CROP, aliases=("margin", "ZeroPadding2D"))
def add_border(
    canvas: Canvas,
    top: Annotated[int, _margin("above")] = 0,
    bottom: Annotated[int, _margin("below")] = 0,
    left: Annotated[int, _margin("on the left")] = 0,
    right: Annotated[int, _margin("on the right")] = 0,
    fill: Ground = 0,
    border: Border = "constant",
) -> Window | Warp:
    """Add a number of pixels to each side."""
    return _placed(top, left, (canvas.height + top + bottom, canvas.width + left + right), fill, border)


@tensorflow_form(add_border)
def tf_add_border(
    s: Tensors, top: Tensor, bottom: Tensor, left: Tensor, right: Tensor, fill: Tensor = 0.0, border: str = "constant"
) -> Tensors:
    height, width = size_of(s["image"])
    return place(s, top, left, height + top + bottom, width + left + right, fill, border)


@op(Family.CROP, aliases=("PadIfNeeded", "pad to multiple"), suit=sized(1.25), weakest={})
def pad_if_smaller(
    canvas: Canvas,
    height: Annotated[int, _least("height")] = 1,
    width: Annotated[int, _least("width")] = 1,
    multiple: Annotated[
        int, Number("Each side becomes a multiple of this.", (1, 128), limits=(1, 4096), whole=True, drawn=False)
    ] = 1,
    centred: Annotated[bool, Flag("Otherwise the picture stays at the top left.")] = True,
    fill: Ground = 0,
    border: Border = "constant",
) -> Window | Warp:
    """Pad each side that is shorter than a length. A longer one stays as it is."""
    size = -(-max(canvas.height, height) // multiple) * multiple, -(-max(canvas.width, width) // multiple) * multiple
    top, left = ((new - old) // 2 * centred for new, old in zip(size, canvas.size, strict=True))
    return _placed(top, left, size, fill, border)


@tensorflow_form(pad_if_smaller)
def tf_pad_if_smaller(
    s: Tensors,
    height: Tensor,
    width: Tensor,
    multiple: int = 1,
    centred: bool = True,
    fill: Tensor = 0.0,
    border: str = "constant",
) -> Tensors:
    old = tf.shape(s["image"])[:2]
    new = -(-tf.maximum(old, [height, width]) // multiple) * multiple
    start = (new - old) // 2 * int(centred)
    return place(s, start[0], start[1], new[0], new[1], fill, border)
