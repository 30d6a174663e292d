import json
import os
import sys

import pytest

from augment import open_dataset
from augment.core.remedies import SetOption
from augment.datasets.edits import Edit, EditedBox
from augment.flags import as_flag
from augment.jobs.background import BackgroundJob
from augment.jobs.check import CheckRequest
from augment.jobs.model_test import ModelTestRequest
from augment.jobs.repair import RepairRequest
from augment.jobs.trial import TrialRequest
from augment.storage.source import Source
from tests.analysis.test_models import brightness_model, greys
from tests.making import augscope, detection_record, export_request, open_records, pipeline_of, write_records


def ended(request, has_room=None):
    job = BackgroundJob(request).start(has_room)
    assert job.wait(300)
    return job


def in_this_process(request):
    return request.run(lambda done, total: None, lambda message: None)


def faulty(path):
    records = [detection_record(0), detection_record(1, boxes=[5, 7, 30, 45]), detection_record(2)]
    return Source(str(write_records(path, records)))


def test_a_report_arrives_whole_with_its_remedies(tmp_path):
    path = write_records(tmp_path / "a.record", [{"image": bytes(64), "label": 1}, {"image": bytes(65), "label": 2}])
    request = CheckRequest(source=Source(str(path), shape=(8, 8, 1)))
    report, expected = ended(request).result, in_this_process(request)
    assert (report.findings, vars(report.survey)) == (expected.findings, vars(expected.survey))
    assert report.findings[0].remedies == (SetOption("To give the right shape", "shape"),)
    printed = json.loads(augscope("check", path, "--shape=8,8,1", "--json", status=1).stdout)
    assert report.as_json(open_records(path, shape=(8, 8, 1)), as_flag) == printed
    assert report.members == expected.members != {}


@pytest.mark.skipif(sys.platform != "linux", reason="Other systems refuse such a name.")
def test_a_file_name_that_is_not_unicode_goes_there_and_back(tmp_path):
    source = faulty(tmp_path / os.fsdecode(b"caf\xe9.record"))
    assert {finding.file for finding in ended(CheckRequest(source=source)).result.faults} == {source.path}


def test_a_failure_brings_its_remedies_as_values(tmp_path):
    job = ended(export_request(faulty(tmp_path / "in/a.record"), tmp_path / "out"))
    assert (job.result, job.cancelled) == (None, False)
    assert {remedy.option for remedy in job.failure.remedies if isinstance(remedy, SetOption)} == {"skip_bad", "resume"}


def test_an_export_tells_its_progress_its_warnings_and_what_it_wrote(tmp_path):
    job = ended(export_request(faulty(tmp_path / "in/a.record"), tmp_path / "out", skip_bad=True, copies=2))
    assert job.progress.total == 6
    assert [warning.text for warning in job.warnings] == ["skipped 1 bad record, which manifest.json lists."]
    assert job.result.summary(None).startswith("Wrote 4 records in 1 shard")


def test_a_repair_applies_the_fixes_of_its_request(tmp_path):
    ended(RepairRequest(source=faulty(tmp_path / "in/a.record"), out=str(tmp_path / "out"), fixes=["scale-boxes"]))
    assert open_dataset(tmp_path / "out")[1].boxes.max() < 1


def test_a_trial_and_a_model_test_give_what_they_give_in_this_process(tmp_path):
    flip = pipeline_of({"op": "flip_left_right"}).to_config()
    shared = {"source": Source(str(greys(tmp_path / "a", count=60))), "pipeline": flip}
    model = str(brightness_model(tmp_path / "m.onnx"))
    for request in (
        TrialRequest(**shared, epochs=2, seeds=2),
        ModelTestRequest(**shared, model=model, layout="auto", scaling="0..1", records=4),
    ):
        assert ended(request).result.as_json() == in_this_process(request).as_json()


def test_a_model_test_uses_the_edited_boxes(tmp_path):
    """Nested boxes, once painted, darken the five bright pictures of ten past the model's threshold."""
    rings = tuple(EditedBox((n / 16, n / 16, 1 - n / 16, 1 - n / 16), "ring", 1) for n in range(8))
    request = ModelTestRequest(
        source=Source(str(greys(tmp_path / "a"))),
        pipeline=pipeline_of({"op": "draw_boxes"}).to_config(),
        edits=tuple(Edit(0, position, rings) for position in range(1, 10, 2)),
        model=brightness_model(tmp_path / "m.onnx"),
        layout="auto",
        scaling="0..1",
        records=10,
    )
    found = in_this_process(request).as_json()
    assert (found["plain"], found["pipeline"]["score"]) == (1, 0.5)


def test_a_job_reads_only_within_the_folders_of_its_source(tmp_path):
    (tmp_path / "root").mkdir()
    outside = Source(faulty(tmp_path / "a.record").path, within=(str(tmp_path / "root"),))
    assert "outside this server's data folder" in ended(CheckRequest(source=outside)).failure.text


def test_a_job_over_its_quota_is_stopped(tmp_path):
    out = tmp_path / "out"
    job = ended(export_request(Source("sample:photos"), out, copies=10_000), has_room=lambda: not out.exists())
    assert job.cancelled
    assert "over your quota" in job.failure.text
    assert not (out / "manifest.json").exists()


def test_a_stored_job_comes_back_with_its_request_its_result_and_its_warnings(tmp_path):
    job = ended(export_request(faulty(tmp_path / "in/a.record"), tmp_path / "out", skip_bad=True))
    again = BackgroundJob.restored(json.loads(json.dumps(job.stored())))
    assert (again.request, again.result, again.warnings) == (job.request, job.result, job.warnings)
    assert not (again.running or again.cancelled)


def test_a_job_that_was_stored_while_it_ran_comes_back_as_stopped(tmp_path):
    again = BackgroundJob.restored(BackgroundJob(export_request(Source("sample:photos"), tmp_path)).stored())
    assert (again.cancelled, again.failure.text) == (True, "The server stopped before this job was done.")


@pytest.mark.skipif(sys.platform != "linux", reason="The weights are Linux's.")
def test_a_job_yields_to_the_sliders_and_does_not_starve(tmp_path):
    """Linux gives nice 5 a weight of 335, and nice 19 one of 15, against the usual 1,024."""
    job = BackgroundJob(export_request(Source("sample:photos"), tmp_path / "out", copies=10_000)).start()
    try:
        assert os.getpriority(os.PRIO_PROCESS, job._process.pid) == max(5, os.getpriority(os.PRIO_PROCESS, 0))
    finally:
        job.cancel()
