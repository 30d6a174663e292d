"""The libraries whose pipelines are imported. It runs in the judges' environment, and gives H×W×C floats."""

import os
import random
import sys
from pathlib import Path

import numpy as np
from PIL import Image

JUDGES = Path(sys.prefix)


def _seed():
    random.seed(0)
    np.random.seed(0)
    if torch := sys.modules.get("torch"):
        torch.manual_seed(0)
        torch.set_num_threads(1)


def draws(once, count):
    """Stops early for a transform that draws nothing."""
    first = [once() for _ in range(min(count, 40))]
    is_pinned = all(np.array_equal(first[0], other) for other in first)
    return first[:4] if is_pinned else first + [once() for _ in range(count - len(first))]


def _floats(result):
    array = result.numpy().transpose(1, 2, 0) if hasattr(result, "numpy") else np.atleast_3d(np.asarray(result))
    return (array / 255 if array.dtype == np.uint8 else array).astype(np.float32)


def _with_augscope(paths):
    """For its own objects. The judges' packages go first."""
    sys.path += [path for path in paths if path not in sys.path]
    from augment.interop.importing.sources import read_object

    return read_object


def torchvision(code, version, image, count, paths):
    """Its results, its printed text, and what Augscope makes of the object."""
    import torch
    from torchvision import transforms, tv_tensors
    from torchvision.transforms import v2

    library = v2 if version == "v2" else transforms
    whole = eval(f"Compose([{code}])", {**vars(library), "torch": torch, "tv_tensors": tv_tensors})
    pipeline, report = _with_augscope(paths)(whole, "it")
    _seed()
    inputs = [Image.fromarray(image)]
    if "IoU" in code:
        inputs.append(tv_tensors.BoundingBoxes([[16, 16, 56, 48]], format="XYXY", canvas_size=image.shape[:2]))
    return (
        draws(lambda: _floats(whole(*inputs)[0] if inputs[1:] else whole(*inputs)), count),
        str(whole),
        pipeline,
        report,
    )


def albumentations_1(code, image, count, paths):
    """Its results, what it saves, and what Augscope makes of the object."""
    sys.path.insert(0, str(JUDGES / "albumentations-1"))
    import albumentations

    whole = eval(f"Compose([{code}])", vars(albumentations))
    pipeline, _ = _with_augscope(paths)(whole, "it")
    _seed()
    return draws(lambda: _floats(whole(image=image)["image"]), count), albumentations.to_dict(whole), pipeline


def timm(arguments, image, count):
    """As its train.py passes them on."""
    from timm.data import create_transform

    names = {"aa": "auto_augment", "reprob": "re_prob", "remode": "re_mode", "recount": "re_count"}
    names |= {"train_interpolation": "interpolation", "img_size": "input_size"}
    given = {"interpolation": "random", "re_mode": "pixel"} | {names.get(k, k): v for k, v in arguments.items()}
    transform = create_transform(is_training=True, **given)
    _seed()
    return [_floats(transform(Image.fromarray(image))) for _ in range(count)]


def ultralytics_settings(path):
    """As its command line reads them."""
    from ultralytics.cfg import get_cfg
    from ultralytics.utils import YAML

    return vars(get_cfg(overrides=YAML.load(path)))


def ultralytics_classify(path, folder, count):
    from ultralytics.cfg import get_cfg
    from ultralytics.data import ClassificationDataset
    from ultralytics.utils import YAML

    dataset = ClassificationDataset(folder, get_cfg(overrides=YAML.load(path)), augment=True)
    _seed()
    return [_floats(dataset[0]["img"]) for _ in range(count)]


def ultralytics_detect(path, folder, count):
    """Each picture with its boxes as x, y, width and height."""
    from ultralytics.cfg import get_cfg
    from ultralytics.data import YOLODataset
    from ultralytics.utils import YAML

    settings = get_cfg(overrides=YAML.load(path))
    data = {"names": {0: "thing"}, "channels": 3}
    dataset = YOLODataset(img_path=folder, imgsz=settings.imgsz, hyp=settings, data=data, cache="ram")
    _seed()
    items = [dataset[number % len(dataset)] for number in range(count)]
    return [(_floats(item["img"]), item["bboxes"].numpy()) for item in items]


def object_detection(text, image, boxes, count):
    """Each picture with its boxes."""
    sys.path.insert(0, str(JUDGES / "detection-api"))
    # It was compiled for an older protobuf, and written for Keras 2.
    os.environ.update(PROTOCOL_BUFFERS_PYTHON_IMPLEMENTATION="python", TF_USE_LEGACY_KERAS="1")
    import tensorflow as tf
    from google.protobuf import text_format
    from object_detection.builders import image_resizer_builder, preprocessor_builder
    from object_detection.core import preprocessor
    from object_detection.protos import pipeline_pb2

    config = text_format.Merge(text, pipeline_pb2.TrainEvalPipelineConfig())
    options = list(map(preprocessor_builder.build, config.train_config.data_augmentation_options))
    resizer = config.model.ssd.HasField("image_resizer") and image_resizer_builder.build(config.model.ssd.image_resizer)

    @tf.function(autograph="square_crop" in text)  # Only that option needs it, and it is slow.
    def once():
        tensors = {"image": tf.constant(image[None], tf.float32), "groundtruth_boxes": tf.constant(boxes)}
        tensors |= {"groundtruth_classes": tf.ones(len(boxes), tf.int32), "groundtruth_weights": tf.ones(len(boxes))}
        tensors = preprocessor.preprocess(tensors, options)
        result = resizer(tensors["image"][0])[0] if resizer else tensors["image"][0]
        return result / 255, tensors["groundtruth_boxes"]

    tf.random.set_seed(0)
    return [[tensor.numpy() for tensor in once()] for _ in range(count)]
