"""The class ids of masks that are drawn in colours: from a table beside them, or else from all their colours."""

import re
from collections.abc import Sequence
from contextlib import closing
from typing import NamedTuple

import numpy as np
from PIL import Image

from augment.core.errors import AugscopeError, RecordError
from augment.core.findings import Finding
from augment.core.parallel import default_workers, ordered_map
from augment.core.wording import some
from augment.formats.delimited import read_table
from augment.formats.image_files.masks.values import ColourIds, colours_of, decode_map
from augment.formats.label_maps import Names
from augment.storage.files import File

_MOST_COLOURS = 255
"""The id 255 stays free, for padding."""
_MOST_SAMPLED, _MOST_TABLES, _MOST_TABLE_BYTES = 8, 20, 100_000
_TABLE_NAME = re.compile(r"(class|label|colou?r|palette)[^/]*\.(csv|txt)$", re.IGNORECASE)
_LEVEL = re.compile(r"\d{1,3}(\.0*)?")


class Colours(NamedTuple):
    ids: ColourIds | None
    """Empty where the masks hold ids already, and None where they have too many colours."""
    reason: str = ""
    table: File | None = None
    findings: tuple[Finding, ...] = ()


def colours_for(masks: Sequence[File], others: Sequence[File]) -> Colours:
    """`others` are the source's further files, among which a table may be."""
    sampled = masks[:: max(1, len(masks) // _MOST_SAMPLED)]
    seen = {colour for file in sampled for colour in _colours_in(file) or (-1,)}
    # Where objects are rare, those few may all be black.
    for colours in map(_colours_in, masks if seen == {0} else ()):
        if (seen := seen | (colours or {-1})) != {0}:
            break
    is_grey = all(colour >= 0 and colour % 0x010101 == 0 for colour in seen)
    if is_grey:
        return Colours({})
    tables = [file for file in others if _TABLE_NAME.search(file.name) and file.size < _MOST_TABLE_BYTES]
    for file in tables[:_MOST_TABLES]:
        ids, names = _read_table(file)
        if seen <= ids.keys():
            listed = some([f"{number} {name}" for number, name in names.items()], 40)
            return Colours(ids, f"The masks' colours become ids, as {file.name} lists them: {listed}.", file)
    seen = seen if -1 in seen else _all_colours(masks)
    if -1 in seen:
        reason = (
            f"the masks have over {_MOST_COLOURS} colours, as a JPEG or a blend gives them, so they get no class ids. "
            "For ids, save them as PNG with one colour for each class."
        )
        return Colours(None, findings=(Finding("stray_mask_id", masks[0].shown, None, reason, severity="note"),))
    ids = {colour: number for number, colour in enumerate(sorted(seen | {0}))}
    listed = some([f"{number} #{colour:06x}" for colour, number in ids.items()], 40)
    return Colours(ids, f"The masks' colours become ids: {listed}. A table of colours beside them would fix the ids.")


def _all_colours(masks: Sequence[File]) -> set[int]:
    """With -1 if there are too many. A rare class may be in any one mask, so all are read."""
    seen: set[int] = set()
    with closing(ordered_map(_colours_in, masks, default_workers())) as each:
        for colours in each:
            seen |= colours or {-1}
            if -1 in seen or len(seen | {0}) > _MOST_COLOURS:
                return {-1}
    return seen


def _colours_in(file: File) -> set[int] | None:
    """None if there are too many. A mask that does not decode is its own record's fault."""
    try:
        values = decode_map(file.read())
    except RecordError:
        return {0}
    if values.dtype != np.uint8 or values.shape[2:] not in ((), (3,)):
        return {0}
    counted = Image.fromarray(values).convert("RGB").getcolors(256)
    return counted and set(colours_of(np.array([[colour for _, colour in counted]])).ravel().tolist())  # type: ignore[return-value]


def _read_table(file: File) -> tuple[dict[int, int], Names]:
    """Rows such as "road,128,64,128", "road:128,64,128::" or "128 64 128 road". Their order gives the ids."""
    ids: dict[int, int] = {}
    names: Names = {}
    for cells in _rows_of(file):
        are_levels = [bool(_LEVEL.fullmatch(cell)) for cell in cells]
        # The last three in a row, since an id may stand before them.
        if starts := [place for place in range(len(cells) - 2) if all(are_levels[place : place + 3])]:
            red, green, blue = (int(float(cell)) for cell in cells[starts[-1] :][:3])
            ids.setdefault(red << 16 | green << 8 | blue, len(names))
            names[len(names)] = next((cell for cell in cells if cell and not _LEVEL.fullmatch(cell)), "")
    return ids, names


def _rows_of(file: File) -> list[list[str]]:
    try:
        if file.suffix == ".csv":
            return [row.cells for row in read_table(file).rows]
        lines = [line.strip() for line in file.text().split("\n") if not line.startswith("#")]
    except AugscopeError:  # It is then named among the files that were not used.
        return []
    return [re.split(r"\s*[:,;()\[\]]+\s*" if "," in line else r"\s+", line) for line in lines]
