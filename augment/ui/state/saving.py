"""A tab's settings as plain values for JSON, and back."""

from collections import defaultdict
from copy import deepcopy
from typing import Any, TypeVar

from augment.ui.state.settings import Group, Setting

Held = TypeVar("Held")


def as_plain_values(held: Any) -> Any:
    if isinstance(held, Setting):
        return deepcopy(held.value)
    if isinstance(held, Group | defaultdict):
        members = vars(held) if isinstance(held, Group) else held
        return {name: as_plain_values(member) for name, member in list(members.items())}
    return deepcopy(held)


def restore(held: Held, saved: Any) -> Held:
    """Fills `held` in. Settings that this release does not have are passed by, and new ones keep their defaults."""
    if isinstance(held, Setting):
        held.value = saved
    elif isinstance(held, Group | defaultdict):
        members = vars(held) if isinstance(held, Group) else held
        for name, value in (saved or {}).items():
            if name in members or isinstance(held, defaultdict):
                members[name] = restore(members[name], value)
    else:
        held = saved
    return held
