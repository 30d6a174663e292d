"""What an export does for any format's writer, shown on the smallest one that there can be."""

import json
from contextlib import nullcontext

import pytest

from augment import AugscopeError
from augment.formats import registry
from augment.formats.writer import Item, Writer
from tests.making import detection_record, open_records, pipeline_of, write_records


class BoxLines(Writer):
    holds = frozenset({"boxes", "box_labels"})
    title = "lines"

    def shard_name(self, output, number, total):
        return f"{output}-{number}.jsonl"

    def encode(self, copy):
        line = json.dumps([copy.stamp.record_index, copy.number, copy.sample.boxes.tolist()]).encode() + b"\n"
        return Item(line, len(line))

    def loading_code(self, shard_count):
        return "lines = open(folder)"

    def open_shard(self, stream):
        return nullcontext(stream.write)


@pytest.fixture
def source(tmp_path, monkeypatch):
    def writer_for(name):
        return BoxLines if name == "lines" else registry.writer_for(name)

    for module in ("plan", "layout"):
        monkeypatch.setattr(f"augment.export.{module}.writer_for", writer_for)
    return write_records(tmp_path / "a.record", [detection_record(n, [0, 0, 0.5, 0.25]) for n in range(2)])


def test_a_writer_gets_samples_with_copies_originals_and_shards(source, export):
    out = export(source, pipeline_of({"op": "flip_left_right"}), format="lines", originals=True, shards=2)
    assert list(map(json.loads, (out / "train-1.jsonl").read_text().splitlines())) == [
        [1, -1, [[0, 0, 0.5, 0.25]]],
        [1, 0, [[0, 0.75, 0.5, 1]]],
    ]


def test_what_a_format_cannot_hold_is_listed(source, export):
    assert json.loads((export(source, format="lines") / "manifest.json").read_text())["changes"] == [
        "The format lines cannot hold these, which are left out: boxes' class names, pictures."
    ]


def test_an_option_that_a_format_would_ignore_is_refused(source, export):
    with pytest.raises(AugscopeError, match='"compression" does not apply to the format lines'):
        export(source, format="lines", compression="gzip")


def test_overwriting_removes_the_shards_of_another_format(source, export):
    export(source, format="lines")
    assert not list(export(source, running={"overwrite": True}).glob("*.jsonl"))


def test_a_misspelt_format_is_refused(source, export):
    with pytest.raises(AugscopeError, match='Did you mean "tfrecord"'):
        export(source, format="tfrecords")


def test_records_with_no_picture_are_refused_in_words(source, export):
    with pytest.raises(AugscopeError, match="No picture was found"):
        export("sample:iris", format="lines")


def test_a_size_that_changes_by_a_share_is_listed(source, export):
    out = export(source, pipeline_of({"op": "central_crop", "fraction": 0.75}))
    assert '"image/encoded" will be 48 wide and 36 high.' in json.loads((out / "manifest.json").read_text())["changes"]


def test_a_shard_that_only_the_manifest_misses_is_a_fault(source, export):
    out = export(source)
    manifest = json.loads((out / "manifest.json").read_text())
    manifest["shards"] += [{"name": "data-more.tar"}, {"name": "test-moved-away.tar"}]
    (out / "manifest.json").write_text(json.dumps(manifest))
    assert [(f.kind, f.file) for f in open_records(out).findings] == [("missing_shard", f"{out}/data-more.tar")]
