"""Applying the chosen fixes to a dataset's records, as they are read."""

from collections import Counter
from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from functools import partial

from augment.checks.fixes import FIXES
from augment.checks.report import Report
from augment.core.errors import AugscopeError, RecordError
from augment.core.findings import kind_in_words
from augment.core.wording import counted, suggestion
from augment.datasets.record_set import Address, RecordSet
from augment.formats.accounting import unreadable_annotations
from augment.formats.record import Record


class Mender:
    """Applies the chosen fixes to the records in which a check found their faults."""

    def __init__(self, dataset: RecordSet, report: Report, fixes: Collection[str]) -> None:
        _require_known(fixes)
        self.dataset, self.chosen = dataset, [name for name in FIXES if name in set(fixes)]
        self.flagged: dict[tuple[int | None, int | None], set[str | None]] = {}
        for finding in report.listed:
            self.flagged.setdefault((finding.part, finding.record), set()).add(finding.fix)
        counts = Counter(fix for found in self.flagged.values() for fix in found)
        with_boxes = sum(map(bool, report.survey.box_counts))
        # One id of 0 shows that all count from 0. Exchanged axes are a habit only if they show often.
        often = {name for name in self.chosen if counts[name] > (0 if name == "count-from-one" else with_boxes // 3)}
        self.everywhere = {name for name in self.chosen if FIXES[name].spreads and name in often}
        # A swap that was found nowhere is taken on the user's word, unless boxes show that their axes are right.
        if report.survey.grids["right"] <= report.survey.grids["exchanged"]:
            self.everywhere |= {name for name in self.chosen if name.startswith("swap") and not counts[name]}
        # A box that is out by less than a pixel passes in an annotation file, and would fail in the copy.
        self.everywhere |= {"clip-boxes"} & set(self.chosen) if dataset.contents.rounds_boxes else set()

    def is_due(self, address: Address) -> bool:
        return bool(self.everywhere) or address in self.flagged

    def mend(self, record: Record, address: Address) -> tuple[Record | None, list[str]]:
        """The mended record, or None if it is dropped, and the fixes that changed it."""
        due = self.flagged.get(address, set()) | self.everywhere
        if dropping := [name for name in self.chosen if name in due and FIXES[name].revise is None]:
            return None, dropping[:1]
        applied: list[str] = []
        for name in self.chosen:
            # One box fix can uncover another's fault, as when a scaled box sticks out.
            follows = applied and name in ("sort-corners", "clip-boxes", "drop-bad-boxes")
            if (revise := FIXES[name].revise) and (name in due or follows):
                with suppress(RecordError):  # It stays as it is, and a new check will name it.
                    if (mended := record.revised(partial(revise, self.dataset))) is not record:
                        record = mended
                        applied.append(name)
        return record, applied


def require_repairable(dataset: RecordSet, fixes: Collection[str]) -> None:
    _require_known(fixes)
    if (faults := unreadable_annotations(dataset.findings)) and not dataset.holds & {"boxes", "label", "label_vector"}:
        raise AugscopeError(
            f"{faults[0].message_with_place.text} No fix mends that, and the copies would have no labels."
        )


def about_unmendable(dataset: RecordSet) -> list[str]:
    """A copy is written from what was read, so a fault in how the source's files fit together does not show in it."""
    faults = [finding for finding in dataset.findings if finding.severity == "fault" and not finding.fix]
    if not faults:
        return []
    kinds = ", ".join(dict.fromkeys(kind_in_words(fault.kind) for fault in faults))
    return [
        f"No fix mends {counted(len(faults), 'fault')} of the source ({kinds}), and a repaired copy can hide such "
        "faults from a check. Mend the source by hand, and then repair it."
    ]


def _require_known(fixes: Collection[str]) -> None:
    for name in fixes:
        if name not in FIXES:
            raise AugscopeError(f'"{name}" is not a fix. {suggestion(name, FIXES)}')


def mended(dataset: RecordSet, mender: Mender) -> RecordSet:
    """A record that a fix drops can no longer be read, so an export lists it among those that it skipped."""

    def edit(address: Address, stored: Record) -> Record:
        edited = dataset.edits[address](stored) if address in dataset.edits else stored
        record, applied = mender.mend(edited, address)
        if record is None:
            raise RecordError(f"the fix {applied[0]} leaves it out.").at(*dataset.place(address))
        return record

    shift = "count-from-one" in mender.everywhere and 0 in dataset.box_classes
    contents = replace(dataset.contents, box_classes={n + shift: name for n, name in dataset.box_classes.items()})
    edits = {address: partial(edit, address) for address in dataset.addresses() if mender.is_due(address)}
    return replace(dataset, contents=contents, edits={**dataset.edits, **edits})
