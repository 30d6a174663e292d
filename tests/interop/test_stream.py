import threading

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from augment import AugscopeError, Sample, Stream, open_dataset
from tests.making import write_records


@pytest.fixture
def pairs(tmp_path):
    for i in range(2):
        write_records(tmp_path / f"data.tfrecords-0000{i}-of-00002", [{"i": i, "j": j} for j in range(2)])
    return Stream.shards(tmp_path / "data.tfrecords-*").map(lambda example: (example["i"][0], example["j"][0])).repeat()


def test_the_tutorials_known_answers(pairs):
    assert list(pairs.take(6)) == [(0, 0), (0, 1), (1, 0), (1, 1), (0, 0), (0, 1)]
    assert np.array(list(pairs.batch(3).take(2))).tolist() == [[[0, 0, 1], [0, 1, 0]], [[1, 0, 0], [1, 0, 1]]]
    assert list(Stream([1, 2, 3, 5, 8]).map(lambda x: x * x)) == [1, 4, 9, 25, 64]


STAGES = {
    "map": lambda s, n, tf: s.map(lambda x: x * 2 + n, 3),
    "flat_map": lambda s, n, tf: s.flat_map(lambda x: tf.data.Dataset.from_tensors(x).repeat(n) if tf else [x] * n),
    "repeat": lambda s, n, tf: s.repeat(n),
    "concatenate": lambda s, n, tf: s.concatenate(s.take(n)),
    "take": lambda s, n, tf: s.take(3 * n - 1),
    "skip": lambda s, n, tf: s.skip(n),
    "prefetch": lambda s, n, tf: s.prefetch(n + 1),
    "batch": lambda s, n, tf: s.batch(n + 1, drop_remainder=True),
    "padded_batch": lambda s, n, tf: s.padded_batch(n + 1, drop_remainder=True),
}


@settings(max_examples=80, derandomize=True, deadline=None, database=None)
@given(
    st.integers(0, 14),
    st.lists(st.tuples(st.sampled_from(sorted(STAGES)), st.integers(0, 3)), max_size=5),
    st.integers(1, 4),
)
def test_random_chains_equal_tf_data(tf, count, chain, last):
    ours, theirs = Stream(np.arange(count)), tf.data.Dataset.range(count)
    for name, n in chain:
        ours, theirs = STAGES[name](ours, n, None), STAGES[name](theirs, n, tf)
    assert [batch.tolist() for batch in ours.batch(last)] == [
        b.tolist() for b in theirs.batch(last).as_numpy_iterator()
    ]


def test_padding_and_interleaving_equal_tf_data(tf, tmp_path):
    paths = [
        str(write_records(tmp_path / f"{n}.record", [{"x": [n] * (k + 1)} for k in range(count)]))
        for n, count in enumerate((3, 1, 0, 4, 2))
    ]
    spec = {"x": tf.io.FixedLenSequenceFeature([], tf.int64, allow_missing=True)}
    for cycle in (1, 2, 3, 9):
        records = tf.data.Dataset.from_tensor_slices(paths).interleave(tf.data.TFRecordDataset, cycle)
        theirs = records.map(lambda record: tf.io.parse_single_example(record, spec)).padded_batch(4)
        ours = Stream.shards(tmp_path / "*.record", cycle).padded_batch(4)
        assert [b["x"].tolist() for b in ours] == [b["x"].tolist() for b in theirs.as_numpy_iterator()]


def test_a_shuffle_is_local_repeatable_and_new_on_each_pass():
    stream = Stream(range(200)).shuffle(10, seed=1)
    first, second = list(stream), list(stream)
    assert sorted(first) == sorted(second) == list(range(200)) != first != second
    assert all(item < place + 10 for place, item in enumerate(first))
    assert list(Stream(range(200)).shuffle(10, seed=1)) == first


def test_it_reads_little_ahead_and_leaving_stops_every_thread():
    read, threads = [], threading.active_count()
    for _ in Stream(range(10**9)).map(read.append).map(str, workers=3).prefetch(2).repeat():
        break
    assert len(read) < 16
    assert threading.active_count() == threads


def test_a_workers_error_reaches_the_reader_after_the_items_before_it():
    seen, threads = [], threading.active_count()
    with pytest.raises(ZeroDivisionError):
        seen.extend(Stream(range(-2, 99)).map(lambda x: 2 // x, workers=4).prefetch(3))
    assert (seen, threading.active_count()) == ([-1, -2], threads)


def test_lines_rows_and_samples_feed_it(tmp_path):
    (tmp_path / "a.txt").write_bytes(b"\xef\xbb\xbfone\r\ntwo")
    assert list(Stream.lines(tmp_path / "a.txt")) == ["one", "two"]
    assert np.bincount(next(iter(Stream.rows("sample:iris").batch(150)))["label"]).tolist() == [50] * 3
    assert next(iter(Stream(open_dataset("sample:photos")).padded_batch(8)))["boxes"].shape == (8, 3, 4)


@pytest.mark.parametrize(
    ("use", "message"),
    [
        (lambda s: s.shuffle(0), "shuffle buffer must be"),
        (lambda s: s.batch(0), "batch size must be"),
        (lambda s: list(s.map(np.zeros).batch(2)), "padded_batch"),
        (lambda s: list(Stream(iter(s)).repeat(2)), "only once"),
    ],
)
def test_misuse_gets_its_remedy(use, message):
    with pytest.raises(AugscopeError, match=message):
        use(Stream([1, 2]))


def test_lists_of_one_and_bytes_keep_their_form_in_a_batch(tmp_path):
    rows = Stream.rows(write_records(tmp_path / "a.record", [{"x": [1]}, {"x": [2, 3]}]))
    assert next(iter(rows.padded_batch(2)))["x"].tolist() == [[1, 0], [2, 3]]
    assert next(iter(Stream([[b"a\0"], [b"b", b"c"]]).padded_batch(2))).tolist() == [[b"a\0", b""], [b"b", b"c"]]
    assert next(iter(Stream([[1], []]).padded_batch(2))).dtype == np.int64
    with pytest.raises(AugscopeError, match="different fields"):
        list(Stream([{"a": 1}, {"b": 1}]).batch(2))


def test_a_batch_has_the_layers_that_all_its_samples_have():
    picture, plane = np.zeros((2, 2, 3)), np.ones((2, 2))
    samples = [Sample(picture, layers={"a": plane, "b": plane}), Sample(picture, layers={"a": plane}), Sample(picture)]
    (two, _), (three,) = Stream(samples).batch(2), Stream(samples).batch(3)
    assert ({name: layer.shape for name, layer in two["layers"].items()}, "layers" in three) == (
        {"a": (2, 2, 2)},
        False,
    )
