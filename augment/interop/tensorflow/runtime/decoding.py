"""From a record's features to tensors."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from augment.ops.tensorflow.tensors import Tensor, size_of, to_double

if TYPE_CHECKING:
    import tensorflow as tf


def decode_image(data: Tensor) -> Tensor:
    """The accurate DCT is the one that Pillow and OpenCV use, and not TensorFlow's default."""
    return tf.ensure_shape(
        tf.cond(
            tf.io.is_jpeg(data),
            lambda: tf.io.decode_jpeg(data, dct_method="INTEGER_ACCURATE"),
            lambda: tf.io.decode_image(data, expand_animations=False),
        ),
        [None, None, None],
    )


def decode_reduced(data: Tensor, min_side: int) -> Tensor:
    """A large JPEG is decoded straight to a half, a quarter or an eighth of its size."""

    def jpeg() -> Tensor:
        decoders = [lambda r=r: tf.io.decode_jpeg(data, ratio=r, dct_method="INTEGER_ACCURATE") for r in (1, 2, 4, 8)]
        return tf.switch_case(halvings(tf.io.extract_jpeg_shape(data)[:2], min_side), decoders)

    return tf.ensure_shape(tf.cond(tf.io.is_jpeg(data), jpeg, lambda: decode_image(data)), [None, None, None])


def halvings(size: Tensor, min_side: int) -> Tensor:
    return tf.reduce_sum(tf.cast(tf.reduce_min(size) // [2, 4, 8] >= min_side, tf.int32))


def full_frame(data: Tensor, picture: Tensor) -> Tensor:
    """It has the size of the stored picture and no values, for whatever needs only that size."""
    size = tf.cond(tf.io.is_jpeg(data), lambda: tf.io.extract_jpeg_shape(data), lambda: tf.shape(picture))
    return tf.zeros([size[0], size[1], 0], tf.uint8)


def decode_base64(text: Tensor) -> Tensor:
    for old, new in ((r"^data:[^,]*,|\s", ""), (r"\+", "-"), ("/", "_")):
        text = tf.strings.regex_replace(text, old, new)
    return tf.io.decode_base64(text)


def as_picture(tensor: Tensor, channels_first: bool) -> Tensor:
    """HxWxC, from a tensor of rank 2, 3, or 4 with a leading 1."""
    sides = tf.concat([tf.shape(tensor)[-3:], [1]], 0)
    tensor = tf.reshape(tensor, [sides[0], sides[1], sides[2]])
    return tf.transpose(tensor, [1, 2, 0]) if channels_first else tensor


def palette_ids(colours: Tensor, palette: dict[int, int]) -> Tensor:
    """TensorFlow decodes a palette PNG to its colours, and a mask means their indices."""
    codes = tf.reduce_sum(tf.cast(colours[..., :3], tf.int32) * [65536, 256, 1], 2, keepdims=True)
    known = sorted(palette)
    places = tf.reshape(tf.searchsorted(tf.constant(known), tf.reshape(codes, [-1])), tf.shape(codes))
    return tf.gather(tf.constant([palette[code] for code in known], tf.uint8), places)


def unpack_polygons(packed: Tensor, box_count: Tensor) -> Tensor:
    """From a string for each box, in which a vertex is three floats: y, x, and whether it begins a polygon."""
    vertices = tf.reshape(tf.io.decode_raw(tf.strings.reduce_join(packed), tf.float32), [-1, 3])
    owners = tf.repeat(tf.range(tf.size(packed, tf.int64)), tf.strings.length(packed) // 12)
    starts = tf.where(vertices[:, 2] > 0)[:, 0]
    pieces = tf.RaggedTensor.from_row_starts(vertices[:, :2], starts)
    return tf.RaggedTensor.from_value_rowids(pieces, tf.gather(owners, starts), tf.cast(box_count, tf.int64))


def decode_masks(files: Tensor) -> Tensor:
    return tf.cond(
        tf.size(files) > 0,
        lambda: tf.map_fn(lambda png: tf.io.decode_png(png, 1), files, fn_output_signature=tf.uint8),
        lambda: tf.zeros([0, 0, 0, 1], tf.uint8),
    )


def masks_as_channels(files: Tensor, image: Tensor) -> Tensor:
    return tf.transpose(tf.reshape(decode_masks(files), [-1, *size_of(image)]), [1, 2, 0])


def values_of(record: Tensor, key: str, dtype: Any) -> Tensor:
    spec = tf.io.FixedLenSequenceFeature([], dtype, allow_missing=True)
    return tf.io.parse_single_example(record, {key: spec})[key]


def tensor_values(stored: Tensor, dtype: Any) -> Tensor:
    """Those of a serialised tensor, flat. There are none if the record lacks it."""
    return tf.cond(
        tf.size(stored) > 0,
        lambda: tf.reshape(tf.io.parse_tensor(stored[0], dtype), [-1]),
        lambda: tf.zeros([0], dtype),
    )


def only_value(values: Tensor, otherwise: Tensor) -> Tensor:
    """A tensor cannot be absent, so `otherwise` stands in where a record has no value, or several."""
    stand_in = tf.cast(otherwise, values.dtype) if values.dtype != tf.string else tf.constant(otherwise)
    return tf.cond(tf.equal(tf.size(values), 1), lambda: values[0], lambda: stand_in)


def class_ids(texts: Tensor, ids: dict[bytes, int]) -> Tensor:
    """A name that is not among them gets -1."""
    matches = texts[..., None] == tf.constant([b"", *ids])
    return tf.reduce_max(tf.where(matches, tf.constant([-1, *ids.values()], tf.int64), -1), -1)


def padded(values: Tensor, length: int) -> Tensor:
    """A record without a label vector gets zeros."""
    return tf.pad(tf.cast(values, tf.float32), [[0, tf.maximum(length - tf.size(values), 0)]])


def multi_hot(ids: Tensor, class_count: int) -> Tensor:
    """An id beyond the classes known makes the vector longer. A negative one pads the list."""
    counts = tf.math.bincount(tf.cast(tf.boolean_mask(ids, ids >= 0), tf.int32), minlength=class_count)
    return tf.cast(counts > 0, tf.float32)


def map_or_blank(stored: Tensor, decode: Callable[[], Tensor], image: Tensor, fill: Tensor) -> Tensor:
    size = tf.strings.length(stored) if stored.dtype == tf.string else tf.size(stored)
    return tf.cond(size > 0, decode, lambda: tf.fill([*size_of(image), 1], fill))


def box_rows(values: Tensor, boxes: Tensor, shape: list[int]) -> Tensor:
    """A row of this shape for each box. A record that does not have them gets zeros."""
    sides = tf.stack([tf.shape(boxes)[0], *shape])
    fits = tf.equal(tf.size(values), tf.reduce_prod(sides))
    return tf.cond(fits, lambda: tf.reshape(values, sides), lambda: tf.zeros(sides, values.dtype))


def box_masks(values: Tensor, boxes: Tensor, image: Tensor) -> Tensor:
    """NxHxW. The boxes of a record without masks get blank ones."""
    sides = [tf.shape(boxes)[0], *size_of(image)]
    return tf.cond(tf.size(values) > 0, lambda: tf.reshape(values, sides), lambda: tf.zeros(sides, values.dtype))


def box_points(points: Tensor, boxes: Tensor, usual_count: int) -> Tensor:
    """NxKx3. The boxes of a record without keypoints get unseen ones."""
    count = tf.shape(boxes)[0]
    return tf.cond(
        tf.size(points) > 0, lambda: tf.reshape(points, [count, -1, 3]), lambda: tf.zeros([count, usual_count, 3])
    )


def points_or_unseen(points: Tensor, usual_count: int) -> Tensor:
    return tf.cond(tf.size(points) > 0, lambda: points, lambda: tf.zeros([usual_count, 3]))


def as_keypoints(rows: Tensor, y_and_x: list[int], scale: Tensor) -> Tensor:
    """Kx3. A point that nobody marked is stored as NaN, (-1, -1) or an unseen (0, 0), and gets NaN."""
    places = tf.gather(rows, y_and_x, axis=1) / to_double(scale)
    placed = tf.reduce_all(tf.math.is_finite(places), 1, True) & tf.reduce_any(places > 0, 1, True)
    placed |= tf.reduce_all(tf.equal(places, 0), 1, True) & tf.reduce_any(rows[:, 2:] > 0, 1, True)
    visibility = rows[:, 2:] if rows.shape[1] == 3 else to_double(placed)
    return tf.cast(tf.concat([tf.where(placed, places, to_double(float("nan"))), visibility], 1), tf.float32)
