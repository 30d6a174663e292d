"""Ids in a mask that are no class: the blends of a resize, and strays that no other mask has."""

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from augment.core.arrays import Array
from augment.core.findings import Problem
from augment.core.wording import counted, some

_FEWEST_BLENDS = 8
"""Lanes or cracks are a few thin classes. A blend leaves many."""
_FEWEST_MASKS = 5
"""Among fewer, an id that only one has says nothing."""
_MOST_IDS = 1 << 16


class MaskIds(NamedTuple):
    solid: frozenset[int]
    thin: frozenset[int]
    """Those of which every pixel touches another id."""


def ids_in(mask: Array) -> MaskIds | None:
    """None for colours or measurements."""
    if mask.ndim != 2 or mask.dtype.kind not in "iu" or not mask.size or mask.min() < 0 or mask.max() >= _MOST_IDS:
        return None
    edged = np.pad(mask, 1, "edge")
    inside = (
        (mask == edged[:-2, 1:-1]) & (mask == edged[2:, 1:-1]) & (mask == edged[1:-1, :-2]) & (mask == edged[1:-1, 2:])
    )
    if 2 * np.count_nonzero(inside) < mask.size:  # Too small or too fine to have an inside.
        return MaskIds(_present(mask), frozenset())
    # An id's inside begins somewhere in a row, so those pixels stand for all, and are few.
    starts = inside & ~np.pad(inside, ((0, 0), (1, 0)))[:, :-1]
    solid = _present(mask[starts])
    return MaskIds(solid, _present(mask[~inside]) - solid)


def _present(values: Array) -> frozenset[int]:
    return frozenset(np.flatnonzero(np.bincount(values.ravel().astype(np.intp))).tolist())


def stray_ids(rows_with: Mapping[MaskIds, list[int]]) -> Iterator[tuple[int, Problem]]:
    """Given the numbers of the records with each set of ids, those whose ids are odd."""
    total, uses = sum(map(len, rows_with.values())), Counter[int]()
    for ids, rows in rows_with.items():
        uses.update(dict.fromkeys(ids.solid | ids.thin, len(rows)))
    solid = {number for ids in rows_with for number in ids.solid}
    blended = {row: ids for ids, rows in rows_with.items() if len(ids.thin - solid) >= _FEWEST_BLENDS for row in rows}
    if 2 * len(blended) > total:
        reason = f"{len(blended):,} of {counted(total, 'mask')} have soft edges, so their values are no class ids."
        yield min(blended), Problem("stray_mask_id", f"{reason} That is right only for mattes.", severity="note")
        return
    for row, ids in blended.items():
        reason = f"its mask has {_listed(ids.thin - solid)} along edges alone, as a resize that blends leaves them."
        yield row, Problem("stray_mask_id", f"{reason} Resize it again, by the nearest pixel.")
    lone = {
        rows[0]: own
        for ids, rows in rows_with.items()
        if rows[0] not in blended and (own := {number for number in ids.solid | ids.thin if uses[number] == 1})
    }
    # Where many masks have ids of their own, classes are just rare.
    for row, own in lone.items() if total >= _FEWEST_MASKS * len(lone) else ():
        yield row, Problem("stray_mask_id", f"its mask has {_listed(own)}, which no other mask has.", severity="note")


def _listed(ids: frozenset[int] | set[int]) -> str:
    return f"the id{'s' * (len(ids) > 1)} {some(list(map(str, sorted(ids))), 6)}"
