"""An export is whole or visibly unfinished, and the same bytes however it was run."""

import errno
import json
import os
import signal
import subprocess
import sys

import pytest

from augment import AugscopeError
from augment.checks.scan import check
from augment.storage import destination
from tests.export.test_records import origins
from tests.making import augscope, detection_record, open_records, write_records
from tfrecord_io import read_records

OPTIONS = ("--pipeline", "inception", "--copies", 6, "--shards", 8, "--compression", "gzip", "--shuffle")
# Run before the export, in its process. The writer itself sends the signal, so it cannot come early or late.
SIGNAL_IN_A_SHARD = """
import os, signal
from pathlib import Path
from tfrecord_io import RecordWriter

signal.signal(signal.SIGINT, signal.default_int_handler)  # A shell's background job inherits "ignore".
write, written = RecordWriter.write, []

def write_and_signal(writer, record):
    write(writer, record)
    if any(Path({out!r}).glob(".data.tfrecords-{shard:05}*.partial")):
        written.append(record)
        if len(written) == 10:
            os.kill(os.getpid(), signal.{how})

RecordWriter.write = write_and_signal
"""
RUN_COMMAND = "import runpy; runpy.run_module('augment.cli', run_name='__main__')"


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    return write_records(tmp_path_factory.mktemp("in") / "a.record", [detection_record(n) for n in range(40)], "gzip")


@pytest.fixture(scope="module")
def unbroken(source, tmp_path_factory):
    out = tmp_path_factory.mktemp("out")
    augscope("export", source, out, *OPTIONS, "--workers", 1)
    return contents(out)


@pytest.mark.parametrize(("shards_done", "how"), [(0, "SIGKILL"), (1, "SIGINT"), (3, "SIGKILL"), (5, "SIGTERM")])
def test_a_killed_export_resumes_to_the_same_bytes(source, unbroken, tmp_path, shards_done, how):
    code = SIGNAL_IN_A_SHARD.format(out=str(tmp_path), shard=shards_done, how=how) + RUN_COMMAND
    words = [sys.executable, "-c", code, "export", source, tmp_path, *map(str, OPTIONS)]
    stopped = subprocess.run(words, capture_output=True, text=True, timeout=300)
    if how == "SIGKILL":
        assert stopped.returncode == -signal.SIGKILL
    else:
        assert stopped.returncode == 1
        assert "--resume" in stopped.stderr
    left = {path.name: path.stat().st_mtime_ns for path in tmp_path.glob("data*")}
    assert sorted(left) == [f"data.tfrecords-{shard:05}-of-00008" for shard in range(shards_done)]
    assert not (tmp_path / "manifest.json").exists()
    assert all((tmp_path / name).read_bytes() == unbroken[name] for name in left)
    augscope("export", source, tmp_path, *OPTIONS, "--resume", "--workers", 3)
    assert contents(tmp_path) == unbroken
    assert left == {name: (tmp_path / name).stat().st_mtime_ns for name in left}


def test_a_manifest_repeats_its_export(unbroken, tmp_path):
    (tmp_path / "manifest.json").write_bytes(unbroken["manifest.json"])
    augscope("export", "--job", tmp_path / "manifest.json", tmp_path / "again")
    assert contents(tmp_path / "again") == unbroken


def test_a_full_disk_leaves_whole_shards_and_only_the_same_job_resumes(export, tmp_path, monkeypatch):
    source, calls = write_records(tmp_path / "a.record", [detection_record(n) for n in range(4)]), []

    def fill_up(_):
        calls.append(1)
        if len(calls) > 4:
            raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch, pytest.raises(AugscopeError, match=r"No space left.*resume=True"):
        patch.setattr(os, "fsync", fill_up)
        export(source, "cifar", shards=4)
    assert [path.name for path in (tmp_path / "out").glob("data*")] == ["data.tfrecords-00000-of-00004"]
    assert "unfinished_export" in {finding.kind for finding in check(open_records(tmp_path / "out")).faults}
    with pytest.raises(AugscopeError, match='"copies" has changed'):
        export(source, "cifar", shards=4, copies=2, running={"resume": True})
    write_records(source, [detection_record(n + 1) for n in range(4)])
    with pytest.raises(AugscopeError, match='"source" has changed'):
        export(source, "cifar", shards=4, running={"resume": True})


def test_only_an_earlier_export_is_ever_overwritten(export, source, tmp_path):
    out = export(source, shards=3)
    (out / "notes.txt").write_text("mine")
    with pytest.raises(AugscopeError, match="overwrite=True"):
        export(source)
    with pytest.raises(AugscopeError, match="overlaps the source"):
        export(out, running={"overwrite": True})
    export(source, shards=1, running={"overwrite": True})
    assert sorted(contents(out)) == [
        "data.tfrecords-00000-of-00001",
        "label_map.pbtxt",
        "manifest.json",
        "notes.txt",
        "pipeline.yaml",
    ]
    (out / "manifest.json").write_text("{}")
    with pytest.raises(AugscopeError, match="not an earlier export"):
        export(source, running={"overwrite": True})


def test_two_exports_cannot_write_one_folder(source, tmp_path):
    with destination.Folder(str(tmp_path)).locked():
        assert "Another export" in augscope("export", source, tmp_path, status=2).stderr


def test_a_bad_record_stops_the_job_or_is_listed_while_the_others_keep_their_draws(export, tmp_path):
    records = [detection_record(n) for n in range(5)]
    whole = export(write_records(tmp_path / "whole.record", records), "cifar", "whole")
    records[2]["image/encoded"] = b"broken"
    source = write_records(tmp_path / "a.record", records)
    with pytest.raises(AugscopeError, match=r"a.record, record 2: .*skip_bad=True"):
        export(source, "cifar")
    out = export(source, "cifar", skip_bad=True, running={"resume": True})
    assert [entry["record"] for entry in json.loads((out / "manifest.json").read_text())["skipped"]] == [2]
    assert origins(out) == [(0, 0), (1, 0), (3, 0), (4, 0)]
    assert (open_records(out)[2].image == open_records(whole)[3].image).all()


def test_check_verifies_an_export_against_its_manifest(export, source):
    out = export(source, shards=2)
    write_records(out / "data.tfrecords-00001-of-00002", read_records(str(out / "data.tfrecords-00000-of-00002")))
    assert [finding.kind for finding in check(open_records(out)).faults] == ["manifest"]


def test_a_dry_run_writes_nothing_and_estimates_well(source, unbroken, tmp_path):
    said = augscope("export", source, tmp_path / "out", *OPTIONS, "--dry-run").stdout
    assert said.startswith("Would write 240 records in 8 shards: about ")
    assert float(said.split("about ")[1].split(" MB")[0]) * 1e6 == pytest.approx(
        sum(map(len, unbroken.values())), rel=0.3
    )
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("spelling", ["file://{}", "{}/../out", "{}/inner"])
def test_no_spelling_of_the_source_can_be_overwritten(export, spelling):
    before = contents(out := export("sample:photos"))
    assert "overlaps" in augscope("export", out, spelling.format(out), "--overwrite", status=2).stderr
    assert contents(out) == before
