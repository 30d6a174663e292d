"""Every transform of Albumentations that is read, against versions 1 and 2."""

import inspect
import json
import random
import re

import numpy as np
import pytest

from augment import Sample
from augment.interop.importing.albumentations_reading import known
from augment.interop.importing.sources import read_object, read_text
from augment.ops.added import wrapped
from tests.interop.importing.comparing import DRAWS, assert_alike, picture, worst_status
from tests.interop.importing.originals import draws
from tests.making import photo

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
IN_BOTH = {
    "exact": [
        "Resize(40, 56)",
        "LongestMaxSize(60)",
        "RandomScale((0.5, 0.5), p=1)",
        "RandomScale(0.3)",
        "RandomCrop(40, 50)",
        "CenterCrop(41, 53)",
        "Crop(10, 5, 60, 45)",
        "PadIfNeeded(71, 60, border_mode=0)",
        "PadIfNeeded(None, None, 24, 24, border_mode=0)",
        "HorizontalFlip(p=1), NoOp()",
        "VerticalFlip(p=0.3)",
        "Transpose(p=1)",
        "RandomRotate90(p=1)",
        "Rotate((30, 30), border_mode=0, p=1)",
        "Rotate(60, border_mode=0)",
        "Affine(scale={'x': (1.3, 1.3), 'y': (0.8, 0.8)}, rotate=(0, 0), p=1)",
        "Affine(scale=(1.2, 1.2), rotate=(25, 25), p=1)",
        "ShiftScaleRotate(0, (0.2, 0.2), (15, 15), border_mode=0, p=1)",
        "RandomBrightnessContrast((-0.2, -0.2), (0.6, 0.6), p=1)",
        "RandomBrightnessContrast()",
        "RandomGamma((150, 150), p=1)",
        "RandomGamma()",
        "ToGray(p=1)",
        "InvertImg(p=1)",
        "ChannelShuffle()",
        "Solarize(p=1)",
        "Posterize(3, p=1)",
        "Normalize((0.5, 0.4, 0.3), (0.5, 0.6, 0.7))",
        "ToFloat(255)",
        "OneOrOther(InvertImg(), ToGray(), p=0.2)",
        "OneOf([InvertImg(), ToGray()], 0.9)",
        "Normalize(), Resize(32, 40), HorizontalFlip()",
        "OneOf([InvertImg(p=0.1), ToGray(p=0.3)], p=0.7)",
        "SomeOf([InvertImg(p=0.3), ToGray(p=0.9)], 1, p=1)",
        "Sequential([InvertImg(p=1), VerticalFlip(p=1)], p=0.3)",
        "Compose([InvertImg(p=1), VerticalFlip(p=1)], p=0.3)",
    ],
    "approximate": [
        "SmallestMaxSize(50)",
        "Normalize(), GaussNoise(p=0.001)",
        "Resize(90, 100, interpolation=2)",
        "PadIfNeeded(80, 96, border_mode=4)",
        "Rotate(40, border_mode=4)",
        "Affine(scale=(0.8, 1.2), translate_percent=(-0.2, 0.1), rotate=(-10, 10), shear=(-10, 10), p=1)",
        "Affine(translate_px=(5, 5), p=1)",
        "Perspective(p=1)",
        "GridDistortion(border_mode=0, p=1)",
        "HueSaturationValue((20, 20), (30, 30), (-20, -20), p=1)",
        "HueSaturationValue(p=1)",
        "ColorJitter(p=1)",
        "CLAHE(p=1)",
        "GaussianBlur(p=1)",
        "ImageCompression(p=1)",
    ],
}
STAND_INS = [
    "Blur(p=1)",
    "MedianBlur(5, p=1)",
    "MotionBlur(p=1)",
    "Sharpen(p=1)",
    "Equalize(p=1)",
    "CoarseDropout(p=1)",
]
IN_2 = {
    "exact": [
        "RandomResizedCrop((40, 40))",
        "RandomCrop(70, 50, pad_if_needed=True)",
        "Pad((1, 2, 3, 4), fill=(255, 0, 128))",
        "D4()",
        "SquareSymmetry()",
        "GaussNoise((0.05, 0.1), (0.1, 0.1), p=1)",
        "SomeOf([InvertImg(p=0.5), ToGray(p=0.5)], 2)",
        "RandomOrder([Solarize(p=1), RandomGamma((200, 200), p=1)], 2)",
        "Normalize(normalization='min_max_per_channel')",
    ],
    "approximate": [
        "ShiftScaleRotate(p=1)",
        "RandomSizedCrop((30, 50), (40, 40))",
        "OpticalDistortion((-0.3, 0.3), p=1)",
        "Erasing(p=1)",
        "Downscale((0.2, 0.6), {'upscale': 1, 'downscale': 1}, p=1)",
        "SomeOf([InvertImg(p=1), ToGray(p=1), VerticalFlip(p=1)], 2)",
    ],
    "wrapped": [
        *STAND_INS,
        "AutoContrast(p=1)",
        "RGBShift(50, p=0.8)",
        "ToGray(method='max', p=1)",
        "CoarseDropout((2, 4), (8, 16), (8, 16), fill=200, p=1)",
        "ToFloat(), GridDropout(p=1)",
        "ISONoise(p=1)",
    ],
}
IN_1 = {
    "exact": ["RandomResizedCrop(40, 40)", "Flip()", "RandomBrightness(0.3)", "RandomContrast(0.3, always_apply=True)"],
    "approximate": [
        "ShiftScaleRotate(p=1)",
        "GaussNoise((400, 900), p=1)",
        "RandomSizedCrop((30, 50), 40, 40)",
        "JpegCompression(10, 30, p=1)",
        "Downscale(0.2, 0.6, 1, p=1)",
    ],
    "wrapped": ["RGBShift(50, p=1)", "CoarseDropout(4, 16, 20, 2, 8, fill_value=200, p=1)"],
}


def cases(*tables):
    return [(code, status) for table in tables for status, codes in table.items() for code in codes]


@pytest.fixture(scope="module")
def library():
    if not wrapped.is_installed():
        pytest.skip('Install the extra "albumentations".')
    wrapped.wrapped_ops()
    import albumentations

    return albumentations


def run(whole, count=DRAWS, image=None, **targets):
    whole.set_random_state(np.random.default_rng(0), random.Random(0))
    results = draws(lambda: whole(image=picture() if image is None else image, **targets)["image"], count)
    return [result / 255 if result.dtype == np.uint8 else result for result in results]


@pytest.mark.parametrize(("code", "status"), cases(IN_BOTH, IN_2))
def test_a_transform_of_version_2_does_what_its_report_says(library, code, status):
    whole = eval(f"Compose([{code}])", vars(library))
    pipeline, report = read_text(json.dumps(library.to_dict(whole)), "saved.json")
    assert worst_status(report) == status
    assert_alike(pipeline, run(whole), status)
    assert read_object(whole, "it").pipeline == pipeline
    assert read_text(f"A.Compose([{code}])", "code").pipeline == pipeline
    assert read_text(str(whole), "printed").pipeline == pipeline


@pytest.mark.parametrize(("code", "status"), cases(IN_BOTH, IN_1))
def test_a_transform_of_version_1_does_what_its_report_says(judge, our_paths, library, code, status):
    theirs, saved, of_the_object = judge("albumentations_1", code, picture(), DRAWS, our_paths)
    pipeline, report = read_text(json.dumps(saved), "saved.json")
    assert worst_status(report) == status
    assert_alike(pipeline, theirs, "approximate" if status == "wrapped" else status)
    assert of_the_object == pipeline or status == "wrapped"  # Only version 2 can be wrapped.
    assert read_text(f"A.Compose([{code}, A.NoOp(always_apply=False)])", "code").pipeline == pipeline


@pytest.mark.parametrize("code", STAND_INS)
def test_without_the_library_a_like_op_stands_in(library, monkeypatch, code):
    whole = eval(f"Compose([{code}])", vars(library))
    monkeypatch.setattr(wrapped, "available_ops", dict)
    pipeline, report = read_object(whole, "it")
    assert worst_status(report) == "approximate"
    assert_alike(pipeline, run(whole), "approximate")


@pytest.mark.parametrize(
    "code",
    [
        "ElasticTransform(120, 6, 4, p=1)",
        "ElasticTransform(p=1)",
        "Cutout(4, 40, 40, p=1)",
        "SafeRotate((40, 45), p=1)",
    ],
)
def test_what_depends_on_the_size_fits_a_square_of_256(judge, our_paths, code):
    image = photo(256, 256, 1)
    theirs, saved, _ = judge("albumentations_1", code, image, 24, our_paths)
    assert_alike(read_object(saved, "it").pipeline, theirs, "approximate", Sample(image))


def test_elastic_of_version_2_bends_about_as_much(library):
    image, whole = photo(256, 256, 1), library.Compose([library.ElasticTransform(300, 10, p=1)])
    assert_alike(read_object(whole, "it").pipeline, run(whole, 20, image), "approximate", Sample(image))


@pytest.mark.parametrize("code", ["BBoxSafeRandomCrop()", "RandomSizedBBoxSafeCrop(40, 40)"])
def test_a_safe_crop_is_like_theirs_around_a_box(library, code):
    whole = eval(f"Compose([{code}], BboxParams('albumentations'))", vars(library))
    sample = Sample(picture(), [[0.4, 0.3, 0.6, 0.5]])
    assert_alike(read_object(whole, "it").pipeline, run(whole, bboxes=[[0.3, 0.4, 0.5, 0.6]]), "approximate", sample)


@pytest.mark.parametrize("format", ["pascal_voc", "coco", "yolo", "albumentations"])
def test_the_imported_transform_takes_the_place_of_the_compose(library, format):
    boxes = {
        "pascal_voc": [[8, 8, 40, 32], [70, 50, 78, 60], [30, 20, 70, 40]],
        "coco": [[8, 8, 32, 24], [70, 50, 8, 10], [30, 20, 40, 20]],
        "yolo": [[0.3, 0.3, 0.4, 0.4], [0.9, 0.9, 0.1, 0.1], [0.6, 0.5, 0.5, 0.3]],
        "albumentations": [[0.1, 0.1, 0.5, 0.5], [0.85, 0.85, 0.95, 0.95], [0.35, 0.35, 0.85, 0.65]],
    }[format]
    whole = library.Compose(
        [library.Crop(4, 2, 60, 44), library.HorizontalFlip(p=1), library.Transpose(p=1)],
        library.BboxParams(format, ["names"]),
        library.KeypointParams("xy", remove_invisible=False),
    )
    mask = (np.arange(64 * 80).reshape(64, 80) % 7).astype(np.uint8)
    given = {"image": picture(), "bboxes": boxes, "names": ["a", "b", "c"], "mask": mask, "keypoints": [(10, 20)]}
    theirs, ours = whole(**given), read_object(whole, "it").pipeline.transform(channels_first=False)(**given)
    assert ours["names"] == theirs["names"] == ["a", "c"]
    np.testing.assert_allclose(ours["bboxes"], theirs["bboxes"], atol=1e-4)
    np.testing.assert_allclose(ours["keypoints"], theirs["keypoints"], atol=1e-4)
    np.testing.assert_allclose(ours["image"], theirs["image"] / 255, atol=1e-6)
    np.testing.assert_array_equal(ours["mask"], theirs["mask"], strict=True)


def test_arguments_without_a_name_are_taken_in_the_librarys_order(library):
    for name in known().keys() & vars(library).keys() - {"AutoContrast"}:
        ours = [
            p.name for p in inspect.signature(known()[name]).parameters.values() if p.kind is p.POSITIONAL_OR_KEYWORD
        ]
        theirs = list(inspect.signature(getattr(library, name)).parameters)
        shared = min(len(ours) - 1, len(theirs), theirs.index("p") if "p" in theirs else 99)
        assert ours[1 : shared + 1] == theirs[:shared], name


def test_every_transform_has_a_case():
    named = set(re.findall(r"\w+", " ".join(code for code, _ in cases(IN_BOTH, IN_1, IN_2))))
    tested_apart = {"ElasticTransform", "Cutout", "SafeRotate", "BBoxSafeRandomCrop", "RandomSizedBBoxSafeCrop"}
    no_step = {"ReplayCompose", "ToTensor", "ToTensorV2", "ToRGB"}
    only_in_version_0 = {"IAAAffine", "IAAAdditiveGaussianNoise"}
    a_plain_crop = {"CropNonEmptyMaskIfExists", "AtLeastOneBBoxRandomCrop"}
    assert known().keys() - named == tested_apart | no_step | only_in_version_0 | a_plain_crop
