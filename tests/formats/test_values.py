"""Pixel values and bands survive reading and exporting."""

import io
import sys

import numpy as np
import pillow_heif
import pytest
import tifffile
from PIL import Image

from augment import AugscopeError, open_dataset
from augment.checks.scan import check
from tests.making import augscope, encoded, folder_of, open_records, photo, pipeline_of, saved, write_records
from tfrecord_io import Example, read_records

FLIP = pipeline_of({"op": "flip_left_right"})
RAMP = np.arange(48 * 64).reshape(48, 64, 1)
BANDS = RAMP + np.arange(8) * 1000
# Each with what divides it to give a sample's values.
DEEP = {
    "float32": ((RAMP / 3 - 100).astype(np.float32), 1),
    "float64": (BANDS[..., :3] / 4.0, 1),
    "int16": ((RAMP - 1000).astype(np.int16), 65535),
    "uint16 colour": (BANDS[..., :3].astype(np.uint16), 65535),
    "eight bands": (BANDS.astype(np.uint16), 65535),
    "five bands of bytes": (BANDS[..., :5].astype(np.uint8), 255),
}


def tiff(values, planar=False, **options):
    layout = {"planarconfig": "separate" if planar else "contig"} if values.shape[2] > 1 else {}
    stored = np.squeeze(values.transpose(2, 0, 1) if planar else values)
    tifffile.imwrite(buffer := io.BytesIO(), stored, photometric="minisblack", **layout, **options)
    return buffer.getvalue()


def in_unit(image):
    return image / 255 if image.dtype == np.uint8 else image


@pytest.mark.parametrize("planar", [False, True])
@pytest.mark.parametrize("kind", DEEP)
def test_a_deep_tiff_keeps_its_values_and_bands(tf, tmp_path, export, kind, planar):
    values, white = DEEP[kind]
    source = folder_of(tmp_path / "in", {"a.tif": tiff(values, planar, compression="zlib")})
    np.testing.assert_allclose(in_unit(open_records(source)[0].image), values / white, rtol=1e-6)
    for name, pipeline, expected in (("plain", None, values), ("flipped", FLIP, values[:, ::-1])):
        out = export(source, pipeline, name)
        stored = Example.parse(next(read_records(out / "*-of-*")))["image/encoded"][0]
        dtype = values.dtype if values.dtype.kind == "u" else np.float32
        np.testing.assert_allclose(tf.io.parse_tensor(stored, dtype), expected, rtol=1e-6)
        assert check(open_records(out)).findings == []


@pytest.mark.parametrize("pipeline", [None, FLIP], ids=["plain", "flipped"])
@pytest.mark.parametrize("dtype", ["uint32", "uint64"])
def test_masks_and_layers_of_wide_unsigned_numbers_keep_them(tmp_path, export, dtype, pipeline):
    ids = np.array([1, 16_000_003, 2**32 - 1], dtype)[RAMP % 64 // 22]
    files = {"images/a.png": encoded(photo(), "PNG"), "masks/a.tif": tiff(ids), "depth/a.tif": tiff(ids - 1)}
    source = folder_of(tmp_path / "in", files)
    after, expected = open_dataset(export(source, pipeline))[0], ids[:, :: -1 if pipeline else 1, 0]
    np.testing.assert_array_equal(after.mask, expected)
    np.testing.assert_array_equal(after.layers["depth"], expected - 1)


def test_steps_that_would_cut_measurements_to_white_ask_for_their_range(tmp_path):
    source = folder_of(tmp_path / "in", {"a.tif": tiff(DEEP["float32"][0])})
    for options in (["--pipeline", "inception"], ["--encoding", "png"]):
        assert "--range" in augscope("export", source, tmp_path / "out", *options, status=2).stderr
    augscope("export", source, tmp_path / "out", "--pipeline", "inception", "--range=-100,924")
    assert len(np.unique(open_dataset(tmp_path / "out")[0].image)) > 1000


def test_a_deep_picture_among_ordinary_ones_is_never_flattened(tmp_path, export):
    files = {f"{n:02}.png": encoded(photo(), "PNG") for n in range(40)} | {"39z.tif": tiff(BANDS.astype(np.uint16))}
    with pytest.raises(AugscopeError, match=r"39z\.tif.*float32"):
        export(folder_of(tmp_path / "in", files))


def test_heic_is_read_through_its_extra(tmp_path, monkeypatch):
    pillow_heif.from_pillow(Image.fromarray(photo())).save(tmp_path / "a.heic", quality=-1, chroma=444)
    assert np.abs(open_dataset(tmp_path / "a.heic")[0].image - photo().astype(int)).max() < 4
    monkeypatch.setitem(sys.modules, "pillow_heif", None)
    with pytest.raises(AugscopeError, match='"heic" extra'):
        open_dataset(tmp_path / "a.heic")[0]


PICTURE = Image.fromarray(photo())


@pytest.mark.parametrize(
    "data",
    [
        saved(PICTURE.quantize(200), "BMP"),
        saved(PICTURE.convert("1"), "BMP"),
        saved(PICTURE.quantize(20), "GIF", transparency=3),
        saved(PICTURE, "WEBP"),
        saved(PICTURE, "PNG", transparency=(1, 2, 3)),
        saved(PICTURE.quantize(20), "PNG", transparency=3),
    ],
    ids=["palette BMP", "one-bit BMP", "GIF", "WebP", "PNG with a clear colour", "palette PNG"],
)
def test_tensorflow_decodes_an_export_to_the_pixels_that_were_shown(tf, tmp_path, export, data):
    source = folder_of(tmp_path / "in", {"a.png": data})
    stored = Example.parse(next(read_records(export(source) / "*-of-*")))["image/encoded"][0]
    np.testing.assert_array_equal(tf.io.decode_image(stored), open_dataset(source)[0].image)


@pytest.mark.parametrize("axes", [(0, 1, 2), (2, 0, 1)], ids=["bands last", "bands first"])
def test_bands_that_tifffile_wrote_as_pages_are_bands(tmp_path, axes):
    tifffile.imwrite(tmp_path / "a.tif", BANDS.astype(np.uint16).transpose(axes))
    np.testing.assert_allclose(open_dataset(tmp_path / "a.tif")[0].image, BANDS / 65535, rtol=1e-6)


def test_a_tile_with_no_data_somewhere_is_not_offered_for_deletion(tmp_path):
    source = folder_of(tmp_path, {"a.tif": tiff(np.where(RAMP == 7, np.nan, 0.5).astype(np.float32))})
    assert [(finding.severity, finding.fix) for finding in check(open_records(source)).findings] == [("note", None)]


@pytest.mark.parametrize("kind", ["png", "tif", "record"])
@pytest.mark.parametrize(("highest", "looks_black"), [(4095, True), (4096, False)])
def test_pictures_of_12_bits_get_a_hint_to_give_their_range(tmp_path, export, kind, highest, looks_black):
    pictures = [np.minimum(2 * RAMP, top).astype(np.uint16) for top in (900, highest)]
    files = [tiff(values) if kind == "tif" else encoded(values, "PNG") for values in pictures]
    if kind == "record":
        source = write_records(tmp_path / "a.record", [{"image": data} for data in files])
    else:
        source = folder_of(tmp_path / "in", {f"{number}.{kind}": data for number, data in enumerate(files)})

    def is_hinted(**options):
        dataset = open_records(source, **options)
        told = " ".join([*dataset.contents.reasons, *(str(finding.message) for finding in dataset.findings)])
        return "reach only 4,095 of 65,535" in told and "range" in told

    assert (is_hinted(), is_hinted(range=(0, 4095))) == (looks_black, False)
    assert len(open_records(export(source, pipeline_of({"op": "gamma", "gamma": 0.8})))) == 2
