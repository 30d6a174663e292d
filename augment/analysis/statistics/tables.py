"""The statistics as rows of text, for the command, the page and the report. A table's first row is its header."""

from augment.analysis.statistics.alerts import percent, worst_classes
from augment.analysis.statistics.boxes_by_step import HEADER
from augment.analysis.statistics.harms import Measure
from augment.analysis.statistics.measuring import TITLES, Statistics
from augment.core.wording import counted

Rows = list[list[str]]
_OF_BOXES = ("boxes_lost", "boxes_hidden", "boxes_cut", "tiny_boxes", "loose_boxes")
_WORTH_A_ROW = 0.001
_MOST_MASK_CLASSES = 20


def rests_on(name: str, measure: Measure) -> str:
    if name == "mask_lost":
        return counted(measure.objects, "class in a mask", "classes in masks")
    return counted(measure.objects, "box", "boxes") if name in _OF_BOXES else counted(measure.objects, "record")


def size_rests_on(found: Statistics) -> str:
    count = found.geometry.object_size.objects if found.geometry.object_size else 0
    return counted(count, "box", "boxes") if found.geometry.boxes else counted(count, "record")


def rate_rows(found: Statistics) -> Rows:
    """A row for each rate, with no header."""
    rows = [[TITLES[name], str(each.rate), f"of {rests_on(name, each)}"] for name, each in found.shown().items()]
    if size := found.geometry.object_size:
        rows.append(["Object size", f"×{size.ratio:.2f} against evaluation", f"of {size_rests_on(found)}"])
    return rows


def blame_rows(found: Statistics) -> Rows:
    """A row for each harm of each step. It is empty if no step does any."""
    rows = [
        [
            TITLES[name],
            harm.step + f", then {harm.dropped_by}" * bool(harm.dropped_by),
            str(harm.rate),
            worst_classes(harm),
        ]
        for name, measure in found.shown().items()
        for harm in measure.harms
        if harm.rate.value >= _WORTH_A_ROW
    ]
    return [["What", "By step", "Share", "Classes hit hardest"], *rows] if rows else []


def box_rows(found: Statistics) -> Rows:
    """A row for each step that loses or resizes boxes. It is empty if none does."""
    return [HEADER, *(effect.row() for effect in found.geometry.by_step)] if found.geometry.by_step else []


def mask_rows(found: Statistics) -> Rows:
    """The classes with the greatest shares."""
    shares, lost = found.geometry.mask_shares, found.geometry.measures["mask_lost"].by_class
    largest = sorted(shares, key=lambda name: -max(shares[name][:2]))[:_MOST_MASK_CLASSES]
    rows = [
        [
            name,
            *(f"{share:.1%}" for share in shares[name][:2]),
            percent(lost[name].value) if name in lost and lost[name].value else "",
            f"{shares[name].records:,}",
        ]
        for name in sorted(largest, key=int)
    ]
    if len(shares) > len(rows):
        rows.append([f"{len(shares) - len(rows):,} more", "", "", "", ""])
    return [["Mask class", "Before", "After", "Vanishes", "Records"], *rows] if rows else []


def channel_rows(found: Statistics) -> Rows:
    named = {"Before": found.values.before, "After": found.values.after}
    rows = [[name, *(", ".join(f"{v:.3f}" for v in row) for row in moments)] for name, moments in named.items()]
    return [["Channels", "Mean", "Deviation"], *rows]
