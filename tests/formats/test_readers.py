"""Each annotation format by its own rules."""

import base64
import json
import warnings

import numpy as np
import pytest
from pycocotools import mask as coco_mask

from augment import AugscopeError, open_dataset
from augment.checks.scan import check
from tests.formats.layouts import (
    BOX,
    KITTI_ROW,
    WITH_BOXES,
    YOLO_ROW,
    as_file,
    coco_file,
    cvat_file,
    for_each,
    ids,
    jpeg,
    json_lines,
    labelme_file,
    pictures,
    studio_file,
    studio_result,
)
from tests.making import augscope, folder_of, open_records, pipeline_of, voc
from tfrecord_io import Example, read_records

ONE = {"images/a.jpg": jpeg()}
FLIP = pipeline_of({"op": "flip_left_right"})
SIZE = np.array([48, 64])


def opened(tmp_path, files, **options):
    return open_records(folder_of(tmp_path, files), **options)


def said(dataset):
    return " ".join(finding.reason for finding in dataset.findings)


@pytest.mark.parametrize("format", WITH_BOXES)
def test_every_format_gives_the_box_and_so_does_its_export(tmp_path, export, format):
    dataset = opened(tmp_path / "in", WITH_BOXES[format])
    assert (dataset.contents.format, dataset.findings) == (format, [])
    exported = open_records(export(tmp_path / "in", FLIP))
    for found, box in ((dataset, BOX), (exported, [0.25, 0.5, 0.75, 0.875])):
        assert [(s.boxes.tolist(), s.box_names, s.box_labels.tolist()) for s in found] == [([box], ("cat",), [1])] * 3
        assert check(found).findings == []


def coco_with(**annotation):
    return {"a.json": json.dumps(coco_file("a", **annotation))}


def labelme_with(kind, points, **more):
    return {"a.json": labelme_file("a", [{"label": "cat", "shape_type": kind, "points": points, **more}])}


def cvat_with(shape):
    return {"a.xml": cvat_file(shape, "a")}


def studio_with(*results):
    return {"a.json": studio_file(*results, names="a")}


TRIANGLE = [[8.4, 12.2], [40, 13], [9, 36.7]]
OUTLINES = {
    "COCO": coco_with(segmentation=[np.ravel(TRIANGLE).tolist()]),
    "YOLO": {"labels/a.txt": "0 " + " ".join(map(repr, (TRIANGLE / SIZE[::-1]).ravel().tolist()))},
    "LabelMe": labelme_with("polygon", TRIANGLE),
    "CVAT": cvat_with('<polygon label="cat" points="8.4,12.2;40,13;9,36.7"/>'),
    "Label Studio": studio_with(studio_result("polygonlabels", points=(TRIANGLE / SIZE[::-1] * 100).tolist())),
}


def filled_by_pycocotools(*polygons):
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        return coco_mask.decode(coco_mask.merge(coco_mask.frPyObjects(list(polygons), 48, 64)))


@pytest.mark.parametrize("format", OUTLINES)
def test_a_polygon_keeps_its_vertices_and_is_filled_as_pycocotools_fills_it(tmp_path, format):
    sample = opened(tmp_path, ONE | OUTLINES[format])[0]
    np.testing.assert_allclose(sample.polygons[0][0] * SIZE, np.flip(TRIANGLE, 1), atol=1e-4)
    np.testing.assert_array_equal(sample.instance_masks, [filled_by_pycocotools(np.ravel(TRIANGLE).tolist())])


def test_a_thin_polygon_in_two_pieces_is_pycocotools(tmp_path):
    pieces = [[1, 3, 50, 40, 51, 40, 2, 3], [55, 5, 70, 5, 60, 20]]
    sample = opened(tmp_path, ONE | coco_with(segmentation=pieces))[0]
    np.testing.assert_array_equal(sample.instance_masks, [filled_by_pycocotools(*pieces)])


@pytest.mark.parametrize(
    "files",
    [
        cvat_with('<mask label="cat" rle="0, 576" left="8" top="12" width="24" height="24"/>'),
        labelme_with("mask", [[8, 12], [31, 35]], mask=base64.b64encode(as_file(ids(255)[12:36, 8:32])).decode()),
    ],
)
def test_a_mask_that_is_stored_within_its_box(tmp_path, files):
    sample = opened(tmp_path, ONE | files)[0]
    assert sample.boxes.tolist() == [BOX]
    np.testing.assert_array_equal(sample.instance_masks, [ids()])


# A box of 20 by 10 about (30, 20), turned clockwise by the angle whose sine is 0.6.
DEGREES, TURNED = np.degrees(np.arcsin(0.6)), np.array([[25, 10], [41, 22], [35, 30], [19, 18]])
ROTATED_VOC = f"<robndbox><cx>30</cx><cy>20</cy><w>20</w><h>10</h><angle>{np.arcsin(0.6)}</angle></robndbox>"


@pytest.mark.parametrize(
    "files",
    [
        coco_with(bbox=[20, 15, 20, 10], attributes={"rotation": DEGREES}),
        cvat_with(f'<box label="cat" xtl="20" ytl="15" xbr="40" ybr="25" rotation="{DEGREES}"/>'),
        studio_with(studio_result(x=2500 / 64, y=1000 / 48, width=2000 / 64, height=1000 / 48, rotation=DEGREES)),
        labelme_with("rotation", TURNED.tolist()),
        {"a.xml": f"<annotation><object><name>cat</name>{ROTATED_VOC}</object></annotation>"},
        {"labelTxt/a.txt": " ".join(map(str, TURNED.ravel())) + " large vehicle 0"},
        {"labels/a.txt": "0 " + " ".join(map(str, (TURNED / SIZE[::-1]).ravel()))},
    ],
    ids=["COCO", "CVAT", "Label Studio", "LabelMe", "VOC", "DOTA", "YOLO"],
)
def test_a_turned_box_keeps_its_corners(tmp_path, files):
    sample = opened(tmp_path, ONE | files)[0]
    np.testing.assert_allclose(sample.oriented_boxes[0] * SIZE, TURNED[:, ::-1], atol=1e-4)
    np.testing.assert_allclose(sample.boxes[0] * [*SIZE, *SIZE], [10, 19, 30, 41], atol=1e-4)


@pytest.mark.parametrize(
    ("files", "fields"),
    [
        (coco_with(iscrowd=1, area=441, score=0.5), {"is_crowd": 1, "area": 441, "score": 0.5}),
        (
            {"a.xml": voc().replace("</name>", "</name><difficult>1</difficult><pose>Left</pose>")},
            {"difficult": 1, "pose": "Left"},
        ),
        ({"label_2/a.txt": KITTI_ROW}, {"occluded": 1, "z_3d": 20}),
        ({"a.csv": "file,xmin,ymin,xmax,ymax,tag,age\na.jpg,8,12,32,36,007,3"}, {"tag": "007", "age": 3}),
        (
            cvat_with('<box label="a" xtl="8" ytl="2" xbr="9" ybr="6"><attribute name="lit">true</attribute></box>'),
            {"lit": 1},
        ),
    ],
)
def test_what_a_box_has_beside_its_corners_is_kept(tmp_path, export, files, fields):
    sample = opened(tmp_path / "in", ONE | files)[0]
    assert {name: sample.box_fields[name][0] for name in fields} == fields
    assert open_dataset(export(tmp_path / "in", FLIP))[0].box_fields.keys() >= fields.keys()


@pytest.mark.parametrize(
    ("files", "words"),
    [
        (coco_with(viewpoints=[1, 2]), '"viewpoints" of an annotation'),
        (cvat_with('<polyline label="lane" points="1,2;3,4"/>'), "<polyline>"),
        (labelme_with("point", [[1, 2]]), "point shapes"),
        (studio_with(studio_result("brushlabels", rle=[1])), "brushlabels"),
        ({"a.xml": voc().replace("</name>", "</name><part><name>head</name></part>")}, '"part" of <object>'),
        ({"labels/a.txt": YOLO_ROW, "data.yaml": "names: [cat]\ntrain: images\ntest: gone"}, 'split "test"'),
    ],
)
def test_what_a_reader_leaves_out_is_named(tmp_path, files, words):
    assert words in said(opened(tmp_path, ONE | files))


def test_a_coco_export_has_its_ids_and_areas_and_backgrounds_are_no_fault(tmp_path, export):
    document = coco_file(area=441)
    document["annotations"].pop()
    out = export(folder_of(tmp_path / "in", pictures() | {"instances.json": json.dumps(document)}))
    examples = list(map(Example.parse, read_records(out / "*-of-*")))
    assert [example["image/source_id"][0] for example in examples] == [b"0", b"1", b"2"]
    assert [example["image/object/area"].tolist() for example in examples] == [[441], [441], []]
    assert check(open_records(out)).findings == []


@pytest.mark.parametrize(
    ("entries", "key", "kind"),
    [("images", "id", "bad_annotation"), ("images", "file_name", "repeated_id"), ("annotations", "id", "repeated_id")],
)
def test_a_repeat_in_a_coco_file_is_a_fault(tmp_path, entries, key, kind):
    document = coco_file()
    document[entries][1][key] = document[entries][0][key]
    findings = opened(tmp_path, pictures() | {"a.json": json.dumps(document)}).findings
    assert (kind, "fault") in [(f.kind, f.severity) for f in findings if "more than once" in f.reason]


def test_labelme_joins_a_groups_polygons_and_holds_its_own_picture(tmp_path):
    pieces = [[[8, 12], [12, 12], [8, 20]], [[30, 30], [32, 36], [28, 36]]]
    shapes = [{"label": "cat", "points": points, "group_id": 0, "shape_type": "polygon"} for points in pieces]
    sample = opened(tmp_path, {"a.json": labelme_file("a", shapes, jpeg())})[0]
    assert (sample.image.shape, sample.boxes.tolist(), len(sample.polygons[0])) == ((48, 64, 3), [BOX], 2)


def test_cvats_tracks_go_to_their_frames_and_its_labels_order_the_ids(tmp_path):
    labels = "<meta><task><labels><label><name>dog</name></label><label><name>cat</name></label></labels></task></meta>"
    boxes = "".join(f'<box frame="{n}" outside="{n}" xtl="8" ytl="12" xbr="32" ybr="36"/>' for n in range(2))
    files = {"annotations.xml": f'<annotations>{labels}<track id="4" label="cat">{boxes}</track></annotations>'}
    dataset = opened(tmp_path, files | {f"images/frame_00000{n}.PNG": jpeg(n) for n in range(2)})
    assert [(s.box_labels.tolist(), s.box_fields["track_id"].tolist()) for s in dataset] == [([2], [4]), ([], [])]


def test_label_studios_short_form_and_results_without_a_size(tmp_path):
    value = studio_result()["value"]
    short = [{"image": "/data/local-files/?d=images/a.jpg", "label": [value], "choice": "indoors", "annotation_id": 1}]
    sample = opened(tmp_path, ONE | {"min.json": json.dumps(short)})[0]
    assert (sample.boxes.tolist(), sample.box_names, sample.label_name) == ([BOX], ("cat",), "indoors")


def test_kitti_takes_the_left_camera_and_names_the_rest(tmp_path):
    files = for_each("training/label_2/{}.txt", KITTI_ROW) | for_each("training/calib/{}.txt", "P0: " + "0.0 " * 12)
    for folder in ("training/image_2/", "training/image_3/", "testing/image_2/", "testing/image_3/"):
        files |= pictures(folder)
    dataset = opened(tmp_path, files)
    assert {(s.name[:-6], len(s.boxes)) for s in dataset} == {("training/image_2", 1), ("testing/image_2", 0)}
    assert sorted(len(finding.files) for finding in dataset.findings) == [3, 6]


def yolo_folders(*folders):
    files = {f"images/{folder}/{n}.jpg": jpeg(n) for n, folder in enumerate(folders)}
    return files | {f"labels/{folder}/{n}.txt": YOLO_ROW for n, folder in enumerate(folders)}


@pytest.mark.parametrize(
    "splits",
    [
        "train: [images/north, images/val2007]\nval: images/south",
        "path: /home/me/set\ntrain: [./images/north/, ../images/val2007]\nval: C:\\data\\set\\images\\south",
        "train: first.txt\nval: [images/south]",
    ],
)
def test_data_yaml_decides_folders_and_splits(tmp_path, splits):
    files = yolo_folders("north", "val2007", "south", "spare") | {"data.yaml": f"{splits}\nnames: [cat]"}
    files["first.txt"] = "./images/north/0.jpg\n./images/val2007/1.jpg\n"
    dataset = opened(tmp_path, files)
    assert {part.split: [file.path.stem for file in part.files()] for part in dataset.parts} == {
        "train": ["0", "1"],
        "val": ["2"],
    }
    assert str(tmp_path / "images/spare/3.jpg") in {name for finding in dataset.findings for name in finding.files}


def test_a_runs_predictions_do_not_replace_the_labels(tmp_path):
    files = ONE | {"labels/a.txt": YOLO_ROW, "runs/detect/predict/labels/a.txt": "0 .5 .5 .1 .1"}
    assert opened(tmp_path, files)[0].boxes.tolist() == [BOX]


def test_yolo_classes_that_share_a_name_keep_their_ids(tmp_path):
    files = ONE | {"labels/a.txt": "0 .3 .3 .2 .2\n2 .7 .7 .2 .2", "data.yaml": "names: [crane, dog, crane]"}
    assert opened(tmp_path, files)[0].box_labels.tolist() == [1, 3]


def posed(format, with_pairs=True):
    if format == "YOLO":
        settings = "names: [face]\nkpt_shape: [3, 3]\n" + "flip_idx: [0, 2, 1]" * with_pairs
        return {"labels/a.txt": f"{YOLO_ROW} 0.5 0.3 2 0.75 0.2 2 0.375 0.2 2", "data.yaml": settings}
    document = coco_file("a", keypoints=[32, 9, 2, 48, 9, 2, 24, 9, 2])
    document["categories"][0]["keypoints"] = ["nose", "left_eye", "right_eye"] if with_pairs else ["a", "b", "c"]
    return {"a.json": json.dumps(document)}


@pytest.mark.parametrize("format", ["YOLO", "COCO"])
def test_left_and_right_keypoints_change_places_in_a_mirror(tmp_path, export, format):
    source = folder_of(tmp_path / "in", ONE | posed(format))
    with warnings.catch_warnings(action="error", category=UserWarning):
        for sample in (FLIP(open_dataset(source)[0]), open_dataset(export(source, FLIP))[0]):
            np.testing.assert_allclose(sample.keypoints[0, :, 1], [0.5, 0.625, 0.25])


@pytest.mark.parametrize("format", ["YOLO", "COCO"])
def test_mirroring_keypoints_without_pairs_is_announced(tmp_path, format):
    source = folder_of(tmp_path, ONE | posed(format, with_pairs=False))
    with pytest.warns(UserWarning, match="mirrored with no pairs"):
        FLIP(open_dataset(source)[0])
    assert "flip_pairs" in augscope("export", source, "--pipeline", "detection", "--dry-run").stderr


@pytest.mark.parametrize("written", ["/m/0bt9lr", "Dog"])
def test_a_label_map_beside_voc_decides_ids_by_either_name_and_an_export_keeps_both(tmp_path, export, written):
    label_map = 'item { id: 1 name: "cat" }\nitem { name: "/m/0bt9lr" id: 7 display_name: "Dog" }'
    files = ONE | {"a.xml": voc().replace("cat", written), "label_map.pbtxt": label_map}
    assert opened(tmp_path / "in", files)[0].box_labels.tolist() == [7]
    out = export(tmp_path / "in")
    assert 'id: 7\n  name: "/m/0bt9lr"\n  display_name: "Dog"' in (out / "label_map.pbtxt").read_text()
    assert check(open_records(out)).findings == []


@pytest.mark.parametrize(
    ("table", "classes", "vectors"),
    [
        (
            "filename, cat, dog, bird\na.jpg, 1, 0, 1\nb.jpg, 0, 1, 0\nc.jpg, 0, 0, 0",
            "cat dog bird",
            [[1, 0, 1], [0, 1, 0], [0, 0, 0]],
        ),
        ("image_name,tags\na,haze water\nb,haze\nc,road water", "haze road water", [[1, 0, 1], [1, 0, 0], [0, 1, 1]]),
        (
            "Image Index,Finding Labels\na.jpg,Mass|Edema\nb.jpg,Mass\nc.jpg,Edema",
            "Edema Mass",
            [[1, 1], [0, 1], [1, 0]],
        ),
        ("file,label\na.jpg,cat\na.jpg,dog\nb.jpg,dog\nc.jpg,cat", "cat dog", [[1, 1], [0, 1], [1, 0]]),
        (
            "file;patient_id;yaw;pitch\na.jpg;4;0,5;-2\nb.jpg;4;1;3\nc.jpg;5;2;0",
            "yaw pitch",
            [[0.5, -2], [1, 3], [2, 0]],
        ),
    ],
)
def test_several_labels_or_targets_are_a_vector_that_an_export_keeps(tmp_path, export, table, classes, vectors):
    dataset = opened(tmp_path / "in", pictures() | {"labels.csv": table})
    for found in (dataset, open_records(export(tmp_path / "in", FLIP))):
        assert ([sample.label_vector.tolist() for sample in found], found.classes) == (
            vectors,
            dict(enumerate(classes.split())),
        )
        assert check(found).faults == []


def test_a_name_of_two_words_is_one_class_and_other_columns_are_fields(tmp_path):
    table = "id,labels,age\na,golden retriever,3\nb,black labrador,5\nc,pug,"
    samples = list(opened(tmp_path, pictures() | {"labels.csv": table}))
    assert [(s.label_name, s.label_vector) for s in samples[:2]] == [
        ("golden retriever", None),
        ("black labrador", None),
    ]
    np.testing.assert_array_equal([sample.fields["age"] for sample in samples], [3, 5, np.nan])


def test_an_image_folders_numbers_are_its_ids_and_its_captions_and_masks_are_kept(tmp_path):
    rows = [
        {"file_name": f"{n}.jpg", "label": label, "text": "A cat.", "mask_file_name": f"m/{n}.png"}
        for n, label in zip("abc", (10, 2, -1), strict=True)
    ]
    dataset = opened(tmp_path, pictures() | for_each("m/{}.png", as_file(ids())) | {"metadata.jsonl": json_lines(rows)})
    assert [(s.label, s.fields["text"], s.mask.max()) for s in dataset] == [
        (10, "A cat.", 1),
        (2, "A cat.", 1),
        (None, "A cat.", 1),
    ]


@pytest.mark.parametrize("splits", [["testA", "testB", "trainA", "trainB"], ["holdout", "test", "train"]])
def test_a_split_may_have_any_name_and_keeps_it_in_an_export(tmp_path, export, splits):
    dataset = opened(tmp_path / "in", {f"{split}/{n}.jpg": jpeg(n) for n, split in enumerate(splits)})
    assert (dataset.splits, dataset.classes) == (splits, {})
    assert open_records(export(tmp_path / "in")).splits == splits
    assert len(open_dataset(tmp_path / "in", split=splits[0])) == 1


def test_a_stored_job_still_finds_the_split_that_was_called_other(tmp_path):
    files = {f"{split}/{n}.jpg": jpeg(n) for n, split in enumerate(["holdout", "test", "train"])}
    assert [sample.name for sample in opened(tmp_path, files, split="other")] == ["holdout/0.jpg"]


@pytest.mark.parametrize("cell", ["#DIV/0!", "about 1"])
def test_a_mistyped_target_is_a_fault_of_its_row_and_its_column_stays_a_target(tmp_path, cell):
    dataset = opened(tmp_path, pictures() | {"a.csv": f"file,cat,dog\na.jpg,1E+00,1\nb.jpg,{cell},0\nc.jpg,0,0"})
    assert (dataset[0].label_vector.tolist(), dataset[1].label_vector) == ([1, 1], None)
    assert f'line 3: "{cell}" is not a number' in said(dataset)


def test_files_left_by_labelme_do_not_replace_the_labels_made_from_them(tmp_path):
    assert opened(tmp_path, WITH_BOXES["YOLO"] | {"images/train/a.json": labelme_file("a")}).contents.format == "YOLO"


@pytest.mark.parametrize(
    "table",
    [
        {"meta.csv": "filename,blurry,night\na.jpg,1,0\nd.jpg,0,1"},
        {"metadata.jsonl": json_lines([{"file_name": "cat/a.jpg", "blurry": 1}])},
    ],
)
def test_a_table_that_only_describes_pictures_leaves_them_their_folders_classes(tmp_path, table):
    dataset = opened(tmp_path, pictures("cat/") | {"dog/d.jpg": jpeg(3)} | table)
    assert ([sample.label for sample in dataset], dataset[0].fields["blurry"]) == ([0, 0, 0, 1], 1)


def test_every_one_of_many_cvat_files_is_read(tmp_path):
    files = {f"{n}.jpg": jpeg() for n in range(60)} | {f"job{n}.xml": cvat_file(names=[str(n)]) for n in range(60)}
    assert [len(sample.boxes) for sample in opened(tmp_path, files)] == [1] * 60


def test_a_split_column_may_hold_any_name_and_a_column_of_folds_is_a_field(tmp_path):
    table = "file,label,split\na.jpg,x,{}\nb.jpg,y,{}\nc.jpg,x,{}"
    assert opened(tmp_path / "a", pictures() | {"a.csv": table.format("train", "query", "gallery")}).splits == [
        "train",
        "query",
        "gallery",
    ]
    assert opened(tmp_path / "b", pictures() | {"a.csv": table.format(0, 1, 2)})[2].fields == {"split": 2}


def test_a_class_folder_beside_the_splits_is_no_split(tmp_path):
    names = ["cat/0.jpg", "train/cat/0.jpg", "train/dog/0.jpg", "val/cat/0.jpg"]
    dataset = opened(tmp_path, dict.fromkeys(names, jpeg()))
    assert (dataset.splits, dataset[0].label_name) == (["other", "train", "val"], "cat")


@pytest.mark.parametrize(
    ("names", "splits"),
    [
        (["seg_train/seg_train/{}", "seg_test/seg_test/{}"], ["test", "train"]),
        (["Final_Training/Images/{}", "Final_Test/Images/{}"], ["test", "training"]),
        (["train/{}/images", "val/images"], ["train", "val"]),
    ],
)
def test_folders_of_structure_are_no_classes(tmp_path, names, splits):
    dataset = opened(tmp_path, {f"{name.format(c)}/{c}.jpg": jpeg() for name in names for c in ("sea", "street")})
    assert (dataset.splits, dataset.classes) == (splits, {0: "sea", 1: "street"})


def test_the_user_says_which_columns_are_the_labels(tmp_path):
    table = "Id,Eyes,Blur,Score,Kind,L,T,R,B\n" + "".join(f"{name},1,0,63,cat,8,12,32,36\n" for name in "abc")
    source = folder_of(tmp_path, pictures() | {"train.csv": table})
    assert "--map label_vector=Score" in augscope("inspect", source).stderr
    assert open_dataset(source, map={"label_vector": "Score"})[0].label_vector.tolist() == [63]
    sample = open_dataset(source, map={"box_text": "Kind", "xmin": "L", "ymin": "T", "xmax": "R", "ymax": "B"})[0]
    assert (sample.boxes.tolist(), sample.box_names) == ([BOX], ("cat",))
    assert "no table" in augscope("inspect", source, "--map", "label=Kynd", status=2).stderr.lower()


def test_a_row_that_ends_among_its_labels_is_a_fault(tmp_path):
    assert "line 3: it ends" in said(
        opened(tmp_path, pictures() | {"a.csv": "file,x1s,x2s\na.jpg,1,0\nb.jpg,1\nc.jpg,0,1"})
    )


def test_a_dataset_that_says_it_has_no_sides_gets_no_warning(tmp_path):
    files = posed("YOLO")
    sample = opened(tmp_path, ONE | files | {"data.yaml": files["data.yaml"].replace("2, 1", "1, 2")})[0]
    with warnings.catch_warnings(action="error", category=UserWarning):
        np.testing.assert_allclose(FLIP(sample).keypoints[0, :, 1], [0.5, 0.25, 0.625])


def test_poses_are_not_read_without_the_yaml_that_describes_them(tmp_path):
    with pytest.raises(AugscopeError, match=r"data\.yaml: line 2: .* poses cannot be told from polygons"):
        opened(tmp_path, ONE | posed("YOLO") | {"data.yaml": "names: [a\nkpt_shape: [3, 3]"})


def test_a_yaml_that_cannot_be_read_is_reported_with_its_line(tmp_path):
    dataset = opened(tmp_path, ONE | {"a.txt": "0 .5 .5 .1 .1", "data.yaml": "nc: 1\nnames:\n\t- cat\n"})
    assert any(str(found.message).startswith("line 3: this YAML cannot be read") for found in dataset.findings)


def test_cells_that_were_guessed_to_be_lists_are_noted_and_can_be_single_classes(tmp_path):
    files = pictures() | {"a.csv": "file,labels\na.jpg,red apple\nb.jpg,green apple\nc.jpg,red pepper"}
    assert "map={'label': 'labels'}" in str(opened(tmp_path, files).findings[0].message)
    assert opened(tmp_path, files, map={"label": "labels"})[0].label_name == "red apple"


def test_a_test_folder_that_data_yaml_does_not_mention_stays_a_split(tmp_path):
    files = yolo_folders("train", "test") | {"data.yaml": "train: images/train\nnames: [cat]"}
    assert opened(tmp_path, files).splits == ["test", "train"]
