import gzip
import zipfile

import numpy as np
import pytest
from PIL import Image

from augment import AugscopeError, RecordError, open_dataset
from augment.core.codecs import decode
from augment.datasets.opening import open_source
from augment.datasets.record_set import FIRST
from augment.storage.source import Source
from tests.making import coco, detection_record, encoded, folder_of, open_records, photo, voc, write_records

BOX = [0.25, 0.125, 0.75, 0.5078125]  # x 8..32.5 and y 12..36 on a picture 64 wide and 48 high


HEADER = "filename,class,xmin,ymin,xmax,ymax\n"
ANNOTATIONS = {
    "coco": {"notes/instances.json": coco()},
    "coco with a BOM": {"a.json": "\ufeff" + coco()},
    "voc": {"notes/A.XML": voc()},
    "voc with decimal commas": {"a.xml": voc(box=(8, 12, "32,5", 36))},
    "voc with no size": {"a.xml": voc(0, 0)},
    "yolo": {"labels/a.txt": "1 0.31640625 0.5 0.3828125 0.5\n", "data.yaml": "names: {0: dog, 1: cat}"},
    "yolo from Windows": {
        "labels/a.txt": "\r\n0\t0,31640625\t0,5\t0,3828125\t0,5\r\n",
        "classes.txt": "\ufeffcat\r\n",
    },
    "csv": {"b.csv": HEADER + "a.jpg,cat,8,12,32.5,36\n"},
    "csv from a spreadsheet": {
        "b.csv": (
            "\ufeffMy "
            "boxes;;;;;\r\n;;;;;\r\nFileName;Class;XMin;YMin;XMax;YMax\r\n\r\nC:\\data\\images\\A.JPG;cat;8;12;32,5;36\r\n"
        )
    },
    "csv with tabs in UTF-16": {"b.tsv": (HEADER + "a.jpg,cat,8,12,32.5,36\n").replace(",", "\t").encode("utf-16")},
    "csv pasted from a chat": {"b.csv": f"```csv\n{HEADER}a.jpg,cat,\uff18,12,32.5,36\n```\n"},
    "csv with no header": {"b.csv": "images/a.jpg,8,12,32.5,36,cat\n"},
    "csv with sizes": {"b.csv": "image,label,x,y,width,height\na.jpg,cat,8,12,24.5,24\n"},
    "csv with a list": {"b.csv": 'image_id,width,height,bbox,class\na,64,48,"[8, 12, 24.5, 24]",cat\n'},
    "csv in fractions with no set": {"b.csv": "gs://b/a.jpg,cat,0.125,0.25,,,0.5078125,0.75,,\n"},
    "coco with a caption on its box": {"a.json": coco(caption="A cat.")},
    "csv in fractions": {"b.csv": "TRAIN,gs://b/a.jpg,cat,0.125,0.25,,,0.5078125,0.75,,\n"},
}


@pytest.mark.parametrize("kind", ANNOTATIONS)
def test_every_format_and_dialect_gives_the_same_box(tmp_path, kind):
    folder = folder_of(tmp_path, {"images/a.jpg": encoded(photo()), **ANNOTATIONS[kind]})
    for source in (folder, folder / next(iter(ANNOTATIONS[kind]))):
        dataset = open_records(source)
        assert (len(dataset), dataset[0].boxes.tolist(), dataset[0].box_names, dataset.findings) == (
            1,
            [BOX],
            ("cat",),
            [],
        )
        assert dataset[0].box_labels[0] >= 1


def test_an_ambiguous_number_and_an_absent_image_are_named_and_the_rest_opens(tmp_path):
    rows = 'a.jpg,cat,8,12,32.5,36\na.jpg,cat,"1,234",12,32,36\ngone.jpg,cat,1,2,3,4\n'
    dataset = open_records(folder_of(tmp_path, {"a.jpg": encoded(photo()), "b.csv": HEADER + rows}))
    assert dataset[0].boxes.tolist() == [BOX]
    assert "line 3: the comma in" in dataset.findings[0].reason
    assert 'line 4: it names the image "gone.jpg"' in str(dataset.findings[1])


@pytest.mark.parametrize(
    "shape",
    [
        [[8, 12, 32, 12, 32, 36, 8, 36]],
        {"size": [48, 64], "counts": [8 * 48 + 12, *[24, 24] * 23, 24, 12 + 32 * 48]},
        {"size": [48, 64], "counts": "\\<h0h0" + "0" * 45 + "d_1"},
    ],
    ids=["polygon", "runs", "packed runs"],
)
def test_coco_masks_cover_their_pixels(tmp_path, shape):
    sample = open_records(
        folder_of(tmp_path, {"a.jpg": encoded(photo()), "a.json": coco(segmentation=shape, keypoints=[16, 24, 2])})
    )[0]
    expected = np.zeros((1, 48, 64), np.uint8)
    expected[0, 12:36, 8:32] = 1
    np.testing.assert_array_equal(sample.instance_masks, expected)
    assert sample.keypoints.tolist() == [[[0.5, 0.25, 2]]]


def sideways_jpeg():
    """Upright, it is 48 wide and 64 high, with a white block at x 12..36 and y 8..32."""
    stored, exif = np.zeros((48, 64, 3), np.uint8), Image.Exif()
    stored[12:36, 8:32], exif[0x0112] = 255, 6
    return encoded(stored, exif=exif, quality=100)


@pytest.mark.parametrize("xml", [voc(64, 48, (8, 12, 32, 36)), voc(48, 64, (12, 8, 36, 32))], ids=["stored", "upright"])
def test_boxes_stay_on_their_object_in_a_rotated_photo(tmp_path, xml):
    sample = open_records(folder_of(tmp_path, {"a.jpg": sideways_jpeg(), "a.xml": xml}))[0]
    paint = np.argwhere(sample.image[..., 0] > 128)
    assert (sample.boxes[0] * [64, 48, 64, 48]).tolist() == [*paint.min(0), *paint.max(0) + 1] == [8, 12, 32, 36]


@pytest.mark.parametrize(
    "data",
    [
        sideways_jpeg(),
        encoded(photo(), progressive=True),
        encoded(photo(channels=4), "PNG"),
        *(encoded(photo(), name) for name in ("GIF", "BMP", "WEBP")),
    ],
    ids=lambda data: data[:4].hex(),
)
def test_images_in_records_are_what_tensorflow_decodes(tf, tmp_path, data):
    theirs = (
        tf.io.decode_jpeg(data, dct_method="INTEGER_ACCURATE")
        if data[0] == 255
        else tf.io.decode_image(data, expand_animations=False)
    )
    np.testing.assert_array_equal(open_records(write_records(tmp_path / "a", [{"image": data}]))[0].image, theirs)


def test_a_cmyk_jpeg_is_what_tensorflow_decodes(tf, tmp_path):
    Image.fromarray(photo()).convert("CMYK").save(tmp_path / "a.jpg")
    theirs = tf.io.decode_jpeg((tmp_path / "a.jpg").read_bytes(), 3, dct_method="INTEGER_ACCURATE")
    np.testing.assert_array_equal(open_records(tmp_path / "a.jpg")[0].image, theirs)


def test_folders_name_splits_and_classes(tmp_path):
    names = ["train/dog/1.jpg", "train/cat/1.png", "val/dog/2", "train/cat/.hidden.jpg"]
    dataset = open_records(folder_of(tmp_path, dict.fromkeys(names, encoded(photo()))))
    assert [(s.name, s.label, s.index) for s in dataset] == [
        ("train/cat/1.png", 0, 0),
        ("train/dog/1.jpg", 1, 1),
        ("val/dog/2", 1, 0),
    ]


def test_a_class_called_train_is_not_a_split(tmp_path):
    dataset = open_records(folder_of(tmp_path, dict.fromkeys(["train/1.jpg", "truck/1.jpg"], encoded(photo()))))
    assert (dataset.splits, dataset.classes) == ([], {0: "train", 1: "truck"})


def test_a_plain_table_opens_as_records_with_no_image(tmp_path):
    dataset = open_records(folder_of(tmp_path, {"t.csv": "length;kind;label\n5,1;setosa;0\n4,9;other;2\n"}) / "t.csv")
    example = dataset.record(FIRST).example
    assert (len(dataset), dataset.contents.schema.image, dataset[1].label) == (2, None, 2)
    assert (example["length"][0], example["kind"][0]) == (np.float32(5.1), b"setosa")


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.tfrecord", b"", "is empty"),
        ("a.tfrecord", "version https://git-lfs.github.com/spec/v1\noid sha256:00\n", "Git LFS pointer"),
        ("a.jpg", "version https://git-lfs.github.com/spec/v1\noid sha256:00\n", "Git LFS pointer"),
        ("a.record", "<!DOCTYPE html><html>", "web page"),
        ("a.txt", "Some notes, and no more.", "neither an image nor a TFRecord"),
        ("a.gz", gzip.compress(b"Some notes, and no more.", mtime=0), "neither an image nor a TFRecord"),
        ("a.zip", b"PK\x03\x04 and then nothing", "damaged zip"),
        ("a.json", coco(), 'names the image "a.jpg"'),
        ("a.json", coco()[:-9], "line 1: .*Mend the JSON"),
    ],
)
def test_what_cannot_be_opened_is_named(tmp_path, name, content, message):
    with pytest.raises(AugscopeError, match=f"{name}.*{message}|{message}"):
        open_records(folder_of(tmp_path / "deep/down", {name: content}) / name)


def test_a_mistyped_path_gets_a_suggestion(tmp_path):
    write_records(tmp_path / "train.record", [detection_record()])
    with pytest.raises(AugscopeError, match=r'nothing at .*trian.record. Did you mean "train.record"'):
        open_records(tmp_path / "trian.record")


def test_names_in_a_zip_cannot_leave_it(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.write(write_records(tmp_path / "r", [detection_record()]), "x")
        archive.writestr("../../up.record", (tmp_path / "r").read_bytes())
    assert [part.name for part in open_records(tmp_path / "a.zip").parts] == ["up.record", "x"]


def test_reading_stays_within_the_given_folders(tmp_path):
    folder_of(tmp_path, {"secret/s.jpg": encoded(photo()), "root/set/a.jpg": encoded(photo())})
    root = tmp_path / "root"
    (root / "link").symlink_to(tmp_path / "secret")
    (root / "set/b.jpg").symlink_to(tmp_path / "secret/s.jpg")
    assert [s.name for s in open_source(Source(".", within=(str(root),)))] == ["set/a.jpg"]
    for path in (
        "../secret",
        "link",
        "link/s.jpg",
        "set/b.jpg",
        str(tmp_path / "secret"),
        "*/s.jpg",
        "*/../../secret/*",
        "memory://a",
    ):
        with pytest.raises(AugscopeError, match=r"outside|nothing at|switched off"):
            open_source(Source(path, within=(str(root),)))


def test_a_class_called_train_keeps_its_label_inside_the_split(tmp_path):
    names = ["train/train/1.jpg", "train/truck/1.jpg", "val/train/1.jpg"]
    dataset = open_records(folder_of(tmp_path, dict.fromkeys(names, encoded(photo()))))
    assert [sample.label_name for sample in dataset] == ["train", "truck", "train"]


def test_labels_never_go_to_a_namesake_in_another_split(tmp_path):
    images = dict.fromkeys(["images/train/test.jpg", "images/val/2.jpg"], encoded(photo()))
    labels = {"labels/train/test.txt": "0 .5 .5 .5 .5", "labels/val/test.txt": "1 .5 .5 1 1"}
    dataset = open_records(folder_of(tmp_path, images | labels))
    assert dataset[0].boxes.tolist() == [[0.25, 0.25, 0.75, 0.75]]
    assert [finding.kind for finding in dataset.findings] == ["missing_image"]


def test_an_image_in_two_coco_files_gets_its_boxes_once(tmp_path):
    files = {"a.jpg": encoded(photo()), "instances_train.json": coco(), "instances_trainval.json": coco()}
    assert open_records(folder_of(tmp_path, files))[0].boxes.tolist() == [BOX]


def test_a_folder_of_masks_lies_on_the_images_of_the_same_names(tmp_path):
    mask = (photo(channels=1) > 128).astype(np.uint8)
    dataset = open_records(folder_of(tmp_path, {"images/a.jpg": encoded(photo()), "masks/a.png": encoded(mask, "PNG")}))
    assert (len(dataset), dataset.classes) == (1, {})
    np.testing.assert_array_equal(dataset[0].mask, mask[..., 0])


def test_a_class_called_mask_stays_a_class(tmp_path):
    dataset = open_records(folder_of(tmp_path, dict.fromkeys(["with_mask/1.jpg", "without/1.jpg"], encoded(photo()))))
    assert [sample.label_name for sample in dataset] == ["with_mask", "without"]


def test_a_sample_submission_gives_no_labels(tmp_path):
    files = {"train.csv": "image,label\na.jpg,dog\n", "sample_submission.csv": "image,label\nb.jpg,cat\n"}
    dataset = open_records(folder_of(tmp_path, files | dict.fromkeys(["train/a.jpg", "test/b.jpg"], encoded(photo()))))
    assert [sample.label_name for sample in dataset] == [None, "dog"]


@pytest.mark.parametrize("header", [b"P5 2 1 255 ", b"P5\r\n2 1\r\n255\n", b"P5\n# a comment\n2 1\n255\n"])
def test_a_pgm_may_have_any_white_space(tmp_path, header):
    assert open_records(folder_of(tmp_path, {"a.pgm": header + b"\1\2"}))[0].image.tolist() == [[[1], [2]]]


def test_pillows_own_guard_stays_on_for_the_program_around_us():
    decode(encoded(photo(), "PNG"))
    assert 0 < Image.MAX_IMAGE_PIXELS <= 250_000_000


def test_a_program_is_told_of_a_missing_shard_and_of_a_cut_stream(tmp_path):
    path = write_records(tmp_path / "a-00000-of-00002", [detection_record()], "gzip")
    path.write_bytes(path.read_bytes()[:-4])
    with pytest.warns(UserWarning, match="a-00001-of-00002: this shard is missing"):
        dataset = open_dataset(tmp_path / "a@2")
    with pytest.raises(RecordError, match="cut short"):
        list(dataset)
