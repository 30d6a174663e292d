import pytest

from augment.datasets.edits import EditedBox
from augment.ui.state.shared_edits import merged

CUP, SPOON = EditedBox((0, 0, 1, 1), "cup", 1, 0), EditedBox((0, 0, 0.5, 0.5), "spoon", 2, 1)
MUG, BOWL = EditedBox(CUP.corners, "mug", 3, 0), EditedBox(CUP.corners, "bowl", 4, 0)
CRUMB = EditedBox((0, 0, 0.1, 0.1), "crumb", 5)


@pytest.mark.parametrize(
    ("ours", "theirs", "expected"),
    [
        ((MUG, SPOON), (CUP, SPOON), (MUG, SPOON)),
        ((CUP,), (CUP, SPOON, CRUMB), (CUP, CRUMB)),
        ((CUP, SPOON, CRUMB), (MUG,), (MUG, CRUMB)),
        ((MUG, SPOON), (BOWL, SPOON), (SPOON, MUG)),
    ],
    ids=["only ours changed", "we deleted and they drew", "we drew and they edited", "both renamed one box"],
)
def test_two_edits_of_one_record_are_merged(ours, theirs, expected):
    assert merged((CUP, SPOON), ours, theirs) == expected
