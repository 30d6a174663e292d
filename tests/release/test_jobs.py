"""A job of release 1.0.0 writes what it wrote then."""

import json
import re

from tests.making import augscope, coco, encoded, folder_of, photo
from tfrecord_io import Example, read_records


def test_a_job_on_coco_gets_no_key_that_came_later(tmp_path):
    annotations = coco(area=300, segmentation=[[8, 12, 32, 12, 8, 36]])
    source = folder_of(tmp_path / "in", {"a.json": annotations, "a.jpg": encoded(photo())})
    job = {"version": 1, "source": {"path": str(source)}, "out": str(tmp_path / "out")}
    (tmp_path / "job.json").write_text(json.dumps(job))
    augscope("export", "--job", tmp_path / "job.json")
    (record,) = read_records(next((tmp_path / "out").glob("*.tfrecords-*")))
    assert not [key for key in Example.parse(record) if re.search("source_id|area|polygon", key)]
