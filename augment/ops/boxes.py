"""Ops that change the boxes, and no pixel."""

from typing import TYPE_CHECKING, Annotated

from augment.core.geometry import VISIBLE
from augment.ops.declaration import Canvas, Family, op, tensorflow_form
from augment.ops.effects import KeepBoxes, Refit
from augment.ops.parameters import Name, Number
from augment.ops.tensorflow.cutting import keep_objects
from augment.ops.tensorflow.refitting import fit_to_ellipses, fit_to_outlines
from augment.ops.tensorflow.tensors import Tensor, Tensors, size_of, to_double

if TYPE_CHECKING:
    import tensorflow as tf

ROUNDING = 1e-3
"""In pixels. Boxes are float32 shares of the picture, so one of just the least size may seem a little smaller."""
SHARE_ROUNDING = 1e-5


@op(Family.BOXES, aliases=("SanitizeBoundingBoxes", "FilterAnnotations", "min box size"))
def drop_small_boxes(
    canvas: Canvas,
    min_side: Annotated[float, Number("In pixels, as the picture is at this step.", (0, 64), limits=(0, 65500))] = 2,
) -> KeepBoxes:
    """Drop each box that has a side under a length, with all that belongs to it."""
    return KeepBoxes(lambda boxes: ((boxes[:, 2:4] - boxes[:, :2]) * canvas.size + ROUNDING >= min_side).all(axis=1))


@tensorflow_form(drop_small_boxes)
def tf_drop_small_boxes(s: Tensors, min_side: Tensor) -> Tensors:
    if "boxes" not in s:
        return s
    sides = (to_double(s["boxes"][:, 2:]) - to_double(s["boxes"][:, :2])) * to_double(size_of(s["image"]))
    return keep_objects(s, tf.reduce_all(sides + ROUNDING >= to_double(min_side), 1))


@op(Family.BOXES, aliases=("overlap_thresh", "min_visibility"))
def drop_cut_boxes(
    min_visible: Annotated[float, Number("The share of a box that must be left.", (0, 1), limits=(0, 1))] = 0.3,
) -> KeepBoxes:
    """Drop each box of which the steps so far have cut off too much."""
    return KeepBoxes(lambda boxes: boxes[:, VISIBLE] + SHARE_ROUNDING >= min_visible)


@tensorflow_form(drop_cut_boxes)
def tf_drop_cut_boxes(s: Tensors, min_visible: Tensor) -> Tensors:
    if "boxes" not in s:
        return s
    return keep_objects(s, to_double(s["box_share"]) + SHARE_ROUNDING >= to_double(min_visible))


@op(Family.BOXES, aliases=("tighten boxes", "masks_to_boxes", "rotate_method", "RecomputeBBox"), reads_outlines=True)
def refit_boxes(
    shape: Annotated[
        str, Name("The object's polygons or mask, or the ellipse inside its first box.", ("outline", "ellipse"))
    ] = "outline",
) -> Refit:
    """Tighten the boxes that a warp or a crop has left loose. An object of which nothing is left is dropped."""
    return Refit(shape)


@tensorflow_form(refit_boxes)
def tf_refit_boxes(s: Tensors, shape: str = "outline") -> Tensors:
    if "boxes" not in s:
        return s
    return fit_to_ellipses(s) if shape == "ellipse" else fit_to_outlines(s)
