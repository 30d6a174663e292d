from io import BytesIO

import pytest

from augment import AugscopeError, Pipeline
from augment.ui.server import uploads
from augment.ui.server.settings import SERVER
from augment.ui.server.visitors import Visitor
from augment.ui.state.arrival import workspace_for
from augment.ui.state.settings import ReadingForm
from tests.making import pipeline_of


def test_a_link_cannot_make_windows_log_in_to_a_share():
    space = workspace_for(Visitor(), {"source": "//no-such-folder/share/a.jpg"})
    assert (space.state.source.path, "only if you ask" in space.notices[0].text) == ("sample:photos", True)


def test_a_role_that_two_fields_give_is_refused():
    form = ReadingForm()
    form.roles["label"].value, form.more_roles.value = "breed", "label=age"
    with pytest.raises(AugscopeError, match='label is given to both "breed" and "age"'):
        form.as_source("pets")


def test_an_uploaded_backbone_is_in_use_and_so_is_not_deleted():
    space = workspace_for(Visitor(), {})
    folder = uploads.store(space.visitor, [("net.onnx", 1)], BytesIO(b"x"))
    space.settings.tune.backbone.uploaded.value = ["net.onnx", str(folder / "net.onnx")]
    assert space.folders_in_use() == [folder]


def test_a_pipeline_that_is_handed_back_replaces_the_earlier_one_whole(tmp_path, monkeypatch):
    """The notebook may read the file, or stop the app, at any moment."""
    earlier, later = pipeline_of({"op": "invert"}), pipeline_of({"op": "flip_left_right"})
    earlier.save(path := tmp_path / "pipeline.json")
    monkeypatch.setattr(SERVER, "hands_back_to", str(path))
    space = workspace_for(Visitor(), {})
    held = path.read_bytes()
    with path.open("rb") as being_read:
        space.change(pipeline=later)
        space.hand_back()
        assert being_read.read() == held
    assert Pipeline.load(path) == later
