"""Checking a whole dataset: each record on a worker thread, then what shows only across records."""

import json
from array import array
from collections import Counter
from collections.abc import Iterator

from augment.checks.facts import Facts
from augment.checks.record import examine
from augment.checks.report import Report
from augment.checks.survey import Survey
from augment.core.findings import Finding, Severity
from augment.core.parallel import TINY_BYTES, Progress, default_workers, ordered_map
from augment.core.remedies import RunCommand
from augment.core.wording import counted, place
from augment.datasets.record_set import Address, RecordSet
from augment.formats.manifest import MANIFEST
from augment.formats.parts import Shard
from augment.formats.split_names import UNNAMED
from augment.formats.tfrecord.schema import INDEX_KEY

_BATCH_BYTES = 1 << 21


def check(dataset: RecordSet, progress: Progress | None = None, workers: int | None = None) -> Report:
    report, across = Report(0, list(dataset.findings), Survey()), _AcrossRecords(dataset)
    size = _first_size(dataset)
    batch = max(1, min(64, _BATCH_BYTES // size))
    threads = 1 if size < TINY_BYTES else workers or default_workers()
    for facts in ordered_map(lambda found: examine(dataset, *found), dataset.scan(), threads, batch):
        across.see(facts)
        report.records += facts.readable
        report.findings += facts.findings
        report.survey.add(facts)
        if progress:
            progress(len(report.survey), None)
    report.findings += [
        *across.conclusions(report.survey),
        *_stream_damage(dataset, report),
        *_against_manifest(dataset),
    ]
    report.findings = _one_kind_of_swap(report.findings)
    if across.counts_from_one:  # Then an id of 0 is a stray one.
        fix = "ids-from-names" if dataset.schema.box_text else None
        report.findings = [f._replace(fix=fix) if f.kind == "class_id_zero" else f for f in report.findings]
    report.findings.sort(key=lambda finding: (-1 if finding.part is None else finding.part, finding.record or 0))
    return report


def _first_size(dataset: RecordSet) -> int:
    part = dataset.parts[0]
    first = next(part.records.scan(), b"") if isinstance(part, Shard) else None
    return max(len(first), 1) if isinstance(first, bytes) else 1 << 17


class _AcrossRecords:
    def __init__(self, dataset: RecordSet) -> None:
        self.dataset = dataset
        self.first_with: dict[bytes, Address] = {}
        self.layouts: dict[frozenset[tuple[str, str | None]], array[int]] = {}
        self.name_of: dict[int, str] = {}
        self.count, self.counts_from_one = 0, False

    def see(self, facts: Facts) -> None:
        if facts.features:
            self.layouts.setdefault(facts.features, array("q")).append(self.count)
        self.count += 1
        self.counts_from_one |= facts.counts_from_one
        if facts.digest and (first := self.first_with.setdefault(facts.digest, facts.address)) != facts.address:
            here, there = (self.dataset.parts[address.part].split for address in (facts.address, first))
            twin = place(*self.dataset.place(first))
            if here != there and UNNAMED not in (here, there):
                facts.add("split_leak", f'the same image is in the split "{there}": {twin}.', "drop-duplicates")
            elif (INDEX_KEY, "int64") not in facts.features:  # Copies in an export may come out alike.
                facts.add("duplicate", f"the same image as {twin}.", "drop-duplicates", "note")
        for number, name in sorted(facts.named_ids) if not self.dataset.box_classes else []:
            if name and self.name_of.setdefault(number, name) != name:
                facts.add(
                    "label_map",
                    f'class id {number} is "{name}" here, and "{self.name_of[number]}" in an earlier record.',
                )

    def conclusions(self, survey: Survey) -> Iterator[Finding]:
        def at(row: int, kind: str, message: str, fix: str | None, severity: Severity) -> Finding:
            address = survey.address(row)
            return Finding(kind, *self.dataset.place(address), message, fix, severity, address.part)

        total = sum(map(len, self.layouts.values()))
        having = Counter[tuple[str, str | None]]()
        for layout, rows in self.layouts.items():
            having.update(dict.fromkeys(layout, len(rows)))
        usual = {key: kind for (key, kind), count in having.most_common()[::-1] if 2 * count >= total and kind}
        for layout, rows in self.layouts.items():
            kinds = dict(layout)
            odd = [key for key in sorted(usual) if kinds.get(key, "") not in (usual[key], None)]
            # A picture with no objects may leave their lists out.
            odd = [key for key in odd if kinds.get(key) or not self.is_about_boxes(key) or self.has_boxes(kinds)]
            words = [f'"{k}" is {kinds[k]}, not {usual[k]}' if kinds.get(k) else f'"{k}" is missing' for k in odd]
            for row in rows if odd else []:
                yield at(
                    row,
                    "features_vary",
                    f"unlike in most records, {' and '.join(words[:5])}.",
                    "drop-unusable",
                    "fault",
                )
            rare = sorted(key for key, kind in layout if kind and key not in usual and not self.is_about_boxes(key))
            if rare:
                message = f'"{rare[0]}" is in only {having[rare[0], kinds[rare[0]]]:,} of {total:,} records.'
                yield at(rows[0], "features_vary", message, None, "note")
        depths = Counter(filter(None, survey.channels))
        common = max(depths, key=lambda depth: (depths[depth], depth == 3), default=0)
        for row, depth in enumerate(survey.channels):
            if depth and depth != common:
                message = (
                    f"the image has {counted(depth, 'channel')}, "
                    f'and most have {common}. Set "channels" in the pipeline.'
                )
                yield at(row, "mixed_channels", message, "to-rgb", "note")

    def is_about_boxes(self, key: str) -> bool:
        schema = self.dataset.schema
        return bool(schema.boxes and key.startswith("image/object/")) or key in (
            *schema.per_box,
            *(schema.boxes.keys if schema.boxes else ()),
        )

    def has_boxes(self, kinds: dict[str, str | None]) -> bool:
        return bool(self.dataset.schema.boxes and kinds.get(self.dataset.schema.boxes.keys[0]))


def _stream_damage(dataset: RecordSet, report: Report) -> Iterator[Finding]:
    for number, part in enumerate(dataset.parts):
        damage = part.records.stream_damage if isinstance(part, Shard) else None
        if damage and not any(f.part == number and f.kind == damage.kind == "truncated" for f in report.findings):
            message = f"{damage.reason}, so records may be missing from here on."
            remedy = RunCommand("To keep the rest", "repair")
            yield Finding(damage.kind, *part.place(report.survey.parts.count(number)), message, remedies=(remedy,))


def _against_manifest(dataset: RecordSet) -> Iterator[Finding]:
    manifest = next((file for file in dataset.side_files if file.name == MANIFEST), None)
    expected = (
        {entry["name"]: entry.get("sha256") for entry in json.loads(manifest.text())["shards"]} if manifest else {}
    )
    for part in dataset.parts:
        if isinstance(part, Shard) and part.name in expected and part.file.sha256() != expected[part.name]:
            message = "this shard is not the one that the export's manifest lists. Export it again."
            yield Finding("manifest", part.file.shown, None, message)


def _one_kind_of_swap(findings: list[Finding]) -> list[Finding]:
    """Wrong divisors show as such only in boxes that stick out; the others look exchanged."""
    model = next((finding for finding in findings if finding.fix == "swap-divisors"), None)
    return [f._replace(reason=model.reason, fix=model.fix) if model and f.fix == "swap-axes" else f for f in findings]
