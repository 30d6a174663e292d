"""Each op beside the TensorFlow function that it is said to equal."""

import math
import zlib

import numpy as np
import pytest
from PIL import Image, ImageOps

from augment import Sample
from augment.core import random
from augment.ops.resampling import LEGACY_METHODS, METHODS
from augment.pipeline.pipeline import plan_of
from tests.making import TUTORIAL_BOXES, photo, pipeline_of


def noise(height=37, width=53, channels=3, low=-0.5, high=1.5):
    return np.random.default_rng(height).uniform(low, high, (height, width, channels)).astype(np.float32)


def run(image, op, boxes=TUTORIAL_BOXES, **values):
    return pipeline_of({"op": op, **values})(Sample(image, boxes)).image


def assert_close(ours, theirs, tolerance=1e-5):
    np.testing.assert_allclose(ours, np.asarray(theirs), rtol=0, atol=tolerance, strict=True)


CASES = [
    *(("brightness", {"delta": d}, lambda tf, x, d=d: tf.image.adjust_brightness(x, d)) for d in (-0.5, 0.9)),
    *(("contrast", {"factor": f}, lambda tf, x, f=f: tf.image.adjust_contrast(x, f)) for f in (0.5, 5, 100)),
    ("clip", {"low": 0.1, "high": 0.8}, lambda tf, x: tf.clip_by_value(x, 0.1, 0.8)),
    ("normalize", {"mean": 0.5, "std": 0.25}, lambda tf, x: (x - 0.5) / 0.25),
    ("standardize", {}, lambda tf, x: tf.image.per_image_standardization(x)),
    ("gamma", {"gamma": 0.7}, lambda tf, x: tf.image.adjust_gamma(tf.maximum(x, 0), 0.7)),
    ("flip_left_right", {}, lambda tf, x: tf.image.flip_left_right(x)),
    ("flip_up_down", {}, lambda tf, x: tf.image.flip_up_down(x)),
    ("transpose", {}, lambda tf, x: tf.image.transpose(x)),
    *(("quarter_turn", {"turns": k}, lambda tf, x, k=k: tf.image.rot90(x, k)) for k in range(4)),
    *(
        (
            "crop_or_pad",
            {"height": h, "width": w},
            lambda tf, x, h=h, w=w: tf.image.resize_with_crop_or_pad(x, h, w),
        )
        for h, w in ((20, 80), (400, 300), (36, 52), (40, 2))
    ),
    *(("central_crop", {"fraction": f}, lambda tf, x, f=f: tf.image.central_crop(x, f)) for f in (0.25, 0.8, 1)),
    (
        "crop",
        {"top": 3, "left": 5, "height": 20, "width": 48},
        lambda tf, x: tf.image.crop_to_bounding_box(x, 3, 5, 20, 48),
    ),
    (
        "pad",
        {"top": 3, "left": 5, "height": 40, "width": 99},
        lambda tf, x: tf.image.pad_to_bounding_box(x, 3, 5, 40, 99),
    ),
    ("resize_with_pad", {"height": 64, "width": 32}, lambda tf, x: tf.image.resize_with_pad(x, 64, 32)),
    ("resize_shorter", {"size": 74}, lambda tf, x: tf.image.resize(x, [74, 106])),
    ("draw_boxes", {}, lambda tf, x: tf.image.draw_bounding_boxes(x[None], TUTORIAL_BOXES[None], None)[0]),
    *(
        (
            "jpeg_quality",
            {"quality": q},
            lambda tf, x, q=q: tf.image.adjust_jpeg_quality(x, q, "INTEGER_ACCURATE"),
        )
        for q in (0, 30, 100)
    ),
]


@pytest.mark.parametrize("channels", [1, 3])
@pytest.mark.parametrize(("op", "values", "theirs"), CASES, ids=[f"{op}{list(v.values())}" for op, v, _ in CASES])
def test_op_equals_tensorflow(tf, op, values, theirs, channels):
    image = noise(channels=channels)
    assert_close(run(image, op, **values), theirs(tf, tf.constant(image)))


@pytest.mark.parametrize(
    "image", [noise(), noise(low=-2, high=3), photo() * np.float32(1 / 255), np.round(noise() * 2) / 2]
)
def test_hue_and_saturation_equal_tensorflow(tf, image):
    for delta in (-1, -0.5, 0, 0.1, 0.3, 0.6, 0.9, 1):
        assert_close(run(image, "hue", delta=delta), tf.image.adjust_hue(image, delta))
    for factor in (-5, 0, 0.5, 1, 5, 100):
        assert_close(run(image, "saturation", factor=factor), tf.image.adjust_saturation(image, factor))
    assert_close(run(image, "grayscale"), tf.image.grayscale_to_rgb(tf.image.rgb_to_grayscale(image)))


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("channels", [1, 3])
def test_resize_equals_tensorflow(tf, method, channels):
    for before, size in (
        ((37, 53), (180, 267)),
        ((375, 500), (299, 299)),
        ((401, 333), (7, 13)),
        ((1, 5), (3, 1)),
        ((9, 9), (9, 9)),
    ):
        for image in (noise(*before, channels), photo(*before, channels=channels)):
            floats, values = (
                tf.image.convert_image_dtype(image, tf.float32),
                {"height": size[0], "width": size[1], "method": method},
            )
            for antialias in (False, True):
                assert_close(
                    run(image, "resize", antialias=antialias, **values),
                    tf.image.resize(floats, size, method, antialias=antialias),
                )
            if method in LEGACY_METHODS:
                theirs = tf.compat.v1.image.resize_images(floats, size, LEGACY_METHODS.index(method))
                assert_close(run(image, "resize", legacy=True, **values), theirs)


@pytest.mark.parametrize("border", ["constant", "nearest", "reflect"])
def test_rotation_equals_the_projective_transform(tf, border):
    image, angle = noise(), math.radians(33)
    cos, sin, x, y = math.cos(angle), math.sin(angle), 26, 18
    transform = [[cos, -sin, x - cos * x + sin * y, sin, cos, y - sin * x - cos * y, 0, 0]]
    theirs = tf.raw_ops.ImageProjectiveTransformV3(
        images=image[None],
        transforms=transform,
        output_shape=[37, 53],
        fill_value=0.25,
        interpolation="BILINEAR",
        fill_mode=border.upper(),
    )
    assert_close(run(image, "rotate", degrees=33, fill=0.25, border=border), theirs[0])


def test_warps_go_the_way_their_help_says():
    image = noise(20, 20)
    assert_close(run(image, "rotate", degrees=90), np.rot90(image))
    assert_close(run(image, "translate", x=0.25, y=-0.1)[:-2, 5:], image[2:, :-5])
    assert_close(run(image, "scale", factor=0.5)[5:15, 5:15], image.reshape(10, 2, 10, 2, 3).mean((1, 3)))


@pytest.mark.parametrize(
    ("op", "values", "theirs"),
    [
        ("equalize", {}, ImageOps.equalize),
        ("invert", {}, ImageOps.invert),
        ("posterize", {"bits": 3}, lambda picture: ImageOps.posterize(picture, 3)),
        ("solarize", {"threshold": 0.5}, lambda picture: ImageOps.solarize(picture, 128)),
    ],
)
def test_tone_ops_equal_pillow(op, values, theirs):
    assert_close(run(photo(), op, **values) * 255, np.asarray(theirs(Image.fromarray(photo())), np.float32), 1e-3)


def test_the_stream_gives_the_published_vectors():
    assert [random.words(*seed, 1)[0] for seed in ((0, 0), (1, 2), (-1, -1), (42, 2**40))] == [
        0xE79B028E,
        0x41EC0A2C,
        0xAD69450D,
        0xD3A30945,
    ]


def seed_by_the_docs(tf, seed, index, copy, step_id, parameter):
    key = tf.constant(seed, tf.int64)
    for number in (index, copy):
        key = tf.random.stateless_uniform([], tf.stack([key, tf.cast(number, tf.int64)]), None, None, tf.int64)
    return tf.stack([key, zlib.crc32(f"{step_id}/{parameter}".encode())])


@pytest.mark.parametrize(
    ("size", "boxes", "values"),
    [
        ((375, 500), TUTORIAL_BOXES, {"min_object_covered": 0.4}),
        ((375, 500), TUTORIAL_BOXES[:0], {"min_object_covered": 0.9}),
        (
            (100, 1000),
            TUTORIAL_BOXES,
            {"min_object_covered": 0.4, "aspect_ratio_range": [0.3, 3], "max_attempts": 12},
        ),
        ((7, 5), TUTORIAL_BOXES, {"area_range": [0.3, 0.6]}),
    ],
)
def test_draws_and_windows_are_tensorflows_over_1000_seeds(tf, size, boxes, values):
    pipeline = pipeline_of(
        {"op": "brightness", "id": "b", "delta": [-0.3, 0.7]},
        {"op": "posterize", "id": 7, "bits": [2, 6]},
        {"op": "distorted_crop", "id": "d", **values},
        {"op": "crop_or_pad", "height": 9, "width": 11},
        {"op": "random_crop", "id": "r", "height": 4, "width": 5},
        seed=-(2**40),
    )

    def draw(index):
        def seed(*names):
            return seed_by_the_docs(tf, -(2**40), index, index % 3, *names)

        start, extent, _ = tf.image.stateless_sample_distorted_bounding_box(
            [*size, 3], boxes[None], seed("d", "seed"), use_image_if_no_bounding_boxes=True, **values
        )
        places = tf.reshape(tf.range(99), [9, 11, 1])
        return (
            tf.random.stateless_uniform([], seed("b", "delta"), -0.3, 0.7),
            tf.random.stateless_uniform([], seed(7, "bits"), 2, 7, tf.int32),
            *tf.unstack(tf.concat([start[:2], extent[:2]], 0)),
            tf.image.stateless_random_crop(places, [4, 5, 1], seed("r", "seed"))[0, 0, 0],
        )

    for index, theirs in enumerate(tf.data.Dataset.range(1000).map(draw).as_numpy_iterator()):
        light, bits, crop, _, small = plan_of(
            pipeline, Sample(np.empty((*size, 3)), boxes, index=index), index % 3
        ).stages
        first, second = crop.effects[0], small.effects[0]
        assert (
            light.values["delta"],
            bits.values["bits"],
            first.top,
            first.left,
            *first.size,
            second.top * 11 + second.left,
        ) == theirs
