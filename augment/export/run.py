"""Running an export: claiming the folder, writing what is still missing, and the manifest last."""

import json
import re
from collections import Counter
from contextlib import suppress
from importlib.metadata import version
from typing import Any

from augment.core.errors import AugscopeError, JobError, RemediableError, explain
from augment.core.parallel import Progress, default_workers
from augment.core.remedies import Message, SetOption, as_argument
from augment.datasets.overlap import require_outside
from augment.export.cluster import write_on_cluster
from augment.export.job import stored_job
from augment.export.plan import ExportPlan, Task, pipeline_for, plan_export
from augment.export.shards import Receipt, receipt_name, write_shard
from augment.formats.label_maps import BOX_CLASS_MAP, CLASS_MAP, format_label_map
from augment.formats.manifest import FORMAT, MANIFEST, PIPELINE, UNFINISHED, VERSION
from augment.formats.registry import WRITABLE, writer_for
from augment.pipeline.config import format_config
from augment.pipeline.pipeline import Pipeline
from augment.storage.destination import LOCK, Folder, destination
from augment.storage.remote import is_url

Manifest = dict[str, Any]
_SCRATCH = re.compile(r"\..*\.(partial|receipt)")
_RESUME = SetOption("To go on from there", "resume")
_OVERWRITE = SetOption("To start again", "overwrite")


def run_export(
    plan: ExportPlan,
    *,
    workers: int | None = None,
    resume: bool = False,
    overwrite: bool = False,
    scheduler: str | None = None,
    progress: Progress | None = None,
) -> Manifest:
    folder = destination(plan.job.out)
    require_outside(plan.dataset, plan.job.out)
    try:
        earlier = _earlier_export(folder)  # Before the lock, which would leave a trace in someone else's folder.
        if resume and earlier and plan.job.polygons and not stored_job(earlier.get("job"), folder.name).polygons:
            plan = plan_export(plan.job.model_copy(update={"polygons": False}), plan.dataset)  # As it was begun.
        with folder.locked():
            if finished := _claim(plan, folder, resume, overwrite):
                return finished
            receipts = _write_shards(plan, folder, workers or default_workers(), scheduler, progress)
            return _finish(plan, folder, receipts)
    except (OSError, JobError, KeyboardInterrupt, RuntimeError) as error:
        # Ctrl-C in the middle of a thread's wait comes out as an error about its lock.
        interrupted = any(isinstance(cause, KeyboardInterrupt) for cause in (error, error.__context__))
        cause = Message("Interrupted.") if interrupted else explain(error)
        reason = f"The export to {folder.name} stopped. {cause.text} Finished shards are kept."
        raise JobError(reason, *cause.remedies, _RESUME) from None


def files_beside_the_shards(plan: ExportPlan) -> list[str]:
    """The other files that the export will write."""
    dataset, names = plan.dataset, list[str]()
    if dataset.box_classes or "box_names" in dataset.holds:
        names.append(BOX_CLASS_MAP)
    if dataset.classes or "label_name" in dataset.holds:
        names.append(_class_map_name(plan))
    return [*dict.fromkeys(names), PIPELINE, MANIFEST]


def _class_map_name(plan: ExportPlan) -> str:
    return CLASS_MAP if "box_labels" in plan.dataset.holds else BOX_CLASS_MAP


def _earlier_export(folder: Folder) -> Manifest | None:
    """Its manifest, or its note of unfinished work. Raises if the folder holds anything else."""
    names = [name for name in folder.names() if name not in (LOCK, ".DS_Store") and not _SCRATCH.fullmatch(name)]
    for name in (MANIFEST, UNFINISHED):
        with suppress(ValueError, AttributeError):
            if name in names and (found := json.loads(folder.file(name).text())).get("format") == FORMAT:
                return dict(found)
    if names:
        raise AugscopeError(
            f"{folder.name} already holds files, and is not an earlier export. Give a new or empty folder."
        )
    return None


def _claim(plan: ExportPlan, folder: Folder, resume: bool, overwrite: bool) -> Manifest | None:
    """Returns the manifest if there is nothing left to do."""
    earlier = _earlier_export(folder)
    note: Manifest = _header(plan)
    if earlier and resume:
        # Whether bad records are skipped changes no shard that was finished.
        before = stored_job(earlier.get("job"), folder.name).description()  # With the defaults of newer options.
        changed = [key for key, value in note["job"].items() if before[key] != value and key != "skip_bad"]
        changed += [key for key in ("fingerprint", "augscope") if earlier.get(key) != note[key]]
        if changed:
            what = {"augscope": "the Augscope version", "fingerprint": '"source"'}.get(changed[0], f'"{changed[0]}"')
            raise RemediableError(f"{folder.name} cannot be resumed: {what} has changed since.", _OVERWRITE)
        if "shards" in earlier and all(_is_whole(folder, entry) for entry in earlier["shards"]):
            _tidy(folder)
            return earlier
    elif earlier and not overwrite:
        if "shards" in earlier:
            raise RemediableError(f"{folder.name} already holds an export.", SetOption("To export anyway", "overwrite"))
        raise RemediableError(f"{folder.name} already holds an export, unfinished.", _RESUME, _OVERWRITE)
    if not (earlier and resume):
        if earlier:  # From here on it must not look whole, nor resumable, but must stay known as ours.
            folder.write(UNFINISHED, json.dumps(note | {"fingerprint": ""}))
            folder.remove(MANIFEST)
        for name in folder.names():
            if _is_written_by_an_export(name):
                folder.remove(name)
    folder.write(UNFINISHED, json.dumps(note))
    folder.remove(MANIFEST)
    return None


def _is_written_by_an_export(name: str) -> bool:
    is_shard = any(re.fullmatch(writer_for(format).shard_pattern, name) for format in WRITABLE)
    return is_shard or bool(_SCRATCH.fullmatch(name)) or name in (PIPELINE, BOX_CLASS_MAP, CLASS_MAP)


def _header(plan: ExportPlan) -> Manifest:
    versions = {"format": FORMAT, "version": VERSION, "augscope": version("augscope")}
    return versions | {"job": plan.job.description(), "fingerprint": plan.fingerprint}


def _is_whole(folder: Folder, entry: Receipt) -> bool:
    with suppress(OSError):
        file = folder.file(entry["name"])
        # Fetching a bucket's shards back would take as long as writing them did.
        return file.size == entry["bytes"] and (is_url(folder.name) or file.sha256() == entry["sha256"])
    return False


def _write_shards(
    plan: ExportPlan, folder: Folder, workers: int, scheduler: str | None, progress: Progress | None
) -> list[Receipt]:
    receipts: dict[str, Receipt] = {}
    waiting: list[Task] = []
    present, done, total = set(folder.names()), 0, plan.records

    def advance(count: int) -> None:
        nonlocal done
        done += count
        if progress:
            progress(done, total)

    for task in plan.tasks:
        receipt = (
            json.loads(folder.file(receipt_name(task.name)).text()) if receipt_name(task.name) in present else None
        )
        if receipt and _is_whole(folder, receipt) and (plan.job.skip_bad or not receipt["skipped"]):
            receipts[task.name] = receipt
            advance(len(task.slots))
        else:
            waiting.append(task)
    if scheduler:
        for task, receipts[task.name] in write_on_cluster(waiting, scheduler):
            advance(len(task.slots))
    else:
        receipts |= {task.name: write_shard(task, plan.dataset, workers, advance) for task in waiting}
    return [receipts[task.name] for task in plan.tasks]


def _finish(plan: ExportPlan, folder: Folder, receipts: list[Receipt]) -> Manifest:
    skipped = {(entry["file"], entry["record"]): entry for receipt in receipts for entry in receipt["skipped"]}
    if not any(receipt["records"] for receipt in receipts):
        first = next(iter(skipped.values()))
        raise JobError(
            f"Every record was skipped. The first: {first['file']}, record {first['record']}: {first['message']}"
        )
    classes, box_classes = (
        {int(number): name for receipt in receipts for number, name in receipt[key].items() if name}
        | getattr(plan.dataset, key)
        for key in ("classes", "box_classes")
    )
    for name, names in ((BOX_CLASS_MAP, box_classes), (_class_map_name(plan), classes)):
        if names:
            folder.write(name, format_label_map(names, plan.dataset.contents.label_map_items))
    folder.write(PIPELINE, format_config((pipeline_for(plan.job, held_out=False) or Pipeline()).to_config()))
    warnings = sum((Counter(receipt["warnings"]) for receipt in receipts), Counter[str]())
    manifest: Manifest = _header(plan) | {
        "records": sum(receipt["records"] for receipt in receipts),
        "shards": [{key: receipt[key] for key in ("name", "records", "bytes", "sha256")} for receipt in receipts],
        "held_out": sorted({task.output.name for task in plan.tasks if task.output.held_out}),
        "skipped": [skipped[place] for place in sorted(skipped)],
        "warnings": [{"message": message, "records": count} for message, count in warnings.items()],
        "changes": list(map(str, plan.changes)),
        "findings": [finding.as_json(as_argument) for finding in plan.dataset.findings],
        **plan.writer.manifest_entries(),
    }
    folder.write(MANIFEST, json.dumps(manifest, indent=1) + "\n")
    _tidy(folder)
    return manifest


def _tidy(folder: Folder) -> None:
    for name in folder.names():
        if name == UNFINISHED or _SCRATCH.fullmatch(name):
            folder.remove(name)
