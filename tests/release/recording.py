"""What each preset gives on each set, through the public library and command line alone.

`python -m tests.release.recording`, with a release installed, prints the file that pins that release.
"""

import contextlib
import hashlib
import io
import json
import sys
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image

from augment import Pipeline, open_dataset
from augment.cli.main import app
from tests.release.sets import COUNT, SOURCES
from tfrecord_io import Example, read_records

PRESETS = ("cifar", "detection", "digits", "eval", "inception", "rand_augment", "segmentation", "trivial_augment")
NO_PIPELINE = "none"
_LONG = 64


def brightness(image):
    """The mean of each quarter. The last bits of a float differ between processors, so pictures are not hashed."""
    values = np.atleast_3d(image) / (255 if image.dtype == np.uint8 else 1)
    quarters = [quarter for half in np.array_split(values, 2) for quarter in np.array_split(half, 2, axis=1)]
    return [list(values.shape), [round(float(quarter.mean(dtype=np.float64)), 5) for quarter in quarters]]


def digest(values):
    values = np.ascontiguousarray(values)
    return f"{values.dtype} {values.shape} {hashlib.sha256(values).hexdigest()[:12]}"


def listed(values):
    """JSON has no NaN."""
    return [None if value != value else round(value, 6) for value in np.ravel(values).tolist()]


def of_sample(sample):
    found = {"image": brightness(sample.image), "index": sample.index}
    found |= {key: getattr(sample, key) for key in ("label", "label_name", "name")}
    found["box_names"] = sample.box_names and list(sample.box_names)
    for describe, keys in ((listed, ("boxes", "box_labels", "keypoints")), (digest, ("mask", "instance_masks"))):
        found |= {key: None if getattr(sample, key) is None else describe(getattr(sample, key)) for key in keys}
    return found


def of_feature(key, values):
    if values.dtype != object:
        return listed(values)
    if key == "image/encoded":
        return brightness(np.array(Image.open(io.BytesIO(values[0]))))
    if key in ("pixels", "image_raw"):
        return brightness(np.frombuffer(values[0], np.uint8).repeat(2).reshape(2, -1))
    if "sha256" in key:  # Of bytes that differ between versions of an encoder.
        return len(values)
    return [_of_bytes(value) for value in values]


def _of_bytes(value):
    if value.startswith(b"\x89PNG"):
        return digest(np.array(Image.open(io.BytesIO(value))))
    return value.decode(errors="replace") if len(value) < _LONG else digest(np.frombuffer(value, np.uint8))


def exported(source, preset, folder):
    job = {"source": {"path": str(source)}, "selection": list(range(COUNT))}
    if preset != NO_PIPELINE:
        job |= {"pipeline": Pipeline.load(preset).to_config(), "copies": 2, "quality": 100}
    (folder / "job.json").write_text(json.dumps(job))
    with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
        app(["export", "--job", str(folder / "job.json"), str(folder / "out")], standalone_mode=False)
    examples = map(Example.parse, read_records(str(folder / "out/*.tfrecords-*")))
    return [{key: of_feature(key, values) for key, values in example.items()} for example in examples]


def record(name, preset, folder):
    source = SOURCES[name](folder / "source")
    dataset = open_dataset(source)
    samples = [dataset[number] for number in range(COUNT)]
    if preset != NO_PIPELINE:
        pipeline = Pipeline.load(preset)
        samples = [*(pipeline(sample, copy=7) for sample in samples), pipeline.for_eval()(samples[0])]
    return {"samples": list(map(of_sample, samples)), "export": exported(source, preset, folder)}


if __name__ == "__main__":
    for name in SOURCES:
        for preset in (NO_PIPELINE, *PRESETS):
            with tempfile.TemporaryDirectory() as scratch:
                found = {"set": name, "preset": preset, **record(name, preset, Path(scratch))}
            sys.stdout.write(json.dumps(found, separators=(",", ":")) + "\n")
