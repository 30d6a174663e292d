"""Other libraries' pipelines, as saved files, as code, as printed text and as commands."""

import inspect
import io
import json
import zipfile
from pathlib import Path

import pytest
import yaml
from hypothesis import strategies as st

from augment import Pipeline, Sample
from augment.cli.importing import report_lines
from augment.interop.importing import albumentations_reading, keras, object_detection, torchvision
from augment.interop.importing.sources import read_bytes, read_file
from augment.interop.ultralytics_settings import hyperparameters
from augment.ops.added import wrapped
from augment.pipeline.config import format_config, parse_config
from tests.fuzz.fuzzing import (
    changed,
    damaged,
    fuzzed,
    leaves,
    miswritten,
    overwritten,
    reworded,
    scratch,
    values,
    words,
)
from tests.making import TUTORIAL_BOXES, photo

EXAMPLES = Path(__file__).parents[2] / "examples"
SAMPLE = Sample(photo(12, 16), TUTORIAL_BOXES)


@pytest.fixture(autouse=True)
def without_albumentations(monkeypatch, small_results):
    """Its own checks of its own arguments are not ours to fuzz, and it takes seconds to import."""
    monkeypatch.setattr(wrapped, "available_ops", dict)


def saved_transform(name, **arguments):
    return {"__class_fullname__": name, "p": 0.5, **arguments}


def saved_layer(name, **arguments):
    return {"class_name": name, "config": arguments}


ALBUMENTATIONS = {
    "__version__": "2.0.8",
    "transform": saved_transform(
        "Compose",
        p=1,
        bbox_params={"format": "coco", "min_visibility": 0.2, "min_area": 4},
        keypoint_params={"format": "xy"},
        additional_targets={"depth": "mask"},
        transforms=[
            saved_transform("RandomResizedCrop", size=[8, 8], scale=[0.5, 1], ratio=[0.75, 1.3]),
            saved_transform("OneOf", transforms=[saved_transform("Rotate", limit=[-9, 9]), saved_transform("Blur")]),
            saved_transform("SomeOf", n=1, transforms=[saved_transform("HorizontalFlip"), saved_transform("ToGray")]),
            saved_transform("Normalize", mean=[0.5, 0.5, 0.5], std=[0.2, 0.2, 0.2], max_pixel_value=255),
        ],
    ),
}
KERAS = saved_layer(
    "Sequential",
    layers=[
        saved_layer("InputLayer", batch_shape=[None, 8, 8, 3]),
        saved_layer("RandomZoom", height_factor={"class_name": "__tuple__", "config": {"value": [-0.2, 0.2]}}),
        saved_layer("Sequential", layers=[saved_layer("RandomFlip", mode="horizontal")]),
        saved_layer("Rescaling", scale=0.004, offset=0),
        saved_layer("Dense", units=3),
    ],
)
ULTRALYTICS = yaml.safe_load((EXAMPLES / "args.yaml").read_text("utf-8")) | {"imgsz": 32, "copy_paste": 0.1}
CLASSIFYING = {"task": "classify", "imgsz": 32, "auto_augment": "randaugment", "erasing": 0.4, "scale": 0.5}
TIMM = {"model": "vit_tiny_32", "img_size": 32, "aa": "rand-m9-mstd0.5-inc1", "scale": [0.1, 1], "ratio": [0.7, 1.3]}
TIMM |= {"reprob": 0.2, "remode": "pixel", "recount": 1, "mixup": 0.2, "cutmix": 1, "crop_pct": 0.9, "mean": [0.5]}
SAVED = [ALBUMENTATIONS, ALBUMENTATIONS | {"__version__": "1.3.1"}, KERAS, ULTRALYTICS, CLASSIFYING, TIMM]

CODE = """import albumentations as A
class CFG:
    size = 2 * 4
stats = ((0.5,) * 3, [0.25] + [0.5, 0.5])
turn = A.Rotate(limit=-int(9.5), border_mode=cv2.BORDER_REFLECT)
train = A.Compose([A.Resize(CFG.size, CFG.size // 2), turn, A.Normalize(*stats)], bbox_params=dict(format="yolo"))
"""
PRINTED = """Compose(
    RandomApply(
    p=0.3
    Resize(size=[8, 8], interpolation=<InterpolationMode.BILINEAR: 'bilinear'>)
)
    Lambda(<function <lambda> at 0x7f>)
    Normalize(mean=[0.5 0.5 0.5], std=[np.float64(0.5)])
)"""
PROTOBUF = """model { ssd { image_resizer { fixed_shape_resizer { height: 8 width: 8 resize_method: AREA } } } }
train_config: <
  fine_tune_checkpoint: "C:\\x" 'y'; [an.extension]: [1, 2]
  data_augmentation_options { random_horizontal_flip { keypoint_flip_permutation: [1, 0] } }
  data_augmentation_options { ssd_random_crop {
    operations { min_area: 0.1 max_area: 1 min_aspect_ratio: 0.5 max_aspect_ratio: 2 random_coef: 0.15 }
  } }
>"""
TEXTS = [
    CODE,
    PRINTED,
    (EXAMPLES / "printed.txt").read_text("utf-8"),
    "keras.Sequential([layers.RandomFlip('horizontal'), layers.RandomRotation((-0.1, 0.2), fill_mode='nearest')])",
    PROTOBUF,
    "yolo detect train data=a.yaml \\\n imgsz=32 scale=0.2 mosaic=0.5 degrees=10",
    "size = 32\nYOLO('a-cls.pt').train(data=DATA, imgsz=size, scale=0.2, augmentations=[])",
]
SYNTAX = [
    *"()=*-.",
    "lambda: 0",
    "**a",
    "not ",
    "f'{a}'",
    "b''",
    "1j",
    "...",
    "0x" + "f" * 5000,
    "-" * 3000,
    "Chance()",
]
usual = st.sampled_from(
    [0, 1, 2, 8, 0.1, 0.5, [0.1, 0.5], [1, 3], [8, 8], [0.5] * 3, True, None, "nearest", "constant"]
)


@st.composite
def transforms(draw, table):
    """The name of any that is known, and arguments that it takes."""
    name = draw(st.sampled_from(sorted(table)))
    arguments = {}
    for key, parameter in list(inspect.signature(table[name]).parameters.items())[1:]:
        if parameter.kind != parameter.VAR_KEYWORD and (
            parameter.default is parameter.empty or not draw(st.integers(0, 2))
        ):
            arguments[key] = draw(usual if draw(st.integers(0, 4)) else leaves | values)
    return name, arguments


def as_code(whole, transform):
    name, arguments = transform
    return whole.format(f"{name}({', '.join(f'{key}={value!a}' for key, value in arguments.items())})")


def as_option(transform):
    name, arguments = transform
    fields = " ".join(f"{key}: {json.dumps(value)}" for key, value in arguments.items())
    return f"data_augmentation_options {{ {name} {{ {fields} }} }}"


def as_saved(version, transform):
    whole = saved_transform("Compose", transforms=[saved_transform(transform[0]) | transform[1]])
    return json.dumps({"__version__": version, "transform": whole})


single_transforms = st.one_of(
    st.builds(as_code, st.just("v2.Compose([v2.{}])"), transforms(torchvision.TRANSFORMS)),
    st.builds(as_code, st.just("keras.Sequential([layers.{}])"), transforms(keras.LAYERS)),
    st.builds(
        as_saved, st.sampled_from(["1.3.1", "2.0.8"]), st.deferred(lambda: transforms(albumentations_reading.known()))
    ),
    transforms(object_detection.OPTIONS).map(as_option),
)
saved_files = (
    st.sampled_from(SAVED)
    .flatmap(changed)
    .flatmap(lambda saved: st.sampled_from([json.dumps(saved), yaml.safe_dump(saved)]))
)
# Most damage stops at the syntax. Another number gets past it.
texts = st.sampled_from(TEXTS).flatmap(
    lambda text: (
        miswritten(text, words | st.sampled_from(SYNTAX))
        | reworded(text, (st.integers(0, 9) | st.floats(0, 1)).map(str), r"\b\d[\d.]*")
    )
)


def keras_archive(config, compression=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        archive.writestr(zipfile.ZipInfo("config.json"), json.dumps(config), compression)
    return packed.getvalue()


ARCHIVES = [
    keras_archive(KERAS, way) for way in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA)
]
archives = changed(KERAS).map(keras_archive) | st.sampled_from(ARCHIVES).flatmap(
    lambda whole: overwritten(whole, -90, 60) | damaged(whole, st.binary(max_size=4))
)


def use(imported):
    """All that the commands do with it."""
    pipeline, report = imported
    assert Pipeline.from_config(parse_config(format_config(pipeline.to_config()).encode(), "saved")) == pipeline
    if report:
        report_lines(report, "From")
        report.surprises()
    json.dumps(hyperparameters(pipeline)[0], allow_nan=False)
    pipeline(SAMPLE)


@pytest.mark.parametrize("text", [*map(json.dumps, SAVED), *TEXTS], ids=lambda text: text[:24])
def test_an_undamaged_pipeline_gives_steps(text):
    pipeline, report = read_bytes(text.encode(), "it")
    assert report and pipeline.steps


@fuzzed(saved_files, examples=20, least_accepted=0.05)
def test_any_saved_pipeline_is_imported_or_refused(text):
    use(read_bytes(text.encode(errors="replace"), "it"))


@fuzzed(texts, examples=50, least_accepted=0.1)
def test_any_code_protobuf_or_command_is_imported_or_refused(text):
    use(read_bytes(text.encode(errors="replace"), "it"))


@fuzzed(single_transforms, examples=50, least_accepted=0.2)
def test_any_arguments_of_a_transform_are_imported_or_refused(text):
    use(read_bytes(text.encode(errors="replace"), "it"))


@fuzzed(archives, st.booleans(), examples=40, least_accepted=0.1)
def test_any_keras_archive_is_imported_or_refused(data, is_a_file):
    with scratch() as folder:
        (folder / "a.keras").write_bytes(data)
        use(read_file(folder / "a.keras", "it") if is_a_file else read_bytes(data, "it"))
