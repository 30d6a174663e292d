import base64

import numpy as np
import pytest
from hypothesis import strategies as st

from augment import open_dataset
from augment.formats.tfrecord.schema import DETECTION_API
from augment.formats.tfrecord.schema_detection import DTYPES, ROLES
from augment.storage.source import Source
from tests.fuzz.fuzzing import PIPELINE, damaged, fuzzed, scratch, use
from tests.making import TUTORIAL_BOXES, detection_record, encoded, photo, write_records
from tfrecord_io import Example
from tfrecord_io.tensor import serialize_tensor

PICTURE, GREY = photo(8, 12), photo(8, 12, channels=1)
FILES = [encoded(PICTURE, name) for name in ("JPEG", "PNG", "GIF", "BMP", "WEBP", "TIFF")]
FILES += [encoded(GREY, "PNG"), encoded(GREY.astype(np.uint16), "PNG"), encoded(photo(8, 12, channels=4), "PNG")]
POINTS = dict(zip(DETECTION_API.keypoints, ([0.1, 0.2], [0.3, 0.4], [1, 0]), strict=True))
DETECTED = detection_record(size=(8, 12), **{"image/encoded": FILES[1], "image/format": "png"})
# Each valid record, with the boxes that it holds. All of them hold PICTURE.
VALID = [
    (DETECTED, TUTORIAL_BOXES),
    (DETECTED | POINTS | {"image/object/mask": [FILES[6]] * 2, "image/source_id": "1"}, TUTORIAL_BOXES),
    ({"image_raw": PICTURE.tobytes(), "height": 8, "width": 12, "depth": 3, "label": 1, "mask": GREY.tobytes()}, []),
    (
        {"image": serialize_tensor(PICTURE), "bbox": serialize_tensor(np.float32([[1, 1, 5, 5]])), "classes": [2]},
        [[1 / 8, 1 / 12, 5 / 8, 5 / 12]],
    ),
    ({"x": PICTURE / 255, "shape": [8, 12, 3], "boxes": [0.1, 0.1, 0.5, 0.5]}, [[0.1, 0.1, 0.5, 0.5]]),
    ({"img": FILES[1], "segmentation": FILES[6], "class": "cat", "md5": "0", "format": "png"}, []),
]
ONE_HOT = {"x": PICTURE / 255, "shape": [8, 12, 3], "y": [0.0, 1.0], "boxes": [0.1, 0.1, 0.5, 0.5]}
STARTS = [{}, detection_record(size=(8, 12)), *(record for record, _ in VALID), ONE_HOT]
keys = st.sampled_from(
    [*sorted({key for start in STARTS for key in start}), "", "a", "image/key/sha256", "augscope/index", "'{\n"]
)
arrays = st.builds(
    lambda array, dtype, scale: (array * scale).astype(dtype),
    st.sampled_from([PICTURE, GREY, GREY[..., 0], PICTURE.T, PICTURE[:0], GREY[0, :4], GREY[0, 0, 0], PICTURE[None]]),
    st.sampled_from(DTYPES),
    st.sampled_from([1.0, 0.0, 1 / 255, -1.0, 1e30, np.nan, np.inf]),
)
blobs = st.one_of(
    st.sampled_from(FILES).flatmap(lambda whole: damaged(whole, st.binary(max_size=2))),
    arrays.map(lambda array: array.tobytes()),
    arrays.map(np.asarray).map(serialize_tensor),
    st.binary(max_size=8),
)
features = st.one_of(
    blobs,
    blobs.map(base64.b64encode),
    arrays,
    st.lists(blobs, max_size=3).map(lambda found: np.array(found, object)),
    st.lists(st.sampled_from([0, 1, -1, 3, 8, 12, 2**31, 2**63 - 1, -(2**63)]), max_size=4).map(np.int64),
    st.lists(st.floats(0, 1) | st.floats(width=32), max_size=8).map(np.float32),
)
changes = st.dictionaries(keys, st.none() | features, max_size=3)


@st.composite
def records(draw):
    usual, is_sequence = draw(st.sampled_from(STARTS)) | draw(changes), not draw(st.integers(0, 5))
    made = []
    for own in draw(st.lists(st.just({}) | changes, min_size=1, max_size=3)):
        record = {key: values for key, values in (usual | own).items() if values is not None}
        lists = {key: [record.pop(key)] * draw(st.integers(0, 2)) for key in list(record)[:2] if is_sequence}
        made.append(Example(record, lists).serialize())
    return made


readings = st.just({}) | st.fixed_dictionaries(
    {},
    optional={
        "shape": st.sampled_from([(8, 12, 3), (8, 12, 1), (1, 1, 1)]),
        "range": st.just((-1.0, 1.0)),
        "map": st.dictionaries(st.sampled_from(ROLES), keys | keys.map("{}:xywh".format), max_size=2)
        | st.fixed_dictionaries({"dtype": st.sampled_from(DTYPES)}),
    },
)
options = st.fixed_dictionaries(
    {
        "pipeline": st.sampled_from([PIPELINE.to_config(), None]),
        "encoding": st.sampled_from(["auto", "auto", "jpeg", "png", "raw", "float32"]),
        "balance": st.booleans(),
    }
)


@pytest.mark.parametrize(("record", "boxes"), VALID)
def test_the_valid_records_give_their_picture_and_boxes(tmp_path, record, boxes):
    path = write_records(tmp_path / "in/a.tfrecord", [record])
    (sample,) = open_dataset(path)
    np.testing.assert_allclose(sample.image, PICTURE if sample.image.dtype == np.uint8 else PICTURE / 255, atol=1e-6)
    np.testing.assert_allclose(sample.boxes, np.reshape(boxes, (-1, 4)), atol=1e-6)
    assert use(Source(str(path)), tmp_path, pipeline=PIPELINE.to_config())


@fuzzed(records(), readings, options, examples=200, least_accepted=0.15)
def test_any_records_open_or_are_refused(made, reading, exported):
    with scratch() as folder:
        return use(Source(str(write_records(folder / "in/a.tfrecord", made)), **reading), folder, **exported)
