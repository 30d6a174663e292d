"""What holds for each format that keeps many records in one file."""

import gzip
import json
import multiprocessing
import pickle
from concurrent.futures import ThreadPoolExecutor

import fsspec
import numpy as np
import pytest

from augment import Augmented, open_dataset
from augment.checks.repair import repair
from tests.formats.containers.packing import (
    COMPRESSORS,
    PETS,
    faults,
    idx,
    jpeg,
    labelled_members,
    mask,
    npy,
    npz,
    parquet,
    photos,
    pictures,
    tar,
    told,
)
from tests.making import encoded, folder_of, open_records, photo, pipeline_of

COUNT = 4
LABELS, MASKS = np.arange(COUNT) % 2, np.stack([mask(n) for n in range(COUNT)])
FLIP = pipeline_of({"op": "flip_left_right", "p": 1})
OBJECTS = [{"bbox": [[8, 6, 16, 12]] * n, "category": [0, 1, 0][:n]} for n in range(COUNT)]
MASK_FILES = [encoded(ids, "PNG") for ids in MASKS]
SOURCES = {
    "a packed folder": {"a.tgz": gzip.compress(tar({f"{'ab'[n % 2]}/{n}.jpg": jpeg(n) for n in range(COUNT)}))},
    "a shard": {"a.tar.xz": COMPRESSORS["tar.xz"](tar(labelled_members(range(COUNT))))},
    "shards with masks": {
        f"{n}.tar": tar(
            {
                f"{n}.ppm": encoded(photo(number=n), "PPM"),
                f"{n}.seg.png": MASK_FILES[n],
                f"{n}.json": json.dumps({"label": n, "note": "a" if n else None, "score": n or 0.5}),
            }
        )
        for n in range(COUNT)
    },
    "Parquet labels": {
        "a.parquet": parquet({"image": pictures(range(COUNT)), "label": [0, 1, -1, 1]}, {"label": PETS})
    },
    "Parquet with several labels": {
        "a.parquet": parquet({"image": pictures(range(COUNT)), "labels": [[0], [0, 1], [], [1]]}, {"labels": [PETS]})
    },
    "Parquet objects": {
        "a.parquet": parquet(
            {"image": pictures(range(COUNT)), "objects": OBJECTS, "mask": MASK_FILES},
            {"objects": {"category": [PETS]}},
            row_group_size=2,
        )
    },
    "Parquet of float TIFFs": {
        "a.parquet": parquet({"image": [encoded(grey / np.float32(255), "TIFF") for grey in photos(COUNT, channels=1)]})
    },
    "idx": {
        "train-images-idx3-ubyte.gz": gzip.compress(idx(photos(COUNT, channels=1)[..., 0])),
        "train-labels-idx1-ubyte.gz": gzip.compress(idx(LABELS)),
    },
    "npz": {"a.npz": npz(x=photos(COUNT), y=np.array(["cat", "dog"])[LABELS], compressed=True)},
    "npy masks": {"x.npy": npy(photos(COUNT).transpose(0, 3, 1, 2) / 255), "y.npy": npy(MASKS.astype(np.int64))},
}
every_source = pytest.mark.parametrize("kind", SOURCES)


def written(folder, kind):
    first, *others = SOURCES[kind]
    return folder_of(folder, SOURCES[kind]) / ("" if others else first)


@pytest.fixture
def source(tmp_path, kind):
    return written(tmp_path / "in", kind)


def annotations(sample):
    arrays = sample.boxes.round(5), sample.box_labels, sample.label_vector, sample.mask
    return sample.label, sample.label_name, sample.box_names, [np.asarray(array).tolist() for array in arrays]


def assert_alike(path, expected):
    assert faults(path) == []
    for sample, wanted in zip(open_dataset(path), expected, strict=True):
        assert annotations(sample) == annotations(wanted)
        ours, theirs = (s.image / (255 if s.image.dtype == np.uint8 else 1) for s in (sample, wanted))
        assert np.abs(ours - theirs).mean() < 0.03  # A JPEG is encoded again.


@every_source
def test_an_export_keeps_everything(source, export):
    assert_alike(export(source), open_dataset(source))


@every_source
def test_an_augmented_export_moves_everything(source, export):
    assert_alike(export(source, FLIP), map(FLIP, open_dataset(source)))


@every_source
def test_a_repair_keeps_everything(source, tmp_path):
    repair(open_records(source), str(tmp_path / "out"), [])
    assert_alike(tmp_path / "out", open_dataset(source))


@pytest.mark.parametrize(
    "files",
    [
        {"a.npz": npz(x_train=photos(2), y_train=[0, 1], x_test=photos(2, start=2))},
        {"a.npz": npz(x_train=photos(2), y_train=[[0, 1], [1, 1]], x_test=photos(2, start=2))},
        {
            "train.parquet": parquet({"image": pictures([0, 1]), "label": [0, 1]}, {"label": PETS}),
            "test.parquet": parquet({"image": pictures([2, 3]), "label": [-1, -1]}, {"label": PETS}),
        },
    ],
)
def test_a_split_without_labels_is_exported(tmp_path, export, files):
    out = export(folder_of(tmp_path / "in", files))
    assert faults(out) == []
    assert [(sample.label, sample.label_vector) for sample in open_dataset(out, split="test")] == [(None, None)] * 2


@every_source
def test_a_url_gives_the_same_samples(source, tmp_path, kind):
    system, root = fsspec.filesystem("memory"), f"memory://{tmp_path.name}"
    system.pipe({f"{root}/{name}": data for name, data in SOURCES[kind].items()})
    assert_alike(root if source.is_dir() else f"{root}/{source.name}", open_dataset(source))
    system.rm(root, recursive=True)


def sums(items):
    return [float(items[number]["image"].sum()) for number in reversed(range(COUNT))]


# As text, since a spawned process cannot import a test's module.
WORKER = f"""
queue.put([[float(items[n]["image"].sum()) for n in reversed(range({COUNT}))] for items in all_items])
"""


@pytest.mark.parametrize("method", sorted({"fork", "spawn"} & set(multiprocessing.get_all_start_methods())))
def test_workers_threads_and_pickles_give_the_same_items(tmp_path, method):
    all_items = [Augmented(open_dataset(written(tmp_path / kind, kind)), FLIP) for kind in SOURCES]
    with ThreadPoolExecutor(4) as pool:
        threaded = list(pool.map(sums, [items for items in all_items for _ in range(4)]))
    expected = [sums(pickle.loads(pickle.dumps(items))) for items in all_items]
    assert threaded == [found for found in expected for _ in range(4)]
    context = multiprocessing.get_context(method)
    queue = context.Queue()
    workers = [context.Process(target=exec, args=(WORKER, {"all_items": all_items, "queue": queue})) for _ in range(2)]
    for worker in workers:
        worker.start()
    assert [queue.get(timeout=200) for _ in workers] == [expected] * 2
    for worker in workers:
        worker.join()


@every_source
def test_a_stray_container_does_not_hide_loose_pictures(tmp_path, kind):
    dataset = open_records(folder_of(tmp_path, SOURCES[kind] | {f"p{n}.jpg": jpeg(n) for n in range(3)}))
    assert [sample.name for sample in dataset] == ["p0.jpg", "p1.jpg", "p2.jpg"]
    assert all(name in told(dataset) for name in SOURCES[kind])


@pytest.mark.parametrize("kind", [kind for kind in SOURCES if kind != "a packed folder"])
def test_one_preview_does_not_hide_a_container(tmp_path, kind):
    dataset = open_records(folder_of(tmp_path, SOURCES[kind] | {"preview.jpg": jpeg()}))
    assert (len(dataset), "preview.jpg" in told(dataset)) == (COUNT, True)
