"""Whatever lies on a record's picture moves with it, or is named before the export starts."""

import json

import numpy as np
import pytest

from augment import AugscopeError, Sample, open_dataset
from augment.checks.scan import check
from augment.core.codecs import decode
from augment.formats.tfrecord.features.boxes import write_numbers
from augment.formats.tfrecord.writing.conversion import new_example
from tests.making import augscope, detection_record, encoded, open_records, photo, pipeline_of, write_records
from tfrecord_io import Example, read_records
from tfrecord_io.tensor import serialize_tensor

FLIP = {"op": "flip_left_right"}
LEFT_HALF = {"op": "crop", "height": 48, "width": 32}
BOXES = [[0.25, 0.75, 0.5, 1], [0, 0, 0.75, 0.25]]


def written(folder):
    return [Example.parse(record) for record in read_records(folder / "*.tfrecords-*")]


def changes(folder):
    return json.loads((folder / "manifest.json").read_text())["changes"]


def patch(top, left, bottom, right, value=1):
    ids = np.zeros((48, 64), np.uint8)
    ids[top:bottom, left:right] = value
    return ids


OBJECT_MASKS = np.stack([patch(12, 48, 24, 64), patch(0, 0, 36, 16)])


def png(ids):
    return encoded(ids, "PNG")


@pytest.mark.parametrize("store", [png, np.ndarray.tobytes, np.ravel, serialize_tensor])
def test_a_mask_that_the_user_names_is_read_however_it_is_stored(tmp_path, store):
    ids = patch(4, 8, 20, 30, 3)
    source = write_records(tmp_path / "a.record", [{"image": encoded(photo()), "truth": store(ids)}] * 3)
    np.testing.assert_array_equal(open_dataset(source, map={"mask": "truth"})[2].mask, ids)


def test_every_further_mask_moves_even_if_it_is_drawn_in_colours(tmp_path):
    masks = {"lane_mask": patch(0, 0, 9, 9), "free_mask": patch(20, 5, 40, 25)}
    masks["parts"] = np.dstack([patch(0, 0, 9, 9, 255), patch(9, 9, 30, 30, 128), patch(0, 0, 0, 0)])
    record = {"image": encoded(photo()), **{key: png(ids) for key, ids in masks.items()}}
    (tmp_path / "flip.json").write_text(json.dumps({"steps": [FLIP]}))
    source = write_records(tmp_path / "a.record", [record])
    augscope("export", source, tmp_path / "out", "--pipeline", tmp_path / "flip.json")
    (stored,) = written(tmp_path / "out")
    for key, ids in masks.items():
        np.testing.assert_array_equal(decode(stored[key][0]), np.atleast_3d(ids)[:, ::-1])


def patches(height=24, width=24, bands=("B2", "B10", "B3"), noise=False):
    """As Earth Engine writes them: a list of floats for each band, and one for the classes."""

    def band(number):
        smooth = photo(height, width, number, channels=1)[..., 0] / 255
        return np.float32(np.random.default_rng(number).random((height, width)) if noise else smooth)

    classes = np.float32(np.add.outer(np.arange(height) // 9, np.arange(width) // 7))
    return [{key: band(3 * n + b) for b, key in enumerate(bands)} | {"cover": classes} for n in range(4)]


@pytest.mark.parametrize(
    ("options", "mixer"),
    [
        ({}, None),
        ({"noise": True}, None),
        ({"height": 33, "width": 33}, None),
        ({"height": 20, "width": 30, "noise": True}, [30, 20]),
        ({"height": 24, "width": 34, "noise": True}, [30, 20]),
    ],
    ids=["inferred", "square", "odd", "mixer", "overlapping"],
)
def test_a_list_for_each_band_is_one_picture_and_stays_a_list_for_each(tmp_path, export, options, mixer):
    records = patches(**options)
    write_records(tmp_path / "in/area-00000.tfrecord.gz", records, "gzip")
    if mixer:
        (tmp_path / "in/area-mixer.json").write_text(json.dumps({"patchDimensions": mixer, "totalPatches": 4}))
    dataset = open_records(tmp_path / "in")
    np.testing.assert_array_equal(dataset[1].image, np.dstack([records[1][key] for key in ("B2", "B3", "B10")]))
    np.testing.assert_array_equal(dataset[1].mask, records[1]["cover"])
    assert list(dataset.findings) == check(dataset).faults == []
    out = export(tmp_path / "in", pipeline_of({"op": "crop", "height": 12, "width": 16}, FLIP))
    for key, values in records[1].items():
        np.testing.assert_array_equal(written(out)[1][key], values[:12, 15::-1].ravel(), strict=True)
    (out / "manifest.json").unlink()
    assert open_records(out)[1].image.shape == (12, 16, 3)


def test_lists_that_are_not_named_as_bands_move_as_layers_and_the_user_can_stack_them(tmp_path, export):
    records = patches(bands=("elevation", "wind", "rain"))
    source = write_records(tmp_path / "a.record", [r | {"burnt": r["cover"] % 2} for r in records])
    stored = written(export(source, pipeline_of(FLIP)))[0]
    for key, values in records[0].items():
        np.testing.assert_array_equal(stored[key], values[:, ::-1].ravel(), strict=True)
    turned = written(export(source, pipeline_of({"op": "rotate", "degrees": 20}), "turned"))[0]
    assert set(turned["cover"]) <= set(records[0]["cover"].ravel())
    assert set(turned["burnt"]) == {0, 1}
    image = open_dataset(source, map={"image": "wind,rain"})[0].image
    np.testing.assert_array_equal(image, np.dstack([records[0]["wind"], records[0]["rain"]]))


def test_bands_are_never_lost_to_a_pipelines_channels(tmp_path, export):
    source = write_records(tmp_path / "a.record", patches(bands=("B2", "B3", "B4", "B8")))
    with pytest.raises(AugscopeError, match=r"4 bands.*3 channels.*B2,B3,B4"):
        export(source, pipeline_of(FLIP, channels=3))


def test_tracks_over_time_are_no_picture_and_have_no_boxes(tmp_path):
    rng, known = np.random.default_rng(1), np.arange(128)[:, None] < 50
    record = {"state/time": np.where(known, np.arange(12) * 1000, -1), "state/valid": known * np.ones(12, int)}
    for key in ("x", "y", "width", "height", "bbox_yaw"):
        record[f"state/{key}"] = np.where(known, rng.random((128, 1)) * 50 + np.arange(12) / 90, -1)
    (sample,) = open_dataset(write_records(tmp_path / "a.record", [record]))
    assert (sample.image.size, len(sample.boxes), sample.fields.keys()) == (0, 0, record.keys())


MASK_STORAGES = {
    "files": lambda masks: np.array([png(mask) for mask in masks], object),
    "list": np.float32,
    "tensor": serialize_tensor,
    "raw": lambda masks: np.array([mask.tobytes() for mask in masks], object),
    "raw stack": np.ndarray.tobytes,
}


def with_object_masks(key, store):
    return [detection_record(n, BOXES[:count], **{key: store(OBJECT_MASKS[:count])}) for n, count in enumerate((1, 2))]


@pytest.mark.parametrize("key", ["silhouettes", "image/object/segmentation"])
@pytest.mark.parametrize("storage", MASK_STORAGES)
def test_masks_of_objects_follow_their_boxes_under_any_key(tmp_path, export, key, storage):
    source = write_records(tmp_path / "a.record", with_object_masks(key, MASK_STORAGES[storage]))
    assert (open_dataset(source)[1].mask, check(open_records(source)).findings) == (None, [])
    out = export(source, pipeline_of(LEFT_HALF, FLIP))
    none_left, one_left = open_dataset(out)
    np.testing.assert_array_equal(one_left.instance_masks, OBJECT_MASKS[1:, :, 31::-1])
    assert none_left.instance_masks.shape == (0, 48, 32)
    if storage != "files":
        assert (
            written(out)[1][key].tolist()
            == Example({key: MASK_STORAGES[storage](OBJECT_MASKS[1:, :, 31::-1])})[key].tolist()
        )


def test_a_second_set_of_masks_follows_the_boxes_too(tmp_path, export):
    files = MASK_STORAGES["files"]
    masks = {"image/object/mask": files(OBJECT_MASKS), "image/object/amodal": files(OBJECT_MASKS * 2)}
    source = write_records(tmp_path / "a.record", [detection_record(boxes=BOXES, **masks)])
    (amodal,) = written(export(source, pipeline_of(LEFT_HALF, FLIP)))[0]["image/object/amodal"]
    np.testing.assert_array_equal(decode(amodal)[..., 0], OBJECT_MASKS[1, :, 31::-1] * 2)


def test_masks_without_boxes_all_move_and_are_padded_with_no_object(tmp_path, export):
    records = [{"image": encoded(photo()), "masks": MASK_STORAGES["files"](OBJECT_MASKS[:count])} for count in (1, 2)]
    pipeline = pipeline_of(FLIP, {"op": "pad", "height": 50, "width": 64}, mask_fill=255)
    stored = written(export(write_records(tmp_path / "a.record", records), pipeline))[1]["masks"]
    expected = np.pad(OBJECT_MASKS[..., ::-1], [(0, 0), (0, 2), (0, 0)])
    np.testing.assert_array_equal([decode(data)[..., 0] for data in stored], expected)


X, Y = np.array([60, 10, -1, 56]), np.array([6, 12, -1, 40])
MIRRORED = np.array([4, 54, -1, 8])
LANDMARKS = {
    "two lists": lambda x: {"landmarks/x": x, "landmarks/y": Y},
    "a key for each": lambda x: {f"landmarks/{n}_{a}": v[n] for n in range(4) for a, v in (("x", x), ("y", Y))},
    "named order": lambda x: {"points_yx": np.where(x[:, None] < 0, -1, np.stack([Y / 48, x / 64], 1))},
    "only one order fits": lambda x: {"label/marks": np.stack([x, Y], 1).astype(float)},
    "with visibility": lambda x: {"keypoints": np.stack([x, Y, [2, 1, 0, 2]], 1)},
    "tensor": lambda x: {"joints": serialize_tensor(np.int32([x, Y]).T.copy())},
}


@pytest.mark.parametrize("layout", LANDMARKS)
def test_landmarks_whose_layout_is_certain_are_mirrored_and_unmarked_ones_stay_so(tmp_path, export, layout):
    source = write_records(tmp_path / "a.record", [{"image": encoded(photo()), **LANDMARKS[layout](X)}])
    np.testing.assert_allclose(open_dataset(source)[0].keypoints[0, :2], [6 / 48, 60 / 64])
    (stored,) = written(export(source, pipeline_of(FLIP)))
    for key, values in Example(LANDMARKS[layout](MIRRORED)).items():
        assert stored[key].tolist() == pytest.approx(values.tolist(), abs=1e-5)


def test_each_boxes_landmarks_go_with_it(tmp_path, export):
    points = {"image/object/landmarks_xy": [0.8, 0.3, 0.9, 0.4, 0.125, 0.5, 0.25, 0.25]}
    source = write_records(tmp_path / "a.record", [detection_record(boxes=BOXES, **points)])
    (stored,) = written(export(source, pipeline_of(LEFT_HALF, FLIP)))
    assert stored["image/object/landmarks_xy"].tolist() == [0.75, 0.5, 0.5, 0.25]


def test_landmarks_in_doubt_are_named_and_move_once_the_user_gives_their_order(tmp_path, export):
    marks = [0.25, 0.125, 0.5, 0.75]
    source = write_records(tmp_path / "a.record", [{"image": encoded(photo()), "label/marks": marks}])
    out = export(source, pipeline_of(FLIP))
    assert written(out)[0]["label/marks"].tolist() == marks
    assert any('"label/marks" looks like coordinates' in line and "label/marks:xy" in line for line in changes(out))
    moved = pipeline_of(FLIP)(open_dataset(source, map={"keypoints": "label/marks:xy"})[0])
    assert moved.keypoints.tolist() == [[0.125, 0.75, 1], [0.75, 0.5, 1]]


def test_what_might_lie_on_the_picture_is_named_by_its_content_and_nothing_else_is(tmp_path, export):
    doubtful = {
        "a": [0.2, 0.3, 0.9, 0.8, 0.1, 0.15],
        "b": [10, 40, 33, 7, 21, 2],
        "c": "[[10, 40], [33, 7], [21, 2]]",
        "d": [png(patch(0, 0, 9, 9)[:20, :20])] * 2,
        "heatmap": np.random.default_rng(0).normal(size=15 * 20),
        "label": [0.7, 0.3, 0.4, 0.1, 0.3, 0.9],
    }
    plain = {"age": 31, "caption": "Two cats, 1999", "odds": [0.25, 0.75], "embedding": np.linspace(-3, 3, 30)}
    source = write_records(tmp_path / "a.record", [{"image": encoded(photo()), **doubtful, **plain}])
    lines = changes(export(source, pipeline_of(FLIP)))
    assert {line.split('"')[1] for line in lines if "will not follow" in line} == doubtful.keys()
    assert changes(export(source, pipeline_of({"op": "brightness", "delta": 0.1}), "bright")) == []


def test_a_list_of_pictures_is_not_cut_down_to_its_first(tmp_path, export):
    source = write_records(tmp_path / "a.record", [{"image": [encoded(photo())] * count} for count in (1, 1, 3)])
    with pytest.raises(AugscopeError, match="a list of 3 pictures"):
        export(source, pipeline_of(FLIP))


def test_a_measurement_that_is_zero_in_the_first_patches_is_not_taken_for_classes(tmp_path):
    records = [record | {"rain": record["B2"] * (n == 3)} for n, record in enumerate(patches())]
    dataset = open_dataset(write_records(tmp_path / "a.record", records))
    np.testing.assert_array_equal(dataset[0].mask, records[0]["cover"])
    assert dataset[0].layers["rain"].dtype == np.float32


def test_flip_pairs_survive_an_export(tmp_path, export):
    sample = Sample(photo(), BOXES[:1], keypoints=[[[0.25, 0.75, 2], [0.5, 0.875, 1]]], flip_pairs=((0, 1),))
    source = write_records(tmp_path / "a.record", [new_example(sample, encoded(photo())).serialize()])
    out = export(source, pipeline_of(FLIP))
    assert written(out)[0]["augscope/flip_pairs"].tolist() == [0, 1]
    assert open_dataset(out)[0].flip_pairs == ((0, 1),)


def test_a_box_that_is_not_finite_is_never_stored_as_a_whole_number():
    with pytest.raises(AugscopeError, match='"xmin" holds whole numbers'):
        write_numbers(Example({"xmin": [3]}), "xmin", np.array([np.nan]))


@pytest.mark.parametrize("boxes", [[], BOXES])
@pytest.mark.parametrize("format", ["parquet", "webdataset"])
def test_a_whole_pictures_keypoints_come_back_from_another_format(tmp_path, export, format, boxes):
    record = detection_record(boxes=boxes) if boxes else {"image": encoded(photo())}
    source = write_records(tmp_path / "a.record", [record | LANDMARKS["two lists"](X)])
    back = open_dataset(export(export(source, format=format), pipeline_of(FLIP), out="back", format="tfrecord"))
    points, marked = back[0].keypoints, X >= 0
    assert points[:, 2].tolist() == [1, 1, 0, 1]
    np.testing.assert_allclose(points[marked, :2], np.stack([Y / 48, MIRRORED / 64], 1)[marked], atol=1e-6)
