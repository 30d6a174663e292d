"""MNIST's idx files and NumPy's arrays."""

import gzip

import numpy as np
import pytest

from augment import AugscopeError, open_dataset
from tests.formats.containers.packing import faults, idx, mask, npy, npz, photos, told
from tests.making import folder_of, open_records, photo

COLOUR, GREY = photos(4), photos(4, channels=1)[..., 0]
LABELS, MASKS = np.array([0, 2, 1, 2]), np.stack([mask(n) for n in range(4)])


def opened(tmp_path, files, **options):
    return open_records(folder_of(tmp_path, files), **options)


def assert_pictures(dataset, expected):
    images = np.stack([s.image / 255 if s.image.dtype == np.uint8 else s.image for s in dataset])
    np.testing.assert_allclose(images, expected.reshape(*expected.shape[:3], -1) / 255, atol=1e-6)


@pytest.mark.parametrize(
    "name",
    ["{}-{}-idx{}-ubyte", "{}-{}.idx{}-ubyte", "raw/{}-{}-idx{}-ubyte.gz", "emnist-mnist-{}-{}-idx{}-ubyte.gz"],
)
def test_idx_files_pair_up_and_t10k_is_the_test_split(tmp_path, name):
    pack, files = gzip.compress if name.endswith("gz") else bytes, {}
    for split, rows in (("train", slice(2)), ("t10k", slice(2, 4))):
        files[name.format(split, "images", 3)] = pack(idx(GREY[rows]))
        files[name.format(split, "labels", 1)] = pack(idx(LABELS[rows]))
    for split, rows in (("train", slice(2)), ("test", slice(2, 4))):
        dataset = opened(tmp_path, files, split=split)
        assert_pictures(dataset, GREY[rows])
        assert [sample.label for sample in dataset] == LABELS[rows].tolist()
    assert ("rows and columns exchanged" in told(dataset)) == name.startswith("emnist")


def test_idx_is_known_by_content_and_is_big_endian(tmp_path):
    dataset = opened(tmp_path, {"x.bin": idx(GREY / 255, 0x0D), "y.bin": idx(LABELS * 300, 0x0C)})
    assert_pictures(dataset, GREY)
    assert [sample.label for sample in dataset] == [0, 600, 300, 600]


def test_a_download_beside_its_unpacked_copy_counts_once(tmp_path):
    files = {"train-images-idx3-ubyte": idx(GREY), "train-labels-idx1-ubyte": idx(LABELS)}
    dataset = opened(tmp_path, files | {f"{name}.gz": gzip.compress(data) for name, data in files.items()})
    assert [sample.label for sample in dataset] == LABELS.tolist()
    assert "train-images-idx3-ubyte.gz" in told(dataset)


@pytest.mark.parametrize(
    "files",
    [
        {"train-images-idx3-ubyte": idx(GREY)[:-1]},
        {"train-images-idx3-ubyte.gz": gzip.compress(idx(GREY))[:-100]},
        {"train-images-idx3-ubyte": idx(GREY), "train-labels-idx1-ubyte": idx(LABELS)[:-1]},
        {"images.npy": npy(COLOUR)[:-1]},
    ],
)
def test_a_cut_array_is_a_fault(tmp_path, files):
    assert [(fault.kind, fault.record) for fault in faults(folder_of(tmp_path, files))] == [("truncated", 3)]


def test_a_changed_byte_in_an_npz_is_a_fault(tmp_path):
    data = bytearray(npz(x=COLOUR))
    data[len(data) // 2] ^= 1
    assert "checksum" in {fault.kind for fault in faults(folder_of(tmp_path, {"a.npz": bytes(data)}))}


def test_too_few_labels_are_a_fault(tmp_path):
    (fault,) = faults(folder_of(tmp_path, {"a.npz": npz(x_train=COLOUR, y_train=LABELS[:3])}))
    assert "y_train has 3 rows for the 4 of x_train" in fault.reason


LAYOUTS = {
    "Keras": {"a.npz": npz(x_train=COLOUR, y_train=LABELS)},
    "MedMNIST": {"a.npz": npz(train_images=COLOUR, train_labels=LABELS[:, None].astype(np.uint8), compressed=True)},
    "unnamed": {"a.npz": npz(COLOUR, LABELS)},
    "two files": {"images.npy": npy(COLOUR), "labels.npy": npy(LABELS)},
    "two npz files": {"k49-train-imgs.npz": npz(COLOUR), "k49-train-labels.npz": npz(LABELS)},
    "joined words": {"trainX.npy": npy(COLOUR), "ytrain.npy": npy(LABELS)},
    "numbered": {f"{x}_{n}.npy": npy(all[2 * n :][:2]) for x, all in (("x", COLOUR), ("y", LABELS)) for n in (0, 1)},
    "a target": {"faces.npy": npy(COLOUR), "faces_target.npy": npy(LABELS)},
    "one record a file": {f"{n}.npz": npz(image=COLOUR[n], label=LABELS[n]) for n in range(4)},
    "channels first": {"a.npz": npz(x=COLOUR.transpose(0, 3, 1, 2).copy(), y=LABELS)},
    "Fortran's order": {"a.npz": npz(x=np.asfortranarray(COLOUR), y=LABELS)},
    "flat": {"a.npz": npz(x=COLOUR.reshape(4, -1), y=LABELS)},
    "floats": {"a.npz": npz(x=COLOUR / 255, y=LABELS.astype(float))},
    "big-endian floats to 255": {"a.npz": npz(x=COLOUR.astype(">f4"), y=LABELS.astype(">i2"))},
    "one-hot": {"a.npz": npz(x=COLOUR.astype(np.int64), y=np.eye(3)[LABELS])},
    "text": {"a.npz": npz(x=COLOUR, y=np.array(["a", "b", "ç"])[LABELS])},
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_numpy_layouts(tmp_path, layout):
    dataset = opened(tmp_path, LAYOUTS[layout])
    assert_pictures(dataset, COLOUR)
    assert [sample.label for sample in dataset] == LABELS.tolist()
    assert (dataset.classes, told(dataset)) == ({0: "a", 1: "b", 2: "ç"} if layout == "text" else {}, "")


@pytest.mark.parametrize("name", ["a.npz", "download"])
def test_a_lone_npz_is_no_plain_zip_and_its_test_split_needs_no_labels(tmp_path, name):
    data = npz(x_train=GREY[:3], y_train=LABELS[:3], x_test=GREY[3:], classes=["a", "b", "c"], mean=np.zeros(7))
    dataset = open_records(folder_of(tmp_path, {name: data}) / name)
    assert [(sample.label, sample.label_name) for sample in dataset] == [(0, "a"), (2, "c"), (1, "b"), (None, None)]
    assert (dataset.splits, 'the array "mean"' in told(dataset)) == (["train", "test"], True)


@pytest.mark.parametrize("rows", [[[1, 0], [0, 1], [1, 0], [1, 1]], [[0.5, 3], [1, 2], [0, 0], [7, 1]]])
def test_several_labels_or_targets_are_a_vector(tmp_path, rows):
    dataset = opened(tmp_path, {"a.npz": npz(x=COLOUR, y=rows)})
    assert [(sample.label, sample.label_vector.tolist()) for sample in dataset] == [(None, row) for row in rows]


@pytest.mark.parametrize(
    "files",
    [
        {"a.npz": npz(x=GREY, y=MASKS.astype(np.int64))},
        {"a.npz": npz(GREY, MASKS)},
        {"imgs_train.npy": npy(GREY[:, None]), "imgs_mask_train.npy": npy(MASKS[:, None])},
        {f"{n}.npz": npz(image=GREY[n], label=MASKS[n]) for n in range(4)},
        {f"{x}/{n}.npy": npy(all[n]) for x, all in (("images", GREY), ("masks", MASKS)) for n in range(4)},
    ],
)
def test_an_array_with_a_value_for_each_pixel_is_the_mask(tmp_path, files):
    dataset = opened(tmp_path, files)
    assert_pictures(dataset, GREY)
    np.testing.assert_array_equal([sample.mask for sample in dataset], MASKS)
    assert dataset[0].label is None


@pytest.mark.parametrize(
    "files",
    [
        {"cat.npy": npy(GREY[:2]), "dog.npy": npy(GREY[2:])},
        {f"{name}/{n}.npy": npy(COLOUR[n]) for n, name in enumerate(["cat", "cat", "dog", "dog"])},
    ],
)
def test_paths_name_the_classes_of_arrays_without_labels(tmp_path, files):
    assert [sample.label_name for sample in opened(tmp_path, files)] == ["cat", "cat", "dog", "dog"]


@pytest.mark.parametrize("labels", [{}, {"y": np.eye(10)[np.arange(1000) % 10]}])
def test_a_thousand_flat_digits_are_not_one_picture(tmp_path, labels):
    digits = np.stack([photo(28, 28, n, channels=1).ravel() for n in range(4)] * 250)
    dataset = opened(tmp_path, {"a.npz": npz(x=digits, **labels)})
    assert (len(dataset), dataset[0].image.shape) == (1000, (28, 28, 1))


def test_folds_with_masks_in_other_folders(tmp_path):
    files, masks = {}, np.stack([MASKS] * 6, axis=-1)
    for fold in (1, 2):
        files[f"Fold {fold}/images/fold{fold}/images.npy"] = npy(COLOUR.astype(float))
        files[f"Fold {fold}/images/fold{fold}/types.npy"] = npy(["Breast", "Colon"] * 2)
        files[f"Fold {fold}/masks/fold{fold}/masks.npy"] = npy(masks * fold)
    sample = opened(tmp_path, files)[5]
    np.testing.assert_array_equal(sample.mask, masks[1] * 2)
    assert sample.fields == {"types": b"Colon"}


def test_the_user_overrules_the_shape_and_the_roles(tmp_path):
    files = {"a.npz": npz(x=GREY.reshape(4, -1), y=LABELS, age=LABELS + 5)}
    dataset = opened(tmp_path, files, shape=(96, 32, 1), map={"label": "age"})
    assert_pictures(dataset, GREY.reshape(4, 96, 32))
    assert [sample.label for sample in dataset] == [5, 7, 6, 7]


def test_of_two_datasets_in_a_folder_one_is_opened_and_the_other_named(tmp_path):
    data = npz(train_images=COLOUR, train_labels=LABELS)
    dataset = opened(tmp_path, {"bloodmnist.npz": data, "pathmnist.npz": data})
    assert (len(dataset), "pathmnist.npz: this is of another dataset" in told(dataset)) == (4, True)


class Trap:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return self.path.touch, ()


def test_nothing_is_unpickled(tmp_path):
    objects = np.array([Trap(tmp_path / "sprung")] * 4)
    dataset = opened(tmp_path / "a", {"a.npz": npz(x=COLOUR, y=objects)})
    assert ([sample.label for sample in dataset], "pickled" in told(dataset)) == ([None] * 4, True)
    with pytest.raises(AugscopeError, match=r"no array of pictures.*pickled"):
        opened(tmp_path / "b", {"x.npy": npy(objects)})
    assert not (tmp_path / "sprung").exists()


def test_a_real_npz(corpus):
    dataset = open_dataset(corpus / "more/npz")
    with np.load(corpus / "more/npz/training-images.npz") as arrays:
        assert_pictures(dataset, arrays["images"])
        assert [sample.label for sample in dataset] == arrays["labels"].tolist()
