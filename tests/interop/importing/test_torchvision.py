"""Every torchvision transform that is read, against torchvision: as an object, as printed text and as code."""

import re

import numpy as np
import pytest

from augment import Sample
from augment.interop.importing.sources import read_text
from augment.interop.importing.torchvision import TRANSFORMS
from tests.interop.importing.comparing import DRAWS, assert_alike, picture, worst_status
from tests.making import photo

BILINEAR = "interpolation=InterpolationMode.BILINEAR"
EXACT = [
    "Resize((40, 56))",
    "Resize(48, interpolation=InterpolationMode.BICUBIC)",
    "Resize(96)",
    "RandomResizedCrop(48)",
    "RandomResizedCrop((32, 40), scale=(1, 1), ratio=(1.25, 1.25))",
    "RandomCrop(48)",
    "RandomCrop((64, 80), padding=8)",
    "Pad((3, 5), fill=(255, 0, 128))",
    "Pad((1, 2, 3, 4), padding_mode='symmetric')",
    "Pad(6, padding_mode='edge')",
    "RandomHorizontalFlip(1)",
    "RandomVerticalFlip(p=0.3)",
    "RandomRotation((30, 30))",
    f"RandomRotation((-20, -20), {BILINEAR})",
    "RandomRotation(45, fill=128)",
    f"RandomAffine((20, 20), scale=(1.3, 1.3), shear=(15, 15), {BILINEAR})",
    "ColorJitter(brightness=(1.3, 1.3))",
    "ColorJitter(contrast=(0.6, 0.6))",
    "ColorJitter(saturation=(1.5, 1.5))",
    "ToTensor(), ColorJitter(hue=(0.2, 0.2))",
    "ToTensor(), ColorJitter(0.4, 0.3, 1.2, 0.1)",
    "RandomGrayscale(1)",
    "Grayscale(3)",
    "RandomInvert(1)",
    "RandomSolarize(128, p=1)",
    "RandomPosterize(3, p=1)",
    "RandomAdjustSharpness(2.5, p=1)",
    "RandomAutocontrast(1)",
    "RandomEqualize(1)",
    "ToTensor(), Normalize((0.5, 0.4, 0.3), (0.5, 0.6, 0.7))",
    "PILToTensor(), ConvertImageDtype(torch.float32), RandomErasing(0.8, value=0.5), ToPILImage()",
    "ToTensor(), RandomErasing(1, value='random')",
    "ToTensor(), Normalize((0.5,), (0.2,)), Resize(48, InterpolationMode.BICUBIC)",
    "RandomApply([Grayscale(3)], p=0.2)",
    "RandomApply([RandomInvert(1), RandomVerticalFlip(1)], p=0.2)",
    "RandomChoice([RandomInvert(1), Compose([RandomGrayscale(1), RandomVerticalFlip(1)])], p=[1, 3])",
    "RandomOrder([RandomSolarize(100, p=1), ColorJitter(brightness=(0.5, 0.5))])",
    "RandAugment(3, 12)",
    "TrivialAugmentWide()",
    "AutoAugment()",
    "AutoAugment(AutoAugmentPolicy.SVHN)",
]
APPROXIMATE = [
    "CenterCrop(45)",
    "Resize(48, max_size=50)",
    "Resize((32, 40), InterpolationMode.NEAREST)",
    "RandomCrop((70, 60), pad_if_needed=True)",
    "Pad(8, padding_mode='reflect')",
    "RandomAffine(10, (0.1, 0.2), (0.8, 1.1), (-5, 5, -8, 8))",
    "RandomPerspective(0.5, p=1)",
    "Grayscale()",
    "ToTensor(), Normalize((0.5,), (0.2,)), RandomAdjustSharpness(2, p=0.001)",
    "Grayscale(), Grayscale(3)",
    "GaussianBlur(13, (0.5, 2))",
]
EXACT_IN_V2 = [
    "ToImage(), ToDtype(torch.float32, scale=True), RGB(), Identity(), ToPureTensor()",
    "ToImage(), ToDtype(torch.float32), Normalize((120, 110, 100), (200, 200, 200))",
    "RandomZoomOut({tv_tensors.Mask: 255, 'others': (123, 117, 104)}, (1, 2))",
    "Pad(4, {tv_tensors.Image: 124, 'others': 124})",
    "RandomIoUCrop()",
    "RandomPhotometricDistort()",
    "RandomChannelPermutation()",
    "ScaleJitter((60, 40), (0.5, 1.5))",
    "RandomShortestSize([32, 48])",
    "RandomResize(32, 48)",
    "JPEG((20, 20))",
    "ToTensor(), GaussianNoise(0.1, 0.05)",
]
CASES = [(code, version, "exact") for code in EXACT for version in ("old", "v2")]
CASES += [(code, version, "approximate") for code in APPROXIMATE for version in ("old", "v2")]
CASES += [(code, "v2", "exact") for code in EXACT_IN_V2]


@pytest.mark.parametrize(("code", "version", "status"), CASES)
def test_a_transform_does_what_its_report_says(judge, our_paths, code, version, status):
    theirs, printed, pipeline, report = judge("torchvision", code, version, picture(), DRAWS, our_paths)
    assert worst_status(report) == status
    assert_alike(pipeline, theirs, status, Sample(picture(), np.array([[0.25, 0.2, 0.75, 0.7]], np.float32)))
    assert read_text(f"transforms.Compose([{code}])", "code").pipeline == pipeline
    from_print, its_report = read_text(printed, "printed")
    assert _rounded(from_print) == _rounded(pipeline) or "Printing leaves out" in str(its_report.surprises())


def _rounded(pipeline):
    """The older transforms print four decimals."""
    return re.sub(r"(\.\d{4})\d+", r"\1", str(pipeline.to_config()))


def test_elastic_bends_about_as_much(judge, our_paths):
    image = photo(256, 256, 1)
    theirs, _, pipeline, report = judge("torchvision", "ElasticTransform(80.0, 8.0)", "v2", image, 12, our_paths)
    assert worst_status(report) == "approximate"
    assert_alike(pipeline, theirs, "approximate", Sample(image))


def test_every_transform_has_a_case():
    named = set(re.findall(r"\w+", " ".join(code for code, *_ in CASES)))
    older_names = {"Scale", "RandomSizedCrop", "ConvertDtype", "SanitizeBoundingBox", "Sequential"}
    on_batches_or_boxes = {"MixUp", "CutMix", "SanitizeBoundingBoxes", "ClampBoundingBoxes"}  # See tests/ops.
    assert TRANSFORMS.keys() - named == older_names | on_batches_or_boxes | {"ElasticTransform"}
