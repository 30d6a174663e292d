"""Each op beside TensorFlow's and Albumentations' equivalent: one thread, one 500×375 float32 picture."""

import os
import timeit
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from augment import Pipeline, Sample
from augment.core.codecs import decode
from augment.core.pixels import as_float
from augment.interop.tensorflow.codegen import generate
from augment.ops import OPS
from augment.ops.declaration import Family
from augment.pipeline.apply import paint
from augment.pipeline.pipeline import plan_of
from benchmarks.harness import BOX, jpegs, keep_freed_memory, report
from tests.making import load_module

_COPIES = 16


def albumentations_ops() -> dict[str, Any]:
    os.environ["NO_ALBUMENTATIONS_UPDATE"] = "1"
    import albumentations as a
    import cv2

    cv2.setNumThreads(0)
    still = {"brightness": (1, 1), "contrast": (1, 1), "saturation": (1, 1), "hue": (0, 0)}
    return {
        "random_crop": a.RandomCrop(224, 224),
        "central_crop": a.CenterCrop(225, 300),
        "crop": a.Crop(0, 0, 224, 224),
        "pad": a.PadIfNeeded(800, 800),
        "resize": a.Resize(224, 224),
        "resize_shorter": a.SmallestMaxSize(256),
        "flip_left_right": a.HorizontalFlip(),
        "flip_up_down": a.VerticalFlip(),
        "transpose": a.Transpose(),
        "quarter_turn": a.RandomRotate90(),
        "rotate": a.Rotate(25),
        "translate": a.Affine(translate_percent=(-0.2, 0.2)),
        "scale": a.Affine(scale=(0.6, 1.4)),
        "shear": a.Affine(shear=(-17, 17)),
        "perspective": a.Perspective(),
        "brightness": a.RandomBrightnessContrast(0.2, 0),
        "contrast": a.ColorJitter(**still | {"contrast": (0.5, 1.5)}),
        "saturation": a.ColorJitter(**still | {"saturation": (0.5, 1.5)}),
        "hue": a.ColorJitter(**still | {"hue": (-0.2, 0.2)}),
        "gamma": a.RandomGamma(),
        "grayscale": a.ToGray(),
        "invert": a.InvertImg(),
        "solarize": a.Solarize(),
        "posterize": a.Posterize(3),
        "equalize": a.Equalize(),
        "autocontrast": a.AutoContrast(),
        "sharpness": a.Sharpen(),
        "channel_shuffle": a.ChannelShuffle(),
        "standardize": a.Normalize(normalization="image"),
        "normalize": a.Normalize(max_pixel_value=1),
        "jpeg_quality": a.ImageCompression(quality_range=(5, 40)),
        "gaussian_blur": a.GaussianBlur(sigma_limit=(1, 4)),
        "gaussian_noise": a.GaussNoise(),
        "cutout": a.CoarseDropout((1, 1), (150, 150), (150, 150)),
        "random_resized_crop": a.RandomResizedCrop((224, 224)),
        "resize_longer": a.LongestMaxSize(640),
        "affine": a.Affine(scale=(0.8, 1.2), translate_percent=(-0.1, 0.1), rotate=(-10, 10)),
        "elastic": a.ElasticTransform(),
        "color_jitter": a.ColorJitter(0.4, 0.4, 0.4, 0.1),
        "hsv_gains": a.HueSaturationValue(),
        "clahe": a.CLAHE(),
        "random_erasing": a.Erasing(),
        "motion_blur": a.MotionBlur((5, 25)),
        "downscale": a.Downscale((0.1, 0.4)),
    }


def milliseconds(run: Callable[[int], object]) -> float:
    return (
        1000 * min(timeit.repeat(lambda: [run(copy) is None for copy in range(_COPIES)], number=1, repeat=4)) / _COPIES
    )


def main() -> None:
    import tensorflow as tf

    keep_freed_memory()
    tf.config.threading.set_intra_op_parallelism_threads(1)
    tf.config.threading.set_inter_op_parallelism_threads(1)
    planes = as_float(decode(jpegs(500, 375, 1)[0]).transpose(2, 0, 1))
    image, boxes = np.ascontiguousarray(planes.transpose(1, 2, 0)), np.array([BOX], np.float32)
    theirs, rows = albumentations_ops(), []

    def ours(pipeline: Pipeline, copy: int) -> object:
        # The copy stands for the new array that the others return; in a pipeline, most ops work in place.
        result = planes.copy()
        for stage in plan_of(pipeline, Sample(image, boxes), copy).stages:
            result = paint(stage, result)
        return as_float(result)

    def traced(pipeline: Pipeline) -> Any:
        augment = load_module(generate(pipeline))["augment"]
        signature = tf.TensorSpec([None, None, 3]), tf.TensorSpec([], tf.int64)
        function = tf.function(lambda x, copy: augment({"image": x}, 0, copy)["image"], signature, autograph=False)
        return function.get_concrete_function()

    # Mixing needs other records, and the ops of boxes touch no pixel.
    for name, op in ((name, op) for name, op in OPS.items() if op.family not in (Family.MIXING, Family.BOXES)):
        pipeline = Pipeline.from_config({"steps": [op.new_step()]})
        graph = traced(pipeline)
        tensors = tf.constant(image), [tf.constant(copy, tf.int64) for copy in range(_COPIES)]
        times = [
            milliseconds(partial(ours, pipeline)),
            milliseconds(lambda c, g=graph, t=tensors: g(t[0], t[1][c])),
        ]
        if name in theirs:
            times.append(
                milliseconds(lambda _, t=theirs[name]: np.ascontiguousarray(t(image=image, force_apply=True)["image"]))
            )
        rows.append([name, *times, *["–"] * (3 - len(times)), "slowest" if times[0] > max(times[1:]) else ""])
    report("Milliseconds for each op", ["Op", "Augscope", "TensorFlow", "Albumentations", ""], rows)


if __name__ == "__main__":
    main()
