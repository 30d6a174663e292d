"""Writing mended copies of a dataset's files. The source is only read."""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import PurePosixPath

from augment.checks.fixes import FIXES
from augment.checks.repair_folder import require_free, unfinished_until_done
from augment.checks.report import Report
from augment.checks.scan import check
from augment.core.errors import AugscopeError, JobError, NetworkError, RecordError, why_stopped
from augment.core.parallel import Progress
from augment.core.remedies import RunCommand
from augment.core.wording import suggestion
from augment.datasets.overlap import require_outside
from augment.datasets.record_set import Address, RecordSet
from augment.datasets.snapshot import Snapshot
from augment.formats.accounting import unreadable_annotations
from augment.formats.label_maps import BOX_CLASS_MAP, CLASS_MAP, format_label_map
from augment.formats.manifest import MANIFEST
from augment.formats.record import Record
from augment.formats.tfrecord.copying import copies_side_files, copy_name, open_copy, scan_with_bytes, serialize
from augment.storage.destination import Folder, destination
from augment.storage.files import File

DAMAGED = "damaged"


class Mender:
    """Applies the chosen fixes to the records in which a check found their faults."""

    def __init__(self, dataset: RecordSet, report: Report, fixes: Iterable[str]) -> None:
        self.dataset, self.chosen = dataset, [name for name in FIXES if name in set(fixes)]
        self.flagged: dict[tuple[int | None, int | None], set[str | None]] = {}
        for finding in report.findings:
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


def repair(
    dataset: RecordSet, out: str, fixes: list[str], progress: Progress | None = None
) -> tuple[int, Counter[str]]:
    """Returns how many records were written, and how many were damaged or met each fix."""
    for name in fixes:
        if name not in FIXES:
            raise AugscopeError(f'"{name}" is not a fix. {suggestion(name, FIXES)}')
    if (faults := unreadable_annotations(dataset.findings)) and not dataset.holds & {"boxes", "label", "label_vector"}:
        raise AugscopeError(
            f"{faults[0].message_with_place.text} No fix mends that, and the copies would have no labels."
        )
    folder, snapshot = destination(out), Snapshot(dataset)
    require_outside(dataset, out)
    try:
        require_free(folder)  # Before the lock, which would leave a trace in someone else's folder.
        with snapshot.explaining_failures():
            mender = Mender(dataset, check(dataset, progress), fixes) if fixes else None
            return _write(dataset, snapshot, folder, mender, progress)
    except (OSError, NetworkError, JobError, KeyboardInterrupt, RuntimeError) as error:
        reason = f"The repair to {folder.name} stopped. {why_stopped(error).text}"
        raise JobError(reason, RunCommand("To start again in the same folder", "repair")) from None


def _write(
    dataset: RecordSet, snapshot: Snapshot, folder: Folder, mender: Mender | None, progress: Progress | None
) -> tuple[int, Counter[str]]:
    names, counts, written = _copy_names(dataset), Counter[str](), 0
    with unfinished_until_done(folder, [*names, *_copied_side_files(dataset), BOX_CLASS_MAP, CLASS_MAP]):
        for number, name in enumerate(names):
            with folder.writing(name) as stream, open_copy(dataset.parts[number], stream) as append:
                for record in _mended_records(dataset, number, mender, counts):
                    append(record)
                    written += 1
                    if progress:
                        progress(written, None)
        _write_label_maps(dataset, folder, bool(counts["count-from-one"]))
        snapshot.verify()
    return written, +counts


def _copy_names(dataset: RecordSet) -> list[str]:
    names: dict[str, str] = {}
    parts_called = Counter(map(copy_name, dataset.parts))
    for number, part in enumerate(dataset.parts):
        name = PurePosixPath(copy_name(part))
        if parts_called[str(name)] > 1:  # Padded, so that the copies sort as their parts do.
            name = name.with_stem(f"{name.stem}-{number:05}")
        while str(name).casefold() in names:  # A file system may ignore letter case.
            name = name.with_stem(f"{name.stem}-{number}")
        names[str(name).casefold()] = str(name)
    return list(names.values())


def _mended_records(dataset: RecordSet, number: int, mender: Mender | None, counts: Counter[str]) -> Iterator[bytes]:
    part = dataset.parts[number]
    for position, (stored, load) in enumerate(scan_with_bytes(part)):
        address = Address(number, position)
        if stored is not None and not (mender and mender.is_due(address)):
            yield stored
            continue
        try:
            if reason := (loaded := load()).missing_annotations():
                raise RecordError(reason)
            record, applied = mender.mend(loaded, address) if mender else (loaded, [])
            counts.update(applied)
            if record is not None:
                yield serialize(record, part) if applied or stored is None else stored
        except ValueError:
            if stored is None:
                counts[DAMAGED] += 1
            else:
                yield stored  # Whole, although it cannot be read.


def _copied_side_files(dataset: RecordSet) -> dict[str, File]:
    files = dataset.contents.side_files if copies_side_files(dataset.contents) else ()
    return {file.name: file for file in files if file.name != MANIFEST}


def _write_label_maps(dataset: RecordSet, folder: Folder, shifted: bool) -> None:
    shifted = shifted and 0 in dataset.box_classes
    if copies_side_files(dataset.contents) and not shifted:
        for name, file in _copied_side_files(dataset).items():
            with folder.writing(name) as stream:
                stream.write(file.read())
        return
    if dataset.classes and "label_name" not in dataset.holds:
        folder.write(CLASS_MAP, format_label_map(dataset.classes))
    if dataset.box_classes:
        names = {number + shifted: name for number, name in dataset.box_classes.items()}
        folder.write(BOX_CLASS_MAP, format_label_map(names, dataset.contents.label_map_items))
