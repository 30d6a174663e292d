"""Messages as a page shows them: each remedy as its control, and no word of the server's state folder."""

from typing import assert_never

from augment.core.errors import RecordError, explain
from augment.core.remedies import ClearOption, Command, LoadOps, MapRole, Message, Option, Remedy, RunCommand, SetOption
from augment.core.wording import sentence
from augment.ui.server.state_folder import without_state_folder

SKIP_BAD, HELD_OUT, RESUME, VALIDATION = "Skip bad records", "Held-out splits", "Resume", "Validation share in %"
"""The labels of the controls that a remedy quotes."""
_READING = "on Browse's Reading tab"
_SETTING: dict[Option, str] = {
    "split": f"choose the split {_READING}",
    "shape": f"set Shape {_READING}",
    "range": f"set Range {_READING}",
    "masks": f"set Masks {_READING}",
    "text_encoding": f"set Text encoding {_READING}",
    "format": "choose the format {value}",
    "task": "choose the task {value}",
    "compression": "choose the compression {value}",
    "validation": f'set "{VALIDATION}" to 10',
    "encoding": "choose the encoding {value}",
    "held_out": f'add {{value}} to "{HELD_OUT}"',
    "keep": "choose Keep",
    "drop": "choose Drop",
    "skip_bad": f'tick "{SKIP_BAD}"',
    "resume": f"press {RESUME}",
    "overwrite": "type a new Folder",
}
_PLACES: dict[Command, str] = {
    "check": "open Browse's Check tab",
    "repair": "use Repair on Browse's Check tab",
    "export": "use the Export page",
}


def as_control(remedy: Remedy) -> str:
    match remedy:
        case SetOption():
            return _SETTING[remedy.option].format(value=remedy.value)
        case ClearOption(option="encoding" | "compression"):
            return f"set {remedy.option.capitalize()} back to its first choice"
        case ClearOption():
            return f"clear {remedy.option.replace('_', ' ').capitalize()} {_READING}"
        case MapRole():
            chosen = f'"{remedy.key}" as ' if remedy.key else ""
            return f"choose {chosen}the {remedy.role} {_READING}"
        case RunCommand():
            return _PLACES[remedy.command]
        case LoadOps():
            return "start the app with --ops FILE"
        case _:
            assert_never(remedy)


def for_page(message: Message) -> str:
    return without_state_folder(message.worded(as_control))


def error_for_page(error: BaseException) -> str:
    return for_page(explain(error))


def reason_for_page(error: RecordError) -> str:
    """Without its place, for a card that stands for the record."""
    return sentence(for_page(Message(error.reason, error.remedies)))
