"""Nothing of a source is left out in silence."""

import json
import os

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from augment import AugscopeError, open_dataset
from augment.checks.repair import repair
from augment.checks.scan import check
from tests.formats.containers import packing
from tests.formats.layouts import LAYOUTS, WITH_BOXES, YOLO_ROW, coco_file, for_each, jpeg, pictures, png
from tests.fuzz.fuzzing import scratch
from tests.making import augscope, detection_record, encoded, folder_of, open_records, photo, voc, write_records
from tfrecord_io import Example
from tfrecord_io.framing import frame

EVERY_LAYOUT = LAYOUTS | {
    "TFRecord": {f"{n}.tfrecord": frame(Example(detection_record(n)).serialize()) for n in range(2)}
    | {"label_map.pbtxt": 'item { id: 1 name: "cat" } item { id: 2 name: "dog" } item { id: 3 name: "ox" }'},
}
EVERY_LAYOUT |= {
    "WebDataset": {f"{n}.tar": packing.tar(packing.labelled_members([n, n + 2])) for n in range(2)},
    "Parquet": {f"{n}.parquet": packing.parquet({"image": packing.pictures([n]), "label": [n]}) for n in range(2)},
    "idx": {
        "train-images-idx3-ubyte": packing.idx(packing.photos(3)[..., 0]),
        "train-labels-idx1-ubyte": packing.idx(np.uint8([0, 1, 1])),
    },
    "NumPy": {"x_train.npy": packing.npy(packing.photos(3)), "y_train.npy": packing.npy(np.array([0, 1, 1]))},
}
ENDINGS = (".jpg", ".png", ".txt", ".json", ".xml", ".csv", ".yaml", ".ann", ".tfrecord", ".npy", ".tar", "")
CONTENTS = (jpeg(8), png(8), YOLO_ROW, voc(), "{}", "Some words.")


@st.composite
def changes(draw):
    """A layout, the same after one change, and the file that the change was made to, by its names."""
    before = EVERY_LAYOUT[draw(st.sampled_from(list(EVERY_LAYOUT)))]
    old, after = draw(st.sampled_from(list(before))), dict(before)
    folder = draw(st.sampled_from([old.rpartition("/")[0], "", "extra"]))
    stem = draw(st.sampled_from([os.path.splitext(os.path.basename(old))[0], "new"]))  # noqa: PTH119, PTH122
    new = f"{folder}/{stem}{draw(st.sampled_from([*ENDINGS, os.path.splitext(old)[1]]))}".lstrip("/")  # noqa: PTH122
    kind = draw(st.sampled_from(["remove", "empty", *(["add", "rename"] if new not in before else [])]))
    if kind == "add":
        return before, after | {new: draw(st.sampled_from([*CONTENTS, before[old]]))}, kind, [new]
    content = after.pop(old)
    return before, after | {"remove": {}, "empty": {old: b""}, "rename": {new: content}}[kind], kind, [old, new]


def reading_of(folder):
    """All that its samples hold, the files that they are made from, and all that its findings say."""
    dataset = open_records(folder)
    findings, samples = check(dataset).findings, []
    for address in dataset.addresses():
        try:
            samples.append(
                repr(
                    {
                        key: getattr(value, "tolist", lambda v=value: v)()
                        for key, value in vars(dataset.sample(address)).items()
                    }
                )
            )
        except AugscopeError:
            samples.append("unreadable")
    used = {file.name for file in dataset.contents.used_files()}
    return (samples, dataset.splits, dataset.classes, dataset.box_classes), used, repr(findings)


@pytest.mark.long
@settings(max_examples=600, deadline=None, database=None, derandomize=True)
@given(changes())
def test_every_change_to_a_file_shows_in_the_samples_or_is_named(change):
    before, after, kind, names = change
    with scratch() as folder:
        whole, _, _ = reading_of(folder_of(folder / "before", before))
        try:
            shown, used, said = reading_of(folder_of(folder / "after", after))
        except AugscopeError:
            return
        unaccounted = [name for name in after if name not in used and f"after/{name}'" not in said]
        assert unaccounted == []
        # A file that is still read under its new name, or that only repeats another, has lost nothing.
        is_still_read = kind in ("add", "rename") and names[-1] in used and after[names[-1]] in before.values()
        assert shown != whole or any(name.rpartition("/")[2] in said for name in names) or is_still_read


def test_unknown_files_are_named_on_opening_and_in_the_manifest_and_clutter_is_not(tmp_path):
    clutter = dict.fromkeys(["README.txt", "LICENSE", "Thumbs.db", "labels.cache", "._a.jpg", "train.py"], "x")
    source = folder_of(tmp_path / "in", pictures("a/") | for_each("truth/{}.ann", "a cat") | clutter)
    with pytest.warns(UserWarning, match=r"a\.ann: this \.ann file is not read.*b\.ann and truth/c\.ann"):
        open_dataset(source)
    assert "a.ann" in augscope("export", source, tmp_path / "out").stderr
    (finding,) = json.loads((tmp_path / "out/manifest.json").read_text())["findings"]
    assert finding["files"] == [str(source / f"truth/{name}.ann") for name in "abc"]
    assert open_records(tmp_path / "out").findings == []


def test_a_kind_of_picture_that_is_not_read_is_named(tmp_path):
    files = pictures("a/") | {"b/d.jpg": jpeg(3), "b/scan.jp2": encoded(photo(), "JPEG2000")}
    assert [finding.file for finding in open_records(folder_of(tmp_path, files)).findings] == [
        str(tmp_path / "b/scan.jp2")
    ]


def test_a_link_that_leads_nowhere_and_a_folder_that_cannot_be_read_are_faults(tmp_path, monkeypatch):
    folder_of(tmp_path, pictures("ant/") | pictures("cat/") | pictures("shut/"))
    (tmp_path / "bee").symlink_to(tmp_path / "unmounted/bee")
    scan = os.scandir

    def refusing(path):
        if str(path).endswith("shut"):
            raise PermissionError(13, "Permission denied", path)
        return scan(path)

    monkeypatch.setattr(os, "scandir", refusing)
    found = [(finding.file, finding.severity) for finding in open_records(tmp_path).findings]
    assert found == [(str(tmp_path / name), "fault") for name in ("bee", "shut")]


def cut_short(format):
    files = dict(WITH_BOXES[format])
    name = next(name for name in files if not name.endswith(".jpg"))
    return files | {name: files[name].rstrip()[:-12]}, name


@pytest.mark.parametrize("format", WITH_BOXES)
def test_an_annotation_that_cannot_be_read_stops_an_export_unless_it_is_skipped(tmp_path, export, format):
    files, name = cut_short(format)
    with pytest.raises(AugscopeError, match=f"{name}.*Nothing was written.*skip_bad"):
        export(folder_of(tmp_path / "in", files))
    assert not (tmp_path / "out").exists()
    out = export(tmp_path / "in", skip_bad=True)
    assert name in json.loads((out / "manifest.json").read_text())["findings"][0]["file"]
    if name.rpartition("/")[2].startswith("a."):  # The picture of a file of its own is left out, and not left bare.
        assert [len(sample.boxes) for sample in open_dataset(out)] == [1, 1]


TABLE = "file,class,xmin,ymin,xmax,ymax\na.jpg,笑,8,12,32,36\nb.jpg,石,8,12,32,36\nc.jpg,石,8,12,32,36\n"


def test_text_that_is_not_unicode_keeps_its_names_apart_and_names_the_option(tmp_path):
    source = folder_of(tmp_path, pictures() | {"boxes.csv": TABLE.encode("shift_jis")})
    assert len(open_records(source).box_classes) == 2
    said = augscope("check", source).stdout
    assert all(words in said for words in ("Windows-1252", "\\x8fÎ", "--text-encoding"))
    dataset = open_records(source, text_encoding="shift_jis")
    assert ([sample.box_names[0] for sample in dataset], dataset.findings) == (["笑", "石", "石"], [])
    assert "not a text encoding" in augscope("check", source, "--text-encoding", "shift_jsi", status=2).stderr


@pytest.mark.parametrize(
    ("name", "encoding"), [("汽车", "gbk"), ("猫", "gbk"), ("кот", "windows-1251"), ("café", "ISO-8859-1")]
)
def test_a_declared_encoding_is_obeyed(tmp_path, name, encoding):
    text = f'<?xml version="1.0" encoding="{encoding}"?>' + voc().replace("cat", name)
    dataset = open_records(folder_of(tmp_path, {"a.jpg": jpeg(), "a.xml": text.encode(encoding)}))
    assert (dataset[0].box_names, dataset.findings) == ((name,), [])


def test_folders_whose_names_are_not_utf8_stay_apart_and_export(tmp_path, export):
    names = [os.fsdecode(name.encode("gbk")) for name in "狗鸟"]
    source = folder_of(tmp_path / "in", {f"{name}/{n}.jpg": jpeg(n) for n, name in enumerate(names)})
    assert [finding.kind for finding in open_records(source).findings] == ["text_encoding"]
    assert len(set(open_dataset(export(source)).classes.values())) == 2
    assert set(open_dataset(source, text_encoding="gbk").classes.values()) == set("狗鸟")


@pytest.mark.parametrize(
    ("names", "are_alike"),
    [(["Cat", "cat"], True), (["a cat", "a  cat "], True), (["caf\xe9", "cafe\u0301"], True), (["A", "a"], False)],
)
def test_class_names_that_are_nearly_the_same_are_noted(tmp_path, names, are_alike):
    document = coco_file() | {"categories": [{"id": n + 1, "name": name} for n, name in enumerate(names)]}
    dataset = open_records(folder_of(tmp_path, pictures() | {"a.json": json.dumps(document)}))
    assert (len(dataset.box_classes), [f.kind for f in dataset.findings]) == (2, ["similar_names"] * are_alike)


def test_records_may_call_a_class_by_either_name_of_the_label_map(tmp_path):
    names = {"image/object/class/text": ["/m/01yrx", "Dog"]}
    write_records(tmp_path / "a.record", [detection_record(**names)])
    items = 'item { name: "/m/01yrx" id: 1 display_name: "Cat" } item { name: "/m/0bt9lr" id: 2 display_name: "Dog" }'
    assert check(open_records(folder_of(tmp_path, {"label_map.pbtxt": items}))).findings == []


def test_files_that_only_begin_like_clutter_are_named(tmp_path):
    names = ["license_plates.csv", "license_3.txt", "readme_labels.bin"]
    dataset = open_records(folder_of(tmp_path, pictures() | dict.fromkeys(names, "x")))
    assert sorted(finding.file for finding in dataset.findings) == sorted(str(tmp_path / name) for name in names)


def test_a_malformed_file_of_settings_stops_no_export(tmp_path, export):
    assert len(open_dataset(export(folder_of(tmp_path / "in", pictures() | {"config.json": "{'lr': 1}"})))) == 3


def test_labels_that_cannot_be_reached_stop_an_export_and_a_repair_leaves_their_picture_out(tmp_path, export):
    source = folder_of(tmp_path / "in", WITH_BOXES["YOLO"])
    (source / "labels/train/b.txt").unlink()
    (source / "labels/train/b.txt").symlink_to("gone.txt")
    with pytest.raises(AugscopeError, match="Nothing was written"):
        export(source)
    assert repair(open_records(source), str(tmp_path / "mended"), []) == (2, {"damaged": 1})


@pytest.mark.parametrize("format", ["idx", "NumPy"])
def test_a_damaged_array_of_labels_stops_an_export(tmp_path, export, format):
    files = dict(EVERY_LAYOUT[format])
    files[list(files)[1]] = b""
    with pytest.raises(AugscopeError, match="Nothing was written"):
        export(folder_of(tmp_path / "in", files))


def test_a_repair_makes_no_bare_pictures_of_a_set_whose_one_file_is_damaged(tmp_path):
    with pytest.raises(AugscopeError, match="would have no labels"):
        repair(open_records(folder_of(tmp_path / "in", cut_short("COCO")[0])), str(tmp_path / "out"), [])
