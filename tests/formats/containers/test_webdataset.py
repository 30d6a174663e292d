import gzip
import json
import pickle
import tarfile

import numpy as np
import pytest

from augment import AugscopeError, open_dataset
from augment.checks.repair import repair
from augment.checks.scan import check
from augment.formats.webdataset import reader
from augment.storage.files import File
from tests.formats.containers.packing import COMPRESSORS, faults, jpeg, labelled_members, mask, npy, special, tar, told
from tests.making import encoded, folder_of, open_records, photo


def shards(tmp_path, count=3, name="shard-{:03}.tar"):
    return folder_of(tmp_path, {name.format(n): tar(labelled_members([2 * n, 2 * n + 1])) for n in range(count)})


def one_shard(tmp_path, members):
    return open_records(folder_of(tmp_path, {"a.tar": tar(members)}) / "a.tar")


@pytest.mark.parametrize("kind", COMPRESSORS)
@pytest.mark.parametrize("path", ["", "shard"])
def test_a_shard_gives_its_records_in_their_order(tmp_path, kind, path):
    dataset = open_records(folder_of(tmp_path, {"shard": COMPRESSORS[kind](tar(labelled_members([3, 0, 1])))}) / path)
    assert [(s.name, s.label) for s in dataset] == [("0003.jpg", 1), ("0000.jpg", 0), ("0001.jpg", 1)]
    assert (dataset.contents.format, list(dataset.findings)) == ("WebDataset", [])


@pytest.mark.parametrize(
    ("pattern", "numbers"),
    [("", range(6)), ("*.tar", range(6)), ("shard-{001..002}.tar", range(2, 6)), ("shard-00{0,2}.tar", [0, 1, 4, 5])],
)
def test_shards_open_as_a_folder_or_a_pattern(tmp_path, pattern, numbers):
    assert [sample.name for sample in open_dataset(shards(tmp_path) / pattern)] == [f"{n:04}.jpg" for n in numbers]


def test_a_shard_that_braces_name_must_be_there(tmp_path):
    with pytest.raises(AugscopeError, match=r"nothing at .*shard-003\.tar"):
        open_dataset(shards(tmp_path) / "shard-{000..003}.tar")


@pytest.mark.parametrize("name", ["pets-{}-{{}}.tar", "{}/{{}}.tar"])
def test_names_give_splits_and_a_list_gives_classes(tmp_path, name):
    shards(tmp_path, 2, name.format("train"))
    shards(tmp_path, 1, name.format("val"))
    folder_of(tmp_path, {"classnames.txt": "cat\ndog\n"})
    assert open_dataset(tmp_path).splits == ["train", "val"]
    assert [sample.label_name for sample in open_dataset(tmp_path, split="val")] == ["cat", "dog"]


def test_every_member_reaches_the_sample(tmp_path):
    members = {}
    for n in range(3):
        members |= {
            f"{n}.{'png' if n else 'JPG'}": encoded(photo(number=n), "PNG" if n else "JPEG"),
            f"{n}.seg.png": encoded(mask(n), "PNG"),
            f"{n}.txt": "ein Kätzchen",
            f"{n}.json": json.dumps({"label": n, "score": 1 if n else 0.5, "from": {"site": "a"}, "none": None}),
            f"{n}.embedding.npy": npy(np.array([1.5, n])),
        }
    sample = one_shard(tmp_path, members)[2]
    assert (sample.name, sample.label) == ("2.png", 2)
    np.testing.assert_array_equal(sample.image, photo(number=2))
    np.testing.assert_array_equal(sample.mask, mask(2))
    assert sample.fields["embedding"].tolist() == [1.5, 2]
    assert [sample.fields[key] for key in ("txt", "score", "from/site")] == ["ein Kätzchen".encode(), 1, b"a"]


def test_the_picture_may_be_an_array(tmp_path):
    members = {name: data for n in range(3) for name, data in ((f"{n}.npy", npy(photo(number=n))), (f"{n}.cls", "7"))}
    sample = one_shard(tmp_path, members)[1]
    np.testing.assert_array_equal(sample.image, photo(number=1))
    assert sample.label == 7


@pytest.mark.parametrize("ending", ["txt", "json"])
def test_captions_are_no_annotations_of_another_format(tmp_path, ending):
    caption = {"txt": "2 cats on a mat", "json": json.dumps({"txt": "2 cats on a mat"})}[ending]
    dataset = one_shard(tmp_path, {"0.jpg": jpeg(0), f"0.{ending}": caption, "1.jpg": jpeg(1), f"1.{ending}": caption})
    assert ([sample.fields["txt"] for sample in dataset], told(dataset)) == ([b"2 cats on a mat"] * 2, "")


def test_boxes_come_from_json(tmp_path):
    objects = [{"bbox": [32, 24, 16, 12], "label": 3}, {"bbox": [8, 6, 8, 6], "label": 4}]
    (sample,) = one_shard(tmp_path, {"0.jpg": jpeg(), "0.json": json.dumps({"objects": objects})})
    assert sample.boxes.tolist() == [[0.5, 0.5, 0.75, 0.75], [0.125, 0.125, 0.25, 0.25]]
    assert sample.box_labels.tolist() == [3, 4]


@pytest.mark.parametrize("path", ["", "a.tar"])
def test_what_is_left_out_is_named_once(tmp_path, path):
    odd = {"0002.pyd": pickle.dumps(1), "0003.jpg": special(tarfile.SYMTYPE, "0000.jpg"), "notes.txt": "Hello"}
    dataset = open_records(folder_of(tmp_path, {"a.tar": tar(labelled_members(range(3)) | odd)}) / path)
    assert [sample.label for sample in dataset] == [0, 1, 0]
    assert [told(dataset).count(words) for words in (".pyd members", "0003.jpg", "notes.txt")] == [1, 1, 1]


@pytest.mark.parametrize(
    ("members", "words"),
    [
        ([("9.cls", "1")], "no picture"),
        ([("9.jpg", jpeg(9)), ("9.JPG", jpeg(9))], "9.JPG is there twice"),
        ([("9.jpg", jpeg(9)), ("9.json", "{")], "9.json cannot be read"),
        ([("9.jpg", jpeg(9)), ("9.npy", npy(np.array([{}])))], "pickled"),
    ],
)
def test_a_faulty_record_is_named_and_the_others_are_read(tmp_path, members, words):
    (fault,) = faults(folder_of(tmp_path, {"a.tar": tar([*labelled_members(range(3)).items(), *members])}))
    assert (fault.record, words in fault.reason) == (3, True)


@pytest.mark.parametrize("pack", [bytes, lambda data: gzip.compress(data)[:-8]])
@pytest.mark.parametrize("path", ["", "a.tar"])
def test_a_cut_shard_is_a_fault_and_repair_keeps_the_whole_records(tmp_path, export, pack, path):
    whole = tar(labelled_members(range(4)))
    source = folder_of(tmp_path / "in", {"a.tar": pack(whole[: whole.index(b"0003.jpg")])}) / path
    assert [(fault.kind, fault.record) for fault in faults(source)] == [("truncated", 3)]
    with pytest.raises(AugscopeError, match="cut short"):
        list(open_dataset(source))
    with pytest.raises(AugscopeError, match="cut short"):
        export(source)
    repair(open_records(source), str(tmp_path / "mended"), [])
    assert [sample.label for sample in open_dataset(tmp_path / "mended")] == [0, 1, 0]


def test_a_shard_that_is_no_tar_is_a_fault(tmp_path):
    (fault,) = faults(folder_of(shards(tmp_path), {"shard-001.tar": "version https://git-lfs.github.com/spec/v1"}))
    assert (fault.file, "Git LFS pointer" in fault.reason) == (str(tmp_path / "shard-001.tar"), True)


def test_the_first_record_needs_only_the_start_of_a_few_shards(tmp_path, monkeypatch):
    shard = tar(labelled_members(range(200)))
    folder_of(tmp_path, {f"{n:03}.tar": shard for n in range(20)})
    reached, real_open = {}, File.open

    def watched(file):
        stream = real_open(file)

        class Watched:
            __getattr__ = stream.__getattribute__
            __enter__ = lambda self: self  # noqa: E731

            def __exit__(self, *_):
                reached[file.name] = max(stream.tell(), reached.get(file.name, 0))
                stream.close()

        return Watched()

    monkeypatch.setattr(File, "open", watched)
    monkeypatch.setattr(reader, "_SMALL_BYTES", 0)
    assert open_dataset(tmp_path)[0].name == "0000.jpg"
    assert sum(offset > 512 for offset in reached.values()) == 4
    assert max(reached.values()) < len(shard) / 2


def test_records_beyond_the_first_stretch_of_the_index_keep_their_numbers(tmp_path, monkeypatch):
    monkeypatch.setattr(reader, "_SMALL_BYTES", 0)
    dataset = open_dataset(folder_of(tmp_path, {"a.tar": tar(labelled_members(range(150)))}))
    assert [dataset[n].name for n in (63, 64, 65, 149, 0)] == [f"{n:04}.jpg" for n in (63, 64, 65, 149, 0)]
    assert len(dataset) == 150


def test_check_names_a_link_that_opening_did_not_reach(tmp_path, monkeypatch):
    monkeypatch.setattr(reader, "_SMALL_BYTES", 0)
    members = labelled_members(range(150)) | {"latest": special(tarfile.SYMTYPE, "0149.jpg")}
    dataset = open_records(folder_of(tmp_path, {"a.tar": tar(members)}))
    assert sum('"latest", which is a link' in finding.reason for finding in check(dataset).findings) == 1


def test_the_librarys_own_sample(corpus):
    dataset = open_dataset(corpus / "more/webdataset/sample.tgz")
    with tarfile.open(corpus / "more/webdataset/sample.tgz") as archive:
        labels = [int(archive.extractfile(member).read()) for member in archive if member.name.endswith(".cls")]
    assert [sample.label for sample in dataset] == labels
    assert (len(dataset), dataset[0].name, dataset[0].image.shape) == (90, "10.png", (28, 28, 1))


@pytest.mark.parametrize("key", ["height", "width", "label", "weight", "index", "copy", "original"])
def test_an_exported_row_with_a_number_beyond_64_bits_is_a_fault(tmp_path, key):
    mark = {"index": 0, "copy": 0, "original": 0}
    sound = {"height": 48, "width": 64, "label": 1, "augscope": mark}
    vast = sound | ({"augscope": mark | {key: 2**63}} if key in mark else {key: 2**63})
    members = {"0.jpg": encoded(photo()), "0.json": json.dumps(sound)}
    members |= {"1.jpg": encoded(photo(number=1)), "1.json": json.dumps(vast)}
    report = check(open_records(folder_of(tmp_path, {"train-000000.tar": tar(members)})))
    assert [(finding.kind, finding.record) for finding in report.listed] == [("bad_annotation", 1)]


@pytest.mark.parametrize("place", [0, 1])
@pytest.mark.parametrize("more", [{}, {"augscope": {"index": 0, "copy": 0, "original": 0}}], ids=["any", "exported"])
def test_json_that_is_nested_too_deeply_is_a_fault_of_its_record(tmp_path, place, more):
    texts = [json.dumps({"height": 48, "width": 64, "label": 1} | more)] * 2
    texts[place] = "[" * 100_000
    members = [(f"{n}.{kind}", data) for n in range(2) for kind, data in (("jpg", jpeg(n)), ("json", texts[n]))]
    (fault,) = faults(folder_of(tmp_path, {"train-000000.tar": tar(members)}))
    assert (fault.kind, fault.record) == ("bad_annotation", place)
