import pytest

from augment.checks.scan import check
from augment.datasets.record_set import FIRST
from augment.ui.components.figure.cards import stored_card
from tests.making import coco, detection_record, encoded, folder_of, open_records, photo, write_records


def marks_and_findings(path):
    dataset = open_records(path)
    (box,) = stored_card(dataset, dataset.sample(FIRST))["boxes"]
    assert all(0 <= side <= 1 for side in box["corners"])
    return box["faults"], [finding.kind for finding in check(dataset).faults]


@pytest.mark.parametrize(
    ("box", "marks", "kinds"),
    [
        ([0.1, 0.1, 0.9, 1.00005], [], []),
        ([0.1, 0.1, 0.9, 1.001], ["out of range"], ["box_out_of_range"]),
        ([0.9, 0.1, 0.1, 0.9], ["inverted"], ["box_inverted"]),
        ([5, 7, 30, 45], ["in pixels"], ["box_in_pixels"]),
        ([0.1, 0.1, 0.9, float("nan")], ["NaN"], ["box_nan"]),
    ],
)
def test_a_box_is_marked_as_check_marks_it(tmp_path, box, marks, kinds):
    assert marks_and_findings(write_records(tmp_path / "a.record", [detection_record(boxes=box)])) == (marks, kinds)


@pytest.mark.parametrize(("over", "expected"), [(0.3, ([], [])), (0.9, (["out of range"], ["box_out_of_range"]))])
def test_an_annotation_file_may_be_half_a_pixel_over_the_edge(tmp_path, over, expected):
    files = {"a.jpg": encoded(photo()), "boxes.json": coco(bbox=[8, 12, 56 + over, 24])}
    assert marks_and_findings(folder_of(tmp_path, files)) == expected
