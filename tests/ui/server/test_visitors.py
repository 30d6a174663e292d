from augment.ui.server.visitors import Visitor


def test_an_uploads_name_cannot_leave_the_visitors_folder():
    visitor = Visitor()
    visitor.store([("../../a.jpg", b"1"), ("C:\\b.jpg", b"2"), ("/a.jpg", b"3")])
    assert sorted(path.read_bytes() for path in visitor.folder.rglob("*.jpg")) == [b"1", b"2", b"3"]
