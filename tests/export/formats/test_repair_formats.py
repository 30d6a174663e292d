"""A mended set is of its own format again."""

import json

import pytest

from augment import AugscopeError
from augment.checks.scan import check
from augment.jobs.repair import RepairRequest
from augment.storage.destination import Folder
from augment.storage.source import Source
from tests.making import (
    augscope,
    coco,
    contents,
    detection_record,
    encoded,
    folder_of,
    open_records,
    photo,
    write_records,
)

ROW = "1 0.500000 0.500000 0.250000 0.500000\n"


@pytest.fixture
def yolo(tmp_path):
    files = {"data.yaml": "train: images/train\nval: images/val\nnames: [cat, dog]"}
    for name, number, rows in (("train/twice", 0, 2 * ROW), ("train/twin", 0, 2 * ROW), ("val/fine", 1, ROW)):
        files |= {f"images/{name}.jpg": encoded(photo(number=number)), f"labels/{name}.txt": rows}
    return folder_of(tmp_path / "in", files | {"images/val/broken.jpg": b"no picture", "labels/val/broken.txt": ROW})


def repair(source, out, *fixes, format):
    request = RepairRequest(source=Source(str(source)), out=str(out), fixes=list(fixes), format=format)
    return request.run(lambda *_: None, lambda _: None)


def test_a_yolo_set_is_mended_in_its_own_format(yolo, tmp_path):
    fixes = "--fix", "drop-repeated-boxes", "--fix", "drop-duplicates"
    lines = augscope("repair", yolo, out := tmp_path / "out", *fixes, "--format", "yolo").stdout.splitlines()
    assert lines[:4] == [
        f"Wrote 2 records as YOLO to {out}.",
        "Left out 1 damaged record.",
        'Applied "Keep only the first of equal boxes" to 1 record.',
        'Applied "Keep only the first record with each image" to 1 record.',
    ]
    assert contents(out / "labels") == {"train/twice.txt": ROW.encode(), "val/fine.txt": ROW.encode()}
    assert contents(out / "images").items() <= contents(yolo / "images").items()
    assert check(open_records(out)).faults == []
    augscope("export", "--job", out / "manifest.json", tmp_path / "again")
    assert contents(tmp_path / "again") == contents(out)


@pytest.mark.parametrize("format", ["tfrecord", "yolo"])
def test_faults_that_the_copy_would_hide_are_told_of(yolo, tmp_path, format):
    assert "No fix mends" not in augscope("repair", yolo, tmp_path / "sound", "--format", format).stdout
    (yolo / "labels/val/fine.txt").write_text("2 0.9 0.5 0.4 0.4")  # It sticks out, so check suggests a repair.
    (yolo / "labels/train/twin.txt").rename(yolo / "labels/train/twin_old.txt")
    found = augscope("check", yolo, status=1).stdout
    assert "class 2 has no name here, but is in the labels of images/val/fine.jpg. Add its name" in found
    assert "or name this file after its image" in found
    for said in (found, augscope("repair", yolo, tmp_path / "out", "--format", format).stdout):
        assert "No fix mends 2 faults of the source (missing image, label map)" in said


def test_a_coco_box_that_is_cut_gets_its_area_anew(tmp_path):
    files = {"a.json": coco(bbox=[40, 8, 40, 10], area=400), "a.jpg": encoded(photo())}
    repair(folder_of(tmp_path / "in", files), tmp_path / "out", "clip-boxes", format="coco")
    (annotation,) = json.loads((tmp_path / "out/annotations/instances_train.json").read_text())["annotations"]
    assert (annotation["bbox"], annotation["category_id"]) == ([40, 8, 24, 10], 5)
    assert annotation["area"] == pytest.approx(240)


def test_a_repair_starts_again_where_one_stopped_and_replaces_nothing_else(yolo, tmp_path, monkeypatch, export):
    def interrupt(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(AugscopeError, match="To start again in the same") as stopped:
        patch.setattr(Folder, "put", interrupt)
        repair(yolo, tmp_path / "mended", format="yolo")
    assert "resume" not in str(stopped.value)
    assert repair(yolo, tmp_path / "mended", format="yolo").what == "3 records as YOLO"
    for taken in (tmp_path / "mended", export(yolo, skip_bad=True)):
        with pytest.raises(AugscopeError, match="already holds files"):
            repair(yolo, taken, format="yolo")


def test_a_class_that_the_label_map_lacks_costs_no_record(tmp_path):
    usual, odd = detection_record(size=(12, 12)), {"image/object/class/label": [1, 7], "image/object/class/text": None}
    write_records(tmp_path / "in/a.record", [usual] * 260 + [detection_record(**odd)])
    folder_of(tmp_path / "in", {"label_map.pbtxt": "item { id: 1 name: 'cat' } item { id: 2 name: 'dog' }"})
    assert repair(tmp_path / "in", tmp_path / "out", format="coco").what == "261 records as COCO"
    assert open_records(tmp_path / "out").box_classes == {1: "cat", 2: "dog", 7: "7"}


def test_a_yolo_set_of_boxes_and_polygons_is_told_how_many_outlines_it_loses(yolo, tmp_path):
    folder_of(yolo, {"labels/val/fine.txt": f"{ROW}1 0.1 0.1 0.5 0.1 0.5 0.5"})
    for words, boxes in (([], 7), (["--split", "val"], 3)):
        told = augscope("repair", yolo, tmp_path / f"out{boxes}", "--format", "yolo", *words).stderr
        assert f"Of the source's {boxes} boxes, 1 has an outline, which is left out." in told
