"""The inception export, written as an expert in tf.data or in Albumentations would write it for speed."""

import os
import random
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import simplejpeg

from benchmarks.harness import SIDES, Work, keep_freed_memory
from tfrecord_io import Example, RecordWriter, read_records
from tfrecord_io.protos import SequenceExampleMessage as Message

_IMAGE, _LABELS = "image/encoded", "image/object/class/label"
_CORNERS = [f"image/object/bbox/{side}" for side in SIDES]
_BATCH = 100


def _serializer(side: int) -> Callable[[bytes, Iterable[Sequence[float]], Iterable[int]], bytes]:
    """Gives a function that makes a record. It cuts the boxes to the picture, and drops those that leave it."""
    constants = Example({"image/format": "jpeg", "image/height": side, "image/width": side}).serialize()

    def serialize(image: bytes, boxes: Iterable[Sequence[float]], labels: Iterable[int]) -> bytes:
        message = Message.FromString(constants)
        features = message.context.feature
        features[_IMAGE].bytes.value.append(image)
        for (top, left, bottom, right), label in zip(boxes, labels, strict=True):
            box = max(top, 0), max(left, 0), min(bottom, 1), min(right, 1)
            if box[0] < box[2] and box[1] < box[3]:
                features[_LABELS].int64.value.append(label)
                for key, value in zip(_CORNERS, box, strict=True):
                    features[key].float.value.append(value)
        return message.SerializeToString()

    return serialize


def _inception_in_tensorflow(tf: Any, data: Any, boxes: Any, side: int) -> tuple[Any, Any, Any]:
    """Gives the JPEG, the crop's window, and whether it is mirrored. Pixels stay in 0..255, which saves two passes."""
    lows, highs = np.float32([[0, 0, 0, -32, 0.5, -0.2, 0.5], [4, 2, 3, 32, 1.5, 0.2, 1.5]])
    choices, amounts = tf.split(tf.random.uniform([7]) * (highs - lows) + lows, [3, 4])
    method, mirrored, order = tf.unstack(tf.cast(choices, tf.int32))
    brightness, saturation, hue, contrast = tf.unstack(amounts)
    colours = (
        lambda x: x + brightness,
        lambda x: tf.raw_ops.AdjustSaturation(images=x, scale=saturation),
        lambda x: tf.raw_ops.AdjustHue(images=x, delta=hue),
        lambda x: tf.raw_ops.AdjustContrastv2(images=x, contrast_factor=contrast),
    )

    def in_order(image: Any, numbers: tuple[int, ...]) -> Any:
        for number in numbers:
            image = colours[number](image)
        return image

    start, size, window = tf.image.sample_distorted_bounding_box(tf.io.extract_jpeg_shape(data), boxes[None])
    # Decodes only the crop, with the fast DCT: quicker than we are allowed to be, and not the same pixels.
    crop = tf.io.decode_and_crop_jpeg(data, tf.concat([start[:2], size[:2]], 0), channels=3)
    methods, orders = ("bilinear", "nearest", "bicubic", "area"), ((0, 1, 2, 3), (1, 0, 3, 2), (2, 3, 0, 1))
    resizes = [lambda m=m: tf.cast(tf.image.resize(crop, [side, side], m), tf.float32) for m in methods]
    resized = tf.switch_case(method, resizes)
    coloured = tf.switch_case(order, [lambda o=o: in_order(resized, o) for o in orders])
    levels = tf.cast(tf.maximum(tf.minimum(coloured, 255.0), 0.0), tf.uint8)  # Quicker than saturate_cast.
    image = tf.switch_case(mirrored, [lambda: levels, lambda: tf.reverse(levels, [1])])
    return tf.io.encode_jpeg(image, quality=95), window, mirrored


def with_tf_data(source: str, out: str, side: int, workers: int) -> Work:
    import tensorflow as tf

    keep_freed_memory()
    tf.config.threading.set_intra_op_parallelism_threads(1)
    tf.config.threading.set_inter_op_parallelism_threads(1)
    spec = {key: tf.io.FixedLenSequenceFeature([], tf.float32, True) for key in _CORNERS}
    spec |= {_IMAGE: tf.io.FixedLenFeature([], tf.string), _LABELS: tf.io.FixedLenSequenceFeature([], tf.int64, True)}

    def parse(records: Any) -> Any:
        features = tf.io.parse_example(records, spec)
        return features[_IMAGE], tf.stack([features[key] for key in _CORNERS], -1), features[_LABELS]

    def process(data: Any, boxes: Any, labels: Any) -> Any:
        return *_inception_in_tensorflow(tf, data, boxes, side), boxes, labels

    # Every record of the source has as many boxes, so nothing is padded.
    parsed = tf.data.TFRecordDataset(sorted(map(str, Path(source).iterdir()))).batch(_BATCH).map(parse).unbatch()
    if workers == 1:
        batches = parsed.map(process).batch(_BATCH)
    else:
        batches = parsed.map(process, workers).batch(_BATCH).prefetch(2)
    options = tf.data.Options()
    options.threading.private_threadpool_size = workers
    options.autotune.enabled = False  # It would run a plain map in parallel.
    batches, serialize = batches.with_options(options), _serializer(side)

    def export(_: int) -> None:
        with tf.io.TFRecordWriter(out) as writer:
            for images, windows, mirrored, boxes, labels in batches.as_numpy_iterator():
                corner, extent = windows[:, 0, :, :2], windows[:, 0, :, 2:] - windows[:, 0, :, :2]
                moved = (boxes - np.tile(corner, 2)) / np.tile(extent, 2)
                moved[mirrored == 1, :, 1::2] = 1 - moved[mirrored == 1, :, ::-2]
                for record in map(serialize, images, moved.tolist(), labels.tolist()):
                    writer.write(record)

    return export


def _record_by_record(source: str, out: str, workers: int, process: Callable[[Any], bytes]) -> Work:
    keep_freed_memory()
    pool = ThreadPoolExecutor(workers)

    def results(records: Iterator[Any]) -> Iterator[bytes]:
        if workers == 1:
            yield from map(process, records)
            return
        while chunk := list(islice(records, _BATCH)):
            yield from pool.map(process, chunk)

    def export(_: int) -> None:
        records = (Message.FromString(record).context.feature for record in read_records(f"{source}/*"))
        with RecordWriter(out) as writer:
            for record in results(records):
                writer.write(record)

    return export


class _Decoder(threading.local):
    """Augscope's decoder, which is faster than OpenCV's. Each thread keeps its buffer, so large ones stay mapped."""

    buffer = np.empty(0, np.uint8)

    def __call__(self, data: bytes) -> np.ndarray:
        height, width, *_ = simplejpeg.decode_jpeg_header(data)
        if len(self.buffer) < height * width * 3:
            self.buffer = np.empty(height * width * 3, np.uint8)
        return simplejpeg.decode_jpeg(data, buffer=self.buffer)


def with_albumentations(source: str, out: str, side: int, workers: int) -> Work:
    """Calls the transforms one by one, since Compose's checks of boxes cost more than the crop and the flip."""
    os.environ["NO_ALBUMENTATIONS_UPDATE"] = "1"
    import albumentations as album
    import cv2

    cv2.setNumThreads(0)
    methods = cv2.INTER_LINEAR, cv2.INTER_NEAREST, cv2.INTER_CUBIC, cv2.INTER_AREA
    crops = [album.RandomResizedCrop((side, side), (0.05, 1), (0.75, 1.33), method) for method in methods]
    flip, jitter = album.HorizontalFlip(), album.ColorJitter(32 / 255, 0.5, 0.5, 0.2, p=1)
    decode, serialize, x_first = _Decoder(), _serializer(side), [1, 0, 3, 2]

    def process(features: Any) -> bytes:
        boxes = np.array([features[_CORNERS[number]].float.value[:] for number in x_first], np.float32).T
        moved = flip(**random.choice(crops)(image=decode(features[_IMAGE].bytes.value[0]), bboxes=boxes))
        image = simplejpeg.encode_jpeg(jitter(image=moved["image"])["image"], 95, colorsubsampling="420")
        return serialize(image, moved["bboxes"][:, x_first].tolist(), features[_LABELS].int64.value)

    return _record_by_record(source, out, workers, process)


def with_codecs_alone(source: str, out: str, side: int, workers: int) -> Work:
    decode = _Decoder()

    def process(features: Any) -> bytes:
        image = decode(features[_IMAGE].bytes.value[0])
        return simplejpeg.encode_jpeg(np.ascontiguousarray(image[:side, :side]), 95, colorsubsampling="420")

    return _record_by_record(source, out, workers, process)
