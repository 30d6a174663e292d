"""A repair that is written in another format than TFRecord. It is an export of the mended records, with no pipeline."""

from collections import Counter
from collections.abc import Callable
from contextlib import suppress

from augment.checks.fixes import FIXES
from augment.checks.mending import Mender, mended, require_repairable
from augment.checks.repair import DAMAGED
from augment.checks.repair_folder import require_free
from augment.checks.scan import check
from augment.core.errors import JobError, RecordError
from augment.core.parallel import Progress
from augment.core.remedies import RunCommand, SetOption
from augment.datasets.record_set import RecordSet
from augment.export.finishing import Manifest
from augment.export.job import Job
from augment.export.plan import ExportPlan, plan_export
from augment.export.run import run_export
from augment.formats.manifest import MANIFEST, UNFINISHED, own_entries
from augment.storage.destination import Folder, destination


def repair_as(
    job: Job, dataset: RecordSet, announce: Callable[[ExportPlan], None], progress: Progress | None
) -> tuple[ExportPlan, Manifest, Counter[str]]:
    """Also gives how many records were damaged or met each fix. `announce` is called before anything is written."""
    fixes, counts = job.fixes or (), Counter[str]()
    require_repairable(dataset, fixes)
    if not _holds_an_unfinished_repair(folder := destination(job.out)):
        require_free(folder)
    if fixes:
        mender = Mender(dataset, check(dataset, progress), fixes)
        counts, dataset = _count_fixes(dataset, mender), mended(dataset, mender)
    announce(plan := plan_export(job, dataset))
    try:
        manifest = run_export(plan, overwrite=True, progress=progress)
    except JobError as error:
        others = [r for r in error.remedies if not (isinstance(r, SetOption) and r.option in ("resume", "overwrite"))]
        raise JobError(error.reason, *others, RunCommand("To start again in the same folder", "repair")) from None
    dropped = sum(count for name, count in counts.items() if FIXES[name].revise is None)
    counts[DAMAGED] = len(manifest["skipped"]) - dropped
    return plan, manifest, +counts


def _holds_an_unfinished_repair(folder: Folder) -> bool:
    names = folder.names()
    job = own_entries(folder.file(UNFINISHED)).get("job") if UNFINISHED in names and MANIFEST not in names else None
    return isinstance(job, dict) and job.get("fixes") is not None


def _count_fixes(dataset: RecordSet, mender: Mender) -> Counter[str]:
    counts = Counter[str]()
    for address in filter(mender.is_due, dataset.addresses()):
        with suppress(RecordError):
            counts.update(mender.mend(dataset.record(address), address)[1])
    return counts
