import gzip
import pickle
import subprocess
import sys

import numpy as np
import pytest

from tests.making import write_records
from tfrecord_io import (
    DamagedRecordError,
    Example,
    RecordFile,
    TFRecordError,
    find_shards,
    read_records,
    shard_name,
)
from tfrecord_io.framing import checksum, frame
from tfrecord_io.shards import missing_shards
from tfrecord_io.tensor import parse_tensor, serialize_tensor

RECORDS = [np.random.default_rng(n).bytes(100 + n) for n in range(20)]
COMPRESSIONS = ["none", "gzip", "zlib"]


def outcomes(path):
    return [record if isinstance(record, bytes) else record.kind for record in RecordFile(path).scan()]


def test_framing_matches_the_published_vectors():
    assert checksum(b"123456789") == 0xC78AB0E5
    assert frame(b"abc").hex() == "0300000000000000b099490e6162636e57f121"
    assert Example({"a": [1]}).serialize().hex() == "0a0c0a0a0a016112051a030a0101"


@pytest.mark.parametrize("compression", COMPRESSIONS)
def test_tensorflow_reads_ours_and_we_read_its(tf, tmp_path, compression):
    option = compression.upper().replace("NONE", "")
    ours = write_records(tmp_path / "ours", [*RECORDS, b""], compression)
    assert list(tf.data.TFRecordDataset(str(ours), option).as_numpy_iterator()) == [*RECORDS, b""]
    with tf.io.TFRecordWriter(str(tmp_path / "theirs"), option) as writer:
        for record in RECORDS:
            writer.write(record)
    theirs = RecordFile(tmp_path / "theirs")
    assert (theirs.compression, list(theirs), theirs[7], len(theirs)) == (
        compression,
        RECORDS,
        RECORDS[7],
        20,
    )


@pytest.mark.parametrize("length", [0x088B1F, 0x9C78])
def test_a_length_that_looks_like_a_magic_number_is_plain(tmp_path, length):
    assert RecordFile(write_records(tmp_path / "a.gz", [bytes(length)])).compression == "none"


@pytest.mark.parametrize("record", [0, 5, 19])
@pytest.mark.parametrize("offset", [0, 1, 5, 9, 40, -2], ids=["length", "length2", "high", "header", "data", "footer"])
def test_one_changed_byte_costs_one_record(tmp_path, record, offset):
    frames = [bytearray(frame(data)) for data in RECORDS]
    frames[record][offset] ^= 0x55
    (tmp_path / "a").write_bytes(b"".join(frames))
    assert outcomes(tmp_path / "a") == [*RECORDS[:record], "checksum", *RECORDS[record + 1 :]]
    file = RecordFile(tmp_path / "a")
    assert (file[record - 1], len(file)) == (RECORDS[record - 1], 20)
    with pytest.raises(DamagedRecordError, match=f"a, record {record}: "):
        list(file)


def test_bytes_missing_from_a_record_do_not_cost_the_next(tmp_path):
    frames = [frame(data) for data in RECORDS]
    frames[5] = frames[5][:30] + frames[5][60:]
    (tmp_path / "a").write_bytes(b"".join(frames))
    assert outcomes(tmp_path / "a") == [*RECORDS[:5], "checksum", *RECORDS[6:]]
    assert RecordFile(tmp_path / "a")[6] == RECORDS[6]


@pytest.mark.parametrize("kept", [1, 11, 12, 50, 115])
def test_a_cut_file_is_reported(tmp_path, kept):
    (tmp_path / "a").write_bytes(frame(RECORDS[0]) + frame(RECORDS[1])[:kept])
    assert outcomes(tmp_path / "a") == [RECORDS[0], "truncated"]


@pytest.mark.parametrize(
    ("change", "kind"), [(lambda b: b[:-3], "truncated"), (lambda b: b[:-8] + bytes(8), "checksum")]
)
def test_a_bad_gzip_trailer_is_reported_and_loses_nothing(tmp_path, change, kind):
    path = write_records(tmp_path / "a", RECORDS, "gzip")
    path.write_bytes(change(path.read_bytes()))
    assert outcomes(path) == RECORDS
    with pytest.raises(DamagedRecordError) as caught:
        list(RecordFile(path))
    assert caught.value.kind == kind


def test_concatenated_gzip_members_are_all_read(tmp_path):
    (tmp_path / "a").write_bytes(b"".join(gzip.compress(data) for data in (b"", frame(b"x"), frame(b"y"))))
    assert list(RecordFile(tmp_path / "a")) == [b"x", b"y"]


def test_gzip_is_read_in_any_order_without_starting_over(tmp_path):
    records = [np.random.default_rng(n).bytes(50_000) for n in range(400)]
    path, read = write_records(tmp_path / "a", records, "gzip"), []

    def counting():
        stream = path.open("rb")
        plain = stream.read
        stream.read = lambda size: read.append(size) or plain(size)
        return stream

    file = RecordFile(path, counting)
    assert len(file) == 400
    for position in (390, 3, 200, 399, 150):
        read.clear()
        assert file[position] == records[position]
        assert sum(read) < 2_000_000


def test_a_file_survives_pickling(tmp_path):
    assert pickle.loads(pickle.dumps(RecordFile(write_records(tmp_path / "a", RECORDS, "zlib"))))[3] == RECORDS[3]


def test_examples_pass_between_us_and_tensorflow(tf):
    ours = Example({"i": [-1, 2**40], "f": [0.5], "b": [b"\0x\0", "é"]}, lists={"s": [[1], [2, 3]]})
    theirs = tf.train.SequenceExample.FromString(ours.serialize())
    assert theirs.context.feature["i"].int64_list.value == [-1, 2**40]
    assert theirs.context.feature["b"].bytes_list.value == [b"\0x\0", "é".encode()]
    back = Example.parse(theirs.SerializeToString())
    assert (back["f"].tolist(), back.kind("f"), [s.tolist() for s in back.steps("s")]) == (
        [0.5],
        "float",
        [[1], [2, 3]],
    )


def test_an_empty_list_keeps_its_type():
    example = Example.parse(Example({"i": np.empty(0, np.int64), "b": np.empty(0, object)}).serialize())
    assert (example.kind("i"), example.kind("b")) == ("int64", "bytes")


@pytest.mark.parametrize("record", [b"plain text", b"\x09" + bytes(8)])
def test_another_message_is_not_an_example(record):
    with pytest.raises(TFRecordError):
        Example.parse(record)


@pytest.mark.parametrize("dtype", ["uint8", "float32", "float64", "int64", "uint16"])
def test_tensors_are_tensorflows(tf, dtype):
    array = np.arange(24, dtype=dtype).reshape(2, 3, 4)
    assert serialize_tensor(array) == tf.io.serialize_tensor(array).numpy()
    np.testing.assert_array_equal(parse_tensor(tf.io.serialize_tensor(array).numpy()), array, strict=True)


def test_shards_are_found_by_glob_and_by_count(tmp_path):
    for number in (1, 0):
        write_records(tmp_path / shard_name("data.tfrecords", number, 2), [b"%d" % number])
    assert list(read_records(tmp_path / "data.tfrecords@2")) == list(read_records(tmp_path / "data*")) == [b"0", b"1"]
    (tmp_path / "data.tfrecords-00001-of-00002").unlink()
    with pytest.raises(FileNotFoundError, match="00001-of-00002"):
        find_shards(tmp_path / "data.tfrecords@2")
    assert list(missing_shards(["a-1-of-3.rec", "a-3-of-3.rec"])) == ["a-2-of-3.rec"]


@pytest.mark.parametrize("order", ["tensorflow, tfrecord_io", "tfrecord_io, tensorflow"])
def test_tensorflow_can_be_imported_before_or_after(order):
    code = (
        f"import {order}; "
        f"print(list(tensorflow.train.Example.FromString(tfrecord_io.Example(dict(a=1)).serialize()).features.feature))"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "['a']\n"
