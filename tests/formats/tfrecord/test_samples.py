"""All that a sample holds, from a source through a flip into an export, and out of it again."""

import json
import os

import numpy as np
import pytest

from augment import AugscopeError, Sample, Stream, open_dataset
from augment.checks.scan import check
from augment.datasets.edits import Edit, EditedBox
from augment.formats.tfrecord.samples import write_samples
from augment.formats.tfrecord.writing.conversion import new_example
from tests.making import (
    augscope,
    coco,
    detection_record,
    encoded,
    folder_of,
    open_records,
    photo,
    pipeline_of,
    write_records,
)
from tfrecord_io import Example, read_records
from tfrecord_io.tensor import serialize_tensor

FLIP = {"op": "flip_left_right"}
LEFT_HALF = {"op": "crop", "height": 48, "width": 32}
DEPTH = np.arange(48 * 64, dtype=np.float32).reshape(48, 64)


def full_sample():
    """Two objects: one on the right, and one in two pieces on the left."""
    return Sample(
        photo(),
        [[0.25, 0.75, 0.5, 1], [0, 0, 0.75, 0.25]],
        box_labels=[1, 2],
        box_names=("cat", "dog"),
        polygons=[
            [[[0.25, 0.75], [0.25, 1], [0.5, 1]]],
            [[[0, 0], [0, 0.25], [0.25, 0]], [[0.5, 0], [0.5, 0.25], [0.75, 0.25], [0.75, 0]]],
        ],
        oriented_boxes=[[[0.25, 0.75], [0.25, 1], [0.5, 1], [0.5, 0.75]], [[0, 0], [0, 0.25], [0.75, 0.25], [0.75, 0]]],
        label=2,
        label_vector=[0.25, 0, 0.75],
        layers={"depth": DEPTH},
        fields={"age": 7},
        box_fields={"difficult": [0, 1]},
    )


def full_source(folder):
    example = new_example(full_sample(), encoded(photo(), "PNG"))
    return write_records(folder / "full.record", [example.serialize()])


def listed(polygons):
    return [[piece.tolist() for piece in pieces] for pieces in polygons]


def test_every_part_of_a_sample_is_stored_and_read_again(tmp_path):
    sample, expected = open_dataset(full_source(tmp_path))[0], full_sample()
    assert listed(sample.polygons) == listed(expected.polygons)
    np.testing.assert_array_equal(sample.oriented_boxes, expected.oriented_boxes, strict=True)
    np.testing.assert_array_equal(sample.label_vector, expected.label_vector, strict=True)
    np.testing.assert_array_equal(sample.layers["depth"], DEPTH, strict=True)
    assert (sample.fields["age"], sample.box_fields["difficult"].tolist()) == (7, [0, 1])


@pytest.mark.parametrize("boxes", [[], [[0, 0, 1, 1], [0, 0, 0.5, 0.5]]])
def test_a_whole_pictures_keypoints_are_stored_as_its_own(tmp_path, boxes):
    points = np.float32([[0.25, 0.5, 2], [0.75, 0.125, 1], [0, 0, 2], [0.5, 1.25, 0], [0.5, 2.5, 0]])
    write_samples(tmp_path / "a.record", [Sample(photo(), boxes, keypoints=points)])
    np.testing.assert_array_equal(open_dataset(tmp_path / "a.record")[0].keypoints, points, strict=True)


def test_a_keypoints_visibility_is_stored_as_a_whole_number():
    points = np.float32([[0.25, 0.5, 2], [0.125, 0.75, 0.9], [0, 0, np.nan], [0.5, 1, np.inf]])
    example = new_example(Sample(photo(), keypoints=points), encoded(photo()))
    stored = [example[f"image/keypoint/{part}"].tolist() for part in ("y", "x", "visibility")]
    assert stored == [[0.25, 0.125, 0, 0.5], [0.5, 0.75, 0, 1], [2, 1, 0, 0]]


def test_every_part_of_a_sample_follows_the_picture_into_an_export(tmp_path, export):
    out = export(full_source(tmp_path), pipeline_of(LEFT_HALF, FLIP))
    sample = open_dataset(out)[0]
    assert listed(sample.polygons) == [[[[0, 1], [0, 0.5], [0.25, 1]], [[0.5, 1], [0.5, 0.5], [0.75, 0.5], [0.75, 1]]]]
    assert sample.oriented_boxes.tolist() == [[[0, 1], [0, 0.5], [0.75, 0.5], [0.75, 1]]]
    np.testing.assert_array_equal(sample.layers["depth"], DEPTH[:, 31::-1], strict=True)
    assert (sample.label_vector.tolist(), sample.fields["age"]) == ([0.25, 0, 0.75], 7)
    assert (sample.box_names, sample.box_fields["difficult"].tolist()) == (("dog",), [1])
    assert check(open_records(out)).findings == []


@pytest.mark.parametrize(
    "files",
    [
        {"a.json": coco(segmentation=[[8, 12, 32, 12, 32, 36]])},
        {"a.txt": "0 0.125 0.25 0.5 0.25 0.5 0.75"},
    ],
    ids=["COCO", "YOLO"],
)
def test_a_sources_polygons_reach_an_export(tmp_path, export, files):
    source = folder_of(tmp_path / "in", {"a.jpg": encoded(photo()), **files})
    assert listed(open_dataset(source)[0].polygons) == [[[[0.25, 0.125], [0.25, 0.5], [0.75, 0.5]]]]
    assert listed(open_dataset(export(source, pipeline_of(FLIP)))[0].polygons) == [
        [[[0.25, 0.875], [0.25, 0.5], [0.75, 0.5]]]
    ]


def test_a_crowd_flag_has_one_name_before_and_after_an_export(tmp_path, export):
    source = folder_of(tmp_path / "in", {"a.jpg": encoded(photo()), "a.json": coco(iscrowd=1)})
    for dataset in (open_dataset(source), open_dataset(export(source))):
        assert dataset[0].box_fields["is_crowd"].tolist() == [1]


def with_depth(tmp_path, *depths):
    records = [{"image": encoded(photo()), "depth": encoded(depth, "PNG")} for depth in depths]
    return write_records(tmp_path / "a.record", records)


def test_a_second_map_is_a_layer_that_moves_unless_it_is_kept_or_dropped(tmp_path, export):
    depth = DEPTH.astype(np.uint16)
    source, pipeline = with_depth(tmp_path, depth), pipeline_of(FLIP)
    moved = export(source, pipeline)
    np.testing.assert_array_equal(open_dataset(moved)[0].layers["depth"], depth[:, ::-1], strict=True)
    assert (
        '"depth" is a layer, and moves with the picture.'
        in json.loads((moved / "manifest.json").read_text())["changes"]
    )
    kept = open_dataset(export(source, pipeline, "kept", keep=("depth",)))[0]
    assert (kept.layers, kept.fields["depth"]) == ({}, encoded(depth, "PNG"))
    dropped = open_dataset(export(source, pipeline, "dropped", drop=("depth",)))[0]
    assert (dropped.layers, dropped.fields) == ({}, {})


def test_a_layer_of_another_size_can_be_read_past_but_is_never_exported_misaligned(tmp_path, export):
    source = with_depth(tmp_path, *[photo(channels=1)] * 3, photo(8, 8, channels=1))
    odd = pipeline_of(FLIP)(open_dataset(source)[3])
    assert (odd.layers, list(odd.fields)) == ({}, ["depth"])
    assert [(f.kind, f.record) for f in check(open_records(source)).faults] == [("size_mismatch", 3)]
    with pytest.raises(AugscopeError, match='record 3: "depth" does not lie on this picture'):
        export(source, pipeline_of(FLIP))


@pytest.mark.parametrize("kind", ["COCO", "TFRecord"])
def test_a_drawn_box_gets_a_blank_mask_that_tensorflow_can_decode(tf, tmp_path, export, kind):
    if kind == "COCO":
        files = {"a.jpg": encoded(photo()), "a.json": coco(segmentation=[[8, 12, 32, 12, 32, 36]])}
        source = folder_of(tmp_path / "in", files)
    else:
        masks = {"image/object/mask": [encoded(np.ones((48, 64), np.uint8), "PNG")] * 2}
        source = write_records(tmp_path / "a.record", [detection_record(**masks)])
    boxes = EditedBox((0, 0, 1, 1), "new", 9), EditedBox((0, 0, 1, 1), "cat", 1, origin=0)
    (record,) = read_records(export(source, edits=(Edit(0, 0, boxes),)) / "data*")
    new, old = (tf.io.decode_png(png).numpy() for png in Example.parse(record)["image/object/mask"])
    assert (new.shape, new.any(), old.any()) == ((48, 64, 1), False, True)


def test_annotations_need_no_pixels(tmp_path):
    cut_short = encoded(photo())[:700]
    dataset = open_records(write_records(tmp_path / "a.record", [detection_record(**{"image/encoded": cut_short})]))
    sample = dataset.annotations(dataset.address(0))
    assert (sample.image.shape, sample.box_names) == ((48, 64, 3), ("cat", "dog"))
    with pytest.raises(AugscopeError, match="does not decode"):
        dataset[0]


@pytest.mark.parametrize("pipeline", [None, pipeline_of(FLIP)], ids=["converted", "augmented"])
def test_a_file_name_that_is_no_text_keeps_its_bytes_in_an_export(tmp_path, export, pipeline):
    source = folder_of(tmp_path / "in", {os.fsdecode(b"caf\xe9.jpg"): encoded(photo())})
    (record,) = read_records(export(source, pipeline) / "data*")
    assert (open_records(source)[0].name, Example.parse(record)["image/filename"][0]) == (
        "café.jpg",
        b"caf\xe9.jpg",
    )


def test_a_job_or_an_export_of_release_1_0_goes_on_without_polygons(tmp_path, export):
    source = folder_of(tmp_path / "in", {"a.jpg": encoded(photo()), "a.txt": "0 0.125 0.25 0.5 0.25 0.5 0.75"})
    (tmp_path / "job.json").write_text(json.dumps({"version": 1, "source": {"path": str(source)}}))
    augscope("export", "--job", tmp_path / "job.json", out := tmp_path / "out")
    assert open_dataset(out)[0].polygons is None
    manifest, shard = json.loads((out / "manifest.json").read_text()), next(out.glob("data*"))
    del manifest["job"]["format"], manifest["job"]["polygons"]
    (out / "manifest.json").write_text(json.dumps(manifest))
    written = shard.read_bytes()
    shard.unlink()
    export(source, running={"resume": True})
    assert shard.read_bytes() == written


def test_rows_of_a_set_in_which_only_some_pictures_have_polygons_go_in_one_batch(tmp_path):
    labels = {"a.txt": "0 0.1 0.1 0.5 0.1 0.5 0.7", "b.txt": "0 0.5 0.5 0.2 0.2"}
    source = folder_of(tmp_path, {"a.jpg": encoded(photo()), "b.jpg": encoded(photo()), **labels})
    (batch,) = Stream.rows(source).padded_batch(2)
    assert batch["image/filename"].tolist() == [b"a.jpg", b"b.jpg"]


def test_a_layer_that_only_one_late_record_has_moves_too(tmp_path, export):
    records = [detection_record()] * 99 + [detection_record(**{"augscope/layer/depth": serialize_tensor(DEPTH)})]
    out = export(write_records(tmp_path / "a.record", records), pipeline_of(FLIP))
    np.testing.assert_array_equal(open_dataset(out)[99].layers["depth"], DEPTH[:, ::-1])


def test_an_unnamed_list_of_flags_leaves_a_record_its_single_label(tmp_path):
    records = [{"image": encoded(photo(number=n)), "person": n % 3, "flags": [1, n % 2, 1]} for n in range(6)]
    assert open_dataset(write_records(tmp_path / "a", records))[2].label == 2
