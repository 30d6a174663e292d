"""Real public files, against the answers in the corpus's manifest."""

import json
import os
import shutil
from pathlib import Path

import numpy as np
import pytest

from augment import AugscopeError
from augment.datasets.record_set import Address
from augment.formats.tfrecord.features.pixels import read_stored
from augment.formats.tfrecord.features.sequences import frames
from tests.making import open_records
from tfrecord_io import Example, RecordWriter, read_records


def entries(kind, keep=lambda entry: True):
    folder = os.environ.get("AUGSCOPE_CORPUS")
    listed = json.loads(Path(folder, "manifest.json").read_text()) if folder else []
    chosen = [pytest.param(e, id=e["path"]) for e in listed if e["kind"] == kind and keep(e)]
    return pytest.mark.parametrize("entry", chosen if folder else [None])


@entries("tfrecord", lambda entry: entry["proto"] != "other")
def test_tfrecord_gives_its_right_answer(corpus, entry):
    dataset, want = open_records(corpus / entry["path"]), entry["first"]
    sample, schema = dataset[0], dataset.contents.schema
    assert (len(dataset), dataset.compression) == (entry["records"], entry["compression"].lower())
    assert (schema.image and schema.image.key) == want["image_key"]
    assert (schema.mask and schema.mask.key) == want["mask_key"]
    if want["image_key"]:
        assert sample.image.shape == (want["height"], want["width"], want["channels"])
        stored = read_stored(frames(dataset.record(Address(0, 0)).example, 1)[0], schema.image)
        assert stored.mean() == pytest.approx(want["pixel_mean"], rel=0.02, abs=0.01)
    np.testing.assert_allclose(sample.boxes, np.reshape(want["boxes"] or [], (-1, 4)), atol=1e-5)
    if isinstance(want["label"], list):
        assert (list(sample.box_names), sample.box_labels.tolist()) == (want["label"], want["label_ids"])
    elif isinstance(want["label"], str):
        assert (sample.label_name, [sample.label]) == (want["label"], want["label_ids"])
    else:
        assert (sample.label, sample.label_name) == (want["label"], want.get("label_name"))
    if "mask_values" in want:
        assert np.unique(sample.mask).tolist() == want["mask_values"]


@entries("tfrecord", lambda entry: entry["proto"] == "Example")
def test_content_decides_when_every_key_is_renamed(corpus, entry, tmp_path):
    names = {key: f"k{number}" for number, key in enumerate(sorted(entry["features"], reverse=True))}
    with RecordWriter(tmp_path / "renamed") as writer:
        for record in read_records(corpus / entry["path"]):
            writer.write(Example({names[key]: values for key, values in Example.parse(record).items()}).serialize())
    dataset, want = open_records(tmp_path / "renamed"), entry["first"]
    assert (dataset.contents.schema.image and dataset.contents.schema.image.key) == names.get(want["image_key"])
    if want["image_key"]:
        assert dataset[0].image.shape == (want["height"], want["width"], want["channels"])
        if want["boxes"] and want["height"] != want["width"]:
            np.testing.assert_allclose(dataset[0].boxes, want["boxes"], atol=1e-5)


@entries("tfrecord", lambda entry: entry["proto"] == "other")
def test_other_protobufs_are_named(corpus, entry):
    with pytest.raises(AugscopeError, match="TensorBoard" if "TensorBoard" in entry["notes"] else "other protobuf"):
        open_records(corpus / entry["path"])


@pytest.mark.parametrize("zipped", [False, True])
@entries("annotations")
def test_annotations_give_their_right_answer(corpus, entry, zipped, tmp_path):
    path = corpus / entry["path"]
    dataset = open_records(shutil.make_archive(tmp_path / "set", "zip", path.parent, path.name) if zipped else path)
    samples = {sample.name: sample for sample in dataset}
    assert {name: len(sample.boxes) for name, sample in samples.items()} == entry["boxes_per_image"]
    assert dataset[0].name == entry["first"]["name"]
    faults = [finding.kind for finding in dataset.findings if finding.severity == "fault"]
    assert faults == ["missing_image"] * entry["boxes_for_absent_images"]
    for want in filter(None, (entry["first"], entry.get("first_with_boxes"))):
        sample = samples[want["name"]]
        assert sample.image.shape[:2] == (want["height"], want["width"])
        np.testing.assert_allclose(sample.boxes, np.reshape(want["boxes"], (-1, 4)), atol=1e-5)
        assert ([sample.label_name] if sample.label_name else list(sample.box_names)) == want["labels"]


@entries("image")
def test_loose_image_opens_upright(corpus, entry):
    image = open_records(corpus / entry["path"])[0].image
    assert image.shape[:2] == (entry["height"], entry["width"])
    if "exif_landscape" in entry["path"]:
        upright = open_records(corpus / "images/exif_landscape_1.jpg")[0].image
        assert np.abs(image.astype(int) - upright).mean() < 5
    if entry["mode"].startswith("I;16"):
        assert image.dtype == np.float32
        assert len(np.unique(image)) > 50


def further_sets():
    folder = os.environ.get("AUGSCOPE_CORPUS")
    listed = json.loads(Path(folder, "more/manifest.json").read_text()) if folder else []
    return pytest.mark.parametrize("entry", [pytest.param(e, id=e["path"]) for e in listed] or [None])


@further_sets()
def test_a_further_set_gives_its_right_answer_and_so_does_its_export(corpus, entry, export):
    path, want = corpus / "more" / entry["path"], entry["first"]
    for samples in (list(open_records(path)), list(open_records(export(path)))):
        first = next(sample for sample in samples if want["name"] in (None, sample.name))
        assert (len(samples), first.image.shape[:2]) == (entry["images"], (want["height"], want["width"]))
        assert sum(len(sample.boxes) for sample in samples) in entry["total_boxes"]
        assert (first.mask is not None or np.any(first.instance_masks)) == entry["has_mask"]
        np.testing.assert_allclose(first.boxes, np.reshape(want["boxes"], (-1, 4)), atol=1e-5)
        if "labels" in entry:
            assert [np.flatnonzero(sample.label_vector).tolist() for sample in samples] == entry["labels"]
