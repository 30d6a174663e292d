import io
from itertools import combinations

import numpy as np
import pytest
from PIL import Image, ImageCms

from augment import Sample
from augment.analysis.colours import class_colour, palette
from augment.analysis.contact_sheet import Draw, contact_sheet
from augment.analysis.overlays import OPACITY, after_steps, overlays_of, paint
from augment.datasets.record_set import FIRST
from augment.pipeline.pipeline import plan_of
from tests.making import TUTORIAL_BOXES, annotated_record, open_records, photo, pipeline_of, write_records

IDS = np.kron([[1, 2], [0, 8]], np.ones((200, 300), np.uint8)).astype(np.uint8)


def test_the_colours_of_twenty_classes_are_far_apart():
    """By LittleCMS. A CIELAB distance of 2 can just be seen."""
    to_lab = ImageCms.buildTransform(ImageCms.createProfile("sRGB"), ImageCms.createProfile("LAB"), "RGB", "LAB")
    bands = ImageCms.applyTransform(Image.fromarray(palette()[None, :21]), to_lab).split()
    lab = np.concatenate([np.array(band, float) for band in bands]).T * (100 / 255, 1, 1)
    assert min(np.linalg.norm(first - second) for first, second in combinations(lab, 2)) > 25
    assert len(np.unique(palette(), axis=0)) == 256


@pytest.mark.parametrize(
    "steps",
    [
        [{"op": "rotate", "degrees": 30}, {"op": "flip_left_right"}],
        [{"op": "distorted_crop"}, {"op": "resize", "height": 300, "width": 200}, {"op": "shear", "x": 0.3}],
        [{"op": "crop_or_pad", "height": 500, "width": 400}, {"op": "quarter_turn", "turns": 1}],
        [{"op": "crop", "top": 0, "left": 0, "height": 120, "width": 600}],
    ],
)
def test_a_quick_look_has_the_masks_of_the_real_result(steps):
    masks = np.stack([IDS == 1, IDS == 8])
    sample = Sample(
        photo(400, 600), TUTORIAL_BOXES, box_labels=[4, 5], mask=IDS, instance_masks=masks, layers={"a": IDS}
    )
    pipeline = pipeline_of(*steps, mask_fill=255)
    real = pipeline(sample)
    moved, overlays = after_steps(plan_of(pipeline, sample), lambda _: overlays_of(sample, 150), 150)
    np.testing.assert_array_equal(moved.boxes, real.boxes)
    for quick, exact in zip(overlays, overlays_of(real, 1000), strict=True):
        ours = paint(quick, moved).pixels
        theirs = Image.fromarray(paint(exact, real).pixels).resize(ours.shape[1::-1], Image.Resampling.NEAREST)
        assert (ours != np.array(theirs)).any(axis=2).mean() < 0.04


@pytest.mark.parametrize(
    ("mask", "legend"),
    [
        (IDS, ["1", "2", "8"]),
        (IDS.astype(np.float32), ["1", "2", "8"]),
        (IDS.astype(np.int16) - 1, ["-1", "1", "7"]),
        (IDS > 1, ["1"]),
        (np.dstack([IDS == 1, IDS == 8]), ["1", "2"]),
        (np.eye(9, dtype=np.uint8)[IDS // 8 * 4 + 4], ["5", "9"]),
        (np.dstack([IDS * 16, IDS * 0, IDS]), ["#100001", "#200002", "#800008"]),
        (np.where(IDS, IDS / 16, np.nan), ["0 to 0.5"]),
    ],
)
def test_the_legend_suits_the_kind_of_mask(mask, legend):
    sample = Sample(photo(400, 600), mask=mask)
    painted = paint(*overlays_of(sample, 60), sample)
    assert [text for text, _ in painted.legend] == legend
    assert painted.pixels.shape == (40, 60, 4)


def test_a_contact_sheet_shows_the_mask(tmp_path):
    dataset = open_records(write_records(tmp_path / "a.record", [annotated_record()]))
    black = pipeline_of({"op": "brightness", "delta": -1})
    sheet = Image.open(io.BytesIO(contact_sheet(dataset, [Draw("", black, FIRST, 0)], black)))
    assert sheet.getpixel((250, 30)) == pytest.approx(class_colour(8) * OPACITY, abs=1)
