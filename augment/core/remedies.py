"""What the user can do about a problem, as values.

The command line words a remedy as a flag, Python as an argument, and the page as a control.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, assert_never

Option = Literal[
    "split",
    "shape",
    "range",
    "masks",
    "text_encoding",
    "format",
    "task",
    "encoding",
    "compression",
    "validation",
    "held_out",
    "keep",
    "drop",
    "skip_bad",
    "resume",
    "overwrite",
]
Command = Literal["check", "repair", "export"]


@dataclass(frozen=True)
class SetOption:
    goal: str
    """Every remedy has one. It begins the sentence, as in "To leave such records out"."""
    option: Option
    value: str | None = None
    """None for a switch, or where only the user knows the value."""
    kind: Literal["set"] = "set"


@dataclass(frozen=True)
class ClearOption:
    goal: str
    option: Option
    kind: Literal["clear"] = "clear"


@dataclass(frozen=True)
class MapRole:
    """Say which feature plays a role, such as the image."""

    goal: str
    role: str
    key: str | None = None
    kind: Literal["map"] = "map"


@dataclass(frozen=True)
class RunCommand:
    goal: str
    command: Command
    fix: str | None = None
    kind: Literal["run"] = "run"


@dataclass(frozen=True)
class LoadOps:
    """Have the user's file of ops run."""

    goal: str
    kind: Literal["ops"] = "ops"


Remedy = SetOption | ClearOption | MapRole | RunCommand | LoadOps
Wording = Callable[[Remedy], str]
"""Gives the words that follow a remedy's goal, such as "pass --skip-bad"."""

_EXAMPLES = {"shape": "(height, width, channels)", "range": "(low, high)", "masks": "FOLDER", "text_encoding": "NAME"}


def as_argument(remedy: Remedy) -> str:
    match remedy:
        case SetOption(option=option, value=None):
            return f"pass {option}={_EXAMPLES.get(option, 'True')}"
        case SetOption():
            return f"pass {remedy.option}={remedy.value!r}"
        case ClearOption():
            return f"leave out the argument {remedy.option}"
        case MapRole():
            return f"pass map={ {remedy.role: remedy.key or 'KEY'} }"
        case RunCommand():
            fix = f' with the fix "{remedy.fix}"' if remedy.fix else ""
            return f'run the command "augscope {remedy.command}"{fix}'
        case LoadOps():
            return "import its module first"
        case _:
            assert_never(remedy)


@dataclass(frozen=True)
class Message:
    """Words for the user, and what can be done. As a `str`, it speaks to a Python caller."""

    text: str
    remedies: tuple[Remedy, ...] = ()

    def worded(self, wording: Wording) -> str:
        return " ".join([self.text, *(f"{remedy.goal}, {wording(remedy)}." for remedy in self.remedies)])

    def __str__(self) -> str:
        return self.worded(as_argument)
