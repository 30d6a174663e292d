"""Writing mended copies of a dataset's files. The source is only read."""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

from augment.checks.fixes import FIXES
from augment.checks.report import Report
from augment.checks.scan import check
from augment.core.errors import AugscopeError, RecordError
from augment.core.parallel import Progress
from augment.core.wording import suggestion
from augment.datasets.overlap import require_outside
from augment.datasets.record_set import Address, RecordSet
from augment.formats.label_maps import BOX_CLASS_MAP, format_label_map
from augment.formats.manifest import MANIFEST
from augment.formats.record import Record
from augment.formats.tfrecord.copying import copies_side_files, copy_name, open_copy, scan_with_bytes, serialize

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
        self.everywhere |= {name for name in self.chosen if name.startswith("swap") and not counts[name]}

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
    folder = Path(out).expanduser()
    require_outside(dataset, out)
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise AugscopeError(f"{out} already holds files. Give a new or empty folder.")
    mender = Mender(dataset, check(dataset, progress), fixes) if fixes else None
    counts, written = Counter[str](), 0
    for number, part in enumerate(dataset.parts):
        target = folder / copy_name(part)
        target = target.with_stem(f"{target.stem}-{number}") if target.exists() else target
        target.parent.mkdir(parents=True, exist_ok=True)
        unfinished = target.with_name(f".{target.name}.partial")
        with open_copy(part, unfinished) as append:
            for record in _mended_records(dataset, number, mender, counts):
                append(record)
                written += 1
                if progress:
                    progress(written, None)
        unfinished.replace(target)
    _write_label_maps(dataset, folder, bool(counts["count-from-one"]))
    return written, +counts


def _mended_records(dataset: RecordSet, number: int, mender: Mender | None, counts: Counter[str]) -> Iterator[bytes]:
    for position, (stored, load) in enumerate(scan_with_bytes(dataset.parts[number])):
        address = Address(number, position)
        if stored is not None and not (mender and mender.is_due(address)):
            yield stored
            continue
        try:
            record, applied = mender.mend(load(), address) if mender else (load(), [])
            counts.update(applied)
            if record is not None:
                yield serialize(record) if applied or stored is None else stored
        except ValueError:
            if stored is None:
                counts[DAMAGED] += 1
            else:
                yield stored  # Whole, although it cannot be read.


def _write_label_maps(dataset: RecordSet, folder: Path, shifted: bool) -> None:
    shifted = shifted and 0 in dataset.box_classes
    if copies_side_files(dataset.contents) and not shifted:
        for file in dataset.contents.side_files:
            if file.name != MANIFEST:
                (folder / file.name).parent.mkdir(parents=True, exist_ok=True)
                (folder / file.name).write_bytes(file.read())
    elif dataset.box_classes:
        names = {number + shifted: name for number, name in dataset.box_classes.items()}
        (folder / BOX_CLASS_MAP).write_text(format_label_map(names, dataset.contents.label_map_items), "utf-8")
