"""`Augmented(cache=True)`."""

import gc
import multiprocessing
import pickle

import numpy as np
import pytest

from augment import Augmented, RecordError, Sample, open_dataset
from augment.core import codecs
from tests.making import annotated_record, detection_record, photo, pipeline_of, write_records

MOSAIC = pipeline_of({"op": "mosaic"}, {"op": "rotate", "degrees": [-20, 20]}, {"op": "hue", "delta": [-0.1, 0.1]})


@pytest.fixture
def dataset(tmp_path):
    """Those with outlines have their annotations read each time, and the others keep them too."""
    records = [(annotated_record if n % 2 else detection_record)(n, size=(48, 64)) for n in range(6)]
    return open_dataset(write_records(tmp_path / "a.tfrecord", records))


@pytest.fixture
def decoded(monkeypatch):
    """Each JPEG that this process decodes."""
    files, decode = [], codecs.simplejpeg.decode_jpeg
    monkeypatch.setattr(
        codecs.simplejpeg, "decode_jpeg", lambda data, *a, **k: files.append(data) or decode(data, *a, **k)
    )
    return files


def assert_same(cached, plain):
    for epoch in range(2):
        cached.set_epoch(epoch)
        plain.set_epoch(epoch)
        np.testing.assert_equal(list(cached), list(plain))


@pytest.mark.parametrize("chosen", [slice(None), slice(1, None, 2)])
@pytest.mark.parametrize("min_side", [0, 16])
def test_it_changes_no_result(dataset, chosen, min_side):
    pipeline = pipeline_of(*MOSAIC.to_config()["steps"], decode_min_side=min_side)
    assert_same(Augmented(dataset[chosen], pipeline, cache=True), Augmented(dataset[chosen], pipeline))


def test_each_picture_is_decoded_once_though_it_is_a_partner_too(dataset, decoded):
    data = Augmented(dataset, MOSAIC, cache=True)
    decoded.clear()
    for epoch in range(3):
        data.set_epoch(epoch)
        list(data)
    assert len(decoded) == len(set(decoded)) == 6


def test_kept_records_with_plain_boxes_are_not_read_again(tmp_path):
    shard = write_records(tmp_path / "a.tfrecord", [detection_record(n) for n in range(5)])
    data = Augmented(open_dataset(shard), MOSAIC, cache=True)
    expected = list(data)
    shard.write_bytes(b"")
    np.testing.assert_equal(list(data), expected)


def test_an_item_may_be_changed_and_the_cache_stays_as_it_was(dataset):
    data = Augmented(dataset, pipeline_of(), cache=True)
    for _ in range(3):
        item = data[0]
        np.testing.assert_allclose(item["image"].transpose(1, 2, 0) * 255, dataset[0].image, atol=1e-4)
        item["image"][:] = 0


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_what_workers_have_decoded_is_there_for_the_others(dataset, decoded, method):
    data = Augmented(dataset, pipeline_of(), cache=True)
    workers = [multiprocessing.get_context(method).Process(target=list, args=(data,)) for _ in range(2)]
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join()
    decoded.clear()
    items = list(data)
    assert decoded == []
    np.testing.assert_equal(items, list(Augmented(dataset, pipeline_of())))


def test_a_full_cache_says_so_once_and_keeps_what_it_has(dataset, decoded, monkeypatch):
    monkeypatch.setenv("AUGSCOPE_MAX_CACHED_BYTES", str(int(2.9 * 48 * 64 * 3)))
    data = Augmented(dataset, pipeline_of(), cache=True)
    with pytest.warns(UserWarning, match="full with 2 pictures.*AUGSCOPE_MAX_CACHED_BYTES") as warned:
        list(data)
        decoded.clear()
        list(data)
    assert (len(warned), len(decoded)) == (1, 4)


def test_a_damaged_record_fails_each_time_by_its_place(tmp_path):
    records = [detection_record(0), detection_record(1) | {"image/encoded": b"\xff\xd8\xff broken"}]
    data = Augmented(open_dataset(write_records(tmp_path / "a.tfrecord", records)), pipeline_of(), cache=True)
    for _ in range(2):
        with pytest.raises(RecordError, match="record 1"):
            data[1]


class Counting:
    classes = ("cat", "dog")

    def __init__(self):
        self.read = []

    def __len__(self):
        return 4

    def __getitem__(self, number):
        self.read.append(number)
        return photo(20, 30, number), number % 2


def test_a_programs_own_dataset_is_read_once():
    own = Counting()
    assert_same(Augmented(own, MOSAIC, cache=True), Augmented(Counting(), MOSAIC))
    assert sorted(own.read) == [0, 1, 2, 3]


def test_the_file_goes_with_the_dataset_and_a_pickle_starts_its_own(dataset):
    data = Augmented(dataset, pipeline_of(), cache=True)
    expected, stored, path = list(data), pickle.dumps(data), data._cached._cache._file.path
    del data
    gc.collect()
    assert not path.exists()
    np.testing.assert_equal(list(pickle.loads(stored)), expected)


def test_training_goes_on_when_the_file_is_cleared_away(dataset):
    data = Augmented(dataset, pipeline_of(), cache=True)
    data[0]
    data._cached._cache._file.path.unlink()
    with pytest.warns(UserWarning, match="file is lost"):
        np.testing.assert_equal(list(data), list(Augmented(dataset, pipeline_of())))


def test_an_item_that_cannot_be_pickled_is_left_out():
    data = Augmented([Sample(photo(), fields={"hook": lambda: 1})], pipeline_of(), cache=True)
    with pytest.warns(UserWarning, match="cannot be pickled"):
        assert data[0]["image"].shape == (3, 48, 64)
