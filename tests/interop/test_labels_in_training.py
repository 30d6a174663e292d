"""Label vectors, ids, fields and flags reach the generated reader and PyTorch, and disturb no program."""

import subprocess
import sys
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import numpy as np
import pytest

from augment import Augmented, Sample, open_dataset
from augment.formats.tfrecord.writing.conversion import new_example
from augment.interop.tensorflow.dataset_code import generate_with_source
from tests.formats.tfrecord.test_labels import ANNOTATIONS, late_multi_hot, pictures, with_test_split
from tests.formats.tfrecord.test_what_moves import (
    BOXES,
    FLIP,
    LANDMARKS,
    LEFT_HALF,
    MASK_STORAGES,
    OBJECT_MASKS,
    X,
    patch,
    patches,
    png,
    with_object_masks,
)
from tests.interop.test_training import SMALL, assert_reads_as_we_do
from tests.making import (
    augscope,
    detection_record,
    encoded,
    load_module,
    open_records,
    photo,
    pipeline_of,
    write_records,
)


def module_for(source, pipeline=SMALL):
    return load_module(generate_with_source(pipeline, open_records(source)))


@pytest.mark.parametrize("kind", ANNOTATIONS)
def test_the_generated_reader_gives_an_unlabelled_split_with_its_ids(tf, tmp_path, kind):
    module = module_for(with_test_split(tmp_path, ANNOTATIONS[kind]))
    unlabelled = list(module["samples"](training=False, split="test").as_numpy_iterator())
    assert [(sample["name"], sample["fields"]["id"]) for sample in unlabelled] == [(b"t%d" % n,) * 2 for n in range(5)]
    assert np.size(unlabelled[0].get(kind, [])) == 0
    labelled = next(iter(module["samples"]()))
    assert kind in labelled
    assert all(tf.is_tensor(value) and value.dtype != tf.string for value in labelled.values())
    assert len(list(module["dataset"](8, training=False, split="test"))) == 1


def test_the_generated_reader_takes_a_test_split_that_was_opened_alone(tf, tmp_path):
    dataset = open_records(with_test_split(tmp_path, {"mask": patch(0, 0, 8, 8)[:16, :16], "class": 1}), split="test")
    (images,) = load_module(generate_with_source(SMALL, dataset))["dataset"](training=False)
    assert images.shape == (5, 12, 16, 3)


def test_a_record_that_lacks_what_others_have_gets_a_stand_in(tf, tmp_path):
    records = pictures([{"label": 3, **ANNOTATIONS["mask"]}] * 2 + [{}])
    module = module_for(write_records(tmp_path / "a.record", records), pipeline_of(FLIP, mask_fill=255))
    *_, last = module["samples"]().as_numpy_iterator()
    assert (last["label"], np.unique(last["mask"]).tolist()) == (-1, [255])


@pytest.mark.parametrize("labels", [late_multi_hot(6), [[0], [3, 1], [2]] * 2 + [[1], [0]]], ids=["multi-hot", "ids"])
def test_keras_trains_on_several_labels(tf, tmp_path, labels):
    import keras

    dataset = open_records(write_records(tmp_path / "a.record", pictures({"labels": row} for row in labels)))
    batches = assert_reads_as_we_do(dataset, SMALL)["dataset"](8)
    model = keras.Sequential([keras.Input((12, 16, 3)), keras.layers.Flatten(), keras.layers.Dense(4, "sigmoid")])
    model.compile("adam", "binary_crossentropy")
    assert np.isfinite(model.fit(batches, shuffle=False, verbose=0).history["loss"][0])


@pytest.mark.parametrize(
    ("more", "targets"),
    [({"label": [0, 1, 0]}, ["label"]), ({"class": 2, "tags": [1, 1, 0], **LANDMARKS["two lists"](X)}, ["label"])],
)
def test_a_model_with_one_output_still_gets_one_target(tf, tmp_path, more, targets):
    dataset = open_records(write_records(tmp_path / "a.record", [{"image": encoded(photo()), **more}]))
    assert assert_reads_as_we_do(dataset, SMALL)["TARGETS"] == targets


SOURCES = {
    "bands": patches(),
    "class layers": [record | {"burnt": record["cover"] % 2} for record in patches()],
    "deep layer": [{"image": encoded(photo()), "depth": png(np.arange(48 * 64, dtype=np.uint16).reshape(48, 64))}],
    "two masks": [{"image": encoded(photo()), "a_mask": png(patch(0, 0, 9, 9)), "b_mask": png(patch(9, 9, 30, 30))}],
    **{f"masks as {name}": with_object_masks("outlines", store) for name, store in MASK_STORAGES.items()},
    **{f"landmarks, {name}": [{"image": encoded(photo()), **store(X)}] for name, store in LANDMARKS.items()},
    "a visible landmark in the corner": [{"image": encoded(photo()), "marks_xyv": [0, 0, 2, 0, 0, 0, 30, 20, 1]}],
}


@pytest.mark.parametrize("name", SOURCES)
def test_the_generated_reader_moves_all_that_the_library_moves(tf, tmp_path, name):
    dataset = open_records(write_records(tmp_path / "a.record", SOURCES[name]))
    assert_reads_as_we_do(dataset, pipeline_of(FLIP, {"op": "resize", "height": 20, "width": 28}))


def test_the_generated_reader_has_masks_without_boxes_as_a_layer(tf, tmp_path):
    record = {"image": encoded(photo()), "masks": MASK_STORAGES["files"](OBJECT_MASKS)}
    module = module_for(write_records(tmp_path / "a.record", [record]), pipeline_of(FLIP))
    module["INCLUDE"] = ["layers"]
    (sample,) = module["samples"]()
    np.testing.assert_array_equal(sample["layers"]["masks"], OBJECT_MASKS[..., ::-1].transpose(1, 2, 0))


def flagged(folder):
    more = {"image/object/is_crowd": [0, 1], "image/object/view": ["back", "front"], "image/source_id": "7", "year": 4}
    return write_records(folder / "a.record", [detection_record(0, BOXES, **more), detection_record(1, [])])


def test_the_generated_reader_gives_flags_unasked_and_fields_on_request(tf, tmp_path):
    module = module_for(flagged(tmp_path), pipeline_of(LEFT_HALF))
    first, empty = module["samples"]().as_numpy_iterator()
    assert (first["is_crowd"].tolist(), empty["is_crowd"].tolist()) == ([1], [])
    assert (first.keys(), module["TARGETS"]) == (
        {*module["TARGETS"], "image", "index", "is_crowd"},
        ["boxes", "box_labels"],
    )
    module["INCLUDE"] = ["name", "fields", "box_fields"]
    first, empty = module["samples"]().as_numpy_iterator()
    assert (first["name"], first["fields"], empty["fields"]["year"]) == (
        b"0.jpg",
        {"year": 4, "image/source_id": b"7"},
        -1,
    )
    assert first["box_fields"]["view"].tolist() == [b"front"]


def test_augmented_gives_flags_unasked_in_every_item(tmp_path):
    first, empty = (Augmented(open_dataset(flagged(tmp_path)), pipeline_of(LEFT_HALF))[n] for n in range(2))
    assert (first["is_crowd"].tolist(), first["difficult"].tolist(), empty["is_crowd"].tolist()) == ([1], [0], [])
    assert first.keys() == empty.keys() == {"image", "index", "boxes", "box_labels", "is_crowd", "difficult"}


def test_pytorch_batches_fields_and_every_default_value_can_go_to_a_device(tmp_path):
    pytest.importorskip("torch")
    # In a process of its own, as the other tests of PyTorch are.
    script = f"""
import augment
dataset, pipeline = augment.open_dataset({str(flagged(tmp_path))!r}), augment.Pipeline.from_config({{"steps": []}})
for value in augment.collate([augment.Augmented(dataset, pipeline)[n] for n in range(2)]).values():
    [tensor.to("cpu") for tensor in value]
data = augment.Augmented(dataset, pipeline, include=("name", "fields", "box_fields"))
batch = augment.collate([data[0], data[0]])
assert (batch["name"], batch["fields"]["image/source_id"]) == (["0.jpg"] * 2, [b"7"] * 2)
assert batch["fields"]["year"].tolist() == [4, 4]
assert [flags.tolist() for flags in batch["is_crowd"] + batch["box_fields"]["is_crowd"]] == [[0, 1]] * 4
assert augment.collate([data[0], data[1]])["fields"]["year"][1] is None
"""
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize(("own_pairs", "order"), [([], [1, 0, 2]), ([[1, 2]], [0, 2, 1])])
def test_the_generated_reader_obeys_the_records_flip_pairs_unless_the_pipeline_has_some(tf, tmp_path, own_pairs, order):
    points = np.float32([[[0.25, 0.75, 2], [0.5, 0.875, 1], [0.375, 1, 2]]])
    samples = Sample(photo(), BOXES[:1], keypoints=points, flip_pairs=((0, 1),)), Sample(photo())
    source = write_records(tmp_path / "a.record", [new_example(s, encoded(photo())).serialize() for s in samples])
    first, empty = module_for(source, pipeline_of(FLIP, flip_pairs=own_pairs))["samples"]()
    np.testing.assert_allclose(first["keypoints"], (points * [1, -1, 1] + [0, 1, 0])[:, order])
    assert empty["keypoints"].shape == (0, 3, 3)


def test_codegen_warns_of_an_address_that_tensorflow_cannot_open_and_of_what_opening_finds(tmp_path):
    write_records(tmp_path / "train-00000-of-00002", [detection_record()])
    local = augscope("codegen", "eval", "--source", tmp_path)
    assert ("missing" in local.stderr, "cannot open" in local.stdout + local.stderr) == (True, False)
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        done = augscope("codegen", "eval", "--source", f"http://127.0.0.1:{server.server_port}/train-00000-of-00002")
        server.shutdown()
    assert "cannot open http://" in done.stderr
    assert "# TensorFlow by itself cannot open http://" in done.stdout


def test_several_features_can_be_the_targets_and_the_test_split_keeps_its_uid(tf, tmp_path):
    records = [{"image": encoded(photo(8, 8, n)), "StudyInstanceUID": f"1.2.{n}"} for n in range(6)]
    write_records(tmp_path / "test.tfrec", records)
    write_records(tmp_path / "train.tfrec", [each | {"ETT": n % 2, "NGT": n // 3} for n, each in enumerate(records)])
    done = augscope("codegen", "eval", "--source", tmp_path)
    assert "TARGETS" in done.stderr
    module = load_module(done.stdout)
    assert next(iter(module["samples"](training=False, split="test")))["fields"]["StudyInstanceUID"] == b"1.2.0"
    module.update(TARGETS=["ETT", "NGT"], INCLUDE=["fields"])
    _, targets = next(iter(module["dataset"](6, training=False)))
    assert {key: values.numpy().tolist() for key, values in targets.items()} == {
        "ETT": [0, 1] * 3,
        "NGT": [0] * 3 + [1] * 3,
    }
    with pytest.raises(ValueError, match="no split 'tset'"):
        module["dataset"](split="tset")
