"""Edited boxes belong to the visitor, and all their tabs share them. They are merged record by record."""

from dataclasses import replace
from weakref import ref

from augment.core.errors import AugscopeError
from augment.core.objects import NEW
from augment.datasets.edits import Edit, EditedBox
from augment.datasets.record_set import Address, RecordSet
from augment.ui.server.visitors import Visitor
from augment.ui.state.caches import remembered
from augment.ui.state.history import History, State

Edits = tuple[Edit, ...]
Boxes = tuple[EditedBox, ...]
Changes = dict[Address, Edit | None]
"""None stands for the stored boxes."""


def by_address(edits: Edits) -> dict[Address, Edit]:
    return {Address(edit.part, edit.position): edit for edit in edits}


def with_changes(edits: Edits, changes: Changes) -> Edits:
    merged = by_address(edits) | changes
    return tuple(filter(None, map(merged.get, sorted(merged))))


def _changes(before: Edits, after: Edits) -> Changes:
    old, new = by_address(before), by_address(after)
    return {address: new.get(address) for address in old | new if old.get(address) != new.get(address)}


def give(visitor: Visitor, before: State, after: State) -> None:
    """Passes on what this tab has changed, and leaves other records as other tabs have them."""
    if before.source == after.source and (changes := _changes(before.edits, after.edits)):
        with visitor.lock:
            visitor.keep_edits(after.source, with_changes(visitor.edits_of(after.source), changes))


def take(edits: Edits, history: History) -> None:
    """Makes `edits` this tab's, in a way that its undo cannot take away."""
    key = history.present.source.records_key()
    if changes := _changes(history.present.edits, edits):
        history.rewrite(
            lambda state: (
                replace(state, edits=with_changes(state.edits, changes)) if state.source.records_key() == key else state
            )
        )


def merged(before: Boxes, ours: Boxes, theirs: Boxes) -> Boxes:
    """Ours, with whatever another tab has changed since `before`. Where both changed one box, ours wins."""
    if set(before) == set(theirs):
        return ours
    added, removed = [box for box in ours if box not in before], set(before) - set(ours)
    replaced = {box.origin for box in added} - {NEW}
    kept = [box for box in theirs if box not in removed and box.origin not in replaced]
    return (*kept, *added)


def fitting(edits: Edits, dataset: RecordSet) -> Edits:
    """Those whose record still has the picture that they were drawn on."""
    return tuple(edit for edit in edits if _fits(edit, dataset))


@remembered(10_000, key=lambda edit, dataset: (ref(dataset), edit.part, edit.position, edit.picture))
def _fits(edit: Edit, dataset: RecordSet) -> bool:
    try:
        return edit.fits(dataset.record(Address(edit.part, edit.position)))
    except (AugscopeError, IndexError):
        return False
