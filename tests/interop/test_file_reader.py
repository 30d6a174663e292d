"""The generated reader for loose files gives what the app shows."""

import shlex

import numpy as np
import pytest
from PIL import Image

from augment import AugscopeError
from augment.interop.tensorflow.dataset_code import generate_with_source
from tests.making import (
    augscope,
    coco,
    encoded,
    folder_of,
    indexed,
    load_module,
    open_records,
    photo,
    pipeline_of,
    saved,
)

PIPELINE = pipeline_of(
    {"op": "flip_left_right", "p": 0.5}, {"op": "random_crop", "height": 30, "width": 40}, channels=3, seed=3
)
IDS = (np.arange(48 * 64).reshape(48, 64) // 500 % 3).astype(np.uint8)
MASKS = {
    "grey": encoded(IDS[..., None], "PNG"),
    "grey as RGB": encoded(np.stack([IDS] * 3, 2), "PNG"),
    "palette": saved(indexed(IDS), "PNG"),
    "colours": encoded(np.array([(0, 0, 0), (200, 0, 0), (0, 90, 30)], np.uint8)[IDS], "PNG"),
    "one bit": saved(Image.fromarray(IDS > 0), "PNG"),
    "16 bits": saved(Image.fromarray(IDS.astype(np.uint16) * 300), "PNG"),
}


def tagged(orientation, byte_order="<"):
    exif = Image.Exif()
    exif.endian, exif[0x010F], exif[0x0112] = byte_order, "a maker", orientation
    return encoded(photo(*((64, 48) if orientation > 4 else (48, 64))), exif=exif)


def assert_reads_as_the_app_does(source, split):
    module, dataset = (
        load_module(generate_with_source(PIPELINE, open_records(source))),
        open_records(source, split=split),
    )
    theirs = sorted(
        module["samples"](2, split=split or "data", shuffle=True).as_numpy_iterator(), key=lambda s: s["index"]
    )
    for found, sample in zip(theirs, dataset, strict=True):
        ours = PIPELINE(sample, 2)
        np.testing.assert_allclose(found["image"], ours.image, atol=1e-6)
        assert found.get("label") == ours.label
        if ours.mask is not None:
            np.testing.assert_array_equal(found["mask"][..., 0], ours.mask, strict=True)
    return module


def test_class_folders_with_odd_names_grey_pictures_and_rotation_tags(tf, tmp_path):
    files = {f"train/turned/{n}.jpg": tagged(n, "<>"[n % 2]) for n in range(1, 9)}
    files |= {'train/it\'s "é"/a b.PNG': encoded(photo(), "PNG"), "val/turned/grey.jpeg": encoded(photo(channels=1))}
    source = folder_of(tmp_path, files | {"test/unknown.jpg": encoded(photo())})
    for split in ("val", "test", "train"):
        module = assert_reads_as_the_app_does(source, split)
    images, labels = next(iter(module["dataset"](batch_size=9)))
    assert (images.shape, sorted(labels.numpy())) == ((9, 30, 40, 3), [0] + [1] * 8)
    assert module["CLASSES"] == {0: 'it\'s "é"', 1: "turned"}


@pytest.mark.parametrize("kind", MASKS)
def test_pictures_with_masks(tf, tmp_path, kind):
    files = {f"images/{n}.jpg": encoded(photo(number=n)) for n in range(3)} | {"images/3.jpg": tagged(6)}
    on_its_side = saved(
        Image.open(folder_of(tmp_path, {"m": MASKS[kind]}) / "m").transpose(Image.Transpose.TRANSPOSE), "PNG"
    )
    files |= {"masks/0.png": MASKS[kind], "masks/1.png": MASKS[kind], "masks/3.png": on_its_side}
    module = assert_reads_as_the_app_does(folder_of(tmp_path / "in", files), None)
    assert next(iter(module["dataset"](batch_size=4)))[1].shape == (4, 30, 40, 1)


def test_a_mask_that_is_stored_otherwise_stops_the_reader_with_its_name(tf, tmp_path):
    source = folder_of(tmp_path, {"images/a.jpg": encoded(photo()), "masks/a.png": MASKS["grey"]})
    module = load_module(generate_with_source(PIPELINE, open_records(source)))
    (source / "masks/a.png").write_bytes(MASKS["palette"])
    with pytest.raises(tf.errors.InvalidArgumentError, match=r"masks/a\.png.*unlike the other masks"):
        list(module["samples"]())


def test_a_picture_that_tensorflow_would_misread_is_named(tmp_path):
    source = folder_of(tmp_path, {"cat/a.jpg": encoded(photo()), "dog/b.bmp": encoded(photo(), "BMP")})
    with pytest.raises(AugscopeError, match=r"which dog/b\.bmp is not"):
        generate_with_source(PIPELINE, open_records(source))


@pytest.mark.parametrize(("source", "within"), [("my set", "."), (".", "my set")])
def test_any_other_source_gets_the_commands_that_lead_to_a_reader(tf, tmp_path, source, within):
    folder_of(tmp_path / "my set", {"a.jpg": encoded(photo()), "a.json": coco()})
    told = augscope(
        "codegen", "detection", "--source", source, "--text-encoding", "utf-8", status=2, cwd=tmp_path / within
    )
    export, codegen = (shlex.split(line)[1:] for line in told.stderr.splitlines()[-2:])
    assert export[-1] == "--text-encoding=utf-8"
    for words in (export, codegen):
        augscope(*words, cwd=tmp_path / within)
    (sample,) = load_module((tmp_path / within / "augment_pipeline.py").read_text())["samples"](training=False)
    assert sample["box_labels"].numpy().tolist() == [5]
