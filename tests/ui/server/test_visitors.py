from io import BytesIO

from augment.ui.server.uploads import store
from augment.ui.server.visitors import Visitor


def test_an_uploads_name_cannot_leave_the_visitors_folder():
    visitor = Visitor()
    store(visitor, [("../../a.jpg", BytesIO(b"1")), ("C:\\b.jpg", BytesIO(b"2")), ("/a.jpg", BytesIO(b"3"))])
    assert sorted(path.read_bytes() for path in visitor.folder.rglob("*.jpg")) == [b"1", b"2", b"3"]
