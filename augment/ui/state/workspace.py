"""What one browser tab is working on. Every page shares it."""

import json
import secrets
import threading
from collections import deque
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path, PurePath
from typing import Any, Literal, NamedTuple

from augment.core.errors import AugscopeError, NetworkError
from augment.core.sample import Sample
from augment.core.wording import counted
from augment.datasets.edits import Edit, with_edits
from augment.datasets.record_set import FIRST, Address, RecordSet
from augment.interop.importing.translation import Imported
from augment.interop.report import Line, Report
from augment.ops.added import own_files
from augment.pipeline.added_code import with_current_code
from augment.pipeline.pipeline import Pipeline
from augment.pipeline.refusals import still_standing
from augment.storage.remote import is_network_path, is_url
from augment.storage.source import Source
from augment.ui.server.downloads import Offer
from augment.ui.server.messages import error_for_page
from augment.ui.server.settings import SERVER
from augment.ui.server.socket import Scene
from augment.ui.server.state_folder import mark_as_used, without_state_folder
from augment.ui.server.visitors import Visitor
from augment.ui.state import caches, shared_edits, sources
from augment.ui.state.history import History, State
from augment.ui.state.saving import as_plain_values
from augment.ui.state.settings import Settings, SourceSettings

Action = Callable[[], None]
Dialog = Literal["Open", "Config", "Add a step", "Import report"]


class Notice(NamedTuple):
    text: str
    is_error: bool


class RefusedText(NamedTuple):
    """It stays in its field for as long as the field's value is `kept`."""

    text: str
    problem: str
    kept: Hashable


class Workspace:
    def __init__(self, visitor: Visitor, settings: Settings) -> None:
        """It has no source open yet. `arrival.workspace_for` makes one that has."""
        self.visitor, self.settings, self.scene = visitor, settings, Scene()
        self.tab = secrets.token_hex(6)
        """Names this tab's settings in its address. A reload gets a new name, since a second tab looks the same."""
        self.history = History(State(visitor.confined(SERVER.source), Pipeline()))
        self.actions: deque[Action] = deque()
        """Clicks that have yet to act."""
        self.lock = threading.RLock()
        """Held while they do, since the socket, or a run that was cut short, may be acting when a run begins."""
        self.revision = 0
        """Counts what has acted. Answers come by two ways, and the browser knows the later one by this."""
        self.serials = {"steps": 0, "boxes": 0}
        """The last edit heard from each control, by which it knows an answer to an older one."""
        self.next_page: str | None = None
        self.turns, self.turned_to = 0, ""
        """How often the server has changed the page, and to which at last. The browser learns of it a little later."""
        self.dialog: Dialog | None = None
        self.adding_to: list[Any] | None = None
        """The branch for which the gallery was opened: a step's id and a number."""
        self.offer: Offer | None = None
        """What a download button made last."""
        self.notices: list[Notice] = []
        """Shown until the visitor's next action."""
        self.refused_texts: dict[str, RefusedText] = {}
        self._opened: tuple[Source, RecordSet] | None = None
        self._edits_seen: Hashable = None
        self._saved: Any = None
        self._handed_back: Pipeline | None = None
        self.ops_version = own_files.version()
        """That of the user's ops for which its steps were read."""
        self.ops_files = own_files.Reloaded("", [])

    @property
    def state(self) -> State:
        return self.history.present

    def tell(self, text: str, is_error: bool = False) -> None:
        if (notice := Notice(without_state_folder(text), is_error)) not in self.notices:
            self.notices.append(notice)

    @contextmanager
    def reporting(self) -> Iterator[None]:
        try:
            yield
        except (ValueError, OSError, MemoryError, NetworkError) as error:
            self.tell(error_for_page(error), is_error=True)

    def save(self) -> None:
        self.settings.loaded = self.state.loaded
        if (settings := as_plain_values(self.settings)) != self._saved:
            self._saved = settings
            with self.reporting():
                self.visitor.keep_tab_settings(self.tab, settings)
        self.hand_back()

    def hand_back(self) -> None:
        """Saves a changed pipeline for the notebook that started the app. Opening a tab is no change."""
        earlier, self._handed_back = self._handed_back, self.state.pipeline
        if SERVER.hands_back_to and earlier not in (None, self.state.pipeline):
            from augment.storage.destination import Folder  # Late, since its locks are slow to import.

            file = Path(SERVER.hands_back_to)
            with self.lock, self.reporting():
                text = json.dumps(self.state.pipeline.to_config(), ensure_ascii=False)
                # `Pipeline.save` writes in place, and the notebook may read the file, or stop the app, at any moment.
                Folder(str(file.parent)).write(file.name, text)

    @property
    def stored(self) -> RecordSet:
        """The source as it is on disk."""
        if self._opened is None or self._opened[0] != self.state.source:
            self._opened = self.state.source, sources.dataset_for(self.state.source)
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
    def is_upload(self) -> bool:
        return self.visitor.folder_holding(self.state.source.path) is not None

    def folders_in_use(self) -> list[Path]:
        """The uploads and results that this tab needs."""
        uploaded = (self.settings.tune.model.uploaded.value, self.settings.tune.backbone.uploaded.value)
        paths = (self.state.source.path, *(path for _, path in filter(None, uploaded)))
        return list(filter(None, map(self.visitor.folder_holding, paths)))

    @property
    def source_settings(self) -> SourceSettings:
        return self.settings.sources[self.state.source.records_key()]

    def record_key(self, address: Address | None = None) -> caches.RecordKey:
        address = address or self.state.address
        return caches.RecordKey(self.stored, address, shared_edits.by_address(self.state.edits).get(address))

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
        """Changes these fields of the state, as one step for undo."""
        changed = replace(self.state, **fields)
        if "refusals" not in fields:
            changed = replace(changed, refusals=still_standing(changed.refusals, changed.pipeline.steps))
        self.history.advance(changed)

    def load(self, pipeline: Pipeline, name: str) -> None:
        self.change(pipeline=pipeline, loaded=name, refusals=())

    def take(self, imported: Imported, name: str) -> None:
        """A pipeline from a file or a text. If it is another library's, its report is shown."""
        self.load(imported.pipeline, name)
        self.dialog = None
        if report := imported.report:
            self.settings.imported = [name, report.library, list(map(list, report.steps)), list(report.notes)]
            self.dialog = "Import report"
            build = self.settings.build
            build.code_form.value = build.code_way.value = build.code_trainer.value = ""

    @property
    def import_report(self) -> Report | None:
        """The report on the imported file that the pipeline began as, if any."""
        name, library, steps, notes = self.settings.imported or (None, "", [], [])
        return Report(library, [Line(*step) for step in steps], notes) if name == self.state.loaded else None

    def go(self, address: Address, copy: int | None = None) -> None:
        """Shows another record or copy. That is no step for undo."""
        self.history.present = replace(self.state, address=address, copy=self.state.copy if copy is None else copy)

    def turn_to_browse(self, tab: str) -> None:
        self.next_page, self.settings.browse.tab.value = "Browse", tab

    def undo(self) -> None:
        with self._sharing_edits():
            self.history.undo()

    def redo(self) -> None:
        with self._sharing_edits():
            self.history.redo()

    def set_boxes(self, address: Address, edit: Edit | None) -> None:
        """None brings the stored ones back."""
        with self._sharing_edits():
            self.change(edits=shared_edits.with_changes(self.state.edits, {address: edit}))

    @contextmanager
    def _sharing_edits(self) -> Iterator[None]:
        with suppress(AugscopeError):  # Undo must lead away from a source that has gone.
            self.take_shared_edits()
        before = self.state
        yield
        shared_edits.give(self.visitor, before, self.state)

    def open(self, source: Source, asked: bool = True, **changes: Any) -> None:
        """`asked` is False where a link or a file, and not the visitor, named the source.

        Undo takes any further `changes` back along with it.
        """
        self.permit(source, asked)
        source = self.visitor.confined(source)
        dataset = sources.dataset_for(source, again=asked)
        self._opened = source, dataset
        stays = source.records_key() == self.state.source.records_key() and dataset.has(self.state.address)
        place = {} if stays else {"address": dataset.moved(FIRST, 0), "copy": 0}
        edits = shared_edits.fitting(self.visitor.edits_of(source), dataset)
        self.change(**{"source": source, "edits": edits} | place | changes)
        for folder in self.folders_in_use():
            mark_as_used(folder)

    def permit(self, source: Source, asked: bool) -> None:
        for place in filter(None, (source.path, source.masks)):
            if is_url(place) or is_network_path(place):
                if not (
                    asked or place in (SERVER.source.path, SERVER.source.masks) or self.visitor.has_asked_for(place)
                ):
                    control = "Open" if place == source.path else "Masks on Browse's Reading tab"
                    raise AugscopeError(f"{place} is fetched only if you ask for it. Paste it into {control}.")
                self.visitor.note_asking_for(place)

    def take_outside_changes(self) -> None:
        """Takes in what has changed outside this tab: the user's ops, the source's files, and other tabs' boxes."""
        self._follow_own_ops()
        latest = sources.dataset_for(self.state.source)
        if sources.stamp_of(latest) != sources.stamp_of(self.stored):
            self.tell("The source's files have changed, so they were opened again.")
            self._opened = self.state.source, latest
        dataset = self.stored
        if not dataset.has(self.state.address):
            self.go(dataset.moved(FIRST, 0))
        self.take_shared_edits()

    def _follow_own_ops(self) -> None:
        self.ops_files = own_files.reload_saved()
        if self.ops_version != own_files.version():
            self.ops_version = own_files.version()
            self.history.rewrite(lambda state: replace(state, pipeline=with_current_code(state.pipeline), refusals=()))
            self.revision += 1
            self.tell("Your ops were loaded again.")

    def take_shared_edits(self) -> None:
        dataset, shared = self.stored, self.visitor.edits_of(self.state.source)
        if (dataset, shared, self.state.edits) != self._edits_seen:
            shared_edits.take(shared_edits.fitting(shared, dataset), self.history)
            self._edits_seen = dataset, shared, self.state.edits
            if unfit := len(shared) - len(self.state.edits):
                records = counted(unfit, "record")
                self.tell(f"Your boxes on {records} are set aside, because the source has other pictures there now.")
