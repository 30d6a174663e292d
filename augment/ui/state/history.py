"""What a tab is working on, and the earlier and later states that undo and redo bring back."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass

from augment.datasets.edits import Edit
from augment.datasets.record_set import FIRST, Address
from augment.pipeline.pipeline import Pipeline
from augment.pipeline.refusals import Refusal
from augment.storage.source import Source

_MOST_UNDONE = 200


@dataclass(frozen=True)
class State:
    source: Source
    pipeline: Pipeline
    address: Address = FIRST
    copy: int = 0
    edits: tuple[Edit, ...] = ()
    refusals: tuple[Refusal, ...] = ()
    """Values that stay in their fields, and are not in the pipeline."""
    loaded: str = ""
    """The preset or file that the pipeline began as."""


class History:
    def __init__(self, present: State) -> None:
        self.past: deque[State] = deque(maxlen=_MOST_UNDONE)
        self.present = present
        self.future: list[State] = []

    def advance(self, state: State) -> None:
        if state != self.present:
            self.past.append(self.present)
            self.future.clear()
            self.present = state

    def undo(self) -> None:
        if self.past:
            self.future.append(self.present)
            self.present = self.past.pop()

    def redo(self) -> None:
        if self.future:
            self.past.append(self.present)
            self.present = self.future.pop()

    def rewrite(self, change: Callable[[State], State]) -> None:
        """For a change from outside, which undo must leave alone."""
        self.past = deque(map(change, self.past), _MOST_UNDONE)
        self.present, self.future = change(self.present), list(map(change, self.future))
