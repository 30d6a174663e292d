"""What each annotation format's own tools do, beyond the box itself."""

import json

import numpy as np
import pytest

from augment import RecordError, open_dataset
from tests.making import coco, encoded, folder_of, open_records, photo, voc

IMAGES = dict.fromkeys(["images/a.jpg", "images/b.jpg"], encoded(photo()))
ROW = "0 0.5 0.5 0.2 0.2"


@pytest.mark.parametrize(
    "files",
    [
        {"Annotations/a.xml": voc(), "ImageSets/Main/train.txt": "a\n", "ImageSets/Main/test.txt": "b\n"},
        {"Annotations/a.xml": voc(), "ImageSets/Main/trainval.txt": "a\n", "ImageSets/Main/test.txt": "b\n"},
        {"x.csv": "TRAIN,a.jpg,cat,0.1,0.1,,,0.5,0.5,,\nTEST,b.jpg,cat,0.1,0.1,,,0.5,0.5,,\n"},
        {"x.csv": "image,label,split\na.jpg,cat,train\nb.jpg,dog,test\n"},
        {
            "labels/a.txt": ROW,
            "data.yaml": "names: [cat]\ntrain: first.txt\ntest: ../set/second.txt",
            "first.txt": "./images/a.jpg\n",
            "second.txt": "./images/b.jpg\n",
        },
    ],
)
def test_a_declared_split_is_kept(tmp_path, files):
    assert [sample.name for sample in open_dataset(folder_of(tmp_path, IMAGES | files), split="test")] == [
        "images/b.jpg"
    ]


def test_a_class_found_absent_is_no_label_and_a_second_class_is_kept(tmp_path):
    rows = "ImageID,LabelName,Confidence\na,Dog,0\na,Cat,1\nb,Dog,1\nb,Cat,1\n"
    dataset = open_records(folder_of(tmp_path, IMAGES | {"labels.csv": rows}))
    assert [sample.label_name for sample in dataset] == ["Cat", "Dog"]
    assert [sample.label_vector.tolist() for sample in dataset] == [[1, 0], [1, 1]]


def test_captions_do_not_hide_the_boxes_of_another_file(tmp_path):
    captions = json.dumps({"images": json.loads(coco())["images"], "annotations": [{"image_id": 1, "caption": "A."}]})
    assert len(open_dataset(folder_of(tmp_path, IMAGES | {"a.json": captions, "b.json": coco()}))[0].boxes) == 1


@pytest.mark.parametrize(("used", "names"), [([5, 9], ("crane (5)", "crane (9)")), ([5], ("crane",))])
def test_categories_that_share_a_name_keep_their_ids(tmp_path, used, names):
    document = json.loads(coco()) | {"categories": [{"id": n, "name": "crane"} for n in (5, 9)]}
    document["annotations"] = [document["annotations"][0] | {"category_id": n} for n in used]
    sample = open_dataset(folder_of(tmp_path, IMAGES | {"a.json": json.dumps(document)}))[0]
    assert (sample.box_labels.tolist(), sample.box_names) == (used, names)


def test_a_category_whose_name_is_null_goes_by_its_id(tmp_path, export):
    source = folder_of(tmp_path / "in", {"a.jpg": encoded(photo()), "a.json": coco().replace('"cat"', "null")})
    for folder in (source, export(source, format="coco")):
        sample = open_dataset(folder)[0]
        assert (sample.box_labels.tolist(), sample.box_names) == ([5], ("5",))


def test_retinanets_class_file_orders_the_ids(tmp_path):
    files = {"x.csv": "a.jpg,1,1,9,9,ant\na.jpg,1,1,9,9,cow\n", "classes.csv": "cow,0\nant,1\n"}
    assert open_dataset(folder_of(tmp_path, IMAGES | files)).box_classes == {1: "cow", 2: "ant"}


def test_yolo_names_are_text_from_the_file_that_was_opened(tmp_path):
    files = {"labels/a.txt": ROW, "data.yaml": "names: [other]", "mine.yaml": "names: {0: no, 1: 007}"}
    assert open_dataset(folder_of(tmp_path, IMAGES | files) / "mine.yaml").box_classes == {1: "no", 2: "007"}


def test_a_pose_needs_only_its_shape_and_a_negative_point_is_unseen(tmp_path):
    files = {"labels/a.txt": f"{ROW} 0.25 0.75 -1 -1", "data.yaml": "nc: 1\nkpt_shape: [2, 2]"}
    sample = open_dataset(folder_of(tmp_path, IMAGES | files))[0]
    np.testing.assert_allclose(sample.boxes, [[0.4, 0.4, 0.6, 0.6]], atol=1e-6)
    assert sample.keypoints.tolist() == [[[0.75, 0.25, 2], [-1, -1, 0]]]


def test_a_pose_without_its_shape_is_not_taken_for_a_polygon(tmp_path):
    dataset = open_records(folder_of(tmp_path, IMAGES | {"labels/a.txt": f"{ROW} 0.5 0.5 2 0 0 0"}))
    assert not len(dataset[0].boxes)
    assert "kpt_shape" in dataset.findings[0].reason


def test_frames_of_the_same_name_are_told_apart_by_their_folders(tmp_path):
    files = {f"images/video{n}/0.jpg": IMAGES["images/a.jpg"] for n in range(20)}
    files |= {f"labels/video{n}/0.txt": f"{n} 0.5 0.5 0.2 0.2" for n in range(20)}
    found = {sample.name: sample.box_names for sample in open_dataset(folder_of(tmp_path, files))}
    assert found == {f"images/video{n}/0.jpg": (str(n),) for n in range(20)}


@pytest.mark.parametrize("path", ["../secret.jpg", "{root}/secret.jpg", "file://{root}/secret.jpg", "..\\secret.jpg"])
def test_an_annotation_cannot_name_a_file_outside_its_dataset(tmp_path, path):
    rows = f"a.jpg,1,1,9,9,cat\n{path.format(root=tmp_path)},1,1,9,9,cat\n"
    folder_of(tmp_path, {"secret.jpg": encoded(photo()), "set/a.jpg": encoded(photo()), "set/x.csv": rows})
    for source in ("set", "set/x.csv"):
        dataset = open_records(tmp_path / source)
        assert [sample.name for sample in dataset] == ["a.jpg"]
        assert [finding.kind for finding in dataset.findings] == ["missing_image"]


@pytest.mark.parametrize(
    "files",
    [
        {"a.json": coco(), "b.json": coco(bbox=[1, 1, 5, 5])},
        {"a.csv": "a.jpg,1,1,9,9,cat", "b.csv": "a.jpg,1,1,5,5,dog"},
    ],
)
def test_other_boxes_for_the_same_image_in_a_second_file_are_noted(tmp_path, files):
    (finding,) = open_records(folder_of(tmp_path, {"a.jpg": encoded(photo())} | files)).findings
    assert (finding.kind, finding.reason[:32]) == ("left_out", "its boxes for a.jpg are left out")


def test_one_listed_split_is_enough(tmp_path):
    files = {"labels/a.txt": ROW, "data.yaml": "names: [cat]\nval: val.txt", "val.txt": "images/b.jpg"}
    assert open_dataset(folder_of(tmp_path, IMAGES | files)).splits == ["other", "val"]


def test_an_absurd_stated_size_is_a_fault_of_its_record(tmp_path):
    with pytest.raises(RecordError, match="gives a size of"):
        open_dataset(folder_of(tmp_path, IMAGES | {"a.xml": voc(width=2**63)}))[0]


def test_a_utf16_voc_file_opens_wherever_its_characters_fall(tmp_path):
    for shift in range(2):
        text = voc().replace("</annotation>", f"<!--{' ' * shift}{'🐈' * 3000}--></annotation>")
        folder = folder_of(tmp_path / str(shift), {"a.jpg": encoded(photo()), "a.xml": text.encode("utf-16")})
        assert open_records(folder)[0].box_names == ("cat",)
