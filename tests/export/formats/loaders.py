"""Loads exports with the trainers' own libraries. It runs in the judges' environment, which has no Augscope.

A loaded record is a dict. Boxes are left, top, right and bottom, and points are x and y, all in pixels.
"""

import json
import pickle
import sys
import types
from importlib.util import find_spec
from pathlib import Path

import numpy as np


def _run(code, folder):
    """The lines that an export ends with."""
    names = {"folder": folder}
    exec(code, names)
    return names["dataset"]


def _corners(xywh):
    boxes = np.reshape(xywh, (-1, 4))
    return np.hstack([boxes[:, :2], boxes[:, :2] + boxes[:, 2:]])


def load_ultralytics(folder, split):
    import yaml
    from ultralytics.cfg import get_cfg
    from ultralytics.data.dataset import YOLODataset
    from ultralytics.utils.ops import xywh2xyxy, xywhr2xyxyxyxy

    data = yaml.safe_load(Path(folder, "data.yaml").read_text())
    options = {"task": data["task"], "imgsz": 192, "augment": False}
    hyp = get_cfg(overrides={"mask_ratio": 1, "overlap_mask": False})
    dataset = YOLODataset(img_path=f"{folder}/{data[split]}", data=data | {"channels": 3}, hyp=hyp, **options)
    records = []
    for item in (dataset[number] for number in range(len(dataset))):
        image = item["img"].permute(1, 2, 0).numpy()
        size = np.array(image.shape[1::-1])
        record = {"image": image, "names": [data["names"][int(number)] for number in item["cls"].ravel()]}
        boxes = item["bboxes"].numpy()
        if data["task"] == "obb":
            record["corners"] = xywhr2xyxyxyxy(boxes * [*size, *size, 1])
        else:
            record["boxes"] = xywh2xyxy(boxes) * [*size, *size]
        if "masks" in item:
            record["masks"] = item["masks"].numpy()[: len(boxes)] > 0
        if "keypoints" in item:
            record["points"] = item["keypoints"].numpy() * [*size, 1]
        records.append(record)
    return records


def load_coco(folder, code):
    dataset, records = _run(code, folder), []
    for image, annotations in (dataset[number] for number in range(len(dataset))):
        records.append(
            {
                "image": np.array(image),
                "names": [dataset.coco.cats[found["category_id"]]["name"] for found in annotations],
                "boxes": _corners([found["bbox"] for found in annotations]),
                "masks": [dataset.coco.annToMask(found) > 0 for found in annotations if found["segmentation"]],
                "points": [np.reshape(found.get("keypoints", []), (-1, 3)) for found in annotations],
                "areas": [found["area"] for found in annotations],
                "crowds": [found["iscrowd"] for found in annotations],
            }
        )
    return records


def coco_score(file, kind):
    """Of the annotations, taken for results against themselves."""
    from pycocotools.coco import COCO
    from pycocotools.cocoeval import COCOeval

    truth = COCO(file)
    shapes = {"bbox": lambda found: found["bbox"], "segm": truth.annToRLE}
    key = "segmentation" if kind == "segm" else kind
    results = [
        {"image_id": found["image_id"], "category_id": found["category_id"], key: shapes[kind](found), "score": 1}
        for found in truth.anns.values()
    ]
    evaluation = COCOeval(truth, truth.loadRes(results), kind)
    for step in (evaluation.evaluate, evaluation.accumulate, evaluation.summarize):
        step()
    return float(evaluation.stats[0])


def load_image_folder(folder, code):
    dataset = _run(code, folder)
    return [{"image": np.array(image), "name": dataset.classes[label]} for image, label in dataset]


def load_webdataset(folder, code):
    """Each record as the export's own lines give it."""
    return [[np.array(value) if hasattr(value, "getpixel") else value for value in one] for one in _run(code, folder)]


def load_hugging_face(folder, code):
    dataset = _run(code, folder)
    pictures = [name for name, feature in dataset.features.items() if type(feature).__name__ == "Image"]
    rows = [row | {name: np.array(row[name]) for name in pictures} for row in dataset]
    return json.loads(json.dumps(dataset.features.to_dict())), rows


def make_tfds(folder, names):
    """A small dataset as TensorFlow Datasets itself writes one, from the pickled examples in `folder`."""
    import tensorflow_datasets as tfds

    examples = pickle.loads(Path(folder, "examples.pickle").read_bytes())

    class Painted(tfds.core.GeneratorBasedBuilder, skip_registration=True):
        VERSION = tfds.core.Version("1.2.3")

        def _info(self):
            objects = {"bbox": tfds.features.BBoxFeature(), "label": tfds.features.ClassLabel(names=names)}
            features = {
                "image": tfds.features.Image(shape=examples[0]["image"].shape),
                "image/filename": tfds.features.Text(),
                "objects": tfds.features.Sequence(objects),
            }
            return tfds.core.DatasetInfo(builder=self, features=tfds.features.FeaturesDict(features))

        def _split_generators(self, _):
            return {"train": self._generate_examples(examples[2:]), "test": self._generate_examples(examples[:2])}

        def _generate_examples(self, chosen):
            for number, example in enumerate(chosen):
                boxes = [{"bbox": tfds.features.BBox(*box), "label": label} for box, label in example["objects"]]
                yield number, example | {"objects": boxes}

    (builder := Painted(data_dir=folder)).download_and_prepare()
    return str(builder.data_dir)


def load_tfds(folder, code):
    import tensorflow_datasets as tfds

    info = tfds.builder_from_directory(folder).info
    names = info.features["objects"]["label"].names if "objects" in info.features else None
    sizes = {name: split.num_examples for name, split in info.splits.items()}
    return sizes, names, list(_run(code, folder).as_numpy_iterator())


def load_model_garden(folder, code):
    # The packages' own __init__ files import every model, and with them dozens of libraries.
    root = Path(find_spec("official").origin).parent
    for name in ("official.vision", "official.vision.dataloaders"):
        package = sys.modules[name] = types.ModuleType(name)
        package.__path__ = [str(root.parent / name.replace(".", "/"))]
    from official.vision.dataloaders.tf_example_decoder import TfExampleDecoder

    return list(_run(code, folder).map(TfExampleDecoder(include_mask=True).decode).as_numpy_iterator())
