"""`Pipeline.transform()`, and `Augmented` on a program's own data."""

import copy
import multiprocessing
import pickle

import numpy as np
import pytest
from PIL import Image

from augment import Augmented, AugscopeError, Pipeline, Sample, collate, open_dataset
from tests.making import photo, pipeline_of

FLIP = {"op": "flip_left_right"}
LEFT_HALF = {"op": "crop", "height": 48, "width": 32}
NOISE = pipeline_of({"op": "gaussian_noise", "stddev": 1})
BLACK = np.zeros((6, 6, 3), np.uint8)


@pytest.fixture(scope="module")
def torch():
    return pytest.importorskip("torch")


def mark(image):
    """Tells one draw of the noise from any other."""
    return np.asarray(image).tobytes()


class Pictures:
    def __init__(self, transform):
        self.transform = transform

    def __len__(self):
        return 12

    def __getitem__(self, number):
        return self.transform(BLACK)


def epochs_of(torch, transform, **options):
    loader = torch.utils.data.DataLoader(Pictures(transform), batch_size=2, **options)
    marks = []
    for _ in range(3):
        torch.manual_seed(0)  # Workers then get the same seeds in every epoch.
        marks += [mark(image) for batch in loader for image in batch]
    return marks


@pytest.mark.parametrize(
    "options",
    [
        {"num_workers": 0},
        {"num_workers": 2, "multiprocessing_context": "fork"},
        {"num_workers": 2, "multiprocessing_context": "fork", "persistent_workers": True},
    ],
    ids=str,
)
def test_no_draw_repeats_across_workers_or_epochs_and_a_seed_repeats_them_all(torch, options):
    first, again, other = (epochs_of(torch, NOISE.transform(seed=seed), **options) for seed in (1, 1, 2))
    assert len(set(first + other)) == 72
    assert first == again


def test_spawned_workers_go_on_where_earlier_ones_stopped(torch):
    transform = NOISE.transform()
    forked = epochs_of(torch, transform, num_workers=2, multiprocessing_context="fork")
    spawned = epochs_of(torch, transform, num_workers=2, multiprocessing_context="spawn", persistent_workers=True)
    assert len(set(forked + spawned)) == 72


def _rank_marks(torch, results):
    results.put(epochs_of(torch, NOISE.transform(), num_workers=2, multiprocessing_context="fork"))


def test_the_workers_of_two_ranks_draw_apart_with_no_variable_set(torch):
    forking = multiprocessing.get_context("fork")
    results = forking.Queue()
    for _ in range(2):
        forking.Process(target=_rank_marks, args=(torch, results)).start()
    assert len({*results.get(timeout=120), *results.get(timeout=120)}) == 72


def test_copies_pools_and_ranks_draw_apart(monkeypatch):
    transform = NOISE.transform()
    results = [transform(BLACK), copy.deepcopy(transform)(BLACK), pickle.loads(pickle.dumps(transform))(BLACK)]
    with multiprocessing.get_context("fork").Pool(2) as pool:
        results += pool.map(transform, [BLACK] * 6, chunksize=1)
    monkeypatch.setenv("RANK", "1")
    assert len(set(map(mark, [*results, NOISE.transform()(BLACK)]))) == 10


@pytest.mark.parametrize("mode", ["RGB", "L", "P", "CMYK"])
def test_a_pil_image_gives_channels_first_floats(mode):
    image = Image.fromarray(photo()).convert(mode)
    expected = np.atleast_3d(image.convert("L" if mode == "L" else "RGB"))[:, ::-1].transpose(2, 0, 1) / 255
    result = pipeline_of(FLIP).transform()(image)
    assert (result.dtype, result.flags.c_contiguous) == (np.float32, True)
    np.testing.assert_allclose(result, expected, atol=1e-6)


def test_keywords_give_a_dict_in_which_everything_has_moved():
    masks = [np.arange(48 * 64, dtype=np.float32).reshape(48, 64) % n for n in (3, 5)]
    one_hot = np.dstack(masks).astype(np.uint8)
    result = pipeline_of(LEFT_HALF, FLIP).transform(box_format="coco")(
        image=photo(),
        mask=one_hot,
        masks=masks,
        depth=masks[0],
        bboxes=[(40, 0, 10, 10, "gone"), (4, 8, 10, 20, "cat")],
        labels=np.array([7, 9]),
        path="a.jpg",
        shape=(48, 64),
        target=[0.0, 1.0],
        kps=[(4, 8, "nose")],
    )
    assert result["image"].shape == (3, 48, 32)
    np.testing.assert_allclose(result["bboxes"][0][:4], [18, 8, 10, 20], atol=1e-4)
    assert (result["bboxes"][0][4], result["labels"].tolist(), result["path"]) == ("cat", [9], "a.jpg")
    assert result["target"] == [0, 1]
    assert (result["shape"], result["kps"]) == ((48, 64), [[pytest.approx(27), pytest.approx(8), "nose"]])
    np.testing.assert_array_equal(result["mask"], one_hot[:, 31::-1], strict=True)
    np.testing.assert_array_equal(result["masks"], [masks[1][:, 31::-1]])
    np.testing.assert_array_equal(result["depth"], masks[0][:, 31::-1])


def test_no_box_and_no_box_left_are_both_fine():
    transform = pipeline_of(LEFT_HALF).transform(box_format="pascal_voc")
    assert transform(image=photo(), bboxes=[], labels=[])["bboxes"] == []
    result = transform(image=photo(), bboxes=np.array([[40, 0, 50, 10]]), labels=[1])
    assert (result["bboxes"].shape, result["labels"]) == ((0, 4), [])


def test_masks_of_floats_are_never_blended():
    mask = (np.random.default_rng(0).random((48, 64)) > 0.5).astype(np.float32)
    result = pipeline_of({"op": "rotate", "degrees": 20}).transform()(
        image=photo(), mask=mask, masks=[mask], mask2=mask
    )
    assert set(np.unique([result["mask"], result["masks"][0], result["mask2"]])) == {0, 1}


def test_torchvisions_targets_come_back_as_tensors(torch):
    masks = torch.zeros(2, 48, 64, dtype=torch.uint8)
    masks[1, 8:28, 4:14] = 1
    target = {
        "boxes": torch.tensor([[40.0, 0, 50, 10], [4, 8, 14, 28]]),
        "labels": torch.tensor([1, 2]),
        "masks": masks,
    }
    image, moved = pipeline_of(LEFT_HALF, FLIP).transform()(Image.fromarray(photo()), target | {"image_id": 5})
    assert (tuple(image.shape), image.dtype, moved["labels"].tolist(), moved["image_id"]) == (
        (3, 48, 32),
        torch.float32,
        [2],
        5,
    )
    torch.testing.assert_close(moved["boxes"], torch.tensor([[18.0, 8, 28, 28]]))
    assert moved["masks"][0, 8:28, 18:28].sum() == moved["masks"].sum() == 200
    image, mask = pipeline_of(FLIP).transform()(torch.from_numpy(photo()).permute(2, 0, 1), masks[1:])
    assert torch.equal(mask, masks[1:].flip(2))


def test_a_label_follows_a_swap_of_classes():
    transform = pipeline_of(FLIP | {"swap_classes": [[6, 9]]}).transform()
    assert [transform(photo(), label)[1] for label in (6, 1)] == [9, 1]
    with pytest.raises(AugscopeError, match="Pass the label too"):
        transform(photo())


@pytest.mark.parametrize(
    ("format", "given", "words"),
    [
        (None, {"bboxes": [[1, 2, 30, 40]]}, "box_format="),
        ("yolo", {"bboxes": [[10, 20, 30, 40]]}, "is not x_centre"),
        ("pascal_voc", {"bboxes": [[30, 20, 10, 10]]}, "is not x_min"),
        ("pascal_voc", {"bboxes": [[0.1, 0.2, 0.5, 0.6]]}, "in pixels"),
        ("coco", {"bboxes": [[1, 2, 30, 40]], "labels": [1, 2]}, "2 values for 1 boxes"),
        ("coco", {"bboxes": [[1, 2, 30, 40]], "bboxes2": [[1, 2, 3, 4]]}, "only one can be moved"),
        ("coco", {"bbox": [1, 2, 30, 40]}, "is one box"),
        ("coco", {"bboxes": [[1, 2, 30, 40]], "keypoints": [(1, 2)], "class_labels": ["a"]}, "boxes or the keypoints"),
        ("coco", {"bboxes": [[1, 2, 30, 40]], "keypoints": [(1, 2)], "kl": ["a"]}, "boxes or the keypoints"),
        ("coco", {"target": {"boxes": [[1, 2, 30, 40]]}}, "inside it"),
        (None, {"mask": np.zeros((5, 5))}, "same size"),
        (None, {"image": photo().transpose(2, 0, 1)}, "H×W×C"),
        (None, {"image": "a.jpg"}, "this is a str"),
        ("xyxy", {}, "no box format"),
    ],
)
def test_what_would_be_misread_is_refused(format, given, words):
    with pytest.raises(AugscopeError, match=words):
        pipeline_of(FLIP).transform(box_format=format)(**{"image": photo()} | given)


def test_floats_up_to_255_give_a_warning():
    with pytest.warns(UserWarning, match="divide by 255"):
        pipeline_of(FLIP).transform()(photo().astype(np.float32))


def test_a_mixing_pipeline_points_to_augmented():
    with pytest.raises(AugscopeError, match=r"mixup.*Augmented"):
        Pipeline.load("imagenet").transform()


def test_a_subset_keeps_its_draws_and_mixes_only_its_own_records(torch):
    digits = open_dataset("sample:digits")
    chosen = [number for number in range(300) if digits[number].label in (3, 4)][::-1]
    subset = torch.utils.data.Subset(torch.utils.data.Subset(digits, chosen), range(20))
    assert mark(Augmented(subset, NOISE)[5]["image"]) == mark(Augmented(digits, NOISE)[chosen[5]]["image"])
    mixed = pickle.loads(pickle.dumps(Augmented(subset, pipeline_of({"op": "mixup"}))))
    vectors = np.array([mixed[number]["label_vector"] for number in range(20)])
    assert vectors.shape == (20, 10)
    assert np.flatnonzero(vectors.sum(axis=0)).tolist() == [3, 4]


@pytest.mark.parametrize("item", [Sample(BLACK, label=1), (Image.fromarray(BLACK), 1), (BLACK, np.int64(1))], ids=type)
def test_every_item_of_any_sequence_draws_for_itself(item):
    data = Augmented([item] * 3, NOISE)
    marks = [mark(data[number]["image"]) for number in range(3)]
    data.set_epoch(1)
    assert len({*marks, mark(data[0]["image"])}) == 4
    assert (data[-1]["label"], data[-1]["index"]) == (1, 2)


def test_pairs_of_torchvision_are_mixed_by_their_datasets_classes(torch):
    class Folder(list):
        classes = ("a", "b", "c")

    data = Augmented(Folder([(BLACK, 0), (BLACK + 255, 1)]), pipeline_of({"op": "mixup"}))
    batch = collate([data[0], data[1]])
    assert tuple(batch["label_vector"].shape) == (2, 3)
    torch.testing.assert_close(batch["image"].mean(dim=(1, 2, 3)), batch["label_vector"][:, 1])


def test_boxes_come_in_the_format_that_is_asked_for():
    flipped = {None: ([8, 12, 40, 24], [0.25, 0.375, 0.5, 0.875]), "coco": ([8, 12, 32, 12], [24, 12, 32, 12])}
    for format, (given, box) in flipped.items():
        item = photo(), {"boxes": np.array([given]), "labels": np.array([2])}
        result = Augmented([item], pipeline_of(FLIP), box_format=format)[0]
        np.testing.assert_allclose(result["boxes"], [box], atol=1e-5)
        assert result["box_labels"].tolist() == [2]
