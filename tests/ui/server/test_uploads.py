from io import BytesIO

import pytest

from augment import AugscopeError
from augment.ui.server.uploads import store
from augment.ui.server.visitors import Visitor


def test_an_uploads_name_cannot_leave_the_visitors_folder():
    visitor = Visitor()
    store(visitor, [("../../a.jpg", 1), ("C:\\b.jpg", 1), ("/a.jpg", 2), ("猫" * 200 + ".jpg", 0)], BytesIO(b"1234"))
    assert sorted(path.read_bytes() for path in visitor.folder.rglob("*.jpg")) == [b"", b"1", b"2", b"34"]


@pytest.mark.parametrize(
    ("listing", "message"),
    [
        ([("a", 1), ("b", 9)], "cut short"),
        ([("a", 1), ("b", 500_000_001)], "AUGSCOPE_MAX_UPLOAD_BYTES"),
        ([("a", 0)] * 20_001, "at most 20,000 files"),
    ],
    ids=["cut", "large", "many"],
)
def test_an_upload_that_fails_leaves_nothing(listing, message):
    visitor = Visitor()
    with pytest.raises(AugscopeError, match=message):
        store(visitor, listing, BytesIO(b"1234"))
    assert not any(visitor.folder.iterdir())
