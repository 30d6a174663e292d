"""Moving the picture, and making all that lies on it follow."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from augment.ops.tensorflow.cutting import cut_boxes, cut_polygons
from augment.ops.tensorflow.settings import FLIP_PAIRS, MASK_FILL
from augment.ops.tensorflow.tensors import Tensor, Tensors, size_of, to_double

if TYPE_CHECKING:
    import tensorflow as tf


def window(s: Tensors, top: Tensor, left: Tensor, height: Tensor, width: Tensor, fill: Tensor = 0.0) -> Tensors:
    """Cuts out a rectangle, and pads where it reaches past the picture."""

    def cut(image: Tensor) -> Tensor:
        inside = image[tf.maximum(top, 0) : top + height, tf.maximum(left, 0) : left + width]
        padded = tf.image.pad_to_bounding_box(inside, tf.maximum(-top, 0), tf.maximum(-left, 0), height, width)
        return tf.ensure_shape(padded, [tf.get_static_value(height), tf.get_static_value(width), image.shape[2]])

    image = cut(s["image"])
    if tf.is_tensor(fill) or fill != 0:
        image = tf.ensure_shape(tf.where(cut(tf.ones_like(s["image"][..., :1])) > 0, image, fill), image.shape)
    return move(s, image, [[1, 0, -left], [0, 1, -top], [0, 0, 1]], cut)


def shift_by(x: Tensor, y: Tensor) -> Tensor:
    return to_double([[1, 0, x], [0, 1, y], [0, 0, 1]])


def warp(s: Tensors, matrix: Tensor, fill: Tensor, border: str) -> Tensors:
    """A projective transform about the centre."""
    height, width = map(to_double, size_of(s["image"]))
    matrix = shift_by(width / 2, height / 2) @ to_double(matrix) @ shift_by(-width / 2, -height / 2)
    size = [s["image"].shape[axis] or tf.shape(s["image"])[axis] for axis in (0, 1)]
    return project_image(s, matrix, size, fill, border, "bilinear")


def project_image(s: Tensors, matrix: Tensor, size: Tensor, fill: Tensor, border: str, method: str) -> Tensors:
    """`matrix` maps (x, y, 1) in pixels onto a picture of this size."""

    def transform(image: Tensor, method: str = "nearest", fill: Tensor = 0.0, border: str = "constant") -> Tensor:
        if isinstance(fill, list):  # The op takes one value for all channels.
            return tf.concat([transform(image[..., n : n + 1], method, fill[n], border) for n in range(len(fill))], 2)
        return tf.ensure_shape(
            tf.raw_ops.ImageProjectiveTransformV3(
                images=image[None],
                transforms=tf.cast(inverse[None, :8] / inverse[8], tf.float32),
                output_shape=size,
                fill_value=fill,
                interpolation=method.upper(),
                fill_mode=border.upper(),
            )[0],
            [*(n if isinstance(n, int) else None for n in size), image.shape[2]],
        )

    def blend(layer: Tensor, fill: Tensor) -> Tensor:
        return transform(layer, method, fill)

    inverse = tf.reshape(shift_by(-0.5, -0.5) @ tf.linalg.inv(matrix) @ shift_by(0.5, 0.5), [9])
    return move(s, transform(s["image"], method, fill, border), matrix, transform, blend)


def move(
    s: Tensors,
    image: Tensor,
    matrix: Tensor,
    move_ids: Callable[[Tensor], Tensor],
    blend: Callable[[Tensor, Tensor], Tensor] | None = None,
    mirrors: bool = False,
) -> Tensors:
    """Takes the moved image, and makes every annotation follow. `matrix` maps (x, y, 1) in pixels.

    `move_ids` moves a map by its nearest pixels. A move that blends pixels also gives `blend`, of a layer and a fill.
    """

    def project(points: Tensor) -> Tensor:
        y, x = tf.unstack(to_double(points) * to_double(before), 2, axis=-1)
        x, y, depth = (row[0] * x + row[1] * y + row[2] for row in tf.unstack(to_double(matrix)))
        return tf.stack([y / depth, x / depth], -1) / to_double(size_of(image))

    before, s = size_of(s["image"]), dict(s, image=image)
    if "boxes" in s:
        corners = project(tf.gather(s["boxes"], [[0, 1], [0, 3], [2, 1], [2, 3]], axis=1))
        s = cut_boxes(s, tf.concat([tf.reduce_min(corners, 1), tf.reduce_max(corners, 1)], 1))
    for key in sorted(s.keys() & {"oriented_boxes", "first_corners"}):
        s[key] = tf.cast(project(s[key]), tf.float32)
    if "polygons" in s:
        vertices = tf.cast(project(s["polygons"].flat_values), tf.float32)
        s["polygons"] = cut_polygons(s["polygons"].with_flat_values(vertices))
    if "keypoints" in s:
        points = tf.cast(project(s["keypoints"][..., :2]), tf.float32)
        inside = tf.reduce_all((points >= 0) & (points <= 1), -1, keepdims=True)
        s["keypoints"] = tf.concat([points, tf.where(inside, s["keypoints"][..., 2:], 0.0)], -1)
        if mirrors and FLIP_PAIRS:
            swapped = [pair[::-1] for pair in FLIP_PAIRS]
            order = tf.range(tf.shape(points)[-2])
            order = tf.tensor_scatter_nd_update(order, tf.constant(FLIP_PAIRS)[..., None], swapped)
            s["keypoints"] = tf.gather(s["keypoints"], order, axis=-2)
    if s.keys() & {"mask", "instance_masks", "layers", "shares"}:
        s.update(move_maps(s, before, move_ids, blend))
    return s


def move_maps(
    s: Tensors, before: Tensor, move_ids: Callable[[Tensor], Tensor], blend: Callable[[Tensor, Tensor], Tensor] | None
) -> Tensors:
    """The masks and layers, moved onto the sample's image, which has moved already."""

    def nearest(values: Tensor, fill: Tensor) -> Tensor:
        flat = tf.reshape(values, [before[0] * before[1], *tf.unstack(tf.shape(values)[2:])])
        outside = tf.fill(tf.shape(flat[:1]), tf.cast(fill, values.dtype))
        moved = tf.gather(tf.concat([outside, flat], 0), places)
        return tf.ensure_shape(moved, [*s["image"].shape[:2], *values.shape[2:]])

    def smooth(values: Tensor, fill: Tensor) -> Tensor:
        if blend is None:
            return nearest(values, fill)
        fill = tf.cast(fill, tf.float32)
        return blend(values, fill) if values.shape.rank == 3 else blend(values[..., None], fill)[..., 0]

    # Moving each pixel's number, with 0 for outside, serves maps of any dtype and never blends ids.
    places = move_ids(tf.reshape(tf.range(1, before[0] * before[1] + 1), [*before, 1]))[..., 0]
    maps = {}
    if "mask" in s:
        maps["mask"] = nearest(s["mask"], MASK_FILL)
    if "shares" in s:
        maps["shares"] = smooth(s["shares"], 0)
    if "instance_masks" in s:
        flat = tf.reshape(s["instance_masks"], [-1, before[0] * before[1]])
        maps["instance_masks"] = tf.gather(tf.pad(flat, [[0, 0], [1, 0]]), places, axis=1)
    if "layers" in s:
        for key, moved in (("layers", nearest), ("smooth_layers", smooth)):
            maps[key] = {name: moved(layer, s["layer_fills"][name]) for name, layer in s[key].items()}
    return maps
