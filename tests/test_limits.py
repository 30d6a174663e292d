"""Each limit at its real value, met by a small hostile file, in a process with little memory and CPU time."""

import base64
import io
import json
import os
import struct
import subprocess
import sys
import tarfile
import zipfile
import zlib
from contextlib import suppress
from functools import cache

import numpy as np
import pytest
import tifffile
from onnx.helper import make_node

from augment import AugscopeError, open_dataset
from tests.analysis import planted
from tests.formats.layouts import cvat_file, labelme_file
from tests.making import coco, detection_record, encoded, folder_of, photo, voc, write_records
from tests.serving import FolderHandler, serving
from tfrecord_io import Example
from tfrecord_io.framing import checksum, frame

pytest.importorskip("resource", reason="Caps on a process need POSIX.")
pytestmark = pytest.mark.long

CAPPED = """
import resource
resource.setrlimit(resource.RLIMIT_DATA, (600_000_000,) * 2)
resource.setrlimit(resource.RLIMIT_CPU, (20, 20))
"""
MEGABYTE = 1 << 20


def capped(folder, code, *arguments, **variables):
    variables = os.environ | {"OPENBLAS_NUM_THREADS": "1"} | variables
    words = [sys.executable, "-c", CAPPED + code, *arguments]
    return subprocess.run(words, cwd=folder, env=variables, capture_output=True, text=True, timeout=120)


def refusal(folder, line, **variables):
    done = capped(folder, "from augment.cli.main import main; main()", *line.split(), **variables)
    assert done.returncode in (1, 2), done.stderr
    assert "Traceback" not in done.stderr
    return done.stdout + done.stderr


def header(length):
    return struct.pack("<QI", length, checksum(length.to_bytes(8, "little")))


@cache
def deflated(start, unit, megabytes):
    """A raw Deflate stream of `start` and then much of `unit`. One flushed block serves for every megabyte."""
    packer = zlib.compressobj(wbits=-15)
    first = packer.compress(start) + packer.flush(zlib.Z_FULL_FLUSH)
    block = packer.compress(unit * (MEGABYTE // len(unit))) + packer.flush(zlib.Z_FULL_FLUSH)
    return first + block * megabytes + packer.flush()


def gzip_bomb(start, unit=b"\0"):
    return b"\x1f\x8b\x08\0\0\0\0\0\0\3" + deflated(start, unit, 8000)


def zip_bomb(path, stated, name="a.png"):
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr(name, deflated(png(8, 8), b"\0", 3000))
        archive.filelist[0].compress_type, archive.filelist[0].file_size = zipfile.ZIP_DEFLATED, stated


def png(height, width):
    small = encoded(photo(8, 8), "PNG")
    size = b"IHDR" + struct.pack(">II", width, height) + small[24:29]
    return small[:12] + size + struct.pack(">I", zlib.crc32(size)) + small[33:]


def jpeg(height, width):
    small = encoded(photo(8, 8))
    at = small.index(b"\xff\xc0") + 5
    return small[:at] + struct.pack(">HH", height, width) + small[at + 4 :]


def sparse(path, start, size):
    with path.open("wb") as file:
        file.write(start)
        file.truncate(size)


def laughs(form):
    lines = [f"a{n}: &a{n} {form.format(', '.join([f'*a{n - 1}'] * 9))}" for n in range(1, 12)]
    return "\n".join(["a0: &a0 {x: 1}", *lines, "names: *a11", "steps: *a11"])


def nested(depth):
    return {"op": "one_of", "branches": [[nested(depth - 1)]]} if depth else {"op": "clip"}


def config(*steps):
    return json.dumps({"steps": steps})


RECORD = frame(Example(detection_record()).serialize())
POLYGON = [[1, 1, 9, 1, 9, 9]]


def vast_tiff():
    """It claims 10,000 rows and columns of eight float bands."""
    tifffile.imwrite(buffer := io.BytesIO(), np.zeros((2, 2, 8), "f"), photometric="minisblack", planarconfig="contig")
    with tifffile.TiffFile(io.BytesIO(buffer.getvalue())) as tiff:
        for tag in ("ImageWidth", "ImageLength"):
            buffer.seek(tiff.pages.first.tags[tag].valueoffset)
            buffer.write(struct.pack("<H", 10_000))
    return buffer.getvalue()


FILES = {
    "png": ({"a.png": png(20_000, 20_000)}, "AUGSCOPE_MAX_PIXELS"),
    "vast png": ({"a.png": png(2**30, 2**30)}, "AUGSCOPE_MAX_PIXELS"),
    "jpeg": ({"a.jpg": jpeg(65_000, 65_000)}, "AUGSCOPE_MAX_PIXELS"),
    "jpeg in a record": ({"a.tfrecord": frame(Example({"image": jpeg(20_000, 20_000)}).serialize())}, "MAX_PIXELS"),
    "a length that the file lacks": ({"a.tfrecord": RECORD + header(900_000_000)}, "the file ends inside"),
    "gzip of one record": ({"a.tfrecord": gzip_bomb(header(900_000_000))}, "AUGSCOPE_MAX_UNPACK_RATIO"),
    "gzip of zeros": ({"a.tfrecord": gzip_bomb(RECORD)}, "AUGSCOPE_MAX_UNPACK_RATIO"),
    "gzip of empty records": ({"a.tfrecord": gzip_bomb(RECORD, frame(b""))}, "AUGSCOPE_MAX_UNPACK_RATIO"),
    "a mask's stated size": (
        {"a.jpg": encoded(photo()), "a.json": coco(segmentation=POLYGON).replace('"height": 48', '"height": 1e9')},
        "AUGSCOPE_MAX_PIXELS",
    ),
    "many masks": (
        {
            "a.tfrecord": frame(
                Example(
                    detection_record(boxes=[[0, 0, 1, 1]] * 2000, size=(1000, 1000))
                    | {"image/object/mask": [b""] * 2000}
                ).serialize()
            )
        },
        "AUGSCOPE_MAX_RECORD_BYTES",
    ),
    "a sequence's context": (
        {
            "a.tfrecord": frame(
                Example({"notes": bytes(MEGABYTE)}, {"image": [encoded(photo(8, 8))] * 2000}).serialize()
            )
        },
        "AUGSCOPE_MAX_RECORD_BYTES",
    ),
    "XML entities": (
        {
            "a.jpg": encoded(photo()),
            "a.xml": "<!DOCTYPE a [<!ENTITY e0 'ha'>"
            + "".join(f"<!ENTITY e{n + 1} '{f'&e{n};' * 9}'>" for n in range(12))
            + "]><annotation>&e12;</annotation>",
        },
        "not well formed",
    ),
    "YOLO merges": (
        {"a.jpg": encoded(photo()), "a.txt": "0 .5 .5 .1 .1", "data.yaml": laughs("{{<<: [{}]}}")},
        "this YAML cannot be read",
    ),
    "a field for each box": (
        {
            "a.jpg": encoded(photo()),
            "a.json": labelme_file(
                "a", [{"label": "a", "points": [[1, 1], [2, 2]], f"f{n}": 1} for n in range(50_000)]
            ),
        },
        "AUGSCOPE_MAX_FIELDS",
    ),
    "a mask beyond its picture": (
        {
            "a.jpg": encoded(photo()),
            "a.xml": cvat_file('<mask label="a" rle="0, 9e9" left="0" top="0" width="99999" height="99999"/>', "a"),
        },
        "reaches beyond the image",
    ),
    "a vast TIFF": ({"a.tif": vast_tiff()}, "AUGSCOPE_MAX_RECORD_BYTES"),
    "shard counts": ({f"{n}-000000-of-999999": RECORD for n in range(50)}, "9,990 more of missing_shard"),
}
CONFIGS = {
    "size": ("#" * 2_000_000, "AUGSCOPE_MAX_CONFIG_BYTES"),
    "aliases": (laughs("[{}]"), "AUGSCOPE_MAX_YAML_VALUES"),
    "merges": (laughs("{{<<: [{}]}}"), "AUGSCOPE_MAX_YAML_VALUES"),
    "brackets": ("[" * 500_000, "levels of nesting"),
    "nested aliases": ("- &a0 1\n" + "".join(f"- &a{n + 1} [*a{n}]\n" for n in range(300)), "levels of nesting"),
    "branches": (config(nested(9)), "levels of branches"),
    "steps": (config(*[{"op": "clip"}] * 1001), "AUGSCOPE_MAX_STEPS"),
    "attempts": (config({"op": "distorted_crop", "max_attempts": 10**9}), "between 1 and 100000"),
    "random_order": (
        config({"op": "random_order", "branches": [[{"op": "clip"}]] * 9}),
        "9 branches, over the limit of 8",
    ),
    "mixing": (config(*[{"op": "mosaic"}] * 20), "AUGSCOPE_MAX_MIXED_RECORDS"),
    "a class's name": (config({"op": "clip", "only_classes": ["a" * 501]}), "501 characters, over the limit of 500"),
    "an argument": (config({"op": "albumentations.AutoContrast", "ignore": [3] * 200}), "at most 500 characters"),
    "flip_pairs": (json.dumps({"steps": [], "flip_pairs": [[0, 10_000]]}), "pairs of keypoint numbers"),
    "nested protobuf": ("image_resizer {" * 50_000, "levels of nesting"),
    "code that repeats names": (
        "a0 = [1]\n" + "".join(f"a{n + 1} = [a{n}, a{n}]\n" for n in range(40)) + "Compose(a40)",
        "AUGSCOPE_MAX_YAML_VALUES",
    ),
    "output": (config({"op": "resize", "height": 60_000, "width": 60_000}), "AUGSCOPE_MAX_OUTPUT_PIXELS"),
}


@pytest.mark.parametrize("kind", FILES)
def test_a_hostile_file_is_refused(tmp_path, kind):
    files, message = FILES[kind]
    assert message in refusal(folder_of(tmp_path, files), "check .")


@pytest.mark.parametrize("kind", CONFIGS)
def test_a_hostile_config_is_refused(tmp_path, kind):
    text, message = CONFIGS[kind]
    assert message in refusal(folder_of(tmp_path, {"p.yaml": text}), "export sample:photos out --pipeline p.yaml")


@pytest.mark.parametrize(
    ("name", "start", "line", "variable"),
    [
        ("a.tfrecord", header(2_000_000_000), "inspect a.tfrecord", "AUGSCOPE_MAX_RECORD_BYTES"),
        ("a.png", png(8, 8), "inspect a.png", "AUGSCOPE_MAX_RECORD_BYTES"),
        ("a.json", b'{"images": [', "inspect a.json", "AUGSCOPE_MAX_TEXT_BYTES"),
        ("job", b"{", "export --job job out", "AUGSCOPE_MAX_TEXT_BYTES"),
    ],
    ids=["record", "image", "annotations", "job"],
)
def test_a_huge_file_is_not_read(tmp_path, name, start, line, variable):
    sparse(tmp_path / name, start, 3_000_000_000)
    assert variable in refusal(tmp_path, line)


@pytest.mark.parametrize(("stated", "message"), [(3000 * MEGABYTE, "MAX_UNPACK_RATIO"), (100, "cannot be unpacked")])
def test_a_zip_bomb_is_refused_whatever_size_it_states(tmp_path, stated, message):
    zip_bomb(tmp_path / "a.zip", stated)
    assert message in refusal(tmp_path, "inspect a.zip")


@pytest.mark.parametrize("name", ["a.zip", "a.gz"])
def test_the_unpacked_size_is_limited_too(tmp_path, name):
    write_records(tmp_path / "a.gz", [detection_record()] * 20, "gzip")
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("a.tfrecord", RECORD * 20)
    assert "AUGSCOPE_MAX_UNPACKED_BYTES" in refusal(tmp_path, f"check {name}", AUGSCOPE_MAX_UNPACKED_BYTES="1e4")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("inspect {0..100000}.tar", "over 100,000 names"),
        ("export sample:photos out --copies 1000001", "1000000"),
        ("export sample:photos out --shards 100000", "99999"),
    ],
    ids=["braces", "copies", "shards"],
)
def test_a_command_that_asks_for_too_many_is_refused(tmp_path, line, message):
    assert message in refusal(tmp_path, line)


@pytest.mark.parametrize(
    ("pattern", "message"),
    [("{0..99999}" * 400, "over 100,000 names"), ("{0..99999}" + "a" * 20_000, "There is nothing at")],
    ids=["many", "long"],
)
def test_the_names_of_braces_are_not_all_made_first(tmp_path, pattern, message):
    assert message in refusal(tmp_path, f"inspect {pattern}")


def test_a_keras_archive_is_not_unpacked_past_the_size_that_it_states(tmp_path):
    zip_bomb(tmp_path / "a.keras", 100, "config.json")
    assert "no model that Keras saved" in refusal(tmp_path, "import a.keras")


def test_a_model_that_is_huge_or_takes_huge_pictures_is_refused(tmp_path):
    sparse(tmp_path / "huge.onnx", b"", 3_000_000_000)
    for name, shape in (("wide", [1, 3, 50_000, 50_000]), ("many", [10**9, 3, 8, 8])):
        planted.save_model(tmp_path / f"{name}.onnx", [make_node("Flatten", ["pictures"], ["all"])], shape, "all")
    code = """
from augment import AugscopeError
from augment.analysis.probe.backbone import load_backbone
for name in ("huge", "wide", "many"):
    try:
        load_backbone(f"{name}.onnx")
    except AugscopeError as error:
        print(error)
"""
    lines = capped(tmp_path, code).stdout.splitlines()
    messages = ["over 2,147,483,647 bytes", "AUGSCOPE_MAX_PIXELS", "AUGSCOPE_MAX_PIXELS"]
    assert all(message in line for message, line in zip(messages, lines, strict=True)), lines


def test_a_vast_class_id_gets_no_place_in_a_list(tmp_path):
    folder_of(tmp_path, {"yolo/images/a.jpg": encoded(photo()), "yolo/labels/a.txt": "999999999 .5 .5 .1 .1"})
    assert "over the limit of 1,000,000" in refusal(tmp_path, "export yolo out --format yolo")
    write_records(tmp_path / "a.tfrecord", [{"image": encoded(photo(8, 8)), "label": n} for n in (1, 2 * 10**9)])
    (tmp_path / "p.yaml").write_text(config({"op": "mixup"}))
    assert "too great for that" in refusal(tmp_path, "export a.tfrecord out --pipeline p.yaml")


def test_a_mask_with_vast_ids_is_drawn_like_any_other(tmp_path):
    """2**32 - 1 is the usual mark for no data in a 32-bit map. Colours repeat after 256 ids."""
    code = """
import numpy as np
from augment import Sample
from augment.analysis.overlays import overlays_of, paint
for ids in ([2**32 - 1, 2**52 + 3, -(2**52) - 2], [255, 3, 254]):
    sample = Sample(np.zeros((200, 3, 3), np.uint8), mask=np.tile(ids, (200, 1)))
    print(paint(*overlays_of(sample, 200), sample).pixels.tolist())
"""
    done = capped(tmp_path, code)
    assert done.returncode == 0, done.stderr
    vast, small = done.stdout.splitlines()
    assert vast == small


@pytest.mark.parametrize(
    "files", [{"a.jpg": encoded(photo()), "a.xml": voc()}, {"a.tfrecord": RECORD}], ids=["VOC", "records"]
)
def test_a_huge_label_map_is_passed_over_and_named(tmp_path, files):
    sparse(folder_of(tmp_path, files) / "label_map.pbtxt", b'item { id: 77 name: "cat" }', 900_000_000)
    done = capped(tmp_path, "import augment; print(augment.open_dataset('.').box_classes)")
    assert done.returncode == 0 and "77" not in done.stdout and "label_map.pbtxt" in done.stderr, done.stderr


def test_the_search_around_an_annotation_file_ends(tmp_path):
    """Two million real files would take minutes to make, so the folder only claims to have no end."""
    code = """
import itertools
from augment.storage import listing
lone = listing.list_source("a.json")
seen = itertools.count()
listing._walk = lambda *_: (None for _ in seen)
lone.around()
print(next(seen))
"""
    assert capped(folder_of(tmp_path, {"a.json": "{}"}), code).stdout == "2000000\n"


class EndlessHandler(FolderHandler):
    """It states no size, and never stops sending."""

    def do_HEAD(self):
        self.send_response(404 if self.path.endswith("/") else 200)
        self.end_headers()

    def do_GET(self):
        self.do_HEAD()
        with suppress(OSError):
            while not self.path.endswith("/"):
                self.wfile.write(bytes(MEGABYTE))


class EndlessIndexHandler(FolderHandler):
    def do_HEAD(self):
        self.send_response(200)
        self.send_header("Content-Type", "text/html")
        self.end_headers()

    def do_GET(self):
        self.do_HEAD()
        with suppress(OSError):
            while True:
                self.wfile.write(b"<p>" * MEGABYTE)


def test_an_endless_index_page_is_refused(tmp_path):
    with serving(tmp_path, EndlessIndexHandler) as server:
        assert "has over 100,000,000 bytes" in refusal(tmp_path, f"inspect {server.url}/data/")


def test_an_endless_download_and_endless_web_folders_are_refused(tmp_path):
    (tmp_path / "data").mkdir()
    (tmp_path / "data/again").symlink_to(".")
    with serving(tmp_path) as server:
        assert "over 24 folders deep" in refusal(tmp_path, f"inspect {server.url}/data")
    with serving(tmp_path, EndlessHandler) as server:
        assert "does not tell its size" in refusal(tmp_path, f"inspect {server.url}/a.tfrecord")


def test_a_loaders_cache_and_unpacked_shards_stop_at_their_limits(tmp_path):
    """At their real values they would fill a disk. Without the limits, each would take over 3 MB here."""
    for shard in range(4):
        records = [{"image": encoded(photo(256, 256, n), "BMP"), "label": 5 * shard + n} for n in range(5)]
        write_records(tmp_path / f"in/a-0000{shard}-of-00004", records, "gzip")
    (tmp_path / "scratch").mkdir()
    code = """
from pathlib import Path
import augment
data = augment.Augmented(augment.open_dataset("in"), augment.Pipeline.from_config({"steps": []}), cache=True)
print([int(data[number]["label"]) for number in range(len(data))[::-1]])
for ending in ("plain", "pictures"):
    print(sum(path.stat().st_size for path in Path("scratch").rglob(f"*.{ending}")))
"""
    limited = {"AUGSCOPE_MAX_COPIED_BYTES": "1.5e6", "AUGSCOPE_MAX_CACHED_BYTES": "1.5e6"}
    done = capped(tmp_path, code, TMPDIR=str(tmp_path / "scratch"), **limited)
    assert "AUGSCOPE_MAX_CACHED_BYTES" in done.stderr
    labels, *sizes = map(json.loads, done.stdout.splitlines())
    assert labels == list(range(20))[::-1]
    assert [0 < size <= 1.5e6 for size in sizes] == [True, True]


def test_an_upload_is_refused_by_its_list_before_any_file_is_read(tmp_path):
    code = """
from augment import AugscopeError
from augment.ui.server import uploads, visitors
zeros = open("/dev/zero", "rb")
for attempt in (
    lambda: uploads.store(visitors.Visitor(), [("a", 500_000_001)], zeros),
    lambda: uploads.store(visitors.Visitor(), [("a", 1)] * 20_001, zeros),
    lambda: uploads.read_listing(zeros),
):
    try:
        attempt()
    except AugscopeError as error:
        print(error)
"""
    lines = capped(tmp_path, code).stdout.splitlines()
    messages = ["AUGSCOPE_MAX_UPLOAD_BYTES", "at most 20,000 files", "at most 20,000,000 bytes"]
    assert all(message in line for message, line in zip(messages, lines, strict=True)), lines


def test_links_messages_uploads_and_visitors_are_limited(tmp_path):
    (tmp_path / "link").write_bytes(base64.urlsafe_b64encode(b"x\x9c" + deflated(b"", b" ", 2000)))
    zip_bomb(tmp_path / "a.zip", 3000 * MEGABYTE)
    code = """
from pathlib import Path
from augment import AugscopeError
from augment.ui.server import settings
from augment.ui.state import links
from augment.ui.server import socket
from augment.ui.server import uploads
from augment.ui.server import visitors
settings.SERVER.data_root = "."
print(socket.respond(" " * 2_000_000))
for attempt in (
    lambda: links.read_link({"pipeline": Path("link").read_text()}),
    lambda: uploads.store(visitors.Visitor(), [("a.zip", Path("a.zip").stat().st_size)], Path("a.zip").open("rb")),
    lambda: [visitors.visitor_for(str(n)) for n in range(201)],
):
    try:
        attempt()
    except AugscopeError as error:
        print(error)
"""
    lines = capped(tmp_path, code).stdout.splitlines()
    variables = ["CONFIG_BYTES", "CONFIG_BYTES", "VISITOR_BYTES", "VISITORS"]
    assert all(f"AUGSCOPE_MAX_{name}" in line for name, line in zip(variables, lines, strict=True)), lines


def test_the_probe_refuses_too_many_examples_and_a_backbone_that_gives_every_pixel(tmp_path):
    planted.signs(tmp_path / "signs", each=10, names=("red", "green"))
    planted.save_model(tmp_path / "a.onnx", [make_node("Flatten", ["pictures"], ["all"])], ["n", 3, 200, 200], "all")
    line = "advise signs --pipeline eval --backbone a.onnx"
    assert "2000" in refusal(tmp_path, f"{line} --examples 2001")
    done = capped(tmp_path, "from augment.cli.main import main; main()", *line.replace("eval", "cifar").split())
    assert done.returncode == 0 and "120,000 features" in done.stderr, done.stderr


def test_an_endless_outline_is_not_filled(tmp_path):
    zigzag = [value for n in range(60_000) for value in (n % 2 * 250, n % 2 * 250)]
    folder_of(tmp_path, {"in/a.jpg": encoded(photo()), "in/a.json": coco(segmentation=[zigzag])})
    assert "AUGSCOPE_MAX_RECORD_BYTES" in refusal(tmp_path, "export in out")


def test_a_packed_tar_counts_towards_a_visitors_room_as_it_unpacks(tmp_path):
    member = tarfile.TarInfo("a.jpg")
    member.size = 8000 * MEGABYTE
    (tmp_path / "a.tgz").write_bytes(gzip_bomb(member.tobuf()))
    code = """
from pathlib import Path
from augment.ui.server import settings, uploads, visitors
settings.SERVER.data_root = "."
uploads.store(visitors.Visitor(), [("a.tgz", Path("a.tgz").stat().st_size)], Path("a.tgz").open("rb"))
"""
    assert "AUGSCOPE_MAX_VISITOR_BYTES" in capped(tmp_path, code).stderr


def test_blank_pictures_pack_like_a_bomb_and_still_open(tmp_path):
    records = [{"image": bytes(512 * 512 * 3), "height": 512, "width": 512}] * 40
    assert len(open_dataset(write_records(tmp_path / "a", records, "gzip"))) == 40


def test_a_limit_is_changed_by_its_variable(tmp_path, monkeypatch):
    dataset = open_dataset(folder_of(tmp_path, {"a.png": encoded(np.zeros((30, 40, 1), np.uint8), "PNG")}))
    for value, message in (("1199", "1,200 pixels, over the limit of 1,199"), ("many", "must be a number")):
        monkeypatch.setenv("AUGSCOPE_MAX_PIXELS", value)
        with pytest.raises(AugscopeError, match=message):
            dataset[0]
    monkeypatch.setenv("AUGSCOPE_MAX_PIXELS", "1,200")
    assert dataset[0].image.shape == (30, 40, 1)
