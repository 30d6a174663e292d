"""Writing mended copies of a dataset's files. The source is only read."""

from collections import Counter
from collections.abc import Iterator
from pathlib import PurePosixPath

from augment.checks.mending import Mender, require_repairable
from augment.checks.repair_folder import require_free, unfinished_until_done
from augment.checks.scan import check
from augment.core.errors import JobError, NetworkError, RecordError, why_stopped
from augment.core.parallel import Progress
from augment.core.remedies import RunCommand
from augment.datasets.overlap import require_outside
from augment.datasets.record_set import Address, RecordSet
from augment.datasets.snapshot import Snapshot
from augment.formats.label_maps import BOX_CLASS_MAP, CLASS_MAP, format_label_map
from augment.formats.manifest import MANIFEST
from augment.formats.tfrecord.copying import copies_side_files, copy_name, open_copy, scan_with_bytes, serialize
from augment.storage.destination import Folder, destination
from augment.storage.files import File

DAMAGED = "damaged"


def repair(
    dataset: RecordSet, out: str, fixes: list[str], progress: Progress | None = None
) -> tuple[int, Counter[str]]:
    """Returns how many records were written, and how many were damaged or met each fix."""
    require_repairable(dataset, fixes)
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
