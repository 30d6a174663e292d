import io
import json
import re
import zipfile

from hypothesis import strategies as st

from augment.storage.source import Source
from tests.fuzz.fuzzing import ODD_NUMBERS, ODD_WORDS, PIPELINE, changed, damaged, fuzzed, scratch, use
from tests.making import coco, detection_record, encoded, folder_of, photo, voc
from tfrecord_io import Example
from tfrecord_io.framing import frame

IMAGE = {"images/a.jpg": encoded(photo())}
RECORD = {"a.tfrecord": frame(Example(detection_record(**{"image/class/label": 1})).serialize())}
DATASETS = [
    IMAGE | {"a.json": coco(segmentation=[[8, 12, 32, 12, 32, 36]], keypoints=[16, 24, 2], iscrowd=0)},
    IMAGE | {"a.json": coco(segmentation={"counts": [72, 3000], "size": [48, 64]})},
    IMAGE | {"a.json": coco(segmentation={"counts": "0PP3", "size": [48, 64]})},
    IMAGE | {"a.xml": voc(), "ImageSets/Main/val.txt": "a\n"},
    IMAGE | {"labels/a.txt": "0 0.5 0.5 0.2 0.2\n1 0.1 0.1 0.5 0.1 0.5 0.5\n", "classes.txt": "cat\ndog\n"},
    IMAGE
    | {"labels/a.txt": "0 0.5 0.5 0.2 0.2 0.5 0.5 2", "data.yaml": "names: {0: cat}\nkpt_shape: [1, 3]\nval: a.txt"},
    IMAGE | {"a.csv": "filename,width,height,class,xmin,ymin,xmax,ymax\na.jpg,64,48,cat,8,12,32,36\n"},
    IMAGE | {"a.csv": 'image;bbox;label\na;"[8, 12, 24, 24]";cat\n', "class-descriptions.csv": "cat,Cat\n"},
    IMAGE | {"a.csv": "a.jpg,8,12,32,36,cat\n", "classes.csv": "cat,0\n"},
    IMAGE | {"a.csv": "TRAIN,a.jpg,cat,0.1,0.2,,,0.5,0.7,,\n"},
    IMAGE | {"a.csv": "image,label,confidence\na.jpg,cat,1\n"},
    {"a.csv": "sep=,\nlength,kind,label\n1.5,x,1\n2,y,0\n"},
    RECORD | {"label_map.pbtxt": "item { id: 1 name: 'c\\141t' display_name: \"Cat\" }", "labels.txt": "1 cat\n"},
    RECORD | {"features.json": json.dumps({"features": {"label": {"classLabel": {"names": ["a", "b"]}}}})},
]
words = st.sampled_from([*ODD_WORDS, *map(str, ODD_NUMBERS), *",;\t<>[]{}:#&*!"])


@st.composite
def reworded(draw, text):
    parts = re.split(r"([\w.]+)", text)
    for _ in range(draw(st.integers(1, 3))):
        parts[draw(st.sampled_from(range(1, len(parts), 2)))] = draw(words)
    return "".join(parts)


@st.composite
def datasets(draw):
    files = dict(draw(st.sampled_from(DATASETS)))
    name = draw(st.sampled_from([name for name, content in files.items() if isinstance(content, str)]))
    texts = damaged(files[name], words) | reworded(files[name])
    text = draw(texts | changed(json.loads(files[name])).map(json.dumps) if name.endswith("json") else texts)
    files[name] = text.encode(draw(st.sampled_from(["utf-8", "utf-8", "utf-16", "cp1252"])), "replace")
    if draw(st.integers(0, 7)):
        return files
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    data = bytearray(packed.getvalue())
    for place in draw(st.lists(st.integers(-200, 40), max_size=3)):  # Its tables are at the two ends.
        data[place % len(data)] = draw(st.integers(0, 255))
    return {"a.zip": bytes(data)}


@fuzzed(datasets(), examples=200)
def test_any_annotations_open_or_are_refused(files):
    with scratch() as folder:
        path = folder_of(folder / "in", files) / ("a.zip" if "a.zip" in files else "")
        use(Source(str(path)), folder, pipeline=PIPELINE.to_config())
