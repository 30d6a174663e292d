"""From a record's features to tensors."""

from typing import TYPE_CHECKING

from augment.ops.tensorflow.tensors import Tensor, size_of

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


def decode_masks(files: Tensor, box_count: Tensor, image: Tensor) -> Tensor:
    """A record with boxes and no masks gets blank ones, since a tensor cannot be absent."""
    return tf.cond(
        tf.size(files) > 0,
        lambda: tf.map_fn(lambda png: tf.io.decode_png(png, 1), files, fn_output_signature=tf.uint8),
        lambda: tf.zeros([box_count, *size_of(image), 1], tf.uint8),
    )
