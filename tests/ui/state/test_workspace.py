from augment.ui.server.visitors import Visitor
from augment.ui.state.arrival import workspace_for


def test_a_link_cannot_make_windows_log_in_to_a_share():
    space = workspace_for(Visitor(), {"source": "//no-such-folder/share/a.jpg"})
    assert (space.state.source.path, "only if you ask" in space.notices[0].text) == ("sample:photos", True)
