from augment.ui.server.visitors import Visitor
from augment.ui.state.links import read_link
from augment.ui.state.workspace import Workspace


def test_a_link_cannot_make_windows_log_in_to_a_share():
    space = Workspace(Visitor(), read_link({"source": "//no-such-folder/share/a.jpg"}))
    assert (space.state.source.path, "only if you ask" in space.problem) == ("sample:photos", True)
