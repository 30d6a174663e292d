import pytest

from augment import AugscopeError
from augment.pipeline.refusals import entries_as_typed, read_edited, still_standing
from tests.making import pipeline_of

STEPS = pipeline_of(
    {"op": "resize", "height": 9, "width": 9},
    {"op": "one_of", "branches": [[{"op": "hue", "delta": 0.1}], []]},
    {"op": "clip"},
).steps


def edited(**changes):
    """By the steps' ids."""
    entries = [step.entry() for step in STEPS]
    for entry in [*entries, entries[1]["branches"][0][0]]:
        entry |= changes.get(entry["id"], {})
    return entries


def test_every_value_that_can_be_taken_is_taken():
    typed = edited(resize={"height": 0, "width": 5}, hue={"p": 7}, one_of={"enabled": False})[:2]
    steps, refusals = read_edited(STEPS, typed)
    assert steps == pipeline_of(*edited(resize={"width": 5}, one_of={"enabled": False})[:2]).steps
    assert [refusal[:4] for refusal in refusals] == [("resize", "height", 0, 9), ("hue", "p", 7, 1)]
    assert entries_as_typed(steps, refusals) == typed


def test_a_value_that_needs_another_to_change_is_taken_once_that_has():
    assert read_edited(STEPS, edited(clip={"low": 2}))[1][0].key == "low"
    steps, refusals = read_edited(STEPS, edited(clip={"low": 2, "high": 3}))
    assert (steps[2].values, refusals) == ({"low": 2, "high": 3}, ())


def test_a_refusal_goes_with_its_step_or_when_its_value_is_set_another_way():
    _, refusals = read_edited(STEPS, edited(resize={"height": 0}))
    assert still_standing(refusals, STEPS[:1]) == refusals
    assert still_standing(refusals, STEPS[1:]) == ()
    assert still_standing(refusals, pipeline_of(*edited(resize={"height": 3})).steps) == ()


@pytest.mark.parametrize("entries", [[{"op": "nope"}], edited(clip={"colour": 1}), edited(clip={"op": "resize"}), 3])
def test_what_no_field_could_have_sent_is_an_error(entries):
    with pytest.raises(AugscopeError):
        read_edited(STEPS, entries)
