"""Model Garden's decoder and TensorFlow Datasets load our TFRecord exports, and find the paint."""

import json
import pickle

import numpy as np
import pytest

from augment import open_dataset
from tests.export.formats.painting import IDS, PAINT, bounds, moving, overlap, paint_of, painted_coco, painted_poses
from tests.making import detection_record, folder_of, open_records, write_records
from tfrecord_io import Example, read_records

NAMES = {number: name for name, number in IDS.items()}


def in_pixels(box, image):
    return np.multiply(box, image.shape[:2] * 2)[[1, 0, 3, 2]]


@pytest.mark.parametrize("by_way_of", [None, "tfrecord", "parquet"])
def test_model_garden_finds_boxes_masks_areas_and_ids(load, export, tmp_path, by_way_of):
    source = painted_coco(tmp_path / "in")
    source = export(source, out="between", format=by_way_of) if by_way_of else source
    records = load("load_model_garden", export(source, moving(), copies=3, originals=True))
    assert len({int(record["source_id"]) for record in records}) == len(records) == 16
    assert sum(len(record["groundtruth_boxes"]) for record in records) == 36
    for record in records:
        columns = (record[f"groundtruth_{key}"] for key in ("classes", "boxes", "instance_masks", "area", "is_crowd"))
        for number, box, mask, area, is_crowd in zip(*columns, strict=True):
            paint = paint_of(record["image"], PAINT[NAMES[number]])
            np.testing.assert_allclose(in_pixels(box, record["image"]), bounds(paint), atol=1.6)
            assert overlap(mask > 0, paint) > 0.99
            assert (area, is_crowd) == (mask.sum(), NAMES[number] == "ring")


def test_model_garden_gets_an_id_where_the_source_has_none(load, export, tmp_path):
    source = write_records(
        tmp_path / "a.record", [detection_record(n, **{"image/object/area": [9.0, 9.0]}) for n in range(2)]
    )
    records = load("load_model_garden", export(source, moving(), copies=2))
    assert [record["source_id"] for record in records] == [b"1", b"2", b"3", b"4"]
    for record in records:
        sides = np.diff(record["groundtruth_boxes"].reshape(-1, 2, 2), axis=1)[:, 0] * (128, 192)
        np.testing.assert_allclose(record["groundtruth_area"], sides.prod(axis=1), rtol=1e-5)


def test_every_box_has_a_mask_and_keypoints_although_some_pictures_have_none(load, export, tmp_path):
    source = painted_coco(tmp_path / "in")
    document = json.loads((file := source / "annotations/instances_train.json").read_text())
    document["annotations"][0]["keypoints"] = [25, 25, 2, 60, 25, 1]
    for annotation in document["annotations"][3:6]:
        del annotation["segmentation"]
    file.write_text(json.dumps(document))
    out = export(source, moving())
    for record, stored in zip(load("load_model_garden", out), read_records(str(out / "train.*")), strict=True):
        count = len(record["groundtruth_boxes"])
        assert record["groundtruth_instance_masks"].shape == (count, 128, 192)
        assert [
            len(Example.parse(stored).get(f"image/object/keypoint/{key}", ())) for key in ("y", "x", "visibility")
        ] == [2 * count] * 3


def test_model_garden_reads_a_yolo_set(load, export, tmp_path):
    records = load("load_model_garden", export(painted_poses(tmp_path / "in")))
    np.testing.assert_allclose([record["groundtruth_area"] for record in records], [[90 * 60]] * 4, rtol=1e-5)


@pytest.fixture(scope="module")
def tfds_folder(judge, tmp_path_factory):
    examples = [
        {
            "image": sample.image,
            "image/filename": sample.name,
            "objects": [*zip(sample.boxes.tolist(), sample.box_names, strict=True)],
        }
        for sample in open_dataset(painted_coco(tmp_path_factory.mktemp("coco")))
    ]
    folder = folder_of(tmp_path_factory.mktemp("tfds"), {"examples.pickle": pickle.dumps(examples)})
    return judge("make_tfds", folder, list(PAINT))


def test_tensorflow_datasets_loads_an_export_of_its_own_folder(load, export, tfds_folder):
    out = export(tfds_folder, moving(), copies=2, shards=2, validation=0.2, held_out=["test"])
    sizes, names, records = load("load_tfds", out)
    assert (sizes, names, len(records)) == ({"train": 6, "test": 2, "validation": 1}, list(PAINT), 6)
    assert sum(len(record["objects"]["label"]) for record in records) >= 12
    for record in records:
        for box, label in zip(record["objects"]["bbox"], record["objects"]["label"], strict=True):
            paint = paint_of(record["image"], PAINT[names[label]])
            np.testing.assert_allclose(in_pixels(box, record["image"]), bounds(paint), atol=1.6)
    assert open_records(out).findings == []


def test_tensorflow_datasets_loads_an_export_without_a_dropped_feature(load, export, tfds_folder):
    records = load("load_tfds", export(tfds_folder, drop=["image/filename"]))[2]
    assert [sorted(record) for record in records] == [["image", "objects"]] * 4


def test_what_tensorflow_datasets_cannot_load_is_said_first(export, tfds_folder):
    out = export(tfds_folder, compression="gzip")
    assert "will not load this export" in " ".join(json.loads((out / "manifest.json").read_text())["changes"])
    assert not (out / "dataset_info.json").exists()


def test_tensorflow_datasets_loads_an_export_of_a_folder_from_an_old_release(load, export, corpus):
    source = corpus / "tfrecords/larq-flowers-tfds"
    sizes, _, records = load("load_tfds", export(source, moving(), copies=2))
    assert sizes == {"train": 8}
    assert sorted(record["label"] for record in records) == sorted(
        [sample.label for sample in open_dataset(source)] * 2
    )
    assert {record["image"].shape for record in records} == {(128, 192, 3)}
