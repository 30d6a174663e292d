"""Every Keras layer that is read, against Keras: as an object, as a saved config and as code."""

import json
import re

import numpy as np
import pytest

from augment.interop.importing.keras import LAYERS
from augment.interop.importing.sources import read_file, read_object, read_text
from tests.interop.importing.comparing import DRAWS, assert_alike, picture, worst_status

CASES = {
    "exact": [
        "Rescaling(1 / 255)",
        "Rescaling(1 / 127.5, offset=-1)",
        "Normalization(mean=[120, 110, 100], variance=[40000, 50000, 60000])",
        "Resizing(40, 56)",
        "Resizing(40, 56, 'bicubic', antialias=True)",
        "CenterCrop(41, 53)",
        "RandomFlip('horizontal')",
        "RandomFlip()",
        "RandomRotation((0.05, 0.05))",
        "RandomRotation(0.2, 'constant', fill_value=128.0)",
        "RandomTranslation((0.2, 0.2), (-0.13, -0.13), 'nearest')",
        "RandomTranslation(0.1, 0.3)",
        "RandomZoom((0.3, 0.3))",
        "RandomZoom((-0.2, -0.2), (0.25, 0.25), 'constant')",
        "RandomBrightness((0.2, 0.2))",
        "Rescaling(1 / 255), RandomBrightness(0.3, (0, 1))",
        "Rescaling(1 / 255), RandomBrightness((0.002, 0.002))",
        "RandomContrast((0.3, 0.6))",
        "RandomHue(0.4)",
        "RandomColorJitter(brightness_factor=0.2, contrast_factor=0.5, hue_factor=0.2)",
        "RandomColorDegeneration((0.4, 0.4))",
        "RandomGrayscale(0.3)",
        "RandomInvert(0.6)",
        "RandomPosterization((3, 3))",
        "AutoContrast()",
        "GaussianNoise(0.5)",
    ],
    "approximate": [
        "Resizing(40, 40, crop_to_aspect_ratio=True)",
        "Resizing(40, 40, pad_to_aspect_ratio=True)",
        "RandomZoom(0.3)",
        "RandomShear(0.2, 0.1)",
        "RandomSaturation((0.3, 0.6))",
        "RandomSharpness((0.5, 1.0))",
        "Equalization()",
        "RandomGaussianBlur((0.5, 1.0), 7, (0.5, 1.0))",
        "RandomErasing(1.0, (0.1, 0.3), 0.0)",
    ],
}


@pytest.fixture(scope="module")
def keras(tf):
    import keras

    return keras


@pytest.mark.parametrize(("code", "status"), [(code, status) for status, codes in CASES.items() for code in codes])
def test_a_layer_does_what_its_report_says(keras, code, status):
    keras.utils.set_random_seed(0)
    whole = eval(f"Pipeline([{code}])", vars(keras.layers))
    pipeline, report = read_text(json.dumps(keras.saving.serialize_keras_object(whole)), "config.json")
    assert worst_status(report) == status
    batch = np.repeat(
        picture()[None].astype(np.float32), DRAWS if any(step.drawn or step.p < 1 for step in pipeline.steps) else 12, 0
    )
    white = 1 if re.match("Rescaling|Normalization", code) else 255
    for layer in whole.layers:
        batch = layer(batch, training=True)
    assert_alike(pipeline, list(np.asarray(batch) / white), status)
    assert read_object(whole, "it").pipeline == pipeline
    assert read_text(f"keras.Sequential([{code}])", "code").pipeline == pipeline


def test_a_random_crop_is_drawn_as_theirs(keras):
    keras.utils.set_random_seed(0)
    layer = keras.layers.RandomCrop(40, 50)  # It draws once for a batch.
    theirs = [np.asarray(layer(picture(), training=True)) / 255 for _ in range(DRAWS)]
    assert_alike(read_object(layer, "it").pipeline, theirs, "exact")


def test_a_saved_model_gives_the_layers_before_its_first_convolution(keras, tmp_path):
    layers = keras.layers
    augmenting = keras.Sequential([layers.RandomFlip("horizontal"), layers.RandomContrast(0.2)])
    inputs = keras.Input((32, 32, 3))
    x = layers.Rescaling(1 / 255)(layers.Resizing(16, 16)(augmenting(inputs)))
    for layer in (layers.Conv2D(2, 3), layers.ReLU(), layers.Flatten(), layers.Dense(2)):
        x = layer(x)
    keras.Model(inputs, x).save(tmp_path / "model.keras")
    pipeline, report = read_file(tmp_path / "model.keras", "model.keras")
    assert [line.name for line in report.steps] == ["RandomFlip", "RandomContrast", "Resizing", "Rescaling", "Conv2D"]
    assert "only ever raises the contrast" in report.steps[1].note
    assert report.steps[-1][1:] == ("dropped", "It begins the model, which has 4 layers.")
    assert [step.op for step in pipeline.for_eval().steps] == ["resize"]


def test_every_layer_has_a_case():
    named = set(re.findall(r"\w+", str(CASES)))
    assert LAYERS.keys() - named == {"RandomCrop", "RandAugment", "MixUp", "CutMix"}
