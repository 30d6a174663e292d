import json
from functools import cache, partial

import pytest
from hypothesis import strategies as st

from augment import Pipeline
from augment.lessons import LESSONS
from augment.pipeline.crop_samples import sample_crops
from augment.pipeline.editing import with_entries
from augment.ui.components.figure.draws import Draws
from augment.ui.components.lesson.lesson import readers_picture, view
from augment.ui.server import socket as live
from augment.ui.server.visitors import Visitor
from augment.ui.state.links import read_link
from augment.ui.state.workspace import Workspace
from tests.fuzz.configs import steps
from tests.fuzz.fuzzing import ODD_WORDS, changed, damaged, fuzzed

pytestmark = pytest.mark.usefixtures("small_results")
CROP = {"op": "distorted_crop", "area_range": [0.1, 1], "aspect_ratio_range": [0.5, 2], "min_object_covered": 0.5}
requests = st.one_of(
    st.tuples(st.just("build"), steps),
    st.tuples(st.just("build"), st.fixed_dictionaries({"serial": st.just(1), "wipe": st.booleans(), "steps": steps})),
    st.tuples(st.just("build"), st.sampled_from([{"probe": side, "y": 1, "x": 2} for side in ("original", "result")])),
    st.just(("crops", [CROP])),
    st.sampled_from([(slug, lesson.defaults) for slug, lesson in LESSONS.items()]),
)


@st.composite
def messages(draw):
    page, value = draw(requests)
    text = json.dumps(draw(changed({"scene": "SCENE", "value": value})))
    return page, text if draw(st.integers(0, 9)) else draw(damaged(text, st.sampled_from(ODD_WORDS)))


@cache
def workspace():
    return Workspace(Visitor(), read_link({}))


def answer_of(page, space):
    if page == "build":
        return Draws(space, space.sample()).answer
    if page == "crops":
        return lambda entries: (sample_crops(with_entries(Pipeline(), entries), space.sample(), 4, 8), b"")
    show = partial(view, LESSONS[page], readers_picture(space, True)[0])
    return lambda raw: (show(raw), b"")


@fuzzed(messages(), examples=150)
def test_any_message_gets_an_answer_that_the_browser_can_read(case):
    (page, message), space = case, workspace()
    space.change(pipeline=Pipeline.load("inception"))
    space.scene.answer = answer_of(page, space)
    reply = live.respond(message.replace("SCENE", space.scene.id))
    about = json.loads(reply[4 : 4 + int.from_bytes(reply[:4], "little")], parse_constant=pytest.fail)
    assert "unexpectedly" not in about.get("error", "")
