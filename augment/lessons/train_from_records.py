from functools import cache
from typing import Annotated

import numpy as np

from augment.core.arrays import Array
from augment.core.sample import Sample
from augment.datasets.dataset import open_dataset
from augment.interop.stream import Stream
from augment.lessons.declaration import Curve, Panel, Shown, lesson
from augment.ops.parameters import Number
from augment.pipeline.pipeline import Pipeline

_MEASURES = ("sepal_length", "sepal_width", "petal_length", "petal_width")
_MOST_EPOCHS, _BATCH, _RATE = 60, 8, 0.1


@cache
def _digit() -> Sample:
    return open_dataset("sample:digits")[3]


@cache
def iris_accuracies() -> list[float]:
    """A softmax classifier on batches from the CSV file. Every fifth row is held out."""
    rows = list(Stream.rows("sample:iris").map(lambda row: (np.array([row[key] for key in _MEASURES]), row["label"])))
    train, (test, truth) = [row for n, row in enumerate(rows) if n % 5], next(iter(Stream(rows[::5]).batch(len(rows))))
    mean, deviation = (moment([features for features, _ in train], axis=0) for moment in (np.mean, np.std))

    def inputs(features: Array) -> Array:
        return np.column_stack([(features - mean) / deviation, np.ones(len(features))])

    weights, batches, accuracies = (
        np.zeros((len(_MEASURES) + 1, 3)),
        Stream(train).shuffle(len(train), seed=0).batch(_BATCH),
        [],
    )
    for _ in range(_MOST_EPOCHS):
        for features, labels in batches:
            odds = np.exp(inputs(features) @ weights)
            weights -= (
                _RATE * inputs(features).T @ (odds / odds.sum(axis=1, keepdims=True) - np.eye(3)[labels]) / len(labels)
            )
        accuracies.append(float(np.mean((inputs(test) @ weights).argmax(axis=1) == truth)))
    return accuracies


@lesson(
    10,
    "A small network learns digits from a few thousand pictures. "
    "Does shifting them by a pixel or two in each epoch help?",
    ("No: they are the same digits", "Yes: it does better on digits that it has not seen"),
    right=1,
    offers_trial=True,
    tf="""
    def shifted(record):
        features = tf.io.parse_single_example(record, {{
            "image_raw": tf.io.FixedLenFeature([], tf.string), "label": tf.io.FixedLenFeature([], tf.int64)}})
        digit = tf.reshape(tf.io.decode_raw(features["image_raw"], tf.uint8), [28, 28, 1])
        padded = tf.image.resize_with_crop_or_pad(digit, 28 + 2 * {shift}, 28 + 2 * {shift})
        return tf.image.convert_image_dtype(tf.image.random_crop(padded, [28, 28, 1]), tf.float32), features["label"]

    digits = tf.data.TFRecordDataset("digits.tfrecord.gz", "GZIP").map(shifted).shuffle(10_000).batch(100)
    layers = [tf.keras.layers.Flatten(), tf.keras.layers.Dense(500, "relu"), tf.keras.layers.Dense(10, "softmax")]
    network = tf.keras.Sequential(layers)
    network.compile("adam", "sparse_categorical_crossentropy")
    network.fit(digits, verbose=0)

    rows = tf.data.experimental.CsvDataset("iris.csv", [0.0, 0.0, 0.0, 0.0, 0], header=True)
    rows = rows.map(lambda *row: (tf.stack(row[:4]), row[4])).enumerate()
    train, test = (rows.filter(lambda n, _: (n % 5 == 0) == held).map(lambda _, row: row) for held in (False, True))
    scaling = tf.keras.layers.Normalization()
    scaling.adapt(train.map(lambda features, _: features).batch(150))
    softmax = tf.keras.Sequential([scaling, tf.keras.layers.Dense(3, "softmax", kernel_initializer="zeros")])
    softmax.compile(tf.keras.optimizers.SGD(0.1), "sparse_categorical_crossentropy", metrics=["accuracy"])
    softmax.fit(train.shuffle(150).batch(8).repeat({iris_epochs}), verbose=0)
    result = softmax.evaluate(test.batch(150), verbose=0)[1]
    """,
    uses_picture=False,
)
def train_from_records(
    picture: Sample,
    shift: Annotated[
        int, Number("Pixels that a digit may move.", (0, 8), None, 0, (0, 14), whole=True, drawn=False)
    ] = 2,
    iris_epochs: Annotated[
        int, Number("Passes over the iris table.", (1, 60), limits=(1, _MOST_EPOCHS), whole=True, drawn=False)
    ] = 40,
) -> Shown:
    """Train from records."""
    side = 28 + 2 * shift
    steps = [{"op": "crop_or_pad", "height": side, "width": side}, {"op": "random_crop", "height": 28, "width": 28}]
    pipeline, accuracies = Pipeline.from_config({"steps": steps}), iris_accuracies()[:iris_epochs]
    return Shown(
        [
            "To a network that sees pixels, a digit moved by one pixel is a new example. "
            "Shifts teach it that place does not "
            "matter, until they push the digit out of the frame. Train below to measure that.",
            [Panel(f"Epoch {copy}", pipeline(_digit(), copy), f"Label {_digit().label}") for copy in range(6)],
            "A second example, apart from the digits: the same stages serve a table. A CSV file of iris flowers, "
            "four measurements and a species in each row, is "
            f"shuffled and batched into a softmax classifier. "
            f"After epoch {iris_epochs} it is right on {accuracies[-1]:.0%} of the "
            "held-out rows.",
            Curve("Epoch on the iris table", "Held-out accuracy", accuracies),
        ],
        accuracies[-1],
        steps,
        "sample:digits",
    )
