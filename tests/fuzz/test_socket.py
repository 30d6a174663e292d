import json
from functools import cache, partial

import pytest
from hypothesis import strategies as st

from augment import Pipeline
from augment.lessons import LESSONS
from augment.ui.components.figure.draws import Draws
from augment.ui.components.lesson.lesson import readers_picture, view
from augment.ui.pages.build import live
from augment.ui.pages.crops import crops_for
from augment.ui.server.socket import respond
from augment.ui.server.visitors import Visitor
from augment.ui.state.arrival import workspace_for
from tests.fuzz.configs import steps
from tests.fuzz.fuzzing import ODD_WORDS, changed, damaged, fuzzed

pytestmark = pytest.mark.usefixtures("small_results")
CROP = {"op": "distorted_crop", "area_range": [0.1, 1], "aspect_ratio_range": [0.5, 2], "min_object_covered": 0.5}
requests = st.one_of(
    st.tuples(st.just("build"), st.just("frame"), steps),
    st.tuples(st.just("build"), st.just("release"), st.fixed_dictionaries({"serial": st.just(1), "steps": steps})),
    st.sampled_from([("build", "pixel", {"picture": side, "y": 1, "x": 2}) for side in ("original", "result")]),
    st.just(("crops", "crops", [CROP])),
    st.sampled_from([(slug, "lesson", lesson.defaults) for slug, lesson in LESSONS.items()]),
)
USUAL = [
    ("build", "frame", [CROP]),
    ("build", "release", {"serial": 1, "steps": [CROP]}),
    ("build", "pixel", {"picture": "result", "y": 1, "x": 2}),
    ("crops", "crops", [CROP]),
    *((slug, "lesson", lesson.defaults) for slug, lesson in LESSONS.items()),
]


@st.composite
def messages(draw):
    page, kind, value = draw(requests)
    text = json.dumps({"scene": "SCENE", "kind": kind, "value": draw(changed(value))})
    return page, text if draw(st.integers(0, 9)) else draw(damaged(text, st.sampled_from(ODD_WORDS)))


@cache
def workspace():
    return workspace_for(Visitor(), {})


def handlers_of(page, space):
    if page == "build":
        return live.handlers(space, Draws(space))
    if page == "crops":
        return {"crops": lambda entries: (crops_for(space, space.sample(), entries), b"")}
    show = partial(view, LESSONS[page], readers_picture(space, True)[0])
    return {"lesson": lambda raw: (show(raw), b"")}


def answer_to(page, message):
    space = workspace()
    space.change(pipeline=Pipeline.load("inception"))
    space.settings.build.wipe, space.serials["steps"] = True, 0
    space.scene.handlers = handlers_of(page, space)
    reply = respond(message.replace("SCENE", space.scene.id))
    return json.loads(reply[4 : 4 + int.from_bytes(reply[:4], "little")], parse_constant=pytest.fail)


@pytest.mark.parametrize(("page", "kind", "value"), USUAL)
def test_an_undamaged_message_is_answered_in_kind(page, kind, value):
    assert answer_to(page, json.dumps({"scene": "SCENE", "kind": kind, "value": value}))["kind"] == kind


@fuzzed(messages(), examples=150, least_accepted=0.1)
def test_any_message_gets_an_answer_that_the_browser_can_read(case):
    answer = answer_to(*case)
    assert "unexpectedly" not in answer.get("error", "")
    return "error" not in answer
