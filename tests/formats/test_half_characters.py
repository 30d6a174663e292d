"""JSON and YAML can spell half of a surrogate pair, which no encoding can hold."""

import json
import sys

import pytest

from augment import open_dataset
from augment.core.text import load_json
from augment.formats.registry import WRITABLE
from augment.storage.source import Source
from tests.formats.layouts import WITH_BOXES, jpeg
from tests.fuzz.fuzzing import use
from tests.making import coco, folder_of

CUT_EMOJI = r"cat \ud83d"


def with_the_class(layout, spelling):
    def renamed(text):
        return text.replace("[cat]", '["cat"]').replace('"cat"', f'"{spelling}"')

    return {name: renamed(data) if isinstance(data, str) else data for name, data in WITH_BOXES[layout].items()}


@pytest.mark.parametrize("layout", ["COCO", "YOLO", "LabelMe", "Label Studio", "Hugging Face image folder"])
@pytest.mark.parametrize(("spelling", "name"), [(CUT_EMOJI, CUT_EMOJI), (r"cat \ud83d\ude00", "cat 😀")])
def test_half_is_spelled_out_and_a_pair_is_one_character(tmp_path, layout, spelling, name):
    assert open_dataset(folder_of(tmp_path, with_the_class(layout, spelling)))[0].box_names == (name,)


@pytest.mark.parametrize("format", WRITABLE)
def test_every_writer_takes_it(tmp_path, format):
    files = with_the_class("COCO", CUT_EMOJI)
    assert use(Source(str(folder_of(tmp_path / "in", files))), tmp_path, format=format)


def test_it_may_be_the_id_of_an_unlisted_category(tmp_path):
    folder_of(tmp_path / "in", {"a.jpg": jpeg(), "a.json": coco(category_id="\ud800")})
    assert use(Source(str(tmp_path / "in")), tmp_path)


def test_keys_are_mended_too_and_a_backslash_stays_one():
    assert load_json(r'{"\udfff": ["\\ud800", 1]}') == {r"\udfff": [r"\ud800", 1]}
    assert load_json(r'"\\ud83d\ude00"') == r"\ud83d\ude00"


def test_a_name_that_python_listed_from_a_latin_1_disk_finds_its_picture(tmp_path):
    document = coco().replace('"a.jpg"', json.dumps(b"caf\xe9.jpg".decode(errors="surrogateescape")))
    assert open_dataset(folder_of(tmp_path, {"café.jpg": jpeg(), "a.json": document}))[0].box_names == ("cat",)


@pytest.mark.skipif(sys.platform != "linux", reason="Other systems refuse such a name.")
def test_a_yolo_split_finds_its_latin_1_folder(tmp_path):
    files = {"data.yaml": 'train: "donn\\uDCE9es/images"\nval: b/images\nnames: [cat]'}
    for folder in ("donn\udce9es", "b"):
        files |= {f"{folder}/images/a.jpg": jpeg(), f"{folder}/labels/a.txt": "0 0.5 0.5 0.2 0.2"}
    with pytest.warns(UserWarning, match="its path is not Unicode"):
        names = [sample.name for sample in open_dataset(folder_of(tmp_path, files), split="val")]
    assert names == ["b/images/a.jpg"]
