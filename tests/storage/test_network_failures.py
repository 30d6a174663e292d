"""A failure of the network is tried again, and is never taken for a fault of the data."""

import errno
import shutil
from collections import Counter

import pytest

from augment import AugscopeError
from augment.checks.repair import repair
from augment.checks.scan import check
from augment.core.errors import NetworkError
from augment.export.job import Job
from augment.export.plan import plan_export
from augment.export.run import run_export
from augment.storage import retrying
from augment.storage.files import File
from tests.making import detection_record, encoded, folder_of, open_records, photo, write_records
from tests.serving import serving

LABEL_MAP = "item { id: 1 name: 'cat' } item { id: 2 name: 'dog' }"


@pytest.fixture(name="server")
def served_sets(tmp_path, monkeypatch):
    monkeypatch.setattr(retrying, "FIRST_WAIT_SECONDS", 0)
    pictures = {f"pictures/{'ab'[n % 2]}/{n}.jpg": encoded(photo(number=n)) for n in range(4)}
    top = folder_of(tmp_path / "served", pictures | {"shards/label_map.pbtxt": LABEL_MAP})
    write_records(top / "shards/a.record", [detection_record(n) for n in range(4)])
    shutil.make_archive(top / "pictures", "zip", top / "pictures")
    with serving(top) as server:
        yield server


@pytest.mark.parametrize("failure", [503, 429, "hang up"])
@pytest.mark.parametrize("source", ["pictures", "pictures.zip", "shards/a.record", "shards/*.record"])
def test_failures_that_pass_change_nothing(server, source, failure):
    asked = Counter()

    def two_in_three_fail(method, path):
        asked[path] += 1
        return failure if asked[path] % 3 else None

    server.failure = two_in_three_fail
    report = check(open_records(f"{server.url}/{source}"))
    assert (report.records, report.findings) == (4, [])


@pytest.mark.parametrize(
    ("source", "method", "path"),
    [
        ("pictures", "GET", "/pictures/b/"),
        ("pictures", None, "/pictures/b/1.jpg"),
        ("pictures.zip", None, "/pictures.zip"),
        ("pictures.zip", "GET", "/pictures.zip"),
        ("shards/a.record", None, "/shards/"),
        ("shards/a.record", "GET", "/shards/label_map.pbtxt"),
    ],
)
def test_nothing_opens_without_a_part_that_the_network_withholds(server, source, method, path):
    server.failure = lambda *asked: 503 if asked == (method or asked[0], path) else None
    with pytest.raises(AugscopeError, match=r"the network request failed \(the server answered 503"):
        open_records(f"{server.url}/{source}")


@pytest.mark.parametrize("failure", [503, 403, "hang up"])
@pytest.mark.parametrize(("source", "path"), [("pictures", "/pictures/b/1.jpg"), ("shards", "/shards/a.record")])
def test_a_lasting_failure_stops_the_work_and_no_record_is_left_out(server, tmp_path, source, path, failure):
    dataset = open_records(f"{server.url}/{source}")
    plan = plan_export(Job(source=dataset.source, out=str(tmp_path / "out"), skip_bad=True), dataset)
    server.failure = lambda *asked: failure if asked == ("GET", path) else None
    for read in (check, list):
        with pytest.raises(NetworkError, match=f"{path}: the network"):
            read(dataset)
    with pytest.raises(AugscopeError, match=f"{path}: the network.*resume=True"):
        run_export(plan)
    with pytest.raises(AugscopeError, match=f"{path}: the network"):
        repair(dataset, str(tmp_path / "repaired"), [])
    server.failure = lambda *_: None
    manifest = run_export(plan, resume=True)
    assert (manifest["records"], manifest["skipped"]) == (4, [])
    assert repair(dataset, str(tmp_path / "repaired"), []) == (4, {})


def test_a_mounted_share_that_is_out_of_reach_is_no_fault_of_its_pictures(tmp_path, monkeypatch):
    def time_out(_):
        raise OSError(errno.EHOSTDOWN, "Host is down")

    dataset = open_records(folder_of(tmp_path, {"a.jpg": encoded(photo())}))
    monkeypatch.setattr(File, "open", time_out)
    with pytest.raises(NetworkError, match=r"a\.jpg: the network request failed \(Host is down\)"):
        check(dataset)
