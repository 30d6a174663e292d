"""What a reader found in a source."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from augment.core.findings import Finding, Problem
from augment.core.objects import FARTHEST_FRACTION
from augment.core.sample import Content
from augment.formats.label_maps import Item, Names, shown_names
from augment.formats.parts import Part
from augment.formats.record import Layout, Shape
from augment.formats.record_list import RecordList
from augment.storage.files import File

RowsOfLayout = Mapping[tuple[str | None, Layout], Sequence[int]]
"""For each split and layout, the numbers of the records that have it."""


@dataclass(frozen=True)
class Contents:
    format: str
    """Its name, as users see it."""
    parts: Sequence[Part]
    holds: frozenset[Content]
    """What its samples have."""
    classes: Names = field(default_factory=dict)
    """Of whole images."""
    box_classes: Names = field(default_factory=dict)
    shifts_box_ids: bool = False
    """Its files count box classes from 0, so each id here is higher than the one that a user knows."""
    findings: Sequence[Finding] = ()
    """What was noticed on opening, without reading every record."""
    side_files: Sequence[File] = ()
    """The annotations and label maps that were read."""
    mask_files: Sequence[File] = ()
    also_asked: Sequence[File] = ()
    """Files outside the source that the user pointed to, which must be accounted for too."""
    unread: Sequence[tuple[File, str]] = ()
    """What a file holds that is left out, in words such as 'the column "audio"'. `accounting` tells the user."""
    label_map_items: Mapping[str, Item] = field(default_factory=dict)
    """For each class that a label map gives two names, by the one that is shown."""
    manifest: File | None = None
    """Set if it is a finished export. Opening finds it, for any format."""
    record_list: RecordList | None = None
    """Set if that export's records are loose files."""
    own_format: str | None = None
    """The format of an export that is of this one's kind, if there is one. Opening sets it."""
    header: object = None
    """What its annotations say of the dataset as a whole. Only its own format's writer understands it."""
    only_in_header: tuple[str, ...] = ()
    """What of that any other format loses, in words."""
    mostly_outlined: bool = True
    """False if the reader has seen that most boxes have no polygon or mask."""
    most_keypoints: int = 0
    """Of any box, where the reader has seen them all."""
    reasons: Sequence[str] = ()
    """Why it is read as it is."""
    roles: Mapping[str, str] | None = None
    """The feature that plays each role. None where there are no features for a user to map."""
    has_columns: bool = False
    """Its annotations are a table, whose columns a user can map as features are."""
    other_pictures: tuple[str, ...] = ()
    """Features that are pictures too, and do not lie on the image."""
    image_shape: Shape | None = None
    """Where the format fixes one for all records."""
    obeys_exif: bool = False
    rounds_boxes: bool = False
    """Its boxes were rounded to whole pixels, so they may stick out by half of one."""
    divides_boxes: bool = False
    """Its boxes are stored in pixels, and the reader divides them by the picture's size."""

    @property
    def farthest_box(self) -> float:
        """A box that reaches further is still in pixels. One that has been divided can only be misplaced."""
        return math.inf if self.divides_boxes else FARTHEST_FRACTION

    @cached_property
    def shown_names(self) -> dict[str, str]:
        """For either name of a class in `label_map_items`."""
        return shown_names(self.label_map_items)

    def used_files(self) -> list[File]:
        """All that the reader made use of."""
        return [*self.side_files, *self.mask_files, *(file for part in self.parts for file in part.files())]

    def odd_layouts(self, rows_of: RowsOfLayout) -> Iterator[tuple[int, Problem]]:
        """The numbers of the records whose layout is a problem in this format."""
        return iter(())
