from io import BytesIO
from typing import get_args

import pytest

from augment import AugscopeError, RecordError
from augment.core.remedies import Command, Message, Option, RunCommand, SetOption
from augment.storage.source import Source
from augment.ui.server.messages import error_for_page, for_page, reason_for_page
from augment.ui.server.uploads import contents_of, store
from augment.ui.server.visitors import Visitor
from augment.ui.state.sources import dataset_for


@pytest.mark.parametrize(
    "remedy",
    [
        *(SetOption("To go on", option, "x") for option in get_args(Option)),
        *(RunCommand("To go on", command) for command in get_args(Command)),
    ],
)
def test_every_remedy_is_worded_as_a_control(remedy):
    worded = for_page(Message("It stopped.", (remedy,)))
    assert worded.startswith("It stopped. To go on, ")
    assert not any(mark in worded for mark in ("--", "=", "augscope"))


def test_a_card_tells_the_remedy_and_not_the_place():
    error = RecordError("it is too short.", file="a.record", record=3, remedies=(SetOption("To mend it", "shape"),))
    assert reason_for_page(error) == "It is too short. To mend it, set Shape on Browse's Reading tab."


@pytest.mark.parametrize(("names", "shown"), [(["notes.txt"], "notes.txt"), (["a.txt", "b.txt"], "your upload")])
def test_an_upload_goes_by_its_own_name(names, shown):
    visitor = Visitor()
    with pytest.raises(AugscopeError) as raised:
        dataset_for(Source(str(contents_of(store(visitor, [(name, 5) for name in names], BytesIO(b"no picture"))))))
    assert str(visitor.folder) in str(raised.value)
    assert str(visitor.folder) not in error_for_page(raised.value)
    assert shown in error_for_page(raised.value)
