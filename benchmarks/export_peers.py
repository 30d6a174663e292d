"""The inception export, written as a careful user of tf.data or of Albumentations would write it."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import simplejpeg

from benchmarks.harness import SIDES, timed
from tfrecord_io import Example, RecordWriter, read_records

WARM_UP = 24


def with_tf_data(source: str, out: str, side: int) -> dict[str, float]:
    import tensorflow as tf

    spec = {f"image/object/bbox/{name}": tf.io.FixedLenSequenceFeature([], tf.float32, True) for name in SIDES}
    spec |= {"image/encoded": tf.io.FixedLenFeature([], tf.string)}
    colours = (
        lambda x: tf.image.random_brightness(x, 32 / 255),
        lambda x: tf.image.random_saturation(x, 0.5, 1.5),
        lambda x: tf.image.random_hue(x, 0.2),
        lambda x: tf.image.random_contrast(x, 0.5, 1.5),
    )

    def one_of(branches: list[Callable[[], Any]]) -> Any:
        return tf.switch_case(tf.random.uniform([], 0, len(branches), tf.int32), branches)

    def in_order(image: Any, order: tuple[int, ...]) -> Any:
        for number in order:
            image = colours[number](image)
        return image

    def process(record: Any) -> Any:
        features = tf.io.parse_single_example(record, spec)
        data, boxes = (
            features["image/encoded"],
            tf.stack([features[f"image/object/bbox/{n}"] for n in SIDES], 1),
        )
        start, size, window = tf.image.sample_distorted_bounding_box(tf.io.extract_jpeg_shape(data), boxes[None])
        # Decodes only the crop, with the fast DCT: quicker than we are allowed to be, and not the same pixels.
        crop = tf.io.decode_and_crop_jpeg(data, tf.concat([start[:2], size[:2]], 0), channels=3)
        crop = tf.image.convert_image_dtype(crop, tf.float32)
        image = one_of(
            [lambda m=m: tf.image.resize(crop, [side, side], m) for m in ("bilinear", "nearest", "bicubic", "area")]
        )
        corner, extent = (
            tf.tile(window[0, :, :2], [1, 2]),
            tf.tile(window[0, :, 2:] - window[0, :, :2], [1, 2]),
        )
        boxes = tf.clip_by_value((boxes - corner) / extent, 0, 1)
        mirrored = tf.gather(boxes, [0, 3, 2, 1], axis=1) * [1, -1, 1, -1] + [0, 1, 0, 1]
        image, boxes = tf.cond(tf.random.uniform([]) < 0.5, lambda: (image[:, ::-1], mirrored), lambda: (image, boxes))
        image = one_of([lambda o=o: in_order(image, o) for o in ((0, 1, 2, 3), (1, 0, 3, 2), (2, 3, 0, 1))])
        return tf.io.encode_jpeg(tf.image.convert_image_dtype(image, tf.uint8, saturate=True), quality=95), boxes

    records = tf.data.TFRecordDataset(sorted(map(str, Path(source).iterdir())))
    batches = records.map(process, tf.data.AUTOTUNE).padded_batch(WARM_UP).prefetch(tf.data.AUTOTUNE)

    def export(chosen: Any) -> None:
        with tf.io.TFRecordWriter(out) as writer:
            for images, boxes in chosen.as_numpy_iterator():
                for image, corners in zip(images, boxes, strict=True):
                    writer.write(_example(image, corners))

    export(batches.take(1))
    return timed(lambda: export(batches))


def _example(image: bytes, boxes: Any) -> bytes:
    columns = {f"image/object/bbox/{name}": boxes[:, n] for n, name in enumerate(SIDES)}
    return Example({"image/encoded": image, **columns}).serialize()


def _in_threads(source: str, out: str, process: Callable[[bytes], bytes]) -> dict[str, float]:
    def export(most: int | None) -> None:
        records = islice(read_records(f"{source}/*"), most)
        with ThreadPoolExecutor(os.cpu_count()) as pool, RecordWriter(out) as writer:
            while chunk := list(islice(records, 256)):
                for record in pool.map(process, chunk):
                    writer.write(record)

    export(WARM_UP)
    return timed(lambda: export(None))


def with_albumentations(source: str, out: str, side: int) -> dict[str, float]:
    os.environ["NO_ALBUMENTATIONS_UPDATE"] = "1"
    import albumentations as album
    import cv2

    cv2.setNumThreads(0)
    methods = cv2.INTER_LINEAR, cv2.INTER_NEAREST, cv2.INTER_CUBIC, cv2.INTER_AREA
    crops = [album.RandomResizedCrop((side, side), (0.05, 1), (0.75, 1.33), method) for method in methods]
    steps = [album.OneOf(crops, p=1), album.HorizontalFlip(), album.ColorJitter(32 / 255, 0.5, 0.5, 0.2, p=1)]
    transform = album.Compose(steps, album.BboxParams("albumentations"))

    def process(record: bytes) -> bytes:
        example = Example.parse(record)
        boxes = np.stack([example[f"image/object/bbox/{name}"] for name in ("xmin", "ymin", "xmax", "ymax")], 1)
        # With our codecs, which are faster than OpenCV's.
        result = transform(image=simplejpeg.decode_jpeg(example["image/encoded"][0]), bboxes=boxes)
        encoded = simplejpeg.encode_jpeg(result["image"], 95, colorsubsampling="420")
        return _example(encoded, np.reshape(result["bboxes"], (-1, 4))[:, [1, 0, 3, 2]])

    return _in_threads(source, out, process)


def with_codecs_alone(source: str, out: str, side: int) -> dict[str, float]:
    def process(record: bytes) -> bytes:
        image = simplejpeg.decode_jpeg(Example.parse(record)["image/encoded"][0])
        return bytes(simplejpeg.encode_jpeg(np.ascontiguousarray(image[:side, :side]), 95, colorsubsampling="420"))

    return _in_threads(source, out, process)
