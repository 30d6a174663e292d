"""What has been set on each page. A field shows one `Setting` and changes it, and nothing else holds its value."""

import shlex
from collections import defaultdict
from pathlib import Path
from typing import Any, Generic, TypeVar

from augment.analysis import statistics, trial
from augment.core.errors import AugscopeError
from augment.formats.registry import DEFAULT_FORMAT
from augment.pipeline.pipeline import Pipeline
from augment.storage.source import Source, parse_range, parse_roles, parse_shape

Value = TypeVar("Value")


class Setting(Generic[Value]):
    def __init__(self, value: Value) -> None:
        self.value = value


class Settings:
    """Those that hold whichever source is open."""

    def __init__(self) -> None:
        self.open_dialog = OpenSettings()
        self.config_text = Setting("")
        self.build = BuildSettings()
        self.browse = BrowseSettings()
        self.tune = TuneSettings()
        self.export = ExportSettings()
        self.learn = LearnSettings()


class SourceSettings:
    """Those that would make no sense for another source, such as its classes, or the folder that it was exported to."""

    def __init__(self) -> None:
        self.filters = FilterSettings()
        self.finding_kind = Setting[str | None](None)
        self.fixes: defaultdict[str, Setting[bool]] = defaultdict(lambda: Setting(False))
        self.only_filtered = Setting(False)
        self.held_out = Setting[list[str] | None](None)
        """None stands for the splits whose names say that they are held out."""
        self.other_pictures = Setting[str | None](None)
        """Whether an export is to "keep" them or "drop" them."""
        self.export_folder, self.repair_folder = OutputFolder("augmented"), OutputFolder("repaired")
        self.sweep_statistic = Setting("")


class OutputFolder(Setting[str]):
    def __init__(self, stem: str) -> None:
        super().__init__("")
        self.stem = stem
        self.suggested = ""
        """While this is the value, the visitor has chosen no folder, and the suggestion may move on."""


class OpenSettings:
    def __init__(self) -> None:
        self.path = Setting("")
        self.folder: Path | None = None
        """The one whose files are listed. None stands for the source's."""


class BuildSettings:
    def __init__(self) -> None:
        self.wipe = False
        self.tab = Setting("Samples")
        self.samples = Setting("Copies")
        self.sample_count = Setting(6)
        self.code_form = Setting("tf.data")


class BrowseSettings:
    def __init__(self) -> None:
        self.tab = Setting("Records")
        self.file = Setting(0)
        """Follows the current record."""
        self.reading: ReadingForm | None = None


class FilterSettings:
    def __init__(self) -> None:
        self.classes = Setting[list[str]]([])
        self.splits = Setting[list[str]]([])
        self.boxes = Setting[tuple[int, int] | None](None)
        self.longer_side = Setting[tuple[int, int] | None](None)
        self.name = Setting("")
        self.findings = Setting[list[str]]([])


class ReadingForm:
    """Another way to read `source`, as far as it has been filled in."""

    ROLES = ("image", "label", "mask", "boxes", "box_label", "name")

    def __init__(self, source: Source) -> None:
        self.source = source
        self.roles = {role: Setting(source.map.get(role)) for role in self.ROLES}
        """None leaves a role to be detected, and "" says that no feature has it."""
        others = [f"{role}={key}" for role, key in source.map.items() if role not in self.ROLES]
        self.more_roles = Setting(shlex.join(others))
        self.shape = Setting(_as_typed(source.shape))
        self.range = Setting(_as_typed(source.range))
        self.split = Setting(source.split)

    def filled_in(self) -> Source:
        try:
            pairs = shlex.split(self.more_roles.value)
        except ValueError:
            raise AugscopeError("More roles has a quotation mark that is not closed. Close it.") from None
        roles = {role: key.value for role, key in self.roles.items() if key.value is not None} | parse_roles(pairs)
        shape, ends = parse_shape(self.shape.value), parse_range(self.range.value)
        return Source(self.source.path, self.split.value, shape, ends, roles)


def _as_typed(numbers: tuple[float, ...] | None) -> str:
    return ",".join(str(number).removesuffix(".0") for number in numbers or ())


class TuneSettings:
    def __init__(self) -> None:
        self.tab = Setting("Statistics")
        self.sampled_records = Setting(statistics.RECORDS)
        self.compare = CompareSettings()
        self.sweep = SweepSettings()
        self.model = ModelSettings()
        self.trial = TrialSettings()


class CompareSettings:
    def __init__(self) -> None:
        self.other = Setting("")
        self.pinned: Pipeline | None = None
        self.uploaded = Setting[tuple[str, Pipeline] | None](None)
        """With its file's name."""


class SweepSettings:
    def __init__(self) -> None:
        self.across = Setting("")
        self.down = Setting[str | None](None)
        self.spans: dict[str, tuple[Setting[float], Setting[float]]] = {}
        """The first and last value of each parameter."""


class ModelSettings:
    def __init__(self) -> None:
        self.uploaded = Setting[tuple[str, Path] | None](None)
        """Its name, and where it is kept."""
        self.path = Setting("")
        self.layout = Setting("auto")
        self.scaling = Setting("0..1")
        self.records = Setting(100)


class TrialSettings:
    def __init__(self) -> None:
        self.records = Setting(trial.RECORDS)
        self.epochs = Setting(20)
        self.seeds = Setting(trial.SEEDS)
        self.other_strengths = Setting(False)


class ExportSettings:
    def __init__(self) -> None:
        self.augment = Setting(True)
        self.copies = Setting(1)
        self.validation_percent = Setting(0)
        self.originals = Setting(False)
        self.balance = Setting(False)
        self.shuffle = Setting(False)
        self.skip_bad = Setting(False)
        self.format = Setting(DEFAULT_FORMAT)
        self.encoding = Setting("auto")
        self.quality = Setting(95)
        self.shards = Setting[int | None](None)
        self.compression = Setting("none")


class LearnSettings:
    def __init__(self) -> None:
        self.lesson = ""
        self.guesses: dict[str, int] = {}
        self.values: dict[str, dict[str, Any]] = {}
        """Of each lesson's controls."""
