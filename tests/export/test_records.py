"""What an exported record holds."""

import hashlib
import json
from collections import Counter

import numpy as np
import pytest

from augment import AugscopeError, Pipeline
from augment.checks.scan import check
from augment.datasets.edits import Edit, EditedBox
from augment.export.job import make_job
from augment.export.layout import shuffled
from augment.formats.tfrecord.features.sequences import frames
from tests.formats.test_formats import sideways_jpeg
from tests.formats.tfrecord.test_detection import LAYOUTS
from tests.making import (
    SIDES,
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

FLIP = {"op": "flip_left_right"}
CORNER = {"op": "crop", "height": 15, "width": 25}


def examples(folder, name="*"):
    return [Example.parse(record) for record in read_records(folder / f"{name}.tfrecords-*")]


def origins(folder, name="*"):
    return [(e["augscope/index"][0], e["augscope/copy"][0]) for e in examples(folder, name)]


@pytest.mark.parametrize("compression", ["none", "gzip", "zlib"])
def test_tensorflow_parses_an_export_with_the_sources_own_spec(tf, corpus, export, compression):
    source = corpus / "tfrecords/raccoon-tf2/val.record"
    out = export(source, "inception", copies=2, shards=2, compression=compression)
    spec = {
        f"image/{key}": tf.io.FixedLenFeature([], tf.string) for key in ("encoded", "filename", "format", "source_id")
    }
    spec |= {f"image/{key}": tf.io.FixedLenFeature([], tf.int64) for key in ("height", "width")}
    spec |= {f"image/object/bbox/{side}": tf.io.VarLenFeature(tf.float32) for side in SIDES}
    spec |= {
        "image/object/class/label": tf.io.VarLenFeature(tf.int64),
        "image/object/class/text": tf.io.VarLenFeature(tf.string),
    }
    records = tf.data.TFRecordDataset(sorted(map(str, out.glob("data*"))), compression.upper().replace("NONE", ""))
    parsed = [tf.io.parse_single_example(record, spec) for record in records]
    assert len({features["image/source_id"].numpy() for features in parsed}) == 12
    for features in parsed:
        assert (
            tf.io.decode_jpeg(features["image/encoded"]).shape
            == (features["image/height"], features["image/width"], 3)
            == (299, 299, 3)
        )
    assert check(open_records(out)).faults == []


@pytest.mark.parametrize("encoding", ["float32", "png", "raw"])
def test_lossless_shards_hold_the_previews_pixels(tf, export, encoding):
    source, pipeline = open_records("sample:photos"), Pipeline.load("inception")
    for number, stored in enumerate(open_records(export("sample:photos", pipeline, copies=2, encoding=encoding))):
        preview = pipeline(source[number // 2], number % 2)
        expected = (
            preview.image
            if encoding == "float32"
            else tf.image.convert_image_dtype(preview.image, tf.uint8, saturate=True)
        )
        np.testing.assert_array_equal(stored.image, expected)
        assert (stored.boxes.tolist(), stored.box_names, stored.label) == (
            preview.boxes.tolist(),
            preview.box_names,
            preview.label,
        )


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_source_keeps_its_keys_types_and_wrapping(tmp_path, export, layout):
    source = write_records(
        tmp_path / "a.record", [LAYOUTS[layout](photo(number=n)) | {"other": b"\0x"} for n in range(4)]
    )
    stored, expected = (
        examples(export(source, pipeline_of(FLIP)))[2],
        Example(LAYOUTS[layout](photo(number=2)[:, ::-1]) | {"other": b"\0x"}),
    )
    assert set(stored) - set(expected) == {"augscope/index", "augscope/copy"}
    assert [stored.kind(key) for key in expected] == [expected.kind(key) for key in expected]
    # Read back without the manifest, and at a new size.
    out = export(source, pipeline_of(FLIP, {"op": "crop", "height": 40, "width": 50}), "cut")
    (out / "manifest.json").unlink()
    np.testing.assert_allclose(
        open_records(out)[2].image, open_records(source)[2].image[:40, :13:-1], atol=1e-6, strict=True
    )


def test_what_belongs_to_a_box_goes_with_it_and_descriptions_are_renewed(tmp_path, export):
    boxes = [[0.6, 0.6, 0.9, 0.9], [0.0, 0.0, 0.25, 0.25]]
    extras = {
        "image/object/difficult": [0, 1],
        "image/object/view": ["a", "b"],
        "image/key/sha256": "old",
        "two": [7, 8],
    }
    source = write_records(tmp_path / "a.record", [detection_record(boxes=boxes, **extras)])
    (stored,) = examples(export(source, pipeline_of(CORNER), encoding="png"))
    assert {
        key: stored[key].tolist()
        for key in stored
        if "bbox" not in key and "augscope" not in key and key != "image/encoded"
    } == {
        "image/source_id": [b"1"],
        "image/filename": [b"0.jpg"],
        "image/format": [b"png"],
        "image/height": [15],
        "image/width": [25],
        "two": [7, 8],
        "image/key/sha256": [hashlib.sha256(stored["image/encoded"][0]).hexdigest().encode()],
        "image/object/class/label": [2],
        "image/object/class/text": [b"dog"],
        "image/object/difficult": [1],
        "image/object/view": [b"b"],
    }
    assert [stored[f"image/object/bbox/{side}"][0] for side in SIDES] == pytest.approx([0, 0, 12 / 15, 16 / 25])


def test_masks_and_keypoints_reach_the_shards(tmp_path, export):
    folder = folder_of(
        tmp_path / "in",
        {
            "a.jpg": encoded(photo()),
            "a.json": coco(segmentation=[[8, 12, 32, 12, 32, 36, 8, 36]], keypoints=[16, 24, 2]),
        },
    )
    sample = open_records(export(folder, pipeline_of(FLIP)))[0]
    assert (np.argwhere(sample.instance_masks[0])[[0, -1]].tolist(), sample.keypoints.tolist()) == (
        [[12, 32], [35, 55]],
        [[[0.5, 0.75, 2]]],
    )


@pytest.mark.parametrize("name", ["tfmodels-deeplab", "coffee-defect-map"])
def test_a_class_mask_is_cut_with_its_picture(corpus, export, name):
    source = corpus / "tfrecords" / name
    np.testing.assert_array_equal(
        open_records(export(source, pipeline_of(CORNER)))[0].mask, open_records(source)[0].mask[:15, :25]
    )


def test_every_frame_of_a_sequence_gets_the_same_draw(tmp_path, export):
    lists = {
        "frames": [encoded(photo(), "PNG")] * 3,
        **{f"region/bbox/{s}": [[v], np.empty(0), [v]] for s, v in zip(SIDES, (0.25, 0.25, 1.0, 1.0), strict=True)},
    }
    source = write_records(tmp_path / "a.record", [Example({"id": 1}, lists).serialize()])
    first, empty, last = frames(
        examples(export(source, pipeline_of({"op": "random_crop", "height": 30, "width": 30})))[0]
    )
    assert (first, first["frames"][0], len(empty["region/bbox/xmin"])) == (last, empty["frames"][0], 0)
    assert open_records(tmp_path / "out")[0].image.shape == (30, 30, 3)


def test_a_second_photo_is_never_left_misaligned(tmp_path, export):
    source = write_records(tmp_path / "a.record", [{"image": encoded(photo()), "right": encoded(photo(number=1))}])
    with pytest.raises(AugscopeError, match=r"drop='right'.*keep='right'"):
        export(source, pipeline_of(FLIP))
    assert "right" not in examples(export(source, pipeline_of(FLIP), drop=("right",)))[0]


def test_standardised_values_are_not_squeezed_into_8_bits(export):
    pipeline = pipeline_of({"op": "resize", "height": 9, "width": 9}, {"op": "standardize"})
    with pytest.raises(AugscopeError, match=r"Step 2 \(standardize\).*float32"):
        export("sample:photos", pipeline)
    assert open_records(export("sample:photos", pipeline, encoding="float32"))[0].image.std() == pytest.approx(
        1, abs=1e-4
    )


def test_files_are_converted_byte_for_byte_unless_they_lie_on_their_side(tmp_path, export):
    out = export(folder_of(tmp_path / "in", {"cat/a.jpg": encoded(photo()), "dog/b.jpg": sideways_jpeg()}))
    plain, turned = examples(out)
    assert (plain["image/encoded"][0], plain["image/class/label"][0], turned["image/class/text"][0]) == (
        encoded(photo()),
        0,
        b"dog",
    )
    assert (open_records(out)[1].image.shape, turned["image/height"][0], open_records(out).classes) == (
        (64, 48, 3),
        64,
        {0: "cat", 1: "dog"},
    )


def test_edited_boxes_replace_the_stored_ones(tmp_path, export):
    source = write_records(
        tmp_path / "a.record", [detection_record(n, **{"image/object/difficult": [0, 1]}) for n in range(2)]
    )
    boxes = EditedBox((0, 0, 0.5, 0.25), "dog", 2, origin=1), EditedBox((0.5, 0.5, 1, 1), 'a "new" one', 3)
    out = export(source, pipeline_of(FLIP), edits=(Edit(0, 1, boxes),))
    sample = open_records(out)[1]
    assert (sample.boxes.tolist(), sample.box_labels.tolist()) == (
        [[0, 0.75, 0.5, 1], [0.5, 0, 1, 0.5]],
        [2, 3],
    )
    assert (examples(out)[1]["image/object/difficult"].tolist(), open_records(out).box_classes) == (
        [1, 0],
        {1: "cat", 2: "dog", 3: 'a "new" one'},
    )


@pytest.fixture
def labelled(tmp_path):
    return write_records(
        tmp_path / "a.record",
        [{"image": photo(8, 8, n).tobytes(), "label": int(n >= 15)} for n in range(20)],
        "gzip",
    )


def test_copies_follow_their_original_in_source_order(export, labelled):
    out = export(labelled, pipeline_of(FLIP), copies=2, originals=True, shards=3, selection=(19, 2, 3))
    assert origins(out) == [(index, copy) for index in (2, 3, 19) for copy in (-1, 0, 1)]
    assert examples(out)[0]["image"][0] == photo(8, 8, 2).tobytes()


def test_shuffling_changes_only_the_order(export, labelled):
    pipeline = pipeline_of({"op": "brightness", "delta": [-0.2, 0.2]})
    plain, mixed = (export(labelled, pipeline, str(flag), copies=3, shards=4, shuffle=flag) for flag in (False, True))
    assert sorted(read_records(mixed / "data*")) == sorted(read_records(plain / "data*"))
    assert max(index for index, _ in origins(mixed)[:15]) >= 15


@pytest.mark.parametrize("count", [1, 2, 5, 1000])
def test_the_shuffle_is_a_permutation(count):
    assert sorted(shuffled(n, count, 3) for n in range(count)) == list(range(count))


def test_balancing_evens_out_the_classes(export, labelled):
    assert Counter(e["label"][0] for e in examples(export(labelled, pipeline_of(FLIP), balance=True, copies=2))) == {
        0: 30,
        1: 30,
    }


def test_no_copy_leaks_into_validation_which_gets_the_eval_steps(export, labelled):
    out = export(labelled, pipeline_of(FLIP, eval_steps=[]), copies=3, validation=0.25)
    train, held = ({index for index, _ in origins(out, name)} for name in ("train", "validation"))
    assert (len(origins(out, "train")), len(origins(out, "validation")), len(train | held)) == (45, 5, 20)
    assert all(e["image"][0] == photo(8, 8, e["augscope/index"][0]).tobytes() for e in examples(out, "validation"))


def test_the_shard_count_follows_from_a_size(export):
    manifest = json.loads((export("sample:digits", shard_megabytes=1) / "manifest.json").read_text())
    assert len(manifest["shards"]) == 5  # 5,000 records of 784 pixels and about 130 bytes more


def test_only_what_describes_the_image_is_renewed(tmp_path, export):
    data = encoded(photo())
    others = {"date_format": "YYYY-MM", "caption_md5": "0" * 32}
    record = {"image": data, "format": "jpg", "md5": hashlib.md5(data).hexdigest(), **others}
    (stored,) = examples(export(write_records(tmp_path / "a.record", [record]), pipeline_of(FLIP), encoding="png"))
    expected = others | {"format": "png", "md5": hashlib.md5(stored["image"][0]).hexdigest()}
    assert {key: stored[key][0].decode() for key in expected} == expected


def test_originals_are_stored_as_the_manifest_says(tmp_path, export):
    source = write_records(tmp_path / "a.record", [{"x": photo() / 255 - 0.5}])
    out = export(source, pipeline_of(CORNER, {"op": "normalize", "std": 0.5}), originals=True)
    np.testing.assert_allclose(open_records(out)[0].image, photo() / 255, atol=1e-6)


@pytest.mark.parametrize(("part", "position"), [(27, 0), (-27, 0), (0, 1)])
def test_an_edit_of_a_record_that_is_gone_is_named_and_changes_nothing(tmp_path, export, part, position):
    source = write_records(tmp_path / "a.record", [detection_record()])
    edits = (Edit(part, position, (EditedBox((0, 0, 1, 1), "new", 91),)),)
    edited, plain = export(source, format="coco", edits=edits), export(source, out="plain", format="coco")
    assert "edited boxes for 1 record that the source no longer has" in (edited / "manifest.json").read_text()
    assert open_records(edited).box_classes == open_records(plain).box_classes
    np.testing.assert_array_equal(open_records(edited)[0].boxes, open_records(plain)[0].boxes)


def test_a_job_with_a_label_beyond_64_bits_is_refused():
    edit = {"part": 0, "position": 0, "boxes": [{"corners": [0, 0, 1, 1], "name": "new", "label": 2**63}]}
    with pytest.raises(AugscopeError, match="does not fit 64 bits"):
        make_job({"source": {"path": "sample:photos"}, "edits": [edit]})


@pytest.mark.parametrize(("megabytes", "shards"), [(1e-320, 8), (1e308, 1)])
def test_any_size_of_shard_gives_from_one_shard_to_one_for_each_record(export, megabytes, shards):
    assert len(open_records(export("sample:photos", shard_megabytes=megabytes)).parts) == shards


def test_edits_never_land_on_another_picture(tmp_path, export):
    source = write_records(tmp_path / "a.record", [detection_record()])
    with pytest.raises(AugscopeError, match="drawn on another picture"):
        export(source, edits=(Edit(0, 0, (), picture=1),))


def test_validation_takes_nothing_from_the_test_split(tmp_path, export):
    for name in ("train", "test"):
        write_records(tmp_path / f"in/{name}.record", [detection_record(n) for n in range(10)])
    out = export(tmp_path / "in", validation=0.2)
    assert [len(examples(out, name)) for name in ("train", "validation", "test")] == [8, 2, 10]


def test_a_cut_gzip_stream_is_not_exported_as_if_whole(export, labelled):
    labelled.write_bytes(labelled.read_bytes()[:-4])
    with pytest.raises(AugscopeError, match=r"cut short.*skip_bad=True"):
        export(labelled)
    assert "cut short" in (export(labelled, skip_bad=True) / "manifest.json").read_text()


def test_a_finished_export_does_not_pass_for_one_of_a_grown_source(export, tmp_path):
    export(write_records(tmp_path / "a.record", [detection_record()]))
    with pytest.raises(AugscopeError, match='"source" has changed'):
        export(write_records(tmp_path / "a.record", [detection_record()] * 2), running={"resume": True})


def test_another_seed_sets_the_same_records_aside(export, labelled):
    first, second = (origins(export(labelled, out=f"{n}", seed=n, validation=0.25), "validation") for n in (1, 2))
    assert first == second
