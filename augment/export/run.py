"""Running an export: claiming the folder, writing what is still missing, and the manifest last."""

import json
from collections import Counter
from contextlib import suppress
from dataclasses import replace
from importlib.metadata import version
from typing import Any

from augment.core.errors import JobError, NetworkError, RemediableError, why_stopped
from augment.core.parallel import Progress, default_workers
from augment.core.remedies import SetOption, as_argument
from augment.datasets.overlap import require_outside
from augment.datasets.snapshot import SourceChangedError
from augment.export.cluster import write_on_cluster
from augment.export.job import stored_job
from augment.export.ownership import Holdings, holdings_of, require_no_collision
from augment.export.plan import ExportPlan, Task, config_text, plan_export
from augment.export.shards import Receipt, receipt_name, write_shard
from augment.export.trace import lineage_of
from augment.formats.label_maps import BOX_CLASS_MAP, CLASS_MAP, format_label_map
from augment.formats.manifest import FORMAT, MANIFEST, PIPELINE, UNFINISHED, VERSION
from augment.formats.registry import WRITABLE, writer_for
from augment.storage.destination import Folder, destination
from augment.storage.remote import is_url

Manifest = dict[str, Any]
FOREIGN = "foreign"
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
    """Gives the manifest. If files that are no part of the export lie beside it, the key `FOREIGN` names them."""
    folder = destination(plan.job.out)
    require_outside(plan.dataset, plan.job.out)
    try:
        earlier = _holdings(folder).earlier  # Before the lock, which would leave a trace in someone else's folder.
        if resume and earlier and plan.job.polygons and not stored_job(earlier.get("job"), folder.name).polygons:
            as_begun = plan_export(plan.job.model_copy(update={"polygons": False}), plan.dataset)
            plan = replace(as_begun, snapshot=plan.snapshot)
        plan.snapshot.glance()  # Before an earlier export is deleted for nothing.
        with folder.locked():
            holdings = _holdings(folder)
            manifest = _claim(plan, folder, holdings, resume, overwrite)
            manifest = manifest or _write(plan, folder, workers or default_workers(), scheduler, progress)
            return manifest | {FOREIGN: holdings.foreign} if holdings.foreign else manifest
    except SourceChangedError as error:
        raise JobError(f"The export to {folder.name} stopped. {error.reason}", _OVERWRITE) from None
    except (OSError, NetworkError, JobError, KeyboardInterrupt, RuntimeError) as error:
        reason = f"The export to {folder.name} stopped. {(cause := why_stopped(error)).text} Finished shards are kept."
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


def _holdings(folder: Folder) -> Holdings:
    return holdings_of(folder, [writer_for(format).shard_pattern for format in WRITABLE])


def _claim(plan: ExportPlan, folder: Folder, holdings: Holdings, resume: bool, overwrite: bool) -> Manifest | None:
    """Returns the manifest if there is nothing left to do."""
    earlier = holdings.earlier
    if earlier and resume:
        _require_the_same_job(plan, folder, earlier)
        if "shards" in earlier and all(_is_whole(folder, entry) for entry in earlier["shards"]):
            _tidy(folder)
            return earlier
    elif earlier and not overwrite:
        if "shards" in earlier:
            raise RemediableError(f"{folder.name} already holds an export.", SetOption("To export anyway", "overwrite"))
        raise RemediableError(f"{folder.name} already holds an export, unfinished.", _RESUME, _OVERWRITE)
    wanted = [*(task.name for task in plan.tasks), *files_beside_the_shards(plan), UNFINISHED]
    require_no_collision(folder, holdings.foreign, wanted)
    if earlier and not resume:
        # From here on it must not look whole, nor resumable, but must stay known as ours.
        _write_note(plan, folder, holdings.own, can_resume=False)
        for name in (MANIFEST, *holdings.own, *holdings.scratch):
            folder.remove(name)
    _write_note(plan, folder, holdings.own if resume else [])
    folder.remove(MANIFEST)
    return None


def _require_the_same_job(plan: ExportPlan, folder: Folder, earlier: Manifest) -> None:
    now = _header(plan)
    before = stored_job(earlier.get("job"), folder.name).description()  # With the defaults of newer options.
    # Whether bad records are skipped changes no shard that was finished.
    changed = [key for key, value in now["job"].items() if before[key] != value and key != "skip_bad"]
    changed += [key for key in ("fingerprint", "augscope") if earlier.get(key) != now[key]]
    if changed:
        what = {"augscope": "the Augscope version", "fingerprint": '"source"'}.get(changed[0], f'"{changed[0]}"')
        raise RemediableError(f"{folder.name} cannot be resumed: {what} has changed since.", _OVERWRITE)


def _write_note(plan: ExportPlan, folder: Folder, files: list[str], can_resume: bool = True) -> None:
    """`files` are the export's own, beside the shards that have a receipt."""
    note = _header(plan) | {"files": files}
    folder.write(UNFINISHED, json.dumps(note if can_resume else note | {"fingerprint": ""}))


def _header(plan: ExportPlan) -> Manifest:
    versions = {"format": FORMAT, "version": VERSION, "augscope": version("augscope")}
    return versions | {"job": plan.job.description(), "fingerprint": plan.fingerprint}


def _is_whole(folder: Folder, entry: Receipt) -> bool:
    with suppress(OSError):
        file = folder.file(entry["name"])
        # Fetching a bucket's shards back would take as long as writing them did.
        return file.size == entry["bytes"] and (is_url(folder.name) or file.sha256() == entry["sha256"])
    return False


def _write(
    plan: ExportPlan, folder: Folder, workers: int, scheduler: str | None, progress: Progress | None
) -> Manifest:
    try:
        with plan.snapshot.explaining_failures():
            receipts = _write_shards(plan, folder, workers, scheduler, progress)
            lineage = lineage_of(plan)
            plan.snapshot.verify()
    except SourceChangedError:
        # Its shards may hold some of the new source, even if the old one is put back.
        _write_note(plan, folder, _holdings(folder).own, can_resume=False)
        raise
    return _finish(plan, folder, receipts, lineage)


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
        for task, receipts[task.name] in write_on_cluster(waiting, scheduler, plan.snapshot.digest()):
            advance(len(task.slots))
    else:
        receipts |= {task.name: write_shard(task, plan.dataset, plan.snapshot, workers, advance) for task in waiting}
    return [receipts[task.name] for task in plan.tasks]


def _finish(plan: ExportPlan, folder: Folder, receipts: list[Receipt], lineage: Manifest) -> Manifest:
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
    label_maps = (BOX_CLASS_MAP, box_classes), (_class_map_name(plan), classes)
    items = plan.dataset.contents.label_map_items
    texts = {name: format_label_map(names, items) for name, names in label_maps if names}
    texts[PIPELINE] = config_text(plan.job)
    holdings = _holdings(folder)  # Again, since hours may have passed.
    require_no_collision(folder, holdings.foreign, [*texts, MANIFEST])
    _write_note(plan, folder, [*holdings.own, *texts])
    for name, text in texts.items():
        folder.write(name, text)
    warnings = sum((Counter(receipt["warnings"]) for receipt in receipts), Counter[str]())
    manifest: Manifest = _header(plan) | {
        "records": sum(receipt["records"] for receipt in receipts),
        "shards": [{key: receipt[key] for key in ("name", "records", "bytes", "sha256")} for receipt in receipts],
        "files": list(texts),
        "held_out": sorted({task.output.name for task in plan.tasks if task.output.held_out}),
        "skipped": [skipped[place] for place in sorted(skipped)],
        "warnings": [{"message": message, "records": count} for message, count in warnings.items()],
        "changes": list(map(str, plan.changes)),
        "findings": [finding.as_json(as_argument) for finding in plan.dataset.findings],
        **lineage,
        **plan.writer.manifest_entries(),
    }
    folder.write(MANIFEST, json.dumps(manifest, indent=1) + "\n")
    _tidy(folder)
    return manifest


def _tidy(folder: Folder) -> None:
    holdings = _holdings(folder)
    for name in {*holdings.scratch, UNFINISHED} - {*holdings.foreign}:
        folder.remove(name)
