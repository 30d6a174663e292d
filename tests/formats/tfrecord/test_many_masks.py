"""An export and a check hold one mask of an object at a time."""

import json

import numpy as np
import pytest

from augment import RecordError, open_dataset
from augment.checks.scan import check
from augment.core import objects
from tests.formats.tfrecord.test_what_moves import FLIP, patch, png, written
from tests.making import coco, detection_record, encoded, folder_of, open_records, photo, pipeline_of, write_records

COUNT, KEY = 40, "image/object/mask"
MASK = patch(12, 8, 36, 32)


def records(folder, mask=png(MASK)):  # noqa: B008 - bytes do not change
    return write_records(folder / "a.record", [detection_record(boxes=[[0, 0, 1, 1]] * COUNT, **{KEY: [mask] * COUNT})])


def annotations(folder):
    document = json.loads(coco(segmentation=[[8, 12, 32, 12, 32, 36, 8, 36]]))
    document["annotations"] = [document["annotations"][0] | {"bbox": [8, 12, 24, 1 + n / 2]} for n in range(COUNT)]
    return folder_of(folder / "in", {"a.jpg": encoded(photo()), "a.json": json.dumps(document)})


@pytest.mark.parametrize("pipeline", [None, pipeline_of(FLIP)], ids=["converted", "augmented"])
@pytest.mark.parametrize("make", [records, annotations])
def test_the_limit_on_a_stack_stops_only_whoever_asks_for_all_of_it(tmp_path, export, monkeypatch, make, pipeline):
    source = make(tmp_path)
    with monkeypatch.context() as limited:
        limited.setenv("AUGSCOPE_MAX_RECORD_BYTES", str(MASK.size * COUNT // 2))
        assert check(open_records(source)).faults == []
        out, sample = export(source, pipeline), open_dataset(source)[0]
        with pytest.raises(RecordError, match=r"stack of its 40 .*MAX_RECORD_BYTES.*drop='image/object/mask'"):
            np.asarray(sample.instance_masks)
    np.testing.assert_array_equal(open_dataset(out)[0].instance_masks, [MASK[:, ::-1] if pipeline else MASK] * COUNT)


@pytest.mark.parametrize("pipeline", [None, pipeline_of(FLIP)], ids=["converted", "augmented"])
@pytest.mark.parametrize("make", [records, annotations])
def test_masks_that_are_dropped_are_never_drawn(tmp_path, export, monkeypatch, make, pipeline):
    monkeypatch.setattr(objects.DeferredMasks, "__array__", lambda *_, **__: pytest.fail("A mask was drawn."))
    (stored,) = written(export(make(tmp_path), pipeline, drop=(KEY,)))
    assert (KEY in stored, len(stored["image/object/bbox/xmin"])) == (False, COUNT)


def test_a_mask_that_does_not_decode_is_told_with_its_place(tmp_path):
    source = records(tmp_path, png(MASK)[:-40])
    assert [fault.kind for fault in check(open_records(source)).faults] == ["undecodable"]
    with pytest.raises(RecordError, match=r"a\.record, record 0"):
        np.asarray(open_dataset(source)[0].instance_masks)
