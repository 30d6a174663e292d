"""Remedies, worded as flags."""

from typing import assert_never

from augment.core.remedies import ClearOption, MapRole, Remedy, RunCommand, SetOption

_PLACEHOLDERS = {"shape": "H,W,C", "range": "LOW,HIGH"}


def as_flag(remedy: Remedy) -> str:
    match remedy:
        case SetOption():
            value = remedy.value or _PLACEHOLDERS.get(remedy.option, "")
            return f"pass {_flag(remedy.option)} {value}".rstrip()
        case ClearOption():
            return f"leave {_flag(remedy.option)} out"
        case MapRole():
            return f"pass --map {remedy.role}={remedy.key or 'KEY'}"
        case RunCommand():
            fix = f" --fix {remedy.fix}" if remedy.fix else ""
            return f'run "augscope {remedy.command}{fix}"'
        case _:
            assert_never(remedy)


def _flag(option: str) -> str:
    return "--" + option.replace("_", "-")
