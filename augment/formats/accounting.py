"""Naming whatever a reader left out. A reader only says what it used."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from xml.etree import ElementTree

from augment.core.errors import AugscopeError
from augment.core.findings import Finding
from augment.core.wording import counted, some
from augment.formats.contents import Contents
from augment.formats.delimited import read_table
from augment.formats.documents import read_json, read_xml, why_malformed
from augment.formats.identify import identify
from augment.storage.files import IMAGE_SUFFIXES, File, in_order
from augment.storage.listing import Listing

_CLUTTER = re.compile(
    r"""
      (read_?me|licen[cs]e|copying|citation|change_?log|credits|requirements)([._ -].*)?(?<!\.jpg)(?<!\.png)
    | (md5|sha\d+)sums?(\.txt)? | .*\.(md5|sha\d+)
    | .*\.(md|rst|py|ipynb|sh|bat|url|lnk)
    | .*\.cache | ehthumbs\.db | icon\r | .*:zone\.identifier | ~\$.*
    """,
    re.IGNORECASE | re.VERBOSE,
)
_MOST_SHOWN = 6
_MOST_PARSED = 20
"""Of each group of unused files. A folder may hold a million."""


def left_over(listing: Listing, contents: Contents) -> list[Finding]:
    """A finding for every file that is neither used nor clutter, and for every part of a file that is not read."""
    return [*listing.unreachable, *_unread_parts(contents), *_unused_files(listing, contents)]


def is_clutter(file: File) -> bool:
    return _CLUTTER.fullmatch(file.name.rpartition("/")[2]) is not None


def _unread_parts(contents: Contents) -> Iterator[Finding]:
    files_with: dict[str, dict[str, None]] = defaultdict(dict)
    for file, what in contents.unread:
        files_with[what][file.shown] = None
    parts_of: dict[tuple[str, ...], list[str]] = defaultdict(list)
    for what, files in files_with.items():
        parts_of[tuple(files)].append(what)
    for (first, *others), parts in parts_of.items():
        also = f" The same goes for {counted(len(others), 'more file')}." if others else ""
        reason = f"this is not read: {some(parts, 12)}.{also}"
        yield Finding("left_out", first, None, reason, severity="note", files=(first, *others))


def _unused_files(listing: Listing, contents: Contents) -> Iterator[Finding]:
    known = {file.shown for file in contents.used_files()}
    known |= {name for finding in contents.findings for name in (finding.file, *finding.files)}
    groups: dict[str, list[File]] = defaultdict(list)
    for file in listing.files:
        if file.shown not in known and not is_clutter(file):
            groups[file.suffix].append(file)
    # A stray JSON file beside shards is nobody's annotations.
    may_be_annotations = contents.roles is None
    for files in groups.values():
        faults = {f: why for f in files[:_MOST_PARSED] if may_be_annotations and (why := _why_unreadable(f))}
        yield from (Finding("bad_annotation", file.shown, None, why) for file, why in faults.items())
        if rest := [file for file in files if file not in faults]:
            shown = tuple(file.shown for file in rest)
            yield Finding("left_out", shown[0], None, _not_used(rest, contents.format), severity="note", files=shown)


def _why_unreadable(file: File) -> str | None:
    """Damage can hide which format a file is of, so that no reader claims it."""
    try:
        if file.suffix == ".json":
            read_json(file)
        elif file.suffix == ".xml":
            read_xml(file)
        elif file.suffix in (".csv", ".tsv"):
            read_table(file)
    except (json.JSONDecodeError, ElementTree.ParseError, AugscopeError, OSError) as error:
        is_json_lines = isinstance(error, json.JSONDecodeError) and error.msg == "Extra data"
        return None if is_json_lines else why_malformed(file, error)
    return None


def _not_used(files: list[File], format: str) -> str:
    first, *others = files
    kind = "picture" if first.suffix in IMAGE_SUFFIXES else f"{first.suffix} file".strip()
    reason = f"this {kind} is not read, since it has no place in a source that is read as {format}."
    if others:
        # One from each folder comes first, so that the few that are shown stand for all.
        firsts = {file.name.rpartition("/")[0]: file for file in reversed(files)}.values()
        names = [file.name for file in dict.fromkeys([*in_order(firsts), *others]) if file is not first]
        reason += f" The same goes for {some(names, _MOST_SHOWN)}."
    try:
        what = identify(first) if first.size else None
    except OSError:
        what = None
    return f"{reason} It is {what}" if what else reason
