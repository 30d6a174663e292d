import json

import numpy as np
import pytest
import tifffile
from PIL import Image, ImageEnhance, ImageFilter

from augment import open_dataset
from augment.checks.health import copies
from augment.checks.health.look import look_of
from augment.checks.repair import repair
from augment.checks.scan import check
from augment.checks.survey import Filter
from augment.core.reduction import at_full_size
from tests.checks.pictures import board, jpeg, members, page, record, scenes, sign
from tests.making import augscope, encoded, folder_of, open_records, pipeline_of, write_records
from tfrecord_io import read_records


def noise(seed, side=8, low=0, high=256):
    return np.random.default_rng(seed).integers(low, high, (side, side, 3), np.uint8)


def report_on(folder, **splits):
    for name, records in splits.items():
        write_records(folder / f"{name}.record", records)
    return check(open_records(folder))


def reasons(report, kind):
    return [note.reason for note in report.members if note.kind == kind]


def test_resized_compressed_and_brightened_copies_join_their_originals(tmp_path):
    originals = scenes()
    made = [
        jpeg(originals[0].resize((500, 375))),
        jpeg(originals[0].resize((64, 64))),
        jpeg(originals[5], 30),
        jpeg(ImageEnhance.Brightness(originals[9]).enhance(1.1)),
    ]
    report = report_on(tmp_path, a=map(record, [*map(jpeg, originals), *made]))
    assert members(report, "near_duplicate") == [[0, 20, 21], [5, 22], [9, 23]]
    assert report.select(Filter(kinds=("near_duplicate",))).tolist() == [0, 5, 9, 20, 21, 22, 23]
    assert not any("leaks" in reason for reason in reasons(report, "near_duplicate"))


def test_a_copy_in_another_split_leaks_and_is_only_a_note(tmp_path):
    files = {f"train/cat/{n}.jpg": jpeg(picture) for n, picture in enumerate(scenes()[:8])}
    source = folder_of(tmp_path / "in", files | {"val/dog/x.jpg": jpeg(scenes()[2], 50)})
    notes = json.loads(augscope("check", source, "--json").stdout)["findings"]
    [note] = [note for note in notes if note["kind"] == "near_duplicate"]
    assert (note["severity"], note["file"]) == ("note", f"{source}/val/dog/x.jpg")
    assert [member["file"] for member in note["members"]] == [f"{source}/val/dog/x.jpg", f"{source}/train/cat/2.jpg"]
    assert 'labels differ: "cat" and "dog". The group leaks across splits, with 1 in "val" and 1 in' in note["message"]


def test_the_same_bytes_are_not_told_twice_and_a_repair_keeps_near_duplicates(tmp_path):
    pictures = [*map(jpeg, scenes()[:6]), jpeg(scenes()[0]), jpeg(scenes()[1], 50)]
    report = report_on(tmp_path / "in", a=map(record, pictures))
    assert [(f.kind, f.record) for f in report.listed] == [("duplicate", 6)]
    assert members(report, "near_duplicate") == [[1, 7]]
    repair(open_records(tmp_path / "in"), str(tmp_path / "out"), ["drop-duplicates"])
    assert len(list(read_records(tmp_path / "out/a.record"))) == 7


def test_frames_are_known_by_their_order_wherever_they_are_stored(tmp_path):
    whole = Image.fromarray(open_dataset("sample:photos")[2].image)
    frames = [jpeg(whole.crop((5 * n, 0, 5 * n + 256, 256)).resize((64, 64))) for n in range(14)]
    files = {f"{'val' if n % 4 == 1 else 'train'}/clip-{n}.jpg": frame for n, frame in enumerate(frames)}
    report = check(open_records(folder_of(tmp_path, files)))
    assert members(report, "near_duplicate") == [list(range(14))]
    assert 'with 4 in "val" and 10 in "train"' in reasons(report, "near_duplicate")[0]


def test_an_exports_copies_are_not_noted_and_count_once(export, tmp_path):
    write_records(tmp_path / "in/train.record", [record(p, image_class_text="cat") for p in scenes()[:4]])
    write_records(tmp_path / "in/val.record", [record(p, image_class_text="dog") for p in scenes()[4:6]])
    out = export(tmp_path / "in", pipeline_of({"op": "brightness", "delta": [-0.02, 0.02]}), copies=12)
    report = check(open_records(out))
    assert report.records >= 50
    assert {note.kind for note in report.members} == set()


@pytest.mark.filterwarnings("error")
def test_strips_dots_and_wild_values_pass_in_silence(tmp_path):
    wild = noise(0, 40).astype(np.float32)
    pictures = [
        noise(0, 1),
        noise(1, 300).reshape(1, -1, 3),
        noise(2, 300).reshape(-1, 1, 3),
        wild * 1e36,
        wild * np.nan,
    ]
    for split in ("train", "val"):
        (tmp_path / split).mkdir()
        for number, pixels in enumerate(pictures):
            tifffile.imwrite(tmp_path / f"{split}/{number}.tif", pixels, photometric="rgb")
    assert members(check(open_records(tmp_path)), "blank_picture") == [[0, 5]]


@pytest.mark.parametrize("make", [sign, page, board])
def test_pictures_that_are_alike_by_nature_are_left_alone(tmp_path, make):
    rng = np.random.default_rng(0)
    report = report_on(tmp_path, a=[make(rng) for _ in range(60)])
    assert sum(map(len, report.members.values())) <= 2


def test_the_bundled_samples_are_healthy():
    assert [check(open_records(f"sample:{name}")).members for name in ("photos", "digits", "iris")] == [{}] * 3


def test_comparisons_grow_with_the_records_though_all_are_alike(tmp_path, monkeypatch):
    compared, limits = [], copies._limits
    monkeypatch.setattr(copies, "_limits", lambda *given: compared.append(len(given[1])) or limits(*given))
    report = report_on(tmp_path, a=[record(noise(0, 16, high=250) + noise(n, 16, high=2)) for n in range(500)])
    assert members(report, "near_duplicate") == [list(range(500))]
    assert sum(compared) < 5 * 500


@pytest.mark.parametrize("size", [(40, 50), (333, 251)])
def test_a_look_has_the_pictures_own_colour_and_outline(size):
    picture = scenes()[8].resize(size)
    look = look_of(at_full_size(np.asarray(picture)))
    np.testing.assert_allclose(look.measures[:3], np.asarray(picture).mean(axis=(0, 1)) / 255, atol=1e-5)
    cells = np.asarray(picture.convert("F").resize((16, 16), Image.Resampling.BILINEAR)).ravel()
    np.testing.assert_allclose(list(look.thumbnail), 255 * (cells - cells.min()) / np.ptp(cells), atol=3)


def test_the_sharpness_of_a_wave_is_twice_the_sine_of_half_its_frequency():
    wave = np.sin(0.5 * np.arange(150, dtype=np.float32))[None, :, None].repeat(100, axis=0)
    assert look_of(at_full_size(wave)).measures.focus == pytest.approx(2 * np.sin(0.25), rel=0.02)


def test_blank_dark_and_blurry_pictures_get_one_note_for_each_kind(tmp_path):
    pictures = list(scenes())
    pictures[3], pictures[4] = Image.new("RGB", (160, 120), "white"), Image.fromarray(noise(0, 120, 100, 105))
    pictures[8] = ImageEnhance.Brightness(pictures[8]).enhance(0.15)
    pictures[9] = pictures[9].filter(ImageFilter.GaussianBlur(2))
    pictures[10] = pictures[10].filter(ImageFilter.BoxBlur((5, 0)))
    report = report_on(tmp_path, a=map(record, pictures))
    found = {note.kind: sorted(numbers) for note, numbers in report.members.items()}
    assert found == {"blank_picture": [3, 4], "dark_picture": [8], "blurry_picture": [9, 10]}


@pytest.mark.parametrize("change", [lambda p: p.point(lambda v: v // 8), lambda p: p.filter(ImageFilter.BoxBlur(4))])
def test_a_set_that_is_all_dark_or_all_soft_gets_no_note(tmp_path, change):
    assert report_on(tmp_path, a=[record(change(picture)) for picture in scenes()]).members == {}


def test_many_blank_pictures_take_few_lines_and_are_no_near_duplicates(tmp_path):
    write_records(tmp_path / "a.record", [record(np.full((8, 8, 3), n, np.uint8)) for n in range(200)])
    assert augscope("check", tmp_path).stdout.splitlines() == [
        "note: 200 pictures are blank: one flat shade, or nearly. [blank_picture]",
        f"  {tmp_path}/a.record, record 0",
        f"  {tmp_path}/a.record, record 1",
        "  ... and 198 more",
        "200 readable records, 0 faults, 1 note.",
    ]


DEPTHS = {
    "16 bits in a sliver of their range": lambda rgb: rgb[..., 0].astype(np.uint16) + 300,
    "floats": lambda rgb: rgb.astype(np.float32) / 255,
    "metres": lambda rgb: rgb[..., 0].astype(np.float32) * 20 - 900,
    "six bands": lambda rgb: np.dstack([rgb, rgb]).astype(np.uint16) * 40,
    "a shape in alpha alone": lambda rgb: np.dstack([0 * rgb, rgb[..., 0]]),
}


@pytest.mark.parametrize("depth", DEPTHS)
def test_any_depth_and_any_bands_are_judged(tmp_path, depth):
    pictures = [*scenes()[:8], scenes()[1].resize((240, 180)), Image.new("RGB", (160, 120))]
    for number, picture in enumerate(pictures):
        pixels = DEPTHS[depth](np.asarray(picture))
        kind = "rgb" if pixels.shape[-1] in (3, 4) else "minisblack"
        tifffile.imwrite(tmp_path / f"{number}.tif", pixels, photometric=kind, planarconfig="contig")
    report = check(open_records(tmp_path))
    assert {note.kind: numbers for note, numbers in report.members.items()} == {
        "blank_picture": [9],
        "near_duplicate": [1, 8],
    }


def test_rare_labels_box_classes_and_mask_ids_are_named(tmp_path):
    def annotated(n):
        mask = np.zeros((8, 8, 1), np.uint8)
        mask[:4] = 7 if n in (5, 6) else 1
        return record(
            noise(n),
            (0.1, 0.1, 0.5, 0.5),
            image_class_text="owl" if n == 3 else ("cat", "dog")[n % 2],
            image_object_class_text="ball" if n == 4 else "pet",
            image_segmentation_class_encoded=encoded(mask, "PNG"),
        )

    report = report_on(tmp_path, a=map(annotated, range(60)))
    assert members(report, "rare_class") == [[3], [4], [5, 6]]
    assert reasons(report, "rare_class") == [
        '1 class is rare: "owl" is in 1 record. The average class is in 20.',
        '1 box class is rare: "ball" is in 1 record. The average box class is in 30.',
        '1 mask id is rare: "7" is in 2 records. The average mask id is in 40.',
    ]


def test_records_with_no_picture_have_classes_and_measurements_are_none(tmp_path):
    rows = [{"x": [0.5 * n], "label": int(n == 7)} for n in range(40)]
    assert members(report_on(tmp_path / "a", a=rows), "rare_class") == [[7]]
    assert report_on(tmp_path / "b", a=[row | {"label": row["label"] + 0.5} for row in rows]).members == {}


def usual(n, pixels=None, label=None, side=0.5):
    label = ("cat", "dog")[n % 2] if label is None else label
    return record(noise(n) if pixels is None else pixels, (0, 0, side, side), image_class_text=label)


SHIFTS = {
    '"train" lacks 1 class that "val" has: "owl".': lambda n: usual(
        n, label=("cat", "dog", "owl", "cat", "dog")[n % 5]
    ),
    '"val" lacks 1 class that "train" has: "dog".': lambda n: usual(n, label="cat"),
    "is in 90% against 50%": lambda n: usual(n, label="cat" if n % 10 else "dog"),
    '16 pixels a side in "val", and 8 pixels a side in "train"': lambda n: usual(n, noise(n, 16)),
    '35% of white in "val", and 50% of white in "train"': lambda n: usual(n, noise(n, high=180)),
    '20% towards red in "val"': lambda n: usual(n, noise(n, low=(51, 0, 0), high=(256, 256, 205))),
    '20% of the side in "val", and 50% of the side in "train"': lambda n: usual(n, side=0.2),
}


@pytest.mark.parametrize("words", SHIFTS)
def test_a_split_that_differs_is_told_how(tmp_path, words):
    report = report_on(tmp_path, train=map(usual, range(100)), val=map(SHIFTS[words], range(100, 160)))
    assert words in reasons(report, "splits_differ")[0]
    assert len(report.members) == (2 if '"val" lacks' in words else 1)  # There, the other class's share grows too.


def test_a_difference_must_be_both_sure_and_large_and_an_unlabelled_split_lacks_nothing(tmp_path):
    report = report_on(
        tmp_path,
        train=map(usual, range(100)),
        val=[usual(n, noise(n, 16), "cat") for n in range(100, 102)],
        test=[record(noise(n, 9)) for n in range(200, 300)],
    )
    assert report.members == {}


def test_random_splits_do_not_differ(tmp_path):
    rng = np.random.default_rng(0)
    labels = rng.choice(list("abcdef"), 80, p=[0.4, 0.25, 0.15, 0.1, 0.05, 0.05]).tolist()
    records = [
        usual(n, noise(n, int(rng.integers(4, 30)), high=rng.integers(60, 256, 3)), label, rng.uniform(0.02, 1))
        for n, label in enumerate(labels)
    ]
    for seed in range(20):
        train, val, test = ([records[n] for n in part] for part in np.split(rng.permutation(80), [50, 70]))
        assert reasons(report_on(tmp_path / str(seed), train=train, val=val, test=test), "splits_differ") == []
