"""Jobs, and Augscope's own exports with their manifests, lists of records, receipts and rows."""

import json
import tarfile
from contextlib import suppress

import pyarrow.parquet
import pytest
from hypothesis import strategies as st

from augment import AugscopeError
from augment.datasets.opening import open_source
from augment.export import run
from augment.export.job import code_changed_since, load_job
from augment.export.plan import plan_export
from augment.export.trace import origin_of
from augment.interop.tensorflow.dataset_code import generate_with_source
from augment.jobs.export import report_export
from augment.pipeline.pipeline import Pipeline
from augment.storage.source import Source
from tests.formats.containers.packing import parquet, tar
from tests.fuzz.fuzzing import changed, fuzzed, miswritten, scratch, use, words
from tests.making import folder_of
from tests.version1_1.measuring import STORED

pytestmark = pytest.mark.usefixtures("small_results")
EDIT = {"part": 0, "position": 1, "boxes": [{"corners": [0.1, 0.1, 0.5, 0.5], "name": "cat", "label": 3, "origin": 0}]}
JOBS = [json.loads(path.read_text()) for path in sorted(STORED.glob("jobs/*.json")) if "own-op" not in path.name]
JOBS += [JOBS[0] | {"edits": [EDIT]}, json.loads((STORED / "exports/repair/manifest.json").read_text())]
_MOST_RECORDS = 100


def files_in(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in sorted(folder.rglob("*")) if path.is_file()}


EXPORTS = {folder.name: files_in(folder) for folder in sorted((STORED / "exports").iterdir())}


@pytest.fixture(autouse=True)
def beside_the_data(monkeypatch):
    monkeypatch.chdir(STORED)


def other_json(data):
    """One line of a list, or else the whole document."""
    first, newline, rest = data.decode().partition("\n") if data.count(b'{"split"') else (data.decode(), "", "")
    texts = changed(json.loads(first)).map(json.dumps) | miswritten(first, words)
    return texts.map(lambda text: (text + newline + rest).encode(errors="replace"))


def is_in_the_data(job):
    """A changed path could name anything on this machine, such as the folder above."""
    is_ours = job.source.path.startswith(("data/", "sample:")) and ".." not in job.source.path
    return is_ours and job.source.masks in (None, "drawn")


def planned(path, out):
    job = load_job(str(path))
    code_changed_since(str(path), Pipeline())
    return plan_export(job.model_copy(update={"out": str(out)})) if is_in_the_data(job) else None


@fuzzed(
    st.sampled_from(JOBS).flatmap(lambda job: other_json(json.dumps(job).encode())), examples=12, least_accepted=0.1
)
def test_any_job_runs_or_is_refused(text):
    with scratch() as folder:
        plan = planned(folder_of(folder, {"job.json": text}) / "job.json", folder / "out")
        return bool(plan) and plan.records <= _MOST_RECORDS and bool(run.run_export(plan, workers=1))


@st.composite
def other_rows(draw, name, data):
    if name.endswith(".tar"):
        with tarfile.open(STORED / "exports/webdataset" / name) as archive:
            members = {member.name: archive.extractfile(member).read() for member in archive}
        key = draw(st.sampled_from([key for key in members if key.endswith(".json")]))
        return tar(members | {key: draw(other_json(members[key]))})
    table = pyarrow.parquet.read_table(pyarrow.BufferReader(data))
    key = draw(st.sampled_from([b"augscope", *(key for key in table.column_names if key != "image")]))
    if key == b"augscope":
        table = table.replace_schema_metadata(
            table.schema.metadata | {key: draw(other_json(table.schema.metadata[key]))}
        )
    else:
        with suppress(pyarrow.ArrowException, OverflowError, UnicodeError, TypeError):  # No column holds these values.
            column = pyarrow.array(draw(changed(table[key].to_pylist())))
            return parquet(table.set_column(table.column_names.index(key), key, column))
    return parquet(table)


@st.composite
def exports(draw):
    files = EXPORTS[draw(st.sampled_from(list(EXPORTS)))]
    name = draw(st.sampled_from([name for name in files if name.endswith((".json", ".jsonl", ".tar", ".parquet"))]))
    return files | {name: draw(other_json(files[name]) if ".json" in name else other_rows(name, files[name]))}


@fuzzed(exports(), examples=12, least_accepted=0.2)
def test_any_export_opens_or_is_refused(files):
    with scratch() as folder:
        source = Source(str(folder_of(folder / "in", files)))
        is_usable, dataset = use(source, folder), open_source(source)
        for address in dataset.addresses():
            origin_of(dataset, address)
        return is_usable


@pytest.fixture(scope="module")
def earlier_runs(tmp_path_factory):
    """The files of two jobs when they have finished, when all is written but not tidied, and after the last shard."""
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(STORED)
        for name in ("coco", "tfrecord"):
            for stop in ("", "_conclude", "finish"):
                out = tmp_path_factory.mktemp("run") / "out"
                with pytest.MonkeyPatch.context() as stopping, suppress(AugscopeError):
                    if stop:
                        stopping.setattr(run, stop, interrupt)
                    run.run_export(planned(f"jobs/{name}.json", out), workers=1)
                RUNS.append((name, files_in(out)))


RUNS = []


def interrupt(*_):
    raise KeyboardInterrupt


@st.composite
def outputs(draw):
    job, files = draw(st.sampled_from(RUNS))
    name = draw(
        st.sampled_from([name for name, data in files.items() if data.startswith(b"{") and "instances" not in name])
    )
    whole = files[name].partition(b"\t")[0]
    return job, files | {name: draw(other_json(whole)) + files[name][len(whole) :]}


@pytest.mark.usefixtures("earlier_runs")
@fuzzed(outputs(), st.sampled_from(["resume", "resume", "overwrite"]), examples=12, least_accepted=0.2)
def test_any_earlier_output_is_resumed_overwritten_or_refused(output, way):
    job, files = output
    with scratch() as folder:
        folder_of(folder, {"mine": "kept"})
        plan = planned(f"jobs/{job}.json", folder_of(folder / "out", files))
        try:
            report_export(plan, run.run_export(plan, workers=1, **{way: True}), lambda _: None)
        finally:
            assert (folder / "mine").exists()


@pytest.mark.parametrize(("key", "value"), [("index", "Infinity"), ("index", 2**63), ("original", "{}")])
def test_a_listed_record_with_an_impossible_number_is_passed_over(tmp_path, key, value):
    files = EXPORTS["coco"]
    damaged = files["records.jsonl"].replace(f'"{key}": '.encode(), f'"{key}": {value}, "was": '.encode(), 1)
    source = Source(str(folder_of(tmp_path / "in", files | {"records.jsonl": damaged})))
    assert use(source, tmp_path)


def test_a_manifest_with_keypoints_and_no_boxes_gives_code_without_them(tmp_path):
    manifest = json.loads(EXPORTS["tfrecord"]["manifest.json"])
    manifest["schema"] |= {"boxes": None, "keypoints": ["image/object/keypoint/y", "image/object/keypoint/x"]}
    source = Source(str(folder_of(tmp_path, EXPORTS["tfrecord"] | {"manifest.json": json.dumps(manifest)})))
    assert "box_points(" not in generate_with_source(Pipeline(), open_source(source))
