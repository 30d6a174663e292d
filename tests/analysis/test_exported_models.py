"""Models as PyTorch, Keras and scikit-learn export them. Each library's own predictions are the expected values."""

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

from augment import Pipeline, open_dataset
from augment.analysis.models.model_test import run_model_test
from tests.analysis.test_models import quiet
from tests.making import encoded, open_records, pipeline_of, write_records

NAMES = np.array(["six", "nine"])
GAMMA, HALF_TURN = {"op": "gamma", "gamma": [0.9, 1.1]}, {"op": "quarter_turn", "turns": 2}


@pytest.fixture(scope="module")
def digits():
    """Sixes and nines, which a half turn makes into each other."""
    source = open_dataset("sample:digits")
    samples = [sample for sample in map(source.__getitem__, range(0, len(source), 9)) if sample.label in (6, 9)]
    return np.array([sample.image for sample in samples]), np.array([int(sample.label == 9) for sample in samples])


@pytest.fixture(scope="module")
def linear(digits):
    """Weights and a bias, for models that need no training. They are fitted to other records than are tested."""
    fitted = LogisticRegression(C=0.05).fit(flat(digits[0][30:]), digits[1][30:])
    return fitted.coef_.astype(np.float32), fitted.intercept_.astype(np.float32)


@pytest.fixture
def to_onnx():
    """Release 1.20 of skl2onnx imports a class that scikit-learn 1.10 no longer has."""
    return pytest.importorskip("skl2onnx", exc_type=ImportError).to_onnx


def flat(images):
    return images.reshape(len(images), -1).astype(np.float32) / 255


def report_on(tmp_path, images, labels, *steps):
    records = [{"image": encoded(i, "PNG"), "label": label} for i, label in zip(images, labels.tolist(), strict=True)]
    dataset = open_records(write_records(tmp_path / "a", records))
    return run_model_test(dataset, pipeline_of(*steps), str(tmp_path / "m.onnx"), "auto", "auto", 30, quiet)


def assert_scores_as_its_library(tmp_path, digits, predict, names=None):
    images, labels = digits[0][:30], digits[1][:30] if names is None else names[digits[1][:30]]
    found = report_on(tmp_path, images, labels, GAMMA, HALF_TURN)
    assert (found.measure, found.plain) == ("Accuracy", np.mean(predict(images) == labels))
    assert found.steps[1].alone.overall.score == np.mean(predict(images[:, ::-1, ::-1].copy()) == labels)
    assert [step.title for step in found.harmful_steps()] == ["Quarter turn"]


@pytest.mark.parametrize(("names", "zipmap"), [(NAMES, True), (NAMES, False), (None, True)])
def test_scikit_learn_with_text_labels_or_numbers(to_onnx, tmp_path, digits, names, zipmap):
    images, labels = digits
    model = LogisticRegression(C=0.05).fit(flat(images), labels if names is None else names[labels])
    (tmp_path / "m.onnx").write_bytes(to_onnx(model, flat(images[:1]), options={"zipmap": zipmap}).SerializeToString())
    assert_scores_as_its_library(tmp_path, digits, lambda images: model.predict(flat(images)), names)


@pytest.mark.parametrize("names", [NAMES, np.arange(2)])
def test_a_step_that_swaps_classes_is_judged_by_the_new_label(to_onnx, tmp_path, digits, names):
    images, labels = digits[0][:30], digits[1][:30]
    model = LogisticRegression(C=0.05).fit(flat(images), names[labels])
    (tmp_path / "m.onnx").write_bytes(to_onnx(model, flat(images[:1])).SerializeToString())
    found = report_on(tmp_path, images, names[labels], HALF_TURN | {"swap_classes": [names.tolist()]})
    assert found.whole.overall.score == np.mean(model.predict(flat(images[:, ::-1, ::-1])) == names[1 - labels]) > 0.7


def test_a_flat_digits_model_runs_under_the_default_pipeline(to_onnx, tmp_path):
    samples = list(open_dataset("sample:digits"))[::11]
    images = flat(np.array([sample.image for sample in samples]))
    model = LogisticRegression(C=0.05).fit(images, [sample.label for sample in samples])
    (tmp_path / "m.onnx").write_bytes(to_onnx(model, images[:1]).SerializeToString())
    dataset, pipeline = open_records("sample:digits"), Pipeline.load("starter")
    found = run_model_test(dataset, pipeline, str(tmp_path / "m.onnx"), "auto", "auto", 10, quiet)
    assert found.measure == "Accuracy"
    assert "grey pictures of 28×28" in found.fed


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("dynamo", [True, False])
def test_pytorch_with_one_logit(tmp_path, digits, linear, dynamo):
    torch = pytest.importorskip("torch", reason="This test exports a model from PyTorch: pip install torch.")
    model = torch.nn.Sequential(torch.nn.Conv2d(1, 1, 28), torch.nn.Flatten()).eval()
    weights, bias = (torch.tensor(values) / 10 for values in linear)  # Now every logit is below a half.
    model[0].load_state_dict({"weight": weights.reshape(1, 1, 28, 28), "bias": bias})
    torch.onnx.export(model, (torch.zeros(2, 1, 28, 28),), tmp_path / "m.onnx", dynamo=dynamo, verbose=False)

    def predict(images):
        return (model(torch.tensor(images).permute(0, 3, 1, 2) / 255) > 0).numpy().ravel()

    assert_scores_as_its_library(tmp_path, digits, predict)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(("shape", "dtype"), [((28, 28, 1), "uint8"), ((28, 28), "float32")])
def test_keras_with_its_own_rescaling_and_a_sigmoid(tmp_path, digits, linear, shape, dtype):
    import keras

    layers = keras.layers.Rescaling(1 / 255), keras.layers.Flatten(), keras.layers.Dense(1, "sigmoid")
    model = keras.Sequential([keras.Input(shape, dtype=dtype), *layers])
    model.set_weights([linear[0].T, linear[1]])

    def predict(images):
        return np.ravel(model(images.reshape(-1, *shape).astype(dtype))) > 0.5

    predict(digits[0][:1])  # Keras exports only a model that has been called.
    model.export(str(tmp_path / "m.onnx"), format="onnx", verbose=False)
    assert_scores_as_its_library(tmp_path, digits, predict)
