"""Read and write TFRecord files without TensorFlow. Only the names in `__all__` are public."""

from tfrecord_io.errors import DamagedRecordError, TFRecordError
from tfrecord_io.example import Example
from tfrecord_io.reader import RecordFile, read_records
from tfrecord_io.shards import find_shards, shard_name
from tfrecord_io.writer import RecordWriter

__all__ = [
    "DamagedRecordError",
    "Example",
    "RecordFile",
    "RecordWriter",
    "TFRecordError",
    "find_shards",
    "read_records",
    "shard_name",
]
