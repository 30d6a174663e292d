"""A loader and an export decode a JPEG only as far down as they read it, and give what decoding it all gives."""

import numpy as np
import pytest

from augment import Augmented, RecordError, open_dataset
from augment.core import codecs
from augment.core.pending_jpeg import pending_jpeg
from tests.making import detection_record, encoded, folder_of, photo, pipeline_of, write_records

NOISE = np.random.default_rng(0).integers(0, 256, (301, 203, 3), np.uint8)
TOP = pipeline_of({"op": "crop", "height": 40, "width": 40})


@pytest.mark.parametrize("min_side", [0, 100, 50, 25])
@pytest.mark.parametrize(("channels", "subsampling"), [(3, 0), (3, 1), (3, 2), (1, 0)])
def test_the_rows_are_those_of_the_whole_picture(min_side, channels, subsampling):
    data = encoded(NOISE[..., :channels], subsampling=subsampling)
    whole = codecs.decode_reduced(data, min_side).pixels
    for rows in range(len(whole) + 1):
        pending = pending_jpeg(data, min_side)
        pending.picture.pixels[:] = 0
        assert pending.decode(rows)
        np.testing.assert_array_equal(pending.picture.pixels[:rows], whole[:rows])
        assert not pending.picture.pixels[rows + 8 :].any()


@pytest.mark.parametrize("options", [{}, {"progressive": True}, {"restart_marker_blocks": 3}, {"optimize": True}])
@pytest.mark.parametrize(
    "steps",
    [
        [{"op": "random_resized_crop", "height": 32, "width": 32, "method": "lanczos5"}, {"op": "flip_up_down"}],
        [{"op": "flip_up_down"}, {"op": "contrast", "factor": 2, "p": 0.5}, {"op": "crop", "height": 9, "width": 9}],
        [{"op": "transpose"}, {"op": "affine", "degrees": [-90, 90], "shift_y": [-9, 9], "height": 20, "width": 20}],
        [{"op": "random_crop", "height": 50, "width": 50}, {"op": "mosaic"}],
    ],
)
def test_a_loader_and_an_export_give_the_pipelines_pixels(export, tmp_path, steps, options):
    records = [detection_record(size=(301, 203)) | {"image/encoded": encoded(NOISE, **options)}] * 6
    dataset = open_dataset(shard := write_records(tmp_path / "a.tfrecord", records))
    pipeline = pipeline_of(*steps).bind(dataset)
    exported = open_dataset(export(shard, pipeline, encoding="float32"))
    for sample, item, stored in zip(dataset, Augmented(dataset, pipeline), exported, strict=True):
        expected = pipeline(sample).image
        np.testing.assert_array_equal(item["image"].transpose(1, 2, 0), expected)
        np.testing.assert_array_equal(stored.image, expected)


def test_a_file_that_is_cut_short_below_the_crop_is_still_named(tmp_path):
    data = encoded(photo(301, 203))
    dataset = open_dataset(folder_of(tmp_path, {"a.jpg": data, "b.jpg": data[: len(data) * 3 // 4]}))
    with pytest.raises(RecordError, match=r"b\.jpg"):
        Augmented(dataset, TOP)[1]


def outcome(read):
    try:
        return read().tobytes()
    except RecordError as error:
        return str(error)


def test_damage_has_the_outcome_that_it_has_in_a_whole_picture(tmp_path):
    data, rng = encoded(photo(301, 203)), np.random.default_rng(1)
    places = rng.integers(150, len(data), 60)
    files = {
        f"{n}.jpg": data[:at] + rng.choice([b"\xff\x13", b"\x17\x42"]) + data[at + 2 :] for n, at in enumerate(places)
    }
    dataset = open_dataset(folder_of(tmp_path, files))
    loader = Augmented(dataset, TOP)
    for n in range(len(dataset)):
        assert outcome(lambda n=n: loader[n]["image"].transpose(1, 2, 0)) == outcome(lambda n=n: TOP(dataset[n]).image)
