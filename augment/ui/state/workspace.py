"""What one browser tab is working on. Every page shares it."""

import threading
from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import PurePath
from typing import Any, Literal, NamedTuple

from augment.core.errors import AugscopeError
from augment.core.sample import Sample
from augment.datasets.edits import Edit, EditedBox, box_classes_in_use, label_for, with_edits
from augment.datasets.record_set import FIRST, Address, RecordSet
from augment.pipeline.pipeline import Pipeline
from augment.storage.remote import is_network_path, is_url
from augment.storage.source import Source
from augment.ui.server.downloads import Offer
from augment.ui.server.messages import error_for_page
from augment.ui.server.settings import SERVER
from augment.ui.server.socket import Scene
from augment.ui.server.visitors import Visitor
from augment.ui.state import caches
from augment.ui.state.links import Link
from augment.ui.state.settings import Settings, SourceSettings

Action = Callable[[], None]
Dialog = Literal["Open", "Config", "Add a step"]
_MOST_UNDONE = 200


@dataclass(frozen=True)
class State:
    """What undo brings back."""

    source: Source
    pipeline: Pipeline
    address: Address = FIRST
    copy: int = 0
    edits: tuple[Edit, ...] = ()


class Draft(NamedTuple):
    """Steps that were refused. They stay in their controls for as long as `pipeline` is the current one."""

    pipeline: Pipeline
    alone: bool
    """Whether they are the one step on Crops, and not the whole list."""
    entries: Any
    problem: dict[str, Any]


class Workspace:
    def __init__(self, visitor: Visitor, link: Link) -> None:
        self.visitor, self.scene = visitor, Scene()
        self.settings = Settings()
        self.settings.learn.lesson = link.lesson
        self._source_settings: defaultdict[tuple[str, str | None], SourceSettings] = defaultdict(SourceSettings)
        self.actions: deque[Action] = deque()
        """Clicks that have yet to act."""
        self.lock = threading.Lock()
        """Held while they do, since a run that was cut short may still be acting when the next begins."""
        self.next_page: str | None = None
        self.dialog: Dialog | None = None
        self.adding_to: list[Any] | None = None
        """The branch for which the gallery was opened: a step's id and a number."""
        self.draft: Draft | None = None
        self.offer: Offer | None = None
        """What a download button made last."""
        self.problem = ""
        """Shown once, on the next run."""
        self.past: deque[State] = deque(maxlen=_MOST_UNDONE)
        self.future: list[State] = []
        self.serials = {"steps": 0, "boxes": 0}
        """The last edit heard from each control, by which it knows an answer to an older one."""
        self._opened: tuple[Source, RecordSet] | None = None
        self.state = State(visitor.confined(SERVER.source), Pipeline())
        with self.reporting():
            try:
                self.open(link.source or SERVER.source, asked=False)
            except AugscopeError:
                self.open(SERVER.source if link.source not in (None, SERVER.source) else Source("sample:photos"))
                raise
            if _holds(self.stored, link.address):
                self.go(link.address, link.copy)
        with self.reporting():
            self.change(pipeline=link.pipeline or Pipeline.load(SERVER.pipeline or self._fitting_preset()))
        self.past.clear()

    def _fitting_preset(self) -> str:
        return "digits" if self.stored.contents.image_shape == (28, 28, 1) else "inception"

    @contextmanager
    def reporting(self) -> Iterator[None]:
        try:
            yield
        except (ValueError, OSError, MemoryError) as error:
            self.problem = error_for_page(error)

    @property
    def stored(self) -> RecordSet:
        """The source as it is on disk."""
        if self._opened is None or self._opened[0] is not self.state.source:
            self._opened = self.state.source, caches.dataset_for(self.state.source)
        return self._opened[1]

    @property
    def dataset(self) -> RecordSet:
        return with_edits(self.stored, self.state.edits)

    @property
    def dataset_key(self) -> Hashable:
        """Equal for as long as `dataset` holds the same."""
        return self.stored, self.state.edits

    @property
    def has_pictures(self) -> bool:
        return "image" in self.stored.holds

    @property
    def source_settings(self) -> SourceSettings:
        return self._source_settings[_split_key(self.state.source)]

    def record_key(self, address: Address | None = None) -> caches.RecordKey:
        address = address or self.state.address
        edit = next((edit for edit in self.state.edits if (edit.part, edit.position) == address), None)
        return caches.RecordKey(self.stored, address, edit)

    def sample(self) -> Sample:
        return caches.sample_of(self.record_key())

    def record_title(self, address: Address) -> str:
        """The toolbar's number first, and then where to find it."""
        number, (file, position) = self.stored.number_if_known(address), self.stored.place(address)
        name = PurePath(file).name
        if number is None:
            return f"Record {position} of {name}"
        shares_its_file = self.stored.parts[address.part].file is not None
        return (
            f"Record {number} ({position} in {name})"
            if shares_its_file and number != position
            else f"Record {number} ({name})"
        )

    def change(self, **fields: Any) -> None:
        if (changed := replace(self.state, **fields)) != self.state:
            self.past.append(self.state)
            self.future.clear()
            self._become(changed)

    def go(self, address: Address, copy: int = 0) -> None:
        """Looking elsewhere is nothing to undo."""
        self.state = replace(self.state, address=address, copy=copy)

    def turn_to_browse(self, tab: str) -> None:
        self.next_page, self.settings.browse.tab.value = "Browse", tab

    def undo(self) -> None:
        if self.past:
            self.future.append(self.state)
            self._become(self.past.pop())

    def redo(self) -> None:
        if self.future:
            self.past.append(self.state)
            self._become(self.future.pop())

    def _become(self, state: State) -> None:
        self.state = state
        self.visitor.edits[_split_key(state.source)] = state.edits

    def open(self, source: Source, asked: bool = True) -> None:
        """`asked` is False where a link or a file, and not the visitor, named the source."""
        self.permit(source, asked)
        source = self.visitor.confined(source)
        dataset = caches.dataset_for(source, again=asked)
        self._opened = None
        same = _split_key(source) == _split_key(self.state.source)
        address = self.state.address if same and _holds(dataset, self.state.address) else dataset.moved(FIRST, 0)
        edits = self.visitor.edits.get(_split_key(source), ())
        kept = tuple(edit for edit in edits if _still_fits(edit, dataset))
        self.change(source=source, address=address, copy=0, edits=kept)
        if len(kept) < len(edits):
            self.problem = "The source has changed, so boxes that you edited on pictures that moved were set aside."

    def permit(self, source: Source, asked: bool) -> None:
        remote = is_url(source.path) or is_network_path(source.path)
        if remote and not asked and source.path not in {*self.visitor.urls, SERVER.source.path}:
            raise AugscopeError(f"{source.path} is fetched only if you ask for it. Paste it into Open.")
        self.visitor.urls.add(source.path)

    def edit_boxes(self, boxes: list[dict[str, Any]]) -> None:
        names = box_classes_in_use(self.dataset)
        edited = tuple(
            EditedBox(
                tuple(map(float, box["box"])),  # type: ignore[arg-type]
                name := str(box["name"])[:200],
                int(box["label"]) if box.get("label") is not None else label_for(name, names),
                int(box["origin"]),
            )
            for box in boxes
            if None not in box["box"]  # NaN, which no export would keep.
        )
        picture = self.stored.record(self.state.address).image_checksum()
        self.change(edits=(*self._other_edits(), Edit(*self.state.address, edited, picture)))

    def restore_boxes(self) -> None:
        self.change(edits=self._other_edits())

    def _other_edits(self) -> tuple[Edit, ...]:
        return tuple(edit for edit in self.state.edits if (edit.part, edit.position) != self.state.address)

    @property
    def is_upload(self) -> bool:
        return self.state.source.path.startswith(str(self.visitor.folder))

    def history_and_links(self) -> dict[str, Any]:
        state = self.state
        link = Link(state.source, state.address, state.copy, state.pipeline, self.settings.learn.lesson)
        own = link.query()
        shared = link._replace(source=None).query() if self.is_upload else own
        shared = f"token={SERVER.token}&{shared}" if SERVER.token else shared
        return {"canUndo": bool(self.past), "canRedo": bool(self.future), "query": own, "shared": shared}


def _split_key(source: Source) -> tuple[str, str | None]:
    """The same records, however they are read. Edits and settings are kept under it."""
    return source.path, source.split


def _holds(dataset: RecordSet, address: Address) -> bool:
    return address.part < len(dataset.parts) and dataset.parts[address.part].has(address.position)


def _still_fits(edit: Edit, dataset: RecordSet) -> bool:
    try:
        return edit.fits(dataset.record(Address(edit.part, edit.position)))
    except (AugscopeError, IndexError):
        return False
