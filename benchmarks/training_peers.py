"""Each training recipe in the fastest form that its own library allows, on one thread.

The libraries live in two environments, so each function imports its own.
"""

import os
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.harness import Work, keep_freed_memory

MEAN, STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
DEGREES = 25


def _files(folder: str) -> list[Path]:
    return sorted(Path(folder).rglob("*.jpg"))


def decoding_alone(folder: str) -> Work:
    import simplejpeg

    keep_freed_memory()
    files = _files(folder)
    return lambda number: simplejpeg.decode_jpeg(files[number % len(files)].read_bytes())


def with_albumentations(folder: str, jitters: bool, normalizes_in_numpy: bool) -> Work:
    """Its Normalize is slower than a few lines of NumPy, which are no longer the library's own form."""
    os.environ["NO_ALBUMENTATIONS_UPDATE"] = "1"
    import albumentations as album
    import cv2

    cv2.setNumThreads(0)
    decoded = decoding_alone(folder)  # With Augscope's decoder, which is a little faster than OpenCV's.
    jitter = [album.ColorJitter(0.4, 0.4, 0.4, 0.1, p=1)] if jitters else []
    steps = [album.RandomResizedCrop((224, 224)), album.HorizontalFlip(), *jitter]
    if not normalizes_in_numpy:
        whole = album.Compose([*steps, album.Normalize(MEAN, STD)])
        return lambda number: np.ascontiguousarray(whole(image=decoded(number))["image"].transpose(2, 0, 1))

    on_bytes = album.Compose(steps)
    mean, std = (255 * np.float32(values)[:, None, None] for values in (MEAN, STD))
    gain = 1 / std

    def sample(number: int) -> Any:
        planes = np.array(cv2.split(on_bytes(image=decoded(number))["image"]), np.float32)
        planes -= mean
        planes *= gain
        return planes

    return sample


def with_torchvision(folder: str) -> Work:
    """On tensors of bytes, which is faster than on PIL images."""
    import torch
    from torchvision.io import decode_jpeg, read_file
    from torchvision.transforms import InterpolationMode, v2

    keep_freed_memory()
    torch.set_num_threads(1)
    files = [str(file) for file in _files(folder)]
    steps = [
        v2.RandomResizedCrop(176),
        v2.RandomHorizontalFlip(),
        torch.Tensor.contiguous,  # The resize is fastest on interleaved colours, and all that follows on planes.
        v2.TrivialAugmentWide(interpolation=InterpolationMode.BILINEAR),
        v2.ToDtype(torch.float32),  # Left in 0..255, which saves a pass.
        v2.Normalize([255 * value for value in MEAN], [255 * value for value in STD], inplace=True),
        v2.RandomErasing(0.1, inplace=True),
    ]
    transform = v2.Compose(steps)

    @torch.inference_mode()
    def sample(number: int) -> Any:
        return transform(decode_jpeg(read_file(files[number % len(files)]))).contiguous()

    return sample


def with_ultralytics(folder: str, as_floats: bool) -> Work:
    """Its dataset gives bytes, and its trainer makes them floats later, on the model's device."""
    os.environ |= {"YOLO_OFFLINE": "true", "YOLO_AUTOINSTALL": "false", "YOLO_CONFIG_DIR": folder}
    import torch
    from ultralytics.cfg import get_cfg
    from ultralytics.data.dataset import YOLODataset

    keep_freed_memory()
    torch.set_num_threads(1)
    data = YOLODataset(f"{folder}/images", data={"names": {0: "thing"}, "channels": 3}, hyp=get_cfg(), cache="ram")

    def sample(number: int) -> Any:
        item = data[number % len(data)]
        return item | {"img": item["img"].float().div_(255)} if as_floats else item

    return sample


def with_opencv(folder: str, dtype: str) -> Work:
    """The pictures already have the type that it works on, and the result keeps their interleaved colours."""
    import cv2

    keep_freed_memory()
    cv2.setNumThreads(0)
    pictures = [cv2.imread(str(file), cv2.IMREAD_COLOR_RGB) for file in _files(folder)]
    if dtype == "float32":
        pictures = [picture / np.float32(255) for picture in pictures]
    rng = np.random.default_rng(0)

    def sample(number: int) -> Any:
        picture = pictures[number % len(pictures)]
        height, width = picture.shape[:2]
        matrix = cv2.getRotationMatrix2D(((width - 1) / 2, (height - 1) / 2), rng.uniform(-DEGREES, DEGREES), 1)
        return cv2.warpAffine(picture, matrix, (width, height), flags=cv2.INTER_LINEAR)

    return sample
