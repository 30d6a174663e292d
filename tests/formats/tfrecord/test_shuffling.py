"""Compressed shards that are read out of order."""

import gc
import multiprocessing
import os
import pickle
import signal
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from functools import partial

import numpy as np
import pytest

from augment import RecordError, open_dataset
from tests.making import encoded, write_records
from tfrecord_io import Example, shard_name
from tfrecord_io.compression import Inflated

SHARDS, EACH = 12, 10
ORDER = np.random.default_rng(0).permutation(SHARDS * EACH).tolist()


@pytest.fixture
def folder(tmp_path):
    image = encoded(np.zeros((8, 8, 3), np.uint8))
    (tmp_path / "set").mkdir()
    for shard in range(SHARDS):
        records = [Example({"image": image, "label": shard * EACH + n}).serialize() for n in range(EACH)]
        write_records(tmp_path / "set" / shard_name("train.tfrecord", shard, SHARDS), records, "gzip")
    return tmp_path / "set"


def labels(dataset, numbers=ORDER):
    return [dataset[number].label for number in numbers]


def copies(dataset):
    return [part._copy.path for part in dataset._records.parts if part._copy and part._copy.path.exists()]


def test_a_later_pass_unpacks_nothing(folder, monkeypatch):
    dataset = open_dataset(folder)
    assert labels(dataset) == ORDER
    monkeypatch.delattr(Inflated, "read_at")
    assert labels(dataset) == ORDER


def test_reading_in_order_or_a_few_records_makes_no_copy(folder):
    dataset = open_dataset(folder)
    labels(dataset, [*list(range(3, len(dataset))) * 10, *ORDER[:6]])
    assert not copies(dataset)


@pytest.mark.parametrize("start", ["threads", *sorted({"fork", "spawn"} & {*multiprocessing.get_all_start_methods()})])
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_workers_leave_their_copies_for_the_next_epoch(folder, monkeypatch, start):
    dataset = open_dataset(folder)
    len(dataset)
    pool = ThreadPoolExecutor(2) if start == "threads" else ProcessPoolExecutor(2, multiprocessing.get_context(start))
    with pool:
        assert list(pool.map(partial(labels, dataset), [ORDER, ORDER])) == [ORDER, ORDER]
    monkeypatch.delattr(Inflated, "read_at")
    assert labels(dataset) == ORDER


def test_shards_past_the_limit_are_read_in_place(folder, monkeypatch):
    first = open_dataset(folder)
    labels(first)
    paths = copies(first)
    shard_bytes = max(path.stat().st_size for path in paths)
    used = sum(path.stat().st_size for path in paths[0].parent.iterdir())
    monkeypatch.setenv("AUGSCOPE_MAX_COPIED_BYTES", str(used + 3 * shard_bytes))
    gc.disable()  # The copies of other tests are to stay meanwhile.
    try:
        assert labels(second := open_dataset(folder)) == ORDER
    finally:
        gc.enable()
    assert len(copies(second)) == 3


def test_copies_go_with_the_dataset_and_its_pickle_makes_new_ones(folder):
    dataset = open_dataset(folder)
    labels(dataset)
    twin, paths = pickle.loads(pickle.dumps(dataset)), copies(dataset)
    assert (labels(twin), len(paths)) == (ORDER, SHARDS)
    del dataset
    gc.collect()
    assert not any(path.exists() for path in paths)
    assert labels(twin, ORDER * 2) == ORDER * 2
    assert len(copies(twin)) == SHARDS


def test_a_cut_shard_gives_the_same_errors_from_its_copy(folder):
    shard = min(folder.iterdir())
    shard.write_bytes(shard.read_bytes()[:-20])

    def outcomes(dataset, numbers):
        found = {}
        for number in numbers:
            try:
                found[number] = dataset[number].label
            except RecordError as error:
                found[number] = str(error)
        return found

    dataset = open_dataset(folder)
    in_order = outcomes(dataset, range(len(dataset)))
    assert any("ends inside" in str(outcome) for outcome in in_order.values())
    assert outcomes(dataset, reversed(range(len(dataset)))) == in_order
    assert len(copies(dataset)) == SHARDS
    with pytest.raises(RecordError):
        list(dataset)


@pytest.mark.skipif(not hasattr(signal, "SIGKILL"), reason="Needs POSIX.")
def test_what_a_killed_process_left_is_deleted_by_the_next_and_a_living_one_keeps_its_own(tmp_path):
    start = "from augment.storage.plain_copies import PlainCopy; copy = PlainCopy(); copy.write([b'x'], 1)"
    words, variables = [sys.executable, "-u", "-c"], os.environ | {"TMPDIR": str(tmp_path)}
    waiting = f"{start}; print(); input()"
    with subprocess.Popen([*words, waiting], env=variables, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as first:
        first.stdout.readline()
        subprocess.run([*words, start], env=variables, check=True)
        assert len(list(tmp_path.iterdir())) == 1
        first.kill()
    subprocess.run([*words, start], env=variables, check=True)
    assert not list(tmp_path.iterdir())
