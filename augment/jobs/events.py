"""What a job tells whoever started it: one line of JSON for each event. The last is `Finished` or `Failed`."""

import json
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from pydantic import Field, TypeAdapter

from augment.core.remedies import Message


@dataclass(frozen=True)
class Progressed:
    done: int
    total: int | None
    kind: Literal["progress"] = "progress"


@dataclass(frozen=True)
class Warned:
    message: Message
    kind: Literal["warning"] = "warning"


@dataclass(frozen=True)
class Finished:
    result: Any
    kind: Literal["result"] = "result"


@dataclass(frozen=True)
class Failed:
    message: Message
    kind: Literal["failure"] = "failure"


Event = Progressed | Warned | Finished | Failed
_EVENTS: TypeAdapter[Event] = TypeAdapter(Annotated[Event, Field(discriminator="kind")])


# The standard library writes and reads the text, since pydantic refuses file names that are not valid Unicode.
def format_event(event: Event) -> str:
    return json.dumps(event, default=vars) + "\n"


def parse_event(line: str) -> Event:
    return _EVENTS.validate_python(json.loads(line))
