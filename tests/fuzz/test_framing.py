import io

import numpy as np
from hypothesis import strategies as st

from tests.fuzz.fuzzing import damaged, fuzzed
from tests.making import encoded, photo
from tfrecord_io import DamagedRecordError, Example, RecordFile, RecordWriter
from tfrecord_io.framing import frame
from tfrecord_io.tensor import parse_tensor, serialize_tensor

EXAMPLE = Example({"a": [1, 2], "b": 0.5, "c": "text"}, {"d": [[1], [b"x"]]}).serialize()
pieces = st.binary(max_size=5) | st.sampled_from([bytes(16), b"\x1f\x8b\x08", b"x\x9c", frame(b"x" * 99)[:12]])
records = st.one_of(damaged(whole, pieces) for whole in (EXAMPLE, serialize_tensor(photo(2, 2)), encoded(photo(2, 2))))
features = st.one_of(
    st.lists(kind, min_size=1, max_size=3) for kind in (st.integers(-9, 9), st.floats(0, 1), st.binary())
)
examples = st.dictionaries(st.text("abc/"), features, min_size=1).map(lambda found: Example(found).serialize())
compressions = st.sampled_from(["none", "gzip", "zlib"])


def framed(written, compression):
    with RecordWriter(stream := io.BytesIO(), compression) as writer:
        for record in written:
            writer.write(record)
    return stream.getvalue()


@st.composite
def files(draw):
    written = draw(st.lists(records, max_size=5))
    return written, draw(damaged(framed(written, draw(compressions)), pieces))


@fuzzed(st.lists(records, max_size=5), compressions, examples=50, least_accepted=1)
def test_an_undamaged_file_gives_all_that_was_written(written, compression):
    assert list(RecordFile("file", lambda: io.BytesIO(framed(written, compression)))) == written


def test_the_undamaged_example_and_tensor_are_read():
    example = Example.parse(EXAMPLE)
    assert {key: list(values) for key, values in example.items()} == {"a": [1, 2], "b": [0.5], "c": [b"text"]}
    assert [list(step) for step in example.steps("d")] == [[1], [b"x"]]
    np.testing.assert_array_equal(parse_tensor(serialize_tensor(photo(2, 2))), photo(2, 2))


@fuzzed(files(), examples=300, least_accepted=0.25)
def test_framing_gives_only_what_was_written(case):
    written, data = case
    file = RecordFile("file", lambda: io.BytesIO(data))
    file.is_tfrecord()
    scanned = list(file.scan())
    assert len(file) == len(scanned)
    whole = {position: record for position, record in enumerate(scanned) if not isinstance(record, DamagedRecordError)}
    for position, record in whole.items():
        assert record == file[position]
        assert record in written or frame(record) in data
    return bool(whole)


@fuzzed(records | examples | examples.flatmap(lambda whole: damaged(whole, pieces)), examples=300, least_accepted=0.1)
def test_any_record_is_parsed_or_refused(record):
    parse_tensor(record)
    example = Example.parse(record)
    found = dict(example) | {key: example.steps(key) for key in example.lists}
    return bool(found)
