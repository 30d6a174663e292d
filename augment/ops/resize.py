"""Ops that resample the picture to another size."""

from typing import TYPE_CHECKING, Annotated, Any

from augment.core.errors import AugscopeError
from augment.core.random import Seed, wide_units
from augment.ops.crop import Ground, Height, Width
from augment.ops.declaration import Canvas, Family, op, tensorflow_form
from augment.ops.effects import Resample, Window
from augment.ops.parameters import Flag, Name, Number, Pair, side
from augment.ops.resampling import LEGACY_METHODS, METHODS
from augment.ops.tensorflow.moves import move, window
from augment.ops.tensorflow.tensors import Tensor, Tensors, size_of, to_double, wide_uniform

if TYPE_CHECKING:
    import tensorflow as tf

Method = Annotated[str, Name("How new pixels are made from old ones.", METHODS, numbered=len(LEGACY_METHODS))]
Antialias = Annotated[bool, Flag("Smooth before shrinking. Nearest and area ignore it.")]


def _existed_in_tensorflow_1(values: dict[str, Any]) -> None:
    methods = getattr(values["method"], "options", [values["method"]])
    if values["legacy"] and (values["antialias"] or not set(methods) <= set(LEGACY_METHODS)):
        raise AugscopeError(
            f'"legacy" has no antialias, and only the methods {", ".join(LEGACY_METHODS)}. Switch one of them off.'
        )


@op(
    Family.RESIZE, aliases=("Resizing", "resize_images", "stretch"), check=_existed_in_tensorflow_1, has_plain_eval=True
)
def resize(
    canvas: Canvas,
    height: Height,
    width: Width,
    method: Method = "bilinear",
    antialias: Antialias = False,
    legacy: Annotated[bool, Flag("Resize as TensorFlow 1 did, half a pixel off.")] = False,
) -> Resample:
    """Stretch the picture to a size."""
    return Resample(canvas.size, (height, width), method, antialias, legacy)


@tensorflow_form(resize)
def tf_resize(
    s: Tensors, height: Tensor, width: Tensor, method: str = "bilinear", antialias: bool = False, legacy: bool = False
) -> Tensors:
    def resample(image: Tensor, method: str = "nearest") -> Tensor:
        if legacy:
            return tf.compat.v1.image.resize(image, [height, width], method)
        return tf.image.resize(image, [height, width], method, antialias=antialias)

    def blend(layer: Tensor, fill: Tensor) -> Tensor:
        return resample(layer, method)

    down, across = tf.unstack(to_double([height, width]) / to_double(size_of(s["image"])))
    return move(s, resample(s["image"], method), [[across, 0, 0], [0, down, 0], [0, 0, 1]], resample, blend)


@op(Family.RESIZE, aliases=("LetterBox", "letterboxing"), has_plain_eval=True)
def resize_with_pad(
    canvas: Canvas,
    height: Height,
    width: Width,
    method: Method = "bilinear",
    antialias: Antialias = False,
    fill: Ground = 0,
) -> tuple[Resample, Window]:
    """Fit the picture into a size without stretching it, and pad the rest."""
    # In whole numbers: TensorFlow's own op divides floats, and at some sizes loses a row by it.
    filled = min(canvas.height * width, canvas.width * height)
    size = max(filled // canvas.width, 1), max(filled // canvas.height, 1)
    top = (height * canvas.width - filled) // (2 * canvas.width)
    left = (width * canvas.height - filled) // (2 * canvas.height)
    return Resample(canvas.size, size, method, antialias), Window(-top, -left, (height, width), fill=fill)


@tensorflow_form(resize_with_pad)
def tf_resize_with_pad(
    s: Tensors, height: Tensor, width: Tensor, method: str = "bilinear", antialias: bool = False, fill: Tensor = 0.0
) -> Tensors:
    old, new = tf.shape(s["image"], tf.int64)[:2], tf.cast([height, width], tf.int64)
    other = tf.reverse(old, [0])
    filled = tf.reduce_min(new * other)
    size = tf.cast(tf.maximum(filled // other, 1), tf.int32)
    start = tf.cast((new * other - filled) // (2 * other), tf.int32)
    return window(tf_resize(s, size[0], size[1], method, antialias), -start[0], -start[1], height, width, fill)


@op(Family.RESIZE, aliases=("SmallestMaxSize", "resize smaller edge"), has_plain_eval=True)
def resize_shorter(
    canvas: Canvas,
    size: Annotated[int, side("The shorter side of the result, in pixels.", 256)],
    method: Method = "bilinear",
    antialias: Antialias = False,
) -> Resample:
    """Scale the picture, in proportion, until its shorter side has a given length."""
    height, width = (n * size // min(canvas.size) for n in canvas.size)
    return Resample(canvas.size, (height, width), method, antialias)


@tensorflow_form(resize_shorter)
def tf_resize_shorter(s: Tensors, size: Tensor, method: str = "bilinear", antialias: bool = False) -> Tensors:
    old = tf.shape(s["image"], tf.int64)[:2]
    new = tf.cast(old * tf.cast(size, tf.int64) // tf.reduce_min(old), tf.int32)
    return tf_resize(s, new[0], new[1], method, antialias)


@op(Family.RESIZE, aliases=("LongestMaxSize", "resize larger edge", "imgsz"))
def resize_longer(
    canvas: Canvas,
    size: Annotated[int, side("The longer side of the result, in pixels.", 640)],
    method: Method = "bilinear",
    antialias: Antialias = False,
) -> Resample:
    """Scale the picture, in proportion, until its longer side has a given length."""
    longer = max(canvas.size)
    height, width = (max((2 * n * size + longer) // (2 * longer), 1) for n in canvas.size)
    return Resample(canvas.size, (height, width), method, antialias)


@tensorflow_form(resize_longer)
def tf_resize_longer(s: Tensors, size: Tensor, method: str = "bilinear", antialias: bool = False) -> Tensors:
    old = tf.shape(s["image"], tf.int64)[:2]
    longer = tf.reduce_max(old)
    new = tf.cast(tf.maximum((2 * old * tf.cast(size, tf.int64) + longer) // (2 * longer), 1), tf.int32)
    return tf_resize(s, new[0], new[1], method, antialias)


@op(Family.RESIZE, aliases=("large scale jitter",), weakest={"scale_range": 1})
def scale_jitter(
    canvas: Canvas,
    seed: Seed,
    height: Annotated[int, side("The height that it is fitted into, in pixels.", 256)],
    width: Annotated[int, side("The width that it is fitted into, in pixels.", 256)],
    scale_range: Annotated[
        tuple[float, float], Pair("The factor on the fitted size.", (0.1, 4), limits=(0.01, 100), curved=True)
    ] = (0.1, 2.0),
    method: Method = "bilinear",
    antialias: Antialias = True,
) -> Resample:
    """Fit the picture into a size, in proportion, and scale that by a random factor."""
    low, high = scale_range
    factor = min(height / canvas.height, width / canvas.width) * (low + (high - low) * float(wide_units(seed)))
    new_height, new_width = (max(int(n * factor), 1) for n in canvas.size)
    return Resample(canvas.size, (new_height, new_width), method, antialias)


@tensorflow_form(scale_jitter)
def tf_scale_jitter(
    s: Tensors,
    seed: Tensor,
    height: Tensor,
    width: Tensor,
    scale_range: Tensor,
    method: str = "bilinear",
    antialias: bool = False,
) -> Tensors:
    old, (low, high) = to_double(size_of(s["image"])), scale_range
    factor = tf.reduce_min(to_double([height, width]) / old) * (low + (high - low) * wide_uniform(seed, []))
    new = tf.maximum(tf.cast(old * factor, tf.int32), 1)
    return tf_resize(s, new[0], new[1], method, antialias)


@op(Family.RESIZE, aliases=("RandomScale", "random_image_scale", "rescale"))
def resize_by(
    canvas: Canvas,
    factor: Annotated[float, Number("Of each side.", (0.1, 4), [0.5, 1.5], 1, (0.01, 100), curved=True)],
    method: Method = "bilinear",
    antialias: Antialias = False,
) -> Resample:
    """Scale the picture, in proportion, by a factor. Its size changes with it."""
    height, width = (max(int(n * factor), 1) for n in canvas.size)
    return Resample(canvas.size, (height, width), method, antialias)


@tensorflow_form(resize_by)
def tf_resize_by(s: Tensors, factor: Tensor, method: str = "bilinear", antialias: bool = False) -> Tensors:
    new = tf.maximum(tf.cast(to_double(size_of(s["image"])) * to_double(factor), tf.int32), 1)
    return tf_resize(s, new[0], new[1], method, antialias)


@op(Family.RESIZE, aliases=("keep_aspect_ratio_resizer", "RandomShortestSize", "ResizeShortestEdge"))
def resize_within(
    canvas: Canvas,
    shorter: Annotated[int, side("The shorter side of the result, in pixels.", 600)],
    longer: Annotated[int, side("The most that the longer side may be.", 1024)],
    method: Method = "bilinear",
    antialias: Antialias = False,
) -> Resample:
    """Scale the picture, in proportion, until its shorter or its longer side has a given length."""
    height, width = (max(min(n * shorter // min(canvas.size), n * longer // max(canvas.size)), 1) for n in canvas.size)
    return Resample(canvas.size, (height, width), method, antialias)


@tensorflow_form(resize_within)
def tf_resize_within(
    s: Tensors, shorter: Tensor, longer: Tensor, method: str = "bilinear", antialias: bool = False
) -> Tensors:
    old, least, most = tf.shape(s["image"], tf.int64)[:2], tf.cast(shorter, tf.int64), tf.cast(longer, tf.int64)
    new = tf.cast(tf.minimum(old * least // tf.reduce_min(old), old * most // tf.reduce_max(old)), tf.int32)
    return tf_resize(s, tf.maximum(new[0], 1), tf.maximum(new[1], 1), method, antialias)
