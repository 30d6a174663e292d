"""The generated reader in tf.data, and the dataset in PyTorch's DataLoader."""

import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

from augment import Pipeline
from augment.interop.tensorflow.dataset_code import generate_with_source
from tests.formats.tfrecord.test_detection import LAYOUTS
from tests.formats.tfrecord.test_samples import full_source
from tests.making import (
    coco,
    detection_record,
    encoded,
    folder_of,
    load_module,
    open_records,
    photo,
    pipeline_of,
    write_records,
)

SMALL = pipeline_of(
    {"op": "distorted_crop"},
    {"op": "resize", "height": 12, "width": 16},
    {"op": "contrast", "factor": [0.5, 1.5]},
    channels=3,
)


def assert_reads_as_we_do(dataset, pipeline):
    module = load_module(generate_with_source(pipeline, dataset))
    module["INCLUDE"] = ["polygons", "layers"]
    found = list(module["samples"](epoch=3, shuffle=True))
    assert sorted(int(theirs["index"]) for theirs in found) == list(range(len(dataset)))
    for theirs in found[:20]:
        ours = pipeline(dataset[int(theirs["index"])], 3)
        assert all(
            (getattr(ours, key) is not None) == (key in theirs)
            for key in ("label", "mask", "keypoints", "instance_masks", "polygons", "oriented_boxes", "label_vector")
        )
        for name, value in theirs.pop("layers", {}).items():
            np.testing.assert_allclose(ours.layers[name], value[..., 0], rtol=1e-5)
        if "polygons" in theirs:
            for pieces, their_pieces in zip(ours.polygons, theirs.pop("polygons").to_list(), strict=True):
                for piece, their_piece in zip(pieces, their_pieces, strict=True):
                    np.testing.assert_allclose(piece, their_piece, atol=1e-5)
        for flag in theirs.keys() & {"is_crowd", "difficult"}:
            np.testing.assert_array_equal(ours.box_fields[flag], theirs.pop(flag))
        if "name" in theirs:
            assert ours.name == theirs.pop("name").numpy().decode()
        for key, value in theirs.pop("fields", {}).items():
            assert ours.fields[key] == value.numpy()
        for key, value in theirs.items():
            np.testing.assert_allclose(np.reshape(getattr(ours, key), np.shape(value)), value, atol=1e-5, err_msg=key)
    return module


@pytest.mark.parametrize(
    "name", ["raccoon-tf2", "tfx-cifar10", "tfx-mnist", "tfmodels-deeplab", "coffee-defect-map", "tfrecorder"]
)
def test_the_generated_reader_runs_on_real_shards(tf, corpus, name):
    module = assert_reads_as_we_do(open_records(corpus / "tfrecords" / name), SMALL)
    images, _ = next(iter(module["dataset"](batch_size=4)))
    assert images.shape[1:] == (12, 16, 3)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_generated_reader_takes_any_layout_and_any_names(tf, tmp_path, layout):
    for shard in range(2):
        records = [LAYOUTS[layout](photo(number=n + 3 * shard)) | {"label'\"\n{x}\\": n} for n in range(3)]
        write_records(tmp_path / f'it\'s "é"\n{shard}.record', records, ("none", "zlib")[shard])
    assert_reads_as_we_do(open_records(tmp_path), SMALL)


def test_the_generated_reader_has_polygons_oriented_boxes_layers_and_a_label_vector(tf, tmp_path):
    module = assert_reads_as_we_do(open_records(full_source(tmp_path)), SMALL)
    assert next(iter(module["samples"]()))["layers"]["depth"].shape == (12, 16, 1)
    _, targets = next(iter(module["dataset"]()))
    assert sorted(targets) == ["box_labels", "boxes", "label", "label_vector", "oriented_boxes"]


def test_the_generated_reader_is_not_held_up_by_polygons_or_layers_that_were_not_asked_for(tf, tmp_path):
    depths = [{"depth": encoded(photo(channels=1), "PNG")}] * 70 + [{"depth": encoded(photo(8, 8, 0, 1), "PNG")}, {}]
    source = write_records(tmp_path / "depth.record", [{"image": encoded(photo()), **depth} for depth in depths])
    for dataset in (open_records(source), open_records(full_source(tmp_path))):
        batches = load_module(generate_with_source(SMALL, dataset))["samples"]().padded_batch(100)
        assert [len(batch["image"]) for batch in batches] == [len(dataset)]


def test_the_generated_reader_takes_records_with_no_masks_or_no_objects_among_others(tf, tmp_path):
    masks = {"image/object/mask": [encoded(np.ones((48, 64), np.uint8), "PNG")] * 2}
    records = [detection_record(0, **masks), detection_record(1), detection_record(2, boxes=[])]
    dataset = open_records(write_records(tmp_path / "a.record", records))
    samples = load_module(generate_with_source(pipeline_of({"op": "transpose"}), dataset))["samples"]()
    found = [sample["instance_masks"].numpy() for sample in samples]
    assert [(masks.shape, masks.any()) for masks in found] == [((2, 64, 48), 1), ((2, 64, 48), 0), ((0, 64, 48), 0)]


def test_pytorch_batches_polygons_oriented_boxes_layers_and_label_vectors(tmp_path):
    pytest.importorskip("torch")
    # In a process of its own, as the other test of PyTorch is.
    script = f"""
import augment
dataset, pipeline = augment.open_dataset({str(full_source(tmp_path))!r}), augment.Pipeline.load("eval")
assert not augment.Augmented(dataset, pipeline)[0].keys() & {{"polygons", "layers"}}
data = augment.Augmented(dataset, pipeline, include=("polygons", "layers"))
batch = augment.collate([data[0], data[0]])
assert (batch["layers"]["depth"].shape, batch["label_vector"].shape) == ((2, 299, 299), (2, 3))
assert [tuple(piece.shape) for piece in batch["polygons"][1][1]] == [(3, 2), (4, 2)]
assert batch["oriented_boxes"][0].shape == (2, 4, 2)
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_the_generated_reader_has_instance_masks_and_keypoints(tf, tmp_path, export):
    notes = coco(segmentation=[[8, 12, 32, 12, 32, 36]], keypoints=[16, 24, 2, 0, 0, 0])
    assert_reads_as_we_do(
        open_records(export(folder_of(tmp_path / "in", {"a.jpg": encoded(photo()), "a.json": notes}))), SMALL
    )


def test_boxes_are_padded_and_each_pass_is_the_next_epoch(tf):
    dataset = open_records("sample:photos")
    batches = load_module(generate_with_source(SMALL, dataset))["dataset"](batch_size=8)
    for epoch in range(2):
        ((images, targets),) = batches.as_numpy_iterator()
        ours = [SMALL(sample, epoch) for sample in dataset]
        assert sorted(images.mean((1, 2, 3))) == pytest.approx(sorted(s.image.mean() for s in ours), abs=1e-5)
        assert (targets["box_labels"] >= 0).sum() == sum(len(s.boxes) for s in ours) < targets["box_labels"].size


def test_keras_learns_from_the_generated_dataset(tf):
    import keras

    keras.utils.set_random_seed(0)
    batches = load_module(generate_with_source(Pipeline.load("digits"), open_records("sample:digits")))["dataset"](100)
    model = keras.Sequential([keras.Input((28, 28, 1)), keras.layers.Flatten(), keras.layers.Dense(10, "softmax")])
    model.compile(keras.optimizers.Adam(0.01), "sparse_categorical_crossentropy", metrics=["accuracy"])
    assert model.fit(batches, epochs=2, shuffle=False, verbose=0).history["accuracy"][-1] > 0.5


LOADERS = """
import augment, torch

def passes(data, **options):
    loader = torch.utils.data.DataLoader(data, batch_size=4, collate_fn=augment.collate, **options)
    for epoch in (0, 1):
        data.set_epoch(epoch)
        yield [(batch["image"].numpy().tobytes(), [boxes.tolist() for boxes in batch["boxes"]]) for batch in loader]

if __name__ == "__main__":
    source, pipeline = augment.open_dataset("sample:photos"), augment.Pipeline.load("inception")
    data = augment.Augmented(source, pipeline)
    first, second = passes(data)
    assert first != second
    assert (data[5]["image"].transpose(1, 2, 0) == pipeline(source[5], copy=1).image).all()
    for method in ("fork", "spawn"):
        found = passes(data, num_workers=2, persistent_workers=True, multiprocessing_context=method)
        assert list(found) == [first, second]
    print("same")
"""


def test_data_loader_workers_give_the_same_samples_and_see_the_epoch(tmp_path):
    from importlib.util import find_spec

    if not find_spec("torch"):
        pytest.skip("Install PyTorch to run this: pip install torch")
    # In a process of its own, since forking one that has loaded TensorFlow is unsafe.
    (tmp_path / "loaders.py").write_text(LOADERS)
    done = subprocess.run([sys.executable, tmp_path / "loaders.py"], capture_output=True, text=True, timeout=300)
    assert done.stdout == "same\n", done.stderr


def test_a_palette_mask_gives_its_ids_and_not_its_colours(tf, tmp_path):
    mask = Image.fromarray((photo()[..., 0] > 128).astype(np.uint8) * 15)
    mask.putpalette(np.random.default_rng(0).bytes(768))
    mask.save(tmp_path / "mask.png")
    record = {"image": encoded(photo()), "mask": (tmp_path / "mask.png").read_bytes()}
    dataset = open_records(write_records(tmp_path / "a.record", [record]))
    assert np.unique(dataset[0].mask).tolist() == [0, 15]
    assert_reads_as_we_do(dataset, SMALL)


def test_a_text_label_reaches_the_batches(tf, tmp_path):
    dataset = open_records(write_records(tmp_path / "a.record", [{"image": encoded(photo()), "label": "cat"}]))
    ((_, labels),) = load_module(generate_with_source(SMALL, dataset))["dataset"]().as_numpy_iterator()
    assert labels.tolist() == [b"cat"]
