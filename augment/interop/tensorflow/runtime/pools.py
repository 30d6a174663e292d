"""Fetching any record of a source from within a map, for the steps that mix."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from augment.interop.tensorflow.runtime.mixing import Pool, with_label_vector
from augment.ops.tensorflow.tensors import Tensor, Tensors

if TYPE_CHECKING:
    import tensorflow as tf

    # Each generated module defines these for its own source and pipeline.
    FILES: dict[str, list[tuple[str, str, int]]] = {}
    RECORDS: dict[str, int] = {}
    PARTNER_SPLITS: dict[str, str] = {}
    VECTOR_LENGTH = 0

    def numbered_records(split: str, shuffle: bool) -> Any: ...
    def record_columns(split: str) -> dict[str, Any]: ...
    def record_finder(split: str) -> Callable[[Tensor], Tensor]: ...
    def parse_box_flags(record: Tensor, boxes: Tensor) -> Tensors: ...
    def parse(record: Tensor) -> Tensors: ...
    def augment(sample: Tensors, index: Tensor, copy: Tensor, pool: Pool) -> Tensors: ...
    def prepare_eval(sample: Tensors, index: Tensor, copy: Tensor) -> Tensors: ...


FINDERS: dict[str, Callable[[Tensor], Tensor]] = {}


def steps_for(training: bool, split: str) -> Callable[[Tensors, Tensor, Tensor], Tensors]:
    if not training:
        return lambda sample, index, copy: with_label_vector(prepare_eval(sample, index, copy), VECTOR_LENGTH)
    pool = pool_of(split)
    return lambda sample, index, copy: augment(sample, index, copy, pool)


def pool_of(split: str) -> Pool:
    """What the records of this split are mixed with. That is never validation or test data."""

    def fetch(place: Tensor) -> Tensors:
        record = FINDERS[split](place)  # AutoGraph cannot read ":=".
        sample = parse(record)
        flags = parse_box_flags(record, sample.get("boxes"))
        if flags:
            own = sample.get("box_fields", {})
            sample["box_fields"] = {**own, "flags": flags, "own": own}
        return sample

    split = PARTNER_SPLITS[split]
    if split not in FINDERS:
        with tf.init_scope():  # Once, and not in the graph of each epoch.
            FINDERS[split] = record_finder(split)
    return {"size": RECORDS[split], "fetch": fetch, "classes": VECTOR_LENGTH}


def finder_in_shards(split: str) -> Callable[[Tensor], Tensor]:
    """It reads the split once, to learn where each record begins. Compressed records have to stay in memory."""

    def find(place: Tensor) -> Tensor:
        file = tf.searchsorted(firsts, place[None], "right")[0] - 1
        offset = offsets[place] - offsets[firsts[file]]
        rest = tf.raw_ops.TFRecordDatasetV2(
            filenames=[tf.gather(paths, file)], compression_type="", buffer_size=0, byte_offsets=[offset]
        )
        return tf.data.experimental.from_variant(rest, tf.TensorSpec([], tf.string)).take(1).get_single_element()

    records = numbered_records(split, shuffle=False).map(lambda _, record: record)
    if any(compression for _, compression, _ in FILES[split]):
        held = records.batch(RECORDS[split]).get_single_element()
        return lambda place: held[place]
    lengths = records.map(tf.strings.length).batch(RECORDS[split]).get_single_element()
    offsets = tf.cumsum(tf.cast(lengths, tf.int64) + 16, exclusive=True)  # A length and two checksums frame each.
    paths, firsts = [path for path, _, _ in FILES[split]], tf.constant([first for *_, first in FILES[split]], tf.int64)
    return find


def finder_in_files(split: str) -> Callable[[Tensor], Tensor]:
    columns = {key: tf.convert_to_tensor(column) for key, column in record_columns(split).items()}
    return lambda place: {key: column[place] for key, column in columns.items()}
