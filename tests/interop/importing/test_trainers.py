"""The files of Ultralytics, timm and the Object Detection API, against those trainers' own input pipelines."""

import re

import numpy as np
import pytest
import yaml

from augment import Pipeline, Sample, open_dataset
from augment.interop.importing.object_detection import OPTIONS
from augment.interop.importing.sources import read_object, read_text
from augment.interop.ultralytics_settings import hyperparameters
from tests.interop.importing.comparing import (
    DRAWS,
    assert_alike,
    assert_same_distribution,
    measures,
    picture,
    results_of,
    worst_status,
)
from tests.making import encoded, folder_of, photo

PLAIN = {"img_size": 48, "mean": [0.4, 0.4, 0.4], "std": [0.9, 0.9, 0.9], "color_jitter": 0.0}


@pytest.mark.parametrize(
    ("arguments", "status"),
    [
        ({}, "exact"),
        ({"scale": [0.5, 1.0], "ratio": [1.0, 2.0], "hflip": 0.1, "vflip": 0.8}, "exact"),
        ({"color_jitter": 0.6, "color_jitter_prob": 0.5, "grayscale_prob": 0.3}, "exact"),
        ({"reprob": 0.8, "recount": 2}, "exact"),
        ({"reprob": 0.8, "remode": "const"}, "exact"),
        ({"no_aug": True, "train_interpolation": "bilinear"}, "approximate"),
        ({"gaussian_blur_prob": 0.9}, "approximate"),
        ({"aa": "rand-m9-mstd0.5-inc1", "color_jitter": 0.9}, "approximate"),
        ({"aa": "rand-m5-n3-p0.9"}, "approximate"),
        ({"aa": "3a", "color_jitter": 0.3}, "approximate"),
        ({"aa": "original"}, "approximate"),
    ],
    ids=str,
)
def test_timms_arguments_do_what_timm_does(judge, arguments, status):
    pipeline, report = read_object(PLAIN | arguments | {"crop_pct": 0.9}, "args.yaml")
    assert {line.status for line in report.steps} - {"dropped"} <= {"exact", status}
    assert_alike(pipeline, judge("timm", PLAIN | arguments, picture(), DRAWS), status)


def saved(tmp_path, settings):
    (tmp_path / "args.yaml").write_text(yaml.safe_dump(settings))
    return tmp_path / "args.yaml"


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"auto_augment": "autoaugment", "erasing": 0.9, "degrees": 90},
        {"auto_augment": None, "scale": 0.9, "hsv_h": 0.3},
    ],
    ids=str,
)
def test_ultralytics_classifies_with_another_pipeline(judge, tmp_path, settings):
    settings = {"task": "classify", "imgsz": 64, **settings}
    folder_of(tmp_path, {"data/cat/a.png": encoded(picture(), "PNG")})
    pipeline, report = read_object(settings, "args.yaml")
    assert {line.status for line in report.steps} <= {"exact", "dropped"}
    assert_alike(pipeline, judge("ultralytics_classify", saved(tmp_path, settings), tmp_path / "data", DRAWS), "exact")


def box_measures(boxes):
    sides = boxes[:, 2:] - boxes[:, :2]
    return [len(boxes) / 10, *(sides.mean(axis=0) if len(boxes) else (0, 0))]


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"mosaic": 0.0, "degrees": 30.0, "translate": 0.3, "scale": [0.5, 0.9], "flipud": 0.5, "hsv_v": 0.9},
        {"mosaic": 0.5, "shear": 20.0, "mixup": 0.6, "hsv_h": 0.3},
        {"perspective": 0.001, "cutmix": 0.3},
    ],
    ids=str,
)
def test_ultralytics_settings_give_its_pictures_and_boxes(judge, tmp_path, settings):
    settings, count = {"imgsz": 128, **settings}, DRAWS
    files = {f"data/images/{n}.png": encoded(photo(96, 128, n), "PNG") for n in range(8)}
    files |= {f"data/labels/{n}.txt": f"0 0.3 0.4 0.2 0.3\n0 0.7 0.6 0.1 {0.05 + n / 20}\n" for n in range(8)}
    dataset = open_dataset(folder_of(tmp_path, files) / "data")
    pipeline = read_object(settings, "args.yaml").pipeline.bind(dataset)
    ours = [pipeline(dataset[n % 8], n) for n in range(count)]
    theirs = judge("ultralytics_detect", saved(tmp_path, settings), tmp_path / "data/images", count)
    assert_same_distribution(
        [measures(result.image, picture()) + box_measures(result.boxes) for result in ours],
        [
            measures(image, picture()) + box_measures(np.c_[0 * boxes[:, :2], boxes[:, :1:-1]])
            for image, boxes in theirs
        ],
        "exact",
    )


@pytest.mark.parametrize(
    "settings",
    [
        {"imgsz": 320, "degrees": 12.5, "scale": 0.3, "mosaic": 0.7, "mixup": 0.2, "perspective": 0.0004, "shear": 2.0},
        {"scale": [0.7, 1.1], "mosaic": 0.0, "translate": 0.0, "flipud": 0.25, "hsv_s": 0.0, "cutmix": 0.1},
        {"task": "classify", "imgsz": 96, "scale": 0.8, "auto_augment": None, "hsv_v": 0.2, "erasing": 0.1},
    ],
    ids=str,
)
def test_tuned_values_go_back_to_ultralytics_as_they_came(judge, tmp_path, settings):
    (tmp_path / "tuned.yaml").write_text(hyperparameters(read_object(settings, "args.yaml").pipeline).text())
    read = judge("ultralytics_settings", tmp_path / "tuned.yaml")
    assert {key: read[key] for key in settings} == settings
    assert read["fliplr"] == 0.5
    assert "augmentations" not in read


def test_further_steps_go_back_as_albumentations_own(judge, tmp_path):
    library = pytest.importorskip("albumentations")
    steps = [{"op": "clahe", "clip_limit": [2, 3], "p": 0.3}, {"op": "albumentations.CoarseDropout", "fill": 0.4}]
    (tmp_path / "tuned.yaml").write_text(hyperparameters(Pipeline.from_config({"steps": steps})).text())
    clahe, holes = map(library.from_dict, judge("ultralytics_settings", tmp_path / "tuned.yaml")["augmentations"])
    assert (clahe.clip_limit, clahe.p, holes.fill, holes.p) == ((2, 3), 0.3, 102, 1)


OPERATION = "operations { min_aspect_ratio: 1 max_aspect_ratio: 1.5 min_area: 0.3 max_area: 0.6 overlap_thresh: 0.8"
DETECTION_API = {
    "exact": [
        "random_horizontal_flip { probability: 1 }",
        "random_vertical_flip {}",
        "random_rotation90 { probability: 1 }",
        "random_adjust_brightness {}",
        "random_adjust_contrast { min_delta: 1.5 max_delta: 1.5 }",
        "random_adjust_saturation { min_delta: 0.3 max_delta: 0.3 }",
        "random_adjust_hue { max_delta: 0.3 }",
        "random_distort_color { color_ordering: 1 }",
        "adjust_gamma { gamma: 2 gain: 1.5 }",
        "random_rgb_to_gray { probability: 0.4 }",
        "random_crop_image {}",
        "random_crop_image { min_object_covered: 0 min_aspect_ratio: 0.5 max_area: 0.5 random_coef: 0.25 }",
        "ssd_random_crop {}",
        f"ssd_random_crop {{ {OPERATION} random_coef: 0.1 }} {OPERATION} random_coef: 0.5 }} }}",
        "fixed_shape_resizer { height: 40 width: 56 }",
        "fixed_shape_resizer { height: 90 width: 90 resize_method: NEAREST_NEIGHBOR }",
        "pad_to_multiple_resizer { multiple: 24 }",
        "identity_resizer {}",
    ],
    "approximate": [
        "random_pixel_value_scale {}",
        "random_jpeg_quality { max_jpeg_quality: 40 }",
        "random_black_patches { size_to_image_ratio: 0.15 }",
        "ssd_random_crop_fixed_aspect_ratio {}",
        "random_scale_crop_and_pad_to_square { output_size: 64 }",
        "random_pad_image { pad_color: [0, 0, 0] }",
        "random_absolute_pad_image { max_height_padding: 20 max_width_padding: 30 pad_color: [0, 0, 0] }",
        "random_image_scale {}",
        "keep_aspect_ratio_resizer { min_dimension: 48 max_dimension: 100 }",
        "keep_aspect_ratio_resizer { min_dimension: 70 max_dimension: 70 pad_to_max_dimension: true }",
    ],
}
BOXES = np.array([[0.1, 0.1, 0.5, 0.4], [0.55, 0.5, 0.9, 0.95]], np.float32)


def config_with(*options):
    blocks = {
        True: "model {{ ssd {{ image_resizer {{ {} }} }} }}\n",
        False: "train_config {{ data_augmentation_options {{ {} }} }}\n",
    }
    return "".join(blocks["_resizer" in option].format(option) for option in options)


def assert_like_the_api(judge, options, sample, status, count=DRAWS):
    pipeline, report = read_text(config_with(*options), "pipeline.config")
    assert worst_status(report) == status
    theirs = judge("object_detection", config_with(*options), sample.image, BOXES, count)
    assert_alike(pipeline, [image for image, _ in theirs], status, sample)
    if "resizer" not in options[0]:  # The API moves boxes onto a resizer's padding later.
        ours = [box_measures(result.boxes) for result in results_of(pipeline, count, sample)]
        assert_same_distribution(ours, [box_measures(boxes) for _, boxes in theirs], status)


@pytest.mark.parametrize(
    ("option", "status"), [(each, status) for status, all in DETECTION_API.items() for each in all]
)
def test_an_option_of_the_detection_api_does_what_its_report_says(judge, option, status):
    assert_like_the_api(judge, [option], Sample(picture(), BOXES), status)


def test_centernets_crop_is_like_theirs_on_a_photo_of_640(judge):
    options = ["random_square_crop_by_scale {}", "keep_aspect_ratio_resizer { min_dimension: 512 max_dimension: 512 }"]
    assert_like_the_api(judge, options, Sample(photo(480, 640, 1), BOXES), "approximate", 40)


def test_of_two_options_in_one_block_only_the_last_runs(judge):
    text = config_with("random_horizontal_flip { probability: 1 } random_vertical_flip { probability: 1 }")
    pipeline, report = read_text(text, "pipeline.config")
    assert [line.status for line in report.steps] == ["dropped", "exact"]
    assert_alike(pipeline, [image for image, _ in judge("object_detection", text, picture(), BOXES, 2)], "exact")


def test_every_option_has_a_case():
    named = set(re.findall(r"\w+", str(DETECTION_API)))
    of_two_others = {"ssd_random_crop_pad", "ssd_random_crop_pad_fixed_aspect_ratio"}
    assert OPTIONS.keys() - named == {"random_square_crop_by_scale"} | of_two_others
