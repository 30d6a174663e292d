import base64
import json

import numpy as np
import pytest

from augment import AugscopeError
from tests.making import TUTORIAL_BOXES, detection_record, encoded, open_records, photo, write_records
from tfrecord_io.tensor import serialize_tensor


@pytest.fixture
def opened(tmp_path):
    def make(record, count=5, **options):
        return open_records(write_records(tmp_path / "data.tfrecord", [record(n) for n in range(count)]), **options)

    return make


def floats(image):
    return image.astype(np.float32) / 255


def planes(image):
    return image.transpose(2, 0, 1)


LAYOUTS = {
    "no shape": lambda x: {"img_raw": x.tobytes()},
    "channel in the singular": lambda x: {
        "image_raw": x.tobytes(),
        "height": x.shape[0],
        "width": x.shape[1],
        "channel": x.shape[2],
    },
    "meaningless size keys": lambda x: {"a": x.tobytes(), "c": x.shape[0], "b": x.shape[1]},
    "NAME_shape": lambda x: {"tensor": floats(x).tobytes(), "tensor_shape": x.shape},
    "float list": lambda x: {"x": floats(x)},
    "centred floats": lambda x: {"x": floats(x) - 0.5},
    "signed floats": lambda x: {"x": (floats(x) * 2 - 1).tobytes()},
    "floats to 255": lambda x: {"x": x.astype(np.float32).tobytes()},
    "float64": lambda x: {"x": (x / 255).tobytes(), "rows": x.shape[0], "cols": x.shape[1]},
    "int list": lambda x: {"audio": x},
    "int64 bytes": lambda x: {"x": x.astype(np.int64).tobytes()},
    "tensor": lambda x: {"x": serialize_tensor(x)},
    "planar tensor": lambda x: {"x": serialize_tensor(planes(floats(x)))},
    "planar bytes": lambda x: {"x": planes(x).tobytes()},
    "png": lambda x: {"blob": encoded(x, "PNG")},
    "base64 png": lambda x: {"blob": base64.b64encode(encoded(x, "PNG"))},
    "base64 bytes": lambda x: {"blob": base64.urlsafe_b64encode(x.tobytes())},
}


@pytest.mark.parametrize("shape", [(224, 224, 3), (48, 64, 3), (90, 40, 1), (32, 32, 3), (36, 120, 1)], ids=str)
@pytest.mark.parametrize("layout", LAYOUTS)
def test_pixels_are_found_however_they_are_stored(opened, layout, shape):
    images = [photo(*shape[:2], n, shape[2]) for n in range(5)]
    sample = opened(lambda n: LAYOUTS[layout](images[n]) | {"Label": n % 3})[4]
    np.testing.assert_allclose(
        floats(sample.image) if sample.image.dtype == np.uint8 else sample.image,
        floats(images[4]),
        atol=1e-6,
        strict=True,
    )
    assert sample.label == 1


def test_digits_are_28_by_28():
    digits = open_records("sample:digits")
    assert (len(digits), digits[4999].image.shape, [digits[n].label for n in range(10)]) == (
        5000,
        (28, 28, 1),
        list(range(10)),
    )


def test_raw_pictures_of_several_sizes_are_each_inferred(opened):
    sizes = [(40, 60), (64, 48), (40, 60)]
    assert [s.image.shape[:2] for s in opened(lambda n: {"x": photo(*sizes[n], n).tobytes()}, 3)] == sizes


def test_noise_called_an_image_is_taken_for_a_square_and_that_is_said(opened):
    dataset = opened(lambda n: {"image_raw": np.random.default_rng(n).bytes(784), "pixels": 784, "label": n})
    assert dataset[0].image.shape == (28, 28, 1)
    assert "a square is assumed" in dataset.contents.reasons[0]


@pytest.mark.parametrize(
    "values",
    [
        lambda rng, n: rng.normal(size=1024),
        lambda rng, n: rng.bytes(1024),
        lambda rng, n: np.sin(np.arange(16384) * 2 * np.pi * (220 + 30 * n) / 16000) + rng.normal(0, 0.02, 16384),
        lambda rng, n: np.sin(np.arange(16000) * 2 * np.pi * 400 / 16000),
        lambda rng, n: np.cumsum(rng.normal(size=4096)),
        lambda rng, n: rng.integers(0, 30000, 256),
        lambda rng, n: np.full(64, np.nan),
    ],
    ids=["embedding", "quantised", "notes", "tone", "walk", "tokens", "nan"],
)
@pytest.mark.filterwarnings("error")
def test_sound_and_embeddings_are_not_pictures(opened, values):
    assert opened(lambda n: {"data": values(np.random.default_rng(n), n)}).contents.schema.image is None


def test_a_record_of_any_rank_opens(opened):
    dataset = opened(
        lambda n: {
            "scalar": n,
            "vector": [0.1, 0.2, 0.3],
            "matrix": np.ones(6),
            "matrix_shape": [2, 3],
            "tensor": photo().tobytes(),
            "tensor_shape": [48, 64, 3],
        }
    )
    np.testing.assert_array_equal(dataset[0].image, photo())


@pytest.mark.parametrize(
    "store", [np.int64, np.float32, *(lambda v, t=t: v.astype(t).tobytes() for t in ("u1", "f4", "f8", "i8"))]
)
def test_one_hot_labels_become_numbers(opened, store):
    assert [s.label for s in opened(lambda n: {"image": encoded(photo()), "label": store(np.eye(10)[9 - n])})] == [
        9,
        8,
        7,
        6,
        5,
    ]


YX = np.array([48, 64] * 2)


@pytest.mark.parametrize(
    "features",
    [
        {"objects/bbox": TUTORIAL_BOXES, "objects/label": [4, 0]},
        {"bboxes": serialize_tensor(TUTORIAL_BOXES), "labels": serialize_tensor(np.int32([4, 0]))},
        {"boxes_xyxy": (TUTORIAL_BOXES * YX)[:, [1, 0, 3, 2]], "classes": [4, 0]},
        {
            "bbox": np.hstack([TUTORIAL_BOXES[:, 1::-1], TUTORIAL_BOXES[:, :1:-1] - TUTORIAL_BOXES[:, 1::-1]])
            * YX[::-1],
            "category_id": [4, 0],
        },
        dict(zip(("y1", "x1", "y2", "x2"), TUTORIAL_BOXES.T, strict=True)) | {"cls": [4, 0]},
    ],
    ids=lambda features: next(iter(features)),
)
def test_boxes_are_found_in_any_layout(opened, features):
    sample = opened(lambda n: {"image": encoded(photo()), **features})[0]
    np.testing.assert_allclose(sample.boxes, TUTORIAL_BOXES, atol=1e-6)
    assert (sample.box_labels.tolist(), sample.label) == ([4, 0], None)


def test_a_mask_is_told_from_its_picture_whatever_their_names(opened):
    mask = (photo(channels=1) > 128).astype(np.uint8) * 3
    sample = opened(lambda n: {"a": encoded(mask, "PNG"), "b": encoded(photo(), "PNG")})[0]
    np.testing.assert_array_equal(sample.mask, mask[..., 0])
    np.testing.assert_array_equal(sample.image, photo())


def test_two_equal_pictures_are_said_to_be_so_and_the_user_chooses(opened):
    def pair(n):
        return {"left": encoded(photo(), "PNG"), "right": encoded(photo(number=1), "PNG")}

    assert '"right" is an equally good choice' in opened(pair).contents.reasons[0]
    np.testing.assert_array_equal(opened(pair, map={"image": "right"})[0].image, photo(number=1))


def test_shape_and_range_overrule_detection(opened):
    sample = opened(lambda n: {"x": np.arange(24.0)}, shape=(2, 4, 3), range=(0, 46))[0]
    np.testing.assert_allclose(sample.image, np.arange(24).reshape(2, 4, 3) / 46, atol=1e-6)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"map": {"image": "pik"}}, 'Did you mean "pic"'),
        ({"map": {"lable": "pic"}}, 'Did you mean "label"'),
        ({"shape": (5, 5, 3)}, "75 values.*9,216"),
        ({"split": "val"}, "no splits"),
    ],
)
def test_a_wrong_option_is_explained(opened, options, message):
    with pytest.raises(AugscopeError, match=message):
        opened(lambda n: {"pic": photo().tobytes()}, **options)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("labels.txt", "\ufeffcat\r\n\r\nbig dog\r\n"),
        ("label.labels.txt", "cat\nbig dog\n"),
        ("labels.txt", "0:cat\n1:big dog\n"),
        (
            "map.pbtxt",
            "# pets\nitem {\n name: 'cat', id: 0 }\nitem: { id: 1 name: "
            '"/m/0bt9lr" display_name: "big\\040dog" keypoints { id: 5 } }',
        ),
        (
            "features.json",
            json.dumps(
                {
                    "features": {
                        "other": {"names": ["x"]},
                        "label": {"classLabel": {"names": ["cat", "big dog"]}},
                    }
                }
            ),
        ),
    ],
)
def test_class_names_come_from_files_beside_the_records(opened, tmp_path, name, text):
    (tmp_path / name).write_text(text, "utf-8")
    assert [s.label_name for s in opened(lambda n: {"image": encoded(photo()), "label": n}, 2)] == [
        "cat",
        "big dog",
    ]


def test_the_index_is_the_place_in_the_split(tmp_path):
    for name, count in (("train-b.record", 2), ("val.record", 2), ("train-a.record", 3)):
        write_records(tmp_path / name, [detection_record(n) for n in range(count)], "gzip")
    dataset = open_records(tmp_path)
    assert [s.index for s in dataset] == [dataset[n].index for n in range(7)] == [0, 1, 2, 3, 4, 0, 1]
    assert len(open_records(tmp_path, split="validation")) == 2
    with pytest.raises(IndexError, match="7 records"):
        dataset[7]


def test_a_far_record_is_reached_by_headers_alone(tmp_path, monkeypatch):
    from tfrecord_io import reader

    dataset = open_records(write_records(tmp_path / "a", [detection_record(size=(200, 200))] * 500))
    sizes, read_at = [], reader._read_at
    monkeypatch.setattr(
        reader, "_read_at", lambda stream, offset, size: sizes.append(size) or read_at(stream, offset, size)
    )
    assert dataset[400].index == 400
    assert sum(size > 12 for size in sizes) == 1
    assert len(sizes) < 500


@pytest.mark.parametrize("side", [28, 32, 48, 64])
def test_smooth_grey_pictures_have_one_channel(opened, side):
    y, x = np.mgrid[:side, :side] / side
    dataset = opened(lambda n: {"x": np.uint8(170 * x + 40 + 35 * np.sin(3 * y + n)).tobytes()})
    assert dataset[0].image.shape == (side, side, 1)


@pytest.mark.parametrize(
    ("dtype", "store"),
    [("float16", lambda x: x / 255), ("int16", lambda x: x * 8.0 - 1000), ("uint16", lambda x: x * 250.0)],
)
def test_sixteen_bit_types_are_told_apart(opened, dtype, store):
    dataset = opened(
        lambda n: {"x": store(photo(number=n, channels=1)).astype(dtype).tobytes(), "height": 48, "width": 64}
    )
    assert dataset.contents.schema.image.dtype == dtype
    assert np.corrcoef(dataset[0].image.ravel(), photo(channels=1).ravel())[0, 1] > 0.999


def test_the_dtype_can_be_given(opened):
    dataset = opened(lambda n: {"x": np.arange(48, dtype=np.int8).tobytes()}, shape=(4, 4, 3), map={"dtype": "int8"})
    assert dataset.contents.schema.image.dtype == "int8"


def test_boxes_are_found_after_a_run_of_pictures_without_any(opened):
    dataset = opened(lambda n: {k: v for k, v in detection_record(n).items() if n >= 70 or "object" not in k}, 80)
    assert (len(dataset[0].boxes), dataset[75].box_names) == (0, ("cat", "dog"))


def test_a_size_cannot_be_mapped_to_bytes(opened):
    with pytest.raises(AugscopeError, match="cannot be the height"):
        opened(lambda n: {"x": photo().tobytes(), "name": "a"}, map={"height": "name"})
