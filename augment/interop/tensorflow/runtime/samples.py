"""Readying a sample for the steps, and handing it back."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from augment.interop.tensorflow.runtime.decoding import halvings
from augment.ops.tensorflow.cutting import cut_boxes, cut_polygons
from augment.ops.tensorflow.moves import move
from augment.ops.tensorflow.settings import LAYERS, MASK_FILL, MASK_MAP
from augment.ops.tensorflow.tensors import Tensor, Tensors, size_of, to_double, to_float

if TYPE_CHECKING:
    import tensorflow as tf


def begin(sample: Tensors, convert: Callable[[Tensor], Tensor] | None = None) -> Tensors:
    s = {key: as_polygons(value) if key == "polygons" else as_tensors(value) for key, value in sample.items()}
    image = tf.ensure_shape(s["image"], [None, None, None])
    s["image"] = to_float(convert(image) if convert else image)
    if (mask := s.get("mask")) is not None:
        for old, new in MASK_MAP.items():
            s["mask"] = tf.where(to_double(mask) == old, tf.cast(new, mask.dtype), s["mask"])
    if "polygons" in s:
        s["polygons"] = cut_polygons(s["polygons"])
    if "oriented_boxes" in s:
        s["oriented_boxes"] = tf.reshape(tf.cast(s["oriented_boxes"], tf.float32), [-1, 4, 2])
    if "layers" in s:
        s.update(sort_layers(s["layers"], s.get("full_frame", image)))
    return cut_boxes(s, tf.reshape(to_double(s["boxes"]), [-1, 4])) if "boxes" in s else s


def reduced(s: Tensors, min_side: int) -> Tensors:
    """Shrinks a large picture by 2, 4 or 8. With "full_frame", the decoder may have shrunk the image already."""

    def averaged(image: Tensor, fill: Tensor = None) -> Tensor:
        return tf.image.resize(image, size, "area")

    rest = {key: value for key, value in s.items() if key != "full_frame"} | {"image": s.get("full_frame", s["image"])}
    full_size = tf.shape(rest["image"])[:2]
    size = -(-full_size // 2 ** halvings(full_size, min_side))
    down, across = tf.unstack(to_double(size) / to_double(full_size))
    matrix = [[across, 0, 0], [0, down, 0], [0, 0, 1]]
    return move(rest, averaged(s["image"]), matrix, lambda ids: tf.image.resize(ids, size, "nearest"), averaged)


def end(s: Tensors) -> Tensors:
    notes = "box_share", "first_corners", "had_outline", "smooth_layers", "layer_fills"
    result = {key: value for key, value in s.items() if key not in notes}
    for name, layer in s.get("smooth_layers", {}).items():
        dtype = s["layer_fills"][name].dtype
        if not dtype.is_floating:
            layer = tf.clip_by_value(tf.round(to_double(layer)), *limits_of(dtype))
        result["layers"] = {**result["layers"], name: tf.cast(layer, dtype)}
    return result


def as_tensors(value: Any) -> Tensor:
    if isinstance(value, dict):
        return {name: as_tensors(inner) for name, inner in value.items()}
    return value if tf.is_tensor(value) else tf.convert_to_tensor(value)


def as_polygons(polygons: Any) -> Tensor:
    """[boxes, pieces, vertices, 2], from a ragged tensor or from a tuple of Kx2 arrays for each box."""
    if isinstance(polygons, tf.RaggedTensor):
        vertices, lengths = polygons.flat_values, polygons.nested_row_lengths()[:2]
    else:
        pieces = [tf.cast(piece, tf.float32) for outline in polygons for piece in outline]
        vertices = tf.concat([tf.zeros([0, 2]), *pieces], 0)
        lengths = [len(outline) for outline in polygons], [tf.shape(piece)[0] for piece in pieces]
    vertices = tf.reshape(tf.cast(vertices, tf.float32), [-1, 2])
    return tf.RaggedTensor.from_nested_row_lengths(vertices, [tf.cast(n, tf.int64) for n in lengths], validate=False)


def sort_layers(layers: Tensors, image: Tensor) -> Tensors:
    """Layers that blend are set apart, as float32 until the end. Each fill has its layer's own dtype."""
    groups: Tensors = {"layers": {}, "smooth_layers": {}, "layer_fills": {}}
    for name, layer in layers.items():
        tf.debugging.assert_equal(size_of(layer), size_of(image), f'The layer "{name}" is not the size of the picture.')
        floats, chosen = layer.dtype.is_floating, LAYERS.get(name, {})
        holds_ids = layer.dtype in (tf.uint8, tf.int32, tf.int64)
        fill, (low, high) = chosen.get("fill", MASK_FILL if holds_ids else 0), limits_of(layer.dtype)
        if not (low <= fill <= high and (floats or fill == int(fill))):
            raise ValueError(
                f'The layer "{name}" is {layer.dtype.name}, which cannot hold {fill}. Set its fill in LAYERS.'
            )
        groups["layer_fills"][name] = tf.cast(to_double(fill), layer.dtype)
        if chosen.get("interpolation", "smooth" if floats else "nearest") == "smooth":
            groups["smooth_layers"][name] = tf.cast(layer, tf.float32)
        else:
            groups["layers"][name] = layer
    return groups


def limits_of(dtype: Any) -> tuple[float, float]:
    return (0.0, 1.0) if dtype.is_bool else (float(dtype.min), float(dtype.max))


def to_rgb(image: Tensor) -> Tensor:
    """Repeats grey and drops alpha, as the decoders do."""
    if image.shape[2] != 3:
        image = tf.cond(tf.shape(image)[2] < 3, lambda: tf.tile(image[..., :1], [1, 1, 3]), lambda: image[..., :3])
    return tf.ensure_shape(image, [None, None, 3])


def to_gray(image: Tensor) -> Tensor:
    """Mixes colours as the PNG decoder does."""

    def mix() -> Tensor:
        pixels = tf.cast(image, tf.float32)
        gray = sum(pixels[..., i : i + 1] * (weight / 32768) for i, weight in enumerate([9797, 19234, 3737]))
        return tf.cast(gray, image.dtype)

    if image.shape[2] in (1, 2):
        return image[..., :1]
    return tf.ensure_shape(tf.cond(tf.shape(image)[2] < 3, lambda: image[..., :1], mix), [None, None, 1])
