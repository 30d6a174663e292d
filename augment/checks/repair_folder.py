"""The output of a repair, which says that it is unfinished until its last file is written."""

import json
import posixpath
from collections.abc import Iterator
from contextlib import contextmanager

from augment.core.errors import AugscopeError
from augment.formats.manifest import REPAIR_FORMAT, UNFINISHED, own_entries
from augment.storage.destination import CLUTTER, Folder, is_partial


def require_free(folder: Folder) -> list[str]:
    """Raises unless it is empty or holds only an unfinished repair. Returns what that left."""
    names = [name for name in folder.names_within() if posixpath.basename(name) not in CLUTTER]
    note = own_entries(folder.file(UNFINISHED)) if UNFINISHED in names else {}
    listed = note.get("files") if note.get("format") == REPAIR_FORMAT else None
    own = {name for name in listed if isinstance(name, str)} if isinstance(listed, list) else set()
    if foreign := [name for name in names if name not in own and not is_partial(name)]:
        raise AugscopeError(f"{folder.name} already holds files, such as {foreign[0]}. Give a new or empty folder.")
    return names


@contextmanager
def unfinished_until_done(folder: Folder, names: list[str]) -> Iterator[None]:
    """Clears away an unfinished repair, for one that writes the files `names`."""
    # A split's folder may be opened by itself, so each gets the note. The top one comes first and goes last.
    inner = sorted({posixpath.join(posixpath.dirname(name), UNFINISHED) for name in names} - {UNFINISHED})
    text = json.dumps({"format": REPAIR_FORMAT, "files": [UNFINISHED, *inner, *names]})
    with folder.locked():
        left = [name for name in require_free(folder) if name != UNFINISHED]
        for name in sorted(left, key=lambda name: name.endswith(UNFINISHED)):
            folder.remove(name)
        for note in (UNFINISHED, *inner):
            folder.write(note, text)
        yield
        for note in (*inner, UNFINISHED):
            folder.remove(note)
