import io

from hypothesis import strategies as st

from tests.fuzz.fuzzing import damaged, fuzzed
from tests.making import encoded, photo
from tfrecord_io import DamagedRecordError, Example, RecordFile, RecordWriter
from tfrecord_io.framing import frame
from tfrecord_io.tensor import parse_tensor, serialize_tensor

EXAMPLE = Example({"a": [1, 2], "b": 0.5, "c": "text"}, {"d": [[1], [b"x"]]}).serialize()
pieces = st.binary(max_size=5) | st.sampled_from([bytes(16), b"\x1f\x8b\x08", b"x\x9c", frame(b"x" * 99)[:12]])
records = st.one_of(damaged(whole, pieces) for whole in (EXAMPLE, serialize_tensor(photo(2, 2)), encoded(photo(2, 2))))


@st.composite
def files(draw):
    written, stream = draw(st.lists(records, max_size=5)), io.BytesIO()
    with RecordWriter(stream, draw(st.sampled_from(["none", "gzip", "zlib"]))) as writer:
        for record in written:
            writer.write(record)
    return written, draw(damaged(stream.getvalue(), pieces))


@fuzzed(files(), examples=300)
def test_framing_gives_only_what_was_written(case):
    written, data = case
    file = RecordFile("file", lambda: io.BytesIO(data))
    file.is_tfrecord()
    scanned = list(file.scan())
    assert len(file) == len(scanned)
    for position, record in enumerate(scanned):
        if not isinstance(record, DamagedRecordError):
            assert record == file[position]
            assert record in written or frame(record) in data
            parse_tensor(record)
    for example in map(Example.parse, file):
        dict(example)
        [example.steps(key) for key in example.lists]
