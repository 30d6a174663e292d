"""What every format's writer is given, and what it does. An export takes care of all else."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from typing import IO, Any, ClassVar, Literal, NamedTuple

from augment.core.arrays import Array
from augment.core.remedies import Message
from augment.core.sample import Content, Sample
from augment.formats.contents import Contents
from augment.formats.record import Record, Shape
from augment.storage.source import Source
from tfrecord_io.compression import Compression as Compression

ORIGINAL = -1
"""The copy number of a record that no pipeline has touched."""
Encoding = Literal["auto", "jpeg", "png", "raw", "float32"]


class Options(NamedTuple):
    """Those of a job that say how records are stored."""

    encoding: Encoding = "auto"
    quality: int = 95
    compression: Compression = "none"
    keep: tuple[str, ...] = ()
    drop: tuple[str, ...] = ()
    polygons: bool = True


class Augmentation(NamedTuple):
    """What an export's pipelines do to any picture."""

    moves_pixels: bool
    rescales: bool
    """They leave values outside 0..1 on purpose."""
    keeps_shape: Callable[[Shape], bool]


class Setup(NamedTuple):
    source: Source
    contents: Contents
    options: Options
    augmentation: Augmentation | None
    tried: Sequence[Record]
    """A few records from all over the source."""


class Frame(NamedTuple):
    sample: Sample
    kept: Array
    """For each object of the source, whether the sample still has it."""


class Copy(NamedTuple):
    """One record to write."""

    source: Record
    """For passing on what a sample does not hold, or the bytes of an original's picture."""
    record_index: int
    number: int
    frames: Sequence[Frame]
    """One, unless the source is a sequence. None is decoded for an original, if the writer says that it needs none."""

    @property
    def sample(self) -> Sample:
        return self.frames[0].sample


class Writer(ABC):
    """Stores samples in shards of one file each. It is sent to a cluster's workers, so it keeps no dataset."""

    holds: ClassVar[frozenset[Content]]
    """What it can store. Whatever else a source has is listed before the export starts."""
    obeys: ClassVar[tuple[str, ...]] = ()
    """The names of the `Options` that it follows. A job that sets another is refused."""
    shard_pattern: ClassVar[str]
    """A regular expression for the names of its shards, so that an export can replace an earlier one."""
    needs_picture: ClassVar[bool] = True
    decodes_originals = True
    keeps_floats = False
    image_title = "The image"
    moved_title = "The image"
    """How messages name the stored picture, and the picture together with its mask."""

    def __init__(self, setup: Setup) -> None:
        """Raises `AugscopeError` for an export that cannot be written."""
        self.options = setup.options

    @abstractmethod
    def shard_name(self, output: str, number: int, total: int) -> str:
        """It begins with `output`, a split's name, and then a dot or a hyphen."""

    @abstractmethod
    def encode(self, copy: Copy) -> bytes:
        """One record. Worker threads call this at the same time. Raises `RecordError`."""

    @abstractmethod
    def open_shard(self, stream: IO[bytes]) -> AbstractContextManager[Callable[[bytes], object]]:
        """Gives the function that appends an encoded record. The stream can only be written to, and stays open."""

    def changes(self) -> list[Message]:
        """How the stored records will differ from the source's."""
        return []

    def manifest_entries(self) -> dict[str, Any]:
        """What its reader will need to know."""
        return {}
