import datetime
import io

import numpy as np
import pytest
from PIL import Image, ImageOps

from augment import AugscopeError, open_dataset
from tests.formats.containers.packing import PETS, faults, jpeg, mask, parquet, pictures
from tests.making import encoded, folder_of, open_records, photo

TRAIN = "data/train-00000-of-00001.parquet"
IMAGE = {"image": {"_type": "Image"}}


def opened(tmp_path, columns, features=None, **options):
    return open_records(folder_of(tmp_path, {TRAIN: parquet(columns, features)}), **options)


def labelled(numbers, labels, names=PETS, **options):
    return parquet({"image": pictures(numbers), "label": labels}, IMAGE | {"label": names}, **options)


def test_pictures_labels_and_fields(tmp_path):
    day = datetime.date(2024, 5, 6)
    columns = {"image": pictures(range(2)), "label": [1, 0], "age": [3.5, None], "tags": [["a", "b"], []]}
    first, second = dataset = opened(tmp_path, columns | {"day": [day, day]}, IMAGE | {"label": PETS})
    assert [(s.name, s.label, s.label_name) for s in dataset] == [("0.jpg", 1, "dog"), ("1.jpg", 0, "cat")]
    assert [first.fields[key] for key in ("age", "day")] == [3.5, b"2024-05-06"]
    assert (first.fields["tags"].tolist(), len(second.fields["age"])) == ([b"a", b"b"], 0)
    assert (dataset.splits, list(dataset.findings)) == (["train"], [])


def test_a_table_without_metadata_is_read_by_content(tmp_path):
    dataset = opened(tmp_path, {"blob": [jpeg(0), jpeg(1)], "class": [4, 5]})
    assert [(sample.image.shape, sample.label) for sample in dataset] == [((48, 64, 3), 4), ((48, 64, 3), 5)]


def test_minus_one_is_no_label_however_many_test_files_come_first(tmp_path):
    files = {f"data/test-0000{n}-of-00005.parquet": labelled([n + 2], [-1]) for n in range(5)}
    dataset = open_dataset(folder_of(tmp_path, files | {TRAIN: labelled([0, 1], [0, 1])}))
    assert [sample.label_name for sample in dataset] == [None] * 5 + ["cat", "dog"]
    assert dataset[0].label is None


@pytest.mark.parametrize(
    ("names", "splits"),
    [
        (["default/train/0000.parquet", "default/validation/0000.parquet"], ["train", "validation"]),
        (["pets_test.parquet", "pets_train.parquet"], ["test", "train"]),
        (["digits/extra-00000-of-00001.parquet", "digits/test-00000-of-00001.parquet"], ["extra", "test"]),
        (["pets-00000-of-00001.parquet"], []),
        (["data/extra-00000-of-00001-ab12.parquet", TRAIN], ["extra", "train"]),
    ],
)
def test_splits_come_from_names(tmp_path, names, splits):
    assert open_dataset(folder_of(tmp_path, dict.fromkeys(names, labelled([0], [0])))).splits == splits


def test_of_two_class_columns_the_user_may_choose(tmp_path):
    columns = {"image": pictures([0]), "artist": [1], "style": [0]}
    features = IMAGE | {"artist": PETS, "style": {"_type": "ClassLabel", "names": ["pop"]}}
    assert opened(tmp_path, columns, features)[0].label_name == "dog"
    (sample,) = opened(tmp_path, columns, features, map={"label": "style"})
    assert (sample.label_name, sample.fields["artist"]) == ("pop", 1)


@pytest.mark.parametrize("kind", ["Sequence", "List"])
def test_several_labels_become_a_vector(tmp_path, kind):
    features = IMAGE | {"labels": {"_type": kind, "feature": PETS}}
    dataset = opened(tmp_path, {"image": pictures(range(3)), "labels": [[1], [0, 1], []]}, features)
    assert [sample.label_vector.tolist() for sample in dataset] == [[0, 1], [1, 1], [0, 0]]
    assert dataset.classes == {0: "cat", 1: "dog"}


@pytest.mark.parametrize("as_structs", [False, True])
@pytest.mark.parametrize(
    ("bbox", "area"),
    [([8, 6, 16, 12], None), ([8, 6, 16, 12], 192), ([8, 6, 24, 18], 192)],
    ids=["COCO's order", "with its area", "corners, as the area tells"],
)
def test_objects_give_boxes_and_their_classes(tmp_path, as_structs, bbox, area):
    one = {"bbox": bbox, "category": 1, "id": 77} | ({"area": area} if area else {})
    rows = [[]] * 60 + [[one, one | {"category": 0}], [one]]
    inner = {"bbox": {"_type": "Sequence", "feature": {"_type": "Value"}}, "category": PETS}
    objects = rows if as_structs else [{key: [found[key] for found in row] for key in one} for row in rows]
    features = IMAGE | {"objects": [inner] if as_structs else {"_type": "Sequence", "feature": inner}}
    dataset = opened(tmp_path, {"image_id": range(62), "image": pictures(range(62)), "objects": objects}, features)
    assert dataset[60].boxes.tolist() == [[0.125, 0.125, 0.375, 0.375]] * 2
    assert (dataset[60].box_names, dataset[61].box_labels.tolist()) == (("dog", "cat"), [1])
    assert (dataset[60].box_fields["objects/id"].tolist(), dataset[60].label, len(dataset[0].boxes)) == (
        [77, 77],
        None,
        0,
    )


def test_attributes_of_boxes_are_not_their_class(tmp_path):
    faces = [{"bbox": [[8, 6, 16, 12]], "blur": [1], "expression": [0]}]
    (sample,) = opened(
        tmp_path, {"image": pictures([0]), "faces": faces}, {"faces": [{"blur": PETS, "expression": PETS}]}
    )
    assert (len(sample.boxes), sample.box_names, sample.box_fields["faces/expression"].tolist()) == (1, None, [0])


def test_corners_are_known_by_not_fitting_as_sizes(tmp_path):
    (sample,) = opened(tmp_path, {"image": pictures([0]), "objects": [{"bbox": [[32.0, 24.0, 48.0, 36.0]]}]})
    assert sample.boxes.tolist() == [[0.5, 0.5, 0.75, 0.75]]


@pytest.mark.parametrize("column", ["annotation", "label"])
def test_a_second_picture_column_is_the_mask(tmp_path, column):
    masks = [{"bytes": encoded(mask(n), "PNG"), "path": f"{n}.png"} for n in range(2)]
    sample = opened(tmp_path, {"pixel_values": pictures(range(2)), column: masks})[1]
    np.testing.assert_array_equal(sample.mask, mask(1))
    assert (sample.name, sample.label) == ("1.jpg", None)


@pytest.mark.parametrize("orientation", [3, 6, 8])
def test_a_picture_is_turned_as_pillow_turns_it(tmp_path, orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    data = encoded(photo(), exif=exif)
    (sample,) = opened(tmp_path, {"image": [{"bytes": data, "path": None}]}, IMAGE)
    np.testing.assert_allclose(sample.image, np.array(ImageOps.exif_transpose(Image.open(io.BytesIO(data)))), atol=2)


def test_rows_are_found_in_any_order_across_row_groups(tmp_path):
    dataset = open_dataset(folder_of(tmp_path, {TRAIN: labelled(range(330), [0] * 330, row_group_size=150)}))
    numbers = [329, 149, 150, 64, 63, 0, 300, 215]
    assert [dataset[n].name for n in numbers] == [f"{n}.jpg" for n in numbers]


def test_a_cut_file_and_a_missing_one_are_faults(tmp_path):
    whole = labelled([0, 1], [0, 1])
    folder_of(tmp_path, {"train-00000-of-00003.parquet": whole, "train-00002-of-00003.parquet": whole[:-50]})
    found = {(fault.kind, fault.file[-22:-17]) for fault in faults(tmp_path)}
    assert found == {("missing_shard", "00001"), ("truncated", "00002")}
    with pytest.raises(AugscopeError, match=r"damaged or cut short.*Fetch it again"):
        open_dataset(tmp_path / "train-00002-of-00003.parquet")


def test_files_with_other_classes_do_not_merge(tmp_path):
    digits = {"_type": "ClassLabel", "names": ["zero", "one"]}
    (fault,) = faults(folder_of(tmp_path, {"a.parquet": labelled([0], [0]), "b.parquet": labelled([1], [0], digits)}))
    assert (fault.file, fault.kind) == (str(tmp_path / "b.parquet"), "label_map")
