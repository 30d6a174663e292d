"""Ultralytics, torchvision, pycocotools, webdataset and Hugging Face load our exports, and find the paint."""

import numpy as np
import pytest
from PIL import Image, ImageDraw
from pycocotools import mask as coco_masks

from tests.export.formats.painting import (
    DOTS,
    PAINT,
    bounds,
    moving,
    overlap,
    paint_of,
    painted_classes,
    painted_coco,
    painted_masks,
    painted_poses,
    painted_turned_boxes,
)
from tests.making import pipeline_of

COPIES = {"copies": 3, "originals": True}
RECORDS = 4 * 4
"""Of the split train: each of its four pictures, and three copies."""


def assert_boxes_are_on_their_paint(records, objects=3):
    assert sorted(len(record["names"]) for record in records) == [0] * 4 + [objects] * (RECORDS - 4)
    for record in records:
        for name, box in zip(record["names"], record["boxes"], strict=True):
            np.testing.assert_allclose(box, bounds(paint_of(record["image"], PAINT[name])), atol=1.6)


def assert_masks_are_on_their_paint(records, least):
    for record in records:
        for name, mask in zip(record["names"], record["masks"], strict=True):
            assert overlap(mask, paint_of(record["image"], PAINT[name])) > least, name


def assert_points_are_on_their_paint(records):
    """A mirror exchanges the eyes, so the first is always on the left."""
    assert len(records) == RECORDS
    mirrored = 0
    for record in records:
        ((nose, left, right),) = record["points"]
        under = [record["image"][int(y), int(x)].tolist() for x, y, _ in (nose, left, right)]
        assert under in ([*map(list, DOTS)], [*map(list, (DOTS[0], DOTS[2], DOTS[1]))])
        assert left[0] < right[0]
        assert [nose[2], left[2], right[2]] == [2, 2, 2]
        mirrored += under[1] == list(DOTS[2])
    assert 0 < mirrored < RECORDS


def assert_classes_have_their_paint(pairs):
    assert len(pairs) == 6 * 4
    assert all(paint_of(image, PAINT[name]).all() for image, name in pairs)


def assert_ids_are_on_their_paint(pairs):
    assert len(pairs) == RECORDS
    for image, ids in pairs:
        for value, colour in enumerate(PAINT.values(), 1):
            assert overlap(ids == value, paint_of(image, colour)) > 0.99


def from_row(image, objects, names):
    """As a user of WebDataset or Parquet would read the documented columns."""
    size = image.shape[:2]
    masks = [
        coco_masks.merge(coco_masks.frPyObjects(polygons, *size)) if polygons else {"size": size, "counts": runs}
        for polygons, runs in zip(objects.get("segmentation", ()), objects.get("mask_runs", ()), strict=True)
    ]
    return {
        "image": image,
        "names": [names[number] for number in objects["category"]],
        "boxes": [[x, y, x + width, y + height] for x, y, width, height in objects["bbox"]],
        "masks": [coco_masks.decode(mask) > 0 for mask in masks],
        "points": [np.reshape(own, (-1, 3)) for own in objects.get("keypoints", ())],
    }


@pytest.mark.parametrize("task", ["detect", "segment"])
def test_ultralytics_finds_boxes_and_masks(judge, export, tmp_path, task):
    out = export(painted_coco(tmp_path / "in"), moving(), format="yolo", task=task, **COPIES)
    records = judge("load_ultralytics", out, "train")
    assert_boxes_are_on_their_paint(records)
    if task == "segment":  # OpenCV fills the pixels of a polygon's edge too.
        assert_masks_are_on_their_paint(records, 0.85)


def test_ultralytics_takes_a_polygon_that_a_crop_cuts_in_two(judge, export, tmp_path):
    below_the_bow = {"op": "crop", "top": 42, "left": 0, "height": 60, "width": 80}
    out = export(painted_coco(tmp_path / "in"), pipeline_of(below_the_bow, min_visible=0), format="yolo")
    first = judge("load_ultralytics", out, "train")[0]
    mask, paint = first["masks"][first["names"].index("arch")], paint_of(first["image"], PAINT["arch"])
    assert np.count_nonzero(np.diff(paint.any(axis=0))) == 4
    assert overlap(mask, paint) > 0.85


def test_ultralytics_finds_keypoints(judge, export, tmp_path):
    out = export(painted_poses(tmp_path / "in"), moving(), format="yolo", **COPIES)
    assert_points_are_on_their_paint(judge("load_ultralytics", out, "train"))


@pytest.mark.parametrize(
    ("step", "least"),
    [({"op": "flip_left_right"}, 0.9), ({"op": "crop", "top": 0, "left": 0, "height": 120, "width": 112}, 0.8)],
)
def test_ultralytics_finds_oriented_boxes_even_if_a_corner_is_cut_off(judge, export, tmp_path, step, least):
    records = judge(
        "load_ultralytics", export(painted_turned_boxes(tmp_path / "in"), pipeline_of(step), format="yolo"), "val"
    )
    assert [record["names"] for record in records] == [["twins"]] * 2
    for record in records:
        drawn = Image.new("1", record["image"].shape[1::-1])
        ImageDraw.Draw(drawn).polygon(record["corners"].ravel().tolist(), 1)
        assert overlap(np.array(drawn), paint_of(record["image"], PAINT["twins"])) > least


def test_torchvision_and_pycocotools_find_boxes_masks_areas_and_crowds(judge, load, export, tmp_path):
    out = export(painted_coco(tmp_path / "in"), moving(), format="coco", **COPIES)
    assert_boxes_are_on_their_paint(records := load("load_coco", out))
    assert_masks_are_on_their_paint(records, 0.92)
    for record in records:
        assert record["areas"] == [mask.sum() for mask in record["masks"]]
        assert record["crowds"] == [name == "ring" for name in record["names"]]
    for kind in ("bbox", "segm"):
        assert judge("coco_score", out / "annotations/instances_val.json", kind) == pytest.approx(1)


def test_pycocotools_finds_keypoints(load, export, tmp_path):
    out = export(painted_poses(tmp_path / "in"), moving(), format="coco", **COPIES)
    assert_points_are_on_their_paint(load("load_coco", out))


def test_image_folder_finds_classes(load, export, tmp_path):
    records = load("load_image_folder", export(painted_classes(tmp_path / "in"), moving(), format="folders", **COPIES))
    assert_classes_have_their_paint([(record["image"], record["name"]) for record in records])


def test_webdataset_finds_boxes_masks_keypoints_and_classes(load, export, tmp_path):
    def loaded(make):
        source = make(tmp_path / make.__name__)
        return load(
            "load_webdataset", export(source, moving(), f"{source.name}-out", format="webdataset", shards=2, **COPIES)
        )

    records = [
        from_row(image, row["objects"], {3: "arch", 7: "twins", 90: "ring"}) for image, row in loaded(painted_coco)
    ]
    assert_boxes_are_on_their_paint(records)
    assert_masks_are_on_their_paint(records, 0.92)
    assert_points_are_on_their_paint([from_row(image, row["objects"], {1: ""}) for image, row in loaded(painted_poses)])
    assert_classes_have_their_paint([(image, sorted(PAINT)[label]) for image, label in loaded(painted_classes)])
    assert_ids_are_on_their_paint([(image, mask) for image, _, mask in loaded(painted_masks)])


def test_webdataset_gives_the_shares_of_a_mixed_label(load, export, tmp_path):
    out = export(painted_classes(tmp_path / "in"), pipeline_of({"op": "mixup"}), format="webdataset", encoding="png")
    images, vectors = zip(*load("load_webdataset", out), strict=True)
    # The folders sort as arch, ring and twins, which are red, blue and green.
    np.testing.assert_allclose(vectors, [image.mean(axis=(0, 1))[[0, 2, 1]] / 255 for image in images], atol=0.01)


def test_hugging_face_finds_boxes_masks_keypoints_and_classes(load, export, tmp_path):
    def loaded(make):
        source = make(tmp_path / make.__name__)
        return load(
            "load_hugging_face", export(source, moving(), f"{source.name}-out", format="parquet", shards=2, **COPIES)
        )

    features, rows = loaded(painted_coco)
    names = features["objects"]["category"]["feature"]["names"]
    assert_boxes_are_on_their_paint(records := [from_row(row["image"], row["objects"], names) for row in rows])
    assert_masks_are_on_their_paint(records, 0.92)
    assert_points_are_on_their_paint([from_row(row["image"], row["objects"], [""]) for row in loaded(painted_poses)[1]])
    features, rows = loaded(painted_classes)
    assert_classes_have_their_paint([(row["image"], features["label"]["names"][row["label"]]) for row in rows])
    assert_ids_are_on_their_paint([(row["image"], row["mask"]) for row in loaded(painted_masks)[1]])


@pytest.mark.parametrize(
    ("format", "builder", "picture"), [("webdataset", "webdataset", "png"), ("folders", "imagefolder", "image")]
)
def test_hugging_face_also_loads_tars_and_folders(judge, export, tmp_path, format, builder, picture):
    out = export(painted_classes(tmp_path / "in"), moving(), format=format, **COPIES)
    code = f"import datasets\ndataset = datasets.load_dataset({builder!r}, data_dir=folder, split='train')"
    rows = judge("load_hugging_face", out, code)[1]
    assert_classes_have_their_paint([(row[picture], sorted(PAINT)[row.get("cls", row.get("label"))]) for row in rows])
