"""From loose image files to samples."""

from typing import TYPE_CHECKING, Any

from augment.ops.tensorflow.tensors import Tensor, size_of

if TYPE_CHECKING:
    import tensorflow as tf

    # Each generated module defines these for its own source.
    FILES: dict[str, list[tuple[bytes, int, list[bytes]]]] = {}
    MASKS: dict[str, list[tuple[bytes, list[bytes]]]] = {}
    RECORDS: dict[str, int] = {}


def record_columns(split: str) -> dict[str, Any]:
    columns: dict[str, Any] = {
        "path": [folder + name for folder, _, names in FILES[split] for name in names],
        "label": tf.constant([label for _, label, names in FILES[split] for _ in names], tf.int64),
    }
    if split in MASKS:
        columns["mask"] = [folder + name for folder, names in MASKS[split] for name in names]
    return columns


def numbered_records(split: str, shuffle: bool) -> Any:
    """Only paths are shuffled, so all of them can be."""
    records = tf.data.Dataset.from_tensor_slices(record_columns(split)).enumerate()
    return records.shuffle(RECORDS[split]) if shuffle else records


def rotation_tag(data: Tensor) -> Tensor:
    """The EXIF orientation of a JPEG, which TensorFlow ignores. 1 is upright."""
    before_and_after = tf.strings.split(tf.strings.substr(data, 0, 1 << 17), b"Exif\0\0", 1)
    tags = tf.strings.substr(before_and_after[-1], 0, 1 << 16)
    values = tf.cast(tf.io.decode_raw(tags, tf.uint8, fixed_length=(1 << 16) + 4), tf.int64)

    def number(at: Tensor, size: int) -> Tensor:
        digits = tf.gather(values, tf.minimum(at, 1 << 16)[..., None] + tf.range(size, dtype=tf.int64))
        weights = tf.constant([256**place for place in range(size)], tf.int64)
        return tf.reduce_sum(digits * tf.where(values[0] == ord("I"), weights, tf.reverse(weights, [0])), -1)

    # The first table has a count, and then twelve bytes for each tag: its number, type, length and value.
    table = number(tf.constant(4, tf.int64), 4)
    entries = table + 2 + 12 * tf.range(number(table, 2))
    tag = tf.reduce_max(tf.concat([[1], number(entries[number(entries, 2) == 0x0112] + 8, 2)], 0))
    return tf.where(tf.io.is_jpeg(data) & (tf.size(before_and_after) > 1) & (tag <= 8), tag, 1)


def upright(pixels: Tensor, data: Tensor) -> Tensor:
    """`data` is the file whose rotation tag applies."""

    def turned() -> Tensor:
        tag = rotation_tag(data)
        result = tf.cond(tag > 4, lambda: tf.transpose(pixels, [1, 0, 2]), lambda: pixels)
        result = tf.cond(tf.reduce_any(tag == [3, 4, 7, 8]), lambda: tf.reverse(result, [0]), lambda: result)
        return tf.cond(tf.reduce_any(tag == [2, 3, 6, 7]), lambda: tf.reverse(result, [1]), lambda: result)

    has_tags = tf.size(tf.strings.split(tf.strings.substr(data, 0, 1 << 17), b"Exif\0\0", 1)) > 1
    return tf.cond(has_tags, turned, lambda: pixels)


def read_mask(path: Tensor, kinds: list[bytes], channels: int, dtype: Any) -> Tensor:
    """`kinds` are the bit depths and colour types that a PNG's header may state."""
    data = tf.io.read_file(path)
    is_usual = tf.reduce_any(tf.strings.substr(data, 24, 2) == kinds)
    with tf.control_dependencies([tf.debugging.Assert(is_usual, [path, "is stored unlike the other masks."])]):
        return tf.io.decode_png(data, channels, dtype)


def colour_ids(colours: Tensor, ids: dict[int, int], dtype: Any, path: Tensor) -> Tensor:
    """`ids` has the class of each colour, which is written 0xRRGGBB."""
    codes = tf.reduce_sum(tf.cast(colours, tf.int32) * [65536, 256, 1], 2, keepdims=True)
    known = tf.constant(sorted(ids))
    places = tf.reshape(tf.minimum(tf.searchsorted(known, tf.reshape(codes, [-1])), len(ids) - 1), tf.shape(codes))
    are_known = tf.reduce_all(tf.gather(known, places) == codes)
    with tf.control_dependencies([tf.debugging.Assert(are_known, [path, "has a colour of no class."])]):
        return tf.gather(tf.constant([ids[code] for code in sorted(ids)], dtype), places)


def laid_on(mask: Tensor, image: Tensor, data: Tensor) -> Tensor:
    """A mask that was drawn on a photo as it is stored, on its side, is turned with it."""
    fits = tf.reduce_all(tf.stack(size_of(mask)) == tf.stack(size_of(image)))
    return tf.cond(fits, lambda: mask, lambda: upright(mask, data))
