"""Remedies, worded as the page's controls."""

from typing import assert_never

from augment.core.remedies import ClearOption, Command, MapRole, Message, Option, Remedy, RunCommand, SetOption

_READING = "on Browse's Reading tab"
_SETTING: dict[Option, str] = {
    "split": f"choose the split {_READING}",
    "shape": f"set Shape {_READING}",
    "range": f"set Range {_READING}",
    "encoding": "choose the encoding {value}",
    "held_out": 'add {value} to "Held-out splits"',
    "keep": "choose Keep",
    "drop": "choose Drop",
    "skip_bad": 'tick "Skip bad records"',
    "resume": "press Resume",
    "overwrite": "export to a new folder",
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
        case ClearOption():
            return f"clear {remedy.option.capitalize()} {_READING}"
        case MapRole():
            chosen = f'"{remedy.key}" as ' if remedy.key else ""
            return f"choose {chosen}the {remedy.role} {_READING}"
        case RunCommand():
            return _PLACES[remedy.command]
        case _:
            assert_never(remedy)


def for_page(message: Message) -> str:
    return message.worded(as_control)
