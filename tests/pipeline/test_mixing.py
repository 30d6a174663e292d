"""Mixed records, judged by their paint."""

import pickle
from dataclasses import replace

import numpy as np
import pytest

from augment import Augmented, AugscopeError, Pipeline, Sample, collate, open_dataset
from augment.core.pool import SamplePool
from augment.formats.image_files.object_masks import fill_polygons
from augment.pipeline.apply import apply
from augment.pipeline.partners import with_every_partner
from augment.pipeline.pipeline import drawing_from, loaded_plan, plan_of
from augment.pipeline.preview import PreviewRenderer, reduced
from tests.making import encoded, folder_of, photo, pipeline_of

MIXING = ["mixup", "cutmix", "mosaic", "copy_paste"]
BACK = {"op": "affine", "scale": [0.6, 1.4], "shift_x": [-0.2, 0.2], "height": 90, "width": 90}
SIZES = [(60, 80), (80, 60), (48, 48), (70, 100), (60, 80), (33, 90)]


def one_colour(number):
    """Each class has a channel to itself, so a channel's mean is that class's share."""
    image = np.zeros((*SIZES[number], 3), np.uint8)
    image[..., number % 3] = 255
    return Sample(image, [[0.1 + 0.1 * number, 0.2, 0.3 + 0.1 * number, 0.6]], label=number % 3, index=number)


CLASSES = list(map(one_colour, range(6)))


@pytest.mark.parametrize(
    "steps",
    [
        *([{"op": name}] for name in ("mixup", "cutmix", "copy_paste")),
        [{"op": "mosaic", "fill": 0}],
        [{"op": "mosaic", "fill": 0}, BACK | {"degrees": [-40, 40], "method": "nearest"}, {"op": "mixup"}],
        [{"op": "resize_with_pad", "height": 50, "width": 50}, {"op": "cutmix"}],
        [{"op": "rotate", "degrees": [-45, 45]}, {"op": "mixup"}],
        [{"op": "zoom_out"}, {"op": "mosaic", "fill": 0}],
        [{"op": "cutmix"}, {"op": "cutmix"}, {"op": "random_crop", "height": 30, "width": 40}],
        [{"op": "one_of", "branches": [[{"op": "mixup", "p": 0.5}], [{"op": "cutmix"}, {"op": "mixup"}]]}],
    ],
    ids=lambda steps: "+".join(step["op"] for step in steps),
)
def test_a_mixed_label_is_each_class_share_of_the_picture(steps):
    pipeline, mixed = pipeline_of(*steps).bind(CLASSES), 0
    for sample in CLASSES:
        for copy in range(6):
            result = pipeline(sample, copy)
            paint = result.image.sum(axis=(0, 1), dtype=np.float64)
            np.testing.assert_allclose(result.label_vector, paint / paint.sum(), atol=1e-5)
            assert result.label_vector.dtype == np.float32
            assert paint[result.label] == pytest.approx(paint.max())
            mixed += result.label_vector.max() < 1
    assert mixed > 9


def with_objects(number):
    """An L and a rectangle, each in a colour of its own, which is also its class and its id in the mask."""
    height, width = size = 120, 160
    top, left = 5 + 9 * number, 4 + 13 * number
    corner = np.array([[0, 0], [0, 14], [28, 14], [28, 44], [42, 44], [42, 0]]) + np.array([top, left])
    bar = np.array([[0, 0], [0, 30], [16, 30], [16, 0]]) + np.array([100 - 3 * number, 120 - 20 * number])
    masks, ids = np.array([fill_polygons([shape], size) for shape in (corner, bar)]), np.array([1, 2]) + 2 * number
    mask = np.tensordot(ids, masks, 1).astype(np.uint8)
    return Sample(
        np.eye(13, dtype=np.float32)[mask],
        [np.hstack([shape.min(0), shape.max(0)]) / [height, width, height, width] for shape in (corner, bar)],
        box_labels=ids,
        polygons=[[shape / size] for shape in (corner, bar)],
        instance_masks=masks,
        keypoints=np.float32([[[*(shape[0] + 7) / size, 2]] for shape in (corner, bar)]),
        mask=mask,
        layers={"ids": mask.astype(np.int32)},
        box_fields={"double": 2 * ids},
        index=number,
    )


OBJECTS = list(map(with_objects, range(6)))


def eroded(paint):
    padded = np.pad(paint, 1, "edge")
    return np.all([np.roll(padded, (y, x), (0, 1)) for y in (-1, 0, 1) for x in (-1, 0, 1)], axis=0)[1:-1, 1:-1]


def assert_agree_but_for_their_edges(first, second):
    assert not (eroded(first) & ~second).any()
    assert not (eroded(second) & ~first).any()


@pytest.mark.parametrize(
    "steps",
    [
        *([{"op": name}] for name in ("cutmix", "mosaic")),
        [{"op": "mixup", "alpha": 100}],
        [{"op": "copy_paste", "max_overlap": 1}],
        [{"op": "flip_left_right", "p": 0.5}, {"op": "mosaic"}, BACK | {"degrees": [-40, 40]}, {"op": "refit_boxes"}],
        [{"op": "mosaic"}, BACK, {"op": "refit_boxes"}, {"op": "mixup", "alpha": 100}],
        [{"op": "cutmix"}, {"op": "elastic"}, {"op": "copy_paste"}, {"op": "refit_boxes"}],
    ],
    ids=lambda steps: "+".join(step["op"] for step in steps),
)
def test_every_box_polygon_mask_and_keypoint_stays_on_its_paint(steps):
    pipeline = pipeline_of(*(step | {"fill": 0} if step["op"] == "mosaic" else step for step in steps)).bind(OBJECTS)
    is_blend, seen = any(step["op"] == "mixup" for step in steps), set()
    for sample, copy in ((sample, copy) for sample in OBJECTS for copy in range(3)):
        result = apply(plan := loaded_plan(pipeline, sample, copy), sample)
        size, paints = np.array(result.image.shape[:2]), result.image > (0.22 if is_blend else 0.5)
        seen.add(len(plan.sources()))
        for label in range(1, 13):
            rows, paint = np.flatnonzero(result.box_labels == label), paints[..., label]
            assert_agree_but_for_their_edges(result.instance_masks[rows].any(axis=0), paint)
            if not is_blend:
                assert_agree_but_for_their_edges(result.mask == label, paint)
        np.testing.assert_array_equal(result.layers["ids"], result.mask)
        np.testing.assert_array_equal(result.box_fields["double"], 2 * result.box_labels)
        for row, mask in enumerate(result.instance_masks > 0):
            if result.polygons[row]:
                assert_agree_but_for_their_edges(
                    fill_polygons([p * size for p in result.polygons[row]], size) > 0, mask
                )
            if len(places := np.argwhere(eroded(mask))) and steps[-1]["op"] != "mosaic":
                box = result.boxes[row] * np.tile(size, 2)
                assert (places.min(0) >= box[:2] - 1).all() and (places.max(0) <= box[2:]).all()
                outline = (
                    np.concatenate(result.polygons[row]) * size if result.polygons[row] else np.argwhere(mask) + 0.5
                )
                np.testing.assert_allclose(box, [*outline.min(0), *outline.max(0)], atol=0.51)
            y, x, visibility = result.keypoints[row, 0]
            near = ~eroded(~paints[..., result.box_labels[row]])
            assert not visibility or near[int(y * size[0]), int(x * size[1])]
    assert max(seen) > 1


def test_a_patch_trims_a_box_that_it_crosses_and_drops_one_that_it_hides():
    own = Sample(np.zeros((100, 100, 1)), [[0.4, 0, 0.5, 1], [0.42, 0.42, 0.44, 0.44]], box_names=("long", "small"))
    pipeline, trimmed = pipeline_of({"op": "cutmix"}).bind([Sample(np.ones((100, 100, 1)))]), 0
    for result in (pipeline(own, copy) for copy in range(100)):
        clear = result.image[..., 0] == 0
        assert ("small" in result.box_names) == clear[42:44, 42:44].any()
        if len(columns := np.flatnonzero(clear[40:50].any(axis=0))):
            np.testing.assert_allclose(result.boxes[0, 1::2], [columns[0] / 100, (columns[-1] + 1) / 100], atol=1e-6)
            trimmed += len(columns) < 100
    assert trimmed


class CountingPool(SamplePool):
    decoded = 0

    def sample(self, place, min_side=0):
        self.decoded += 1
        return super().sample(place)


@pytest.mark.parametrize(("between", "is_spared"), [([], True), ([{"op": "contrast", "factor": 2}], False)])
def test_a_partner_out_of_sight_is_not_decoded_unless_it_bears_on_the_result(between, is_spared):
    photos = [Sample(photo(40, 40, number), index=number) for number in range(9)]
    steps = [{"op": "mosaic", "centre_range": [0.5, 0.5]}, *between, {"op": "crop", "height": 38, "width": 38}]
    pipeline = drawing_from(pipeline_of(*steps), pool := CountingPool(photos))
    result = pipeline(photos[0])
    assert (pool.decoded == 0) == is_spared
    whole = apply(with_every_partner(plan_of(pipeline, photos[0]), pool.sample), photos[0])
    np.testing.assert_array_equal(result.image, whole.image)


def test_sparing_partners_never_changes_a_result():
    photos = [Sample(photo(40, 50, number), index=number) for number in range(9)]
    pipeline = pipeline_of({"op": "mosaic"}, BACK | {"degrees": [-90, 90], "scale": [2, 4]}, {"op": "cutmix"}).bind(
        photos
    )
    spared = 0
    for copy in range(60):
        plan = loaded_plan(pipeline, photos[0], copy)
        spared += sum(own.decoded is None for own in plan.sources()[1:])
        whole = with_every_partner(plan, photos.__getitem__)
        np.testing.assert_array_equal(apply(plan, photos[0]).image, apply(whole, photos[0]).image)
    assert spared > 30


def test_partners_are_drawn_evenly_from_the_other_records_with_draws_of_their_own():
    pipeline = pipeline_of({"op": "brightness", "delta": [0, 1]}, {"op": "mixup"}).bind(CLASSES)
    plans = [plan_of(pipeline, CLASSES[2], copy).sources() for copy in range(2000)]
    counts = np.bincount([partner.source.index for _, partner in plans])
    np.testing.assert_allclose(counts, [400, 400, 0, 400, 400, 400], atol=70)
    deltas = [[own.stages[0].values["delta"] for own in pair] for pair in plans]
    assert abs(np.corrcoef(np.transpose(deltas))[0, 1]) < 0.08


def test_a_quick_look_shows_the_result():
    photos = [Sample(photo(300, 400, number), index=number) for number in range(4)]
    pipeline, small = Pipeline.load("yolo").bind(photos), [Sample(reduced(sample.image, 200)) for sample in photos]
    renderer = PreviewRenderer(photos[0], small[0], 200)
    for copy in range(4):
        quick = renderer.render(loaded_plan(pipeline, photos[0], copy, small.__getitem__))
        assert np.abs(reduced(quick, 40) - reduced(pipeline(photos[0], copy).image, 40)).mean() < 0.025


def class_folders(tmp_path, splits, damaged=()):
    colours = {"train": (255, 0, 0), "val": (0, 255, 0), "test": (0, 0, 255)}
    files = {
        f"{split}/{'ab'[number % 2]}/{number}.png": encoded(np.full((20, 30, 3), colours[split], np.uint8), "PNG")
        for split in splits
        for number in range(6)
    }
    return folder_of(tmp_path, files | {name: files[name][:length] for name, length in damaged})


def test_a_partner_never_comes_from_validation_or_test_data(tmp_path):
    dataset = open_dataset(class_folders(tmp_path, ["test", "train", "val"]))
    pipeline, augmented = (
        pipeline_of({"op": "mosaic", "fill": 0}),
        Augmented(dataset, pipeline_of({"op": "mosaic", "fill": 0})),
    )
    for number, sample in enumerate(dataset):
        for image in (augmented[number]["image"].transpose(1, 2, 0), pipeline.bind(dataset)(sample).image):
            assert set(np.flatnonzero(image.any(axis=(0, 1)))) == {0, sample.image[0, 0].argmax()}
    with pytest.raises(AugscopeError, match=r"training data only.*leave out the argument split"):
        Augmented(open_dataset(tmp_path, split="val"), pipeline)[0]


@pytest.mark.parametrize("length", [10, 50], ids=["no header", "no pixels"])
def test_a_damaged_partner_is_drawn_again(tmp_path, length):
    dataset = open_dataset(class_folders(tmp_path, ["train"], [(f"train/b/{n}.png", length) for n in (1, 3, 5)]))
    pipeline = pipeline_of({"op": "mixup"}).bind(dataset)
    assert [pipeline(dataset[0], copy).label_vector.tolist() for copy in range(12)] == [[1, 0]] * 12


def test_every_item_has_a_label_vector_and_survives_a_worker(tmp_path):
    pytest.importorskip("torch")
    augmented = Augmented(open_dataset(class_folders(tmp_path, ["train"])), pipeline_of({"op": "mixup", "p": 0.5}))
    items = [augmented[number] for number in range(6)]
    again = pickle.loads(pickle.dumps(augmented))
    assert [again[number]["label_vector"].tolist() for number in range(6)] == [
        i["label_vector"].tolist() for i in items
    ]
    np.testing.assert_allclose(collate(items)["label_vector"].sum(axis=1), 1, atol=1e-6)


@pytest.mark.parametrize("name", MIXING)
def test_one_record_with_no_label_is_mixed_with_itself(name):
    sample = Sample(photo())
    result = pipeline_of({"op": name}).bind([sample])(sample)
    assert (result.label, result.label_vector, result.image.shape[2]) == (None, None, 3)


def test_a_partner_takes_the_channels_of_the_record():
    samples = [Sample(photo(channels=channels), index=n) for n, channels in enumerate((1, 3))]
    assert [pipeline_of({"op": "mixup"}).bind(samples)(sample).image.shape[2] for sample in samples] == [1, 3]


def test_measurements_and_several_labels_are_averaged():
    samples = [Sample(np.full((8, 8, 1), float(n)), label=10.0 * n, label_vector=[n, 1], index=n) for n in range(2)]
    result = pipeline_of({"op": "mixup"}).bind(samples)(samples[0])
    share = float(result.image.mean())
    assert (result.label, *result.label_vector) == pytest.approx((10 * share, share, 1), abs=1e-5)


def test_objects_with_polygons_and_no_masks_are_cut_out_and_cover_no_other():
    bare = [replace(sample, instance_masks=None) for sample in OBJECTS]
    results = [pipeline_of({"op": "copy_paste", "max_overlap": 1}).bind(bare)(sample) for sample in bare]
    for result in results:
        for label, pieces in zip(result.box_labels, result.polygons, strict=True):
            assert_agree_but_for_their_edges(
                fill_polygons([pieces[0] * (120, 160)], (120, 160)) > 0, result.mask == label
            )
    assert max(len(result.boxes) for result in results) > 2


@pytest.mark.parametrize(
    ("config", "message"),
    [
        (
            {"steps": [{"op": "mosaic"}] * 3},
            r"step 3 \(mosaic\): .*64 records.*limit of 32.*AUGSCOPE_MAX_MIXED_RECORDS",
        ),
        ({"steps": [], "eval_steps": [{"op": "mixup"}]}, "eval step 1.*never mixed"),
        ({"steps": [{"op": "random_order", "branches": [{"op": "mixup"}]}]}, "Move it out"),
    ],
)
def test_mixing_that_cannot_work_is_refused_on_loading(config, message):
    with pytest.raises(AugscopeError, match=message):
        Pipeline.from_config(config)


def test_mixing_that_cannot_run_says_what_to_do():
    with pytest.raises(AugscopeError, match=r"step 1 \(mixup\).*bind\(dataset\)"):
        pipeline_of({"op": "mixup", "p": 0.001})(CLASSES[0])
    with pytest.raises(AugscopeError, match="open_dataset returns"):
        pipeline_of().bind([])
    face = Sample(photo(), keypoints=np.ones((5, 3), np.float32))
    with pytest.raises(AugscopeError, match="belong to the whole picture"):
        pipeline_of({"op": "mixup"}).bind([face])(face)
    with pytest.raises(AugscopeError, match=r"step 1 \(crop\): on the partner 5, a crop 40 high"):
        pipeline_of({"op": "crop", "height": 40, "width": 40}, {"op": "mixup"}).bind(CLASSES[5:])(CLASSES[0])


def test_a_record_of_a_slice_is_not_its_own_partner():
    pipeline = pipeline_of({"op": "mixup"}).bind(CLASSES[1:4])
    assert {plan_of(pipeline, CLASSES[2], copy).sources()[1].source.index for copy in range(40)} == {1, 3}


def test_a_patch_of_a_picture_with_no_mask_has_the_masks_fill():
    own = Sample(np.zeros((40, 40, 1)), mask=np.full((40, 40), 3, np.uint8))
    result = pipeline_of({"op": "cutmix"}, mask_fill=255).bind([Sample(np.ones((40, 40, 1)))])(own)
    assert result.image.any()
    np.testing.assert_array_equal(result.mask, np.where(result.image[..., 0], 255, 3))


WHOLE = {"boxes": [[0, 0, 1, 1]]}


@pytest.mark.parametrize(
    ("op", "own", "partner", "message"),
    [
        ("mixup", {"label": 0}, {"label": -1}, "add up to less than 1"),
        ("mosaic", WHOLE | {"box_labels": [3]}, WHOLE, "get the id 0"),
        ("copy_paste", {"label": 0}, {"label": 1}, "Nothing is pasted"),
        ("cutmix", WHOLE | {"oriented_boxes": [[[0, 0], [0, 1], [1, 1], [1, 0]]]}, {}, "keeps all its corners"),
    ],
)
def test_a_mix_that_leaves_annotations_wrong_is_warned_of(op, own, partner, message):
    with pytest.warns(UserWarning, match=message):
        pipeline_of({"op": op}).bind([Sample(photo(), **partner)])(Sample(photo(), **own))
