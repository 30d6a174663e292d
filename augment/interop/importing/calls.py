"""A transform and its arguments, whether it came as an object, in a saved file or as text."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from augment.core.errors import AugscopeError


@dataclass(frozen=True)
class Call:
    name: str
    arguments: Mapping[str, Any] = field(default_factory=dict)
    positional: tuple[Any, ...] = ()
    owner: str = ""
    """What stood before the name in code, such as "A" or "transforms"."""

    def inner(self) -> Iterator["Call"]:
        """Itself, and every call among its arguments."""
        return (value for value in leaves(self) if isinstance(value, Call))


@dataclass(frozen=True)
class Unknown:
    """A part of pasted code that would have to be run to know its value."""

    code: str

    def refusal(self) -> str:
        return (
            f'the text does not give the value of "{self.code}", and it is never run. '
            "Write the value in its place, or paste what printing the pipeline gives."
        )


def leaves(value: Any, into_calls: bool = True) -> Iterator[Any]:
    if isinstance(value, Call):
        yield value
        if into_calls:
            yield from leaves([*value.positional, value.arguments])
    elif isinstance(value, list | tuple | Mapping):
        for member in value.values() if isinstance(value, Mapping) else value:
            yield from leaves(member, into_calls)
    else:
        yield value


def as_call(value: Any) -> Call:
    """For what stands where a transform should."""
    if isinstance(value, Call):
        return value
    if isinstance(value, Unknown):
        return Call(value.code)
    raise TypeError(f"{value!r:.40} is no transform")


def as_list(transforms: Any) -> list[Any]:
    if isinstance(transforms, Unknown):
        raise AugscopeError(transforms.refusal())
    if not isinstance(transforms, list | tuple):
        raise AugscopeError("its transforms are no list. Put them in brackets.")
    return list(transforms)


def foreign(thing: Any) -> Call:
    """An object of the user's own. Its module is in its name, so that it is never taken for a library's."""
    named = thing if hasattr(thing, "__qualname__") else type(thing)
    return Call(f"{named.__module__}.{named.__name__}")
