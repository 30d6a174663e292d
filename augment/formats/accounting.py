"""Naming whatever a reader left out. A reader only says what it used."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import PurePath

from augment.core.findings import Finding
from augment.core.wording import counted, some
from augment.formats.contents import Contents
from augment.formats.delimited import read_table
from augment.formats.documents import UNPARSABLE, begins_with, read_json, read_xml, why_malformed
from augment.formats.identify import identify
from augment.storage.files import IMAGE_SUFFIXES, File, in_order
from augment.storage.listing import Listing

_CLUTTER = re.compile(
    r"""
      read_?me([._ -][\w. -]*)?\.(txt|html?|pdf|docx?)
    | (read_?me|licen[cs]es?|copying|citation|change_?log|credits|requirements)
      (-[a-z][\w-]*)?(\.(txt|html?|pdf|cff|bib))?
    | (md5|sha\d+)sums?(\.txt)? | .*\.(md5|sha\d+)
    | .*\.(md|rst|py|ipynb|sh|bat|url|lnk)
    | .*\.cache | ehthumbs\.db | icon\r | .*:zone\.identifier | ~\$.*
    """,
    re.IGNORECASE | re.VERBOSE,
)
_LABEL_WORDS = re.compile(r"annot|label|masks", re.IGNORECASE)
_ANNOTATION_WORDS = re.compile(rf"{_LABEL_WORDS.pattern}|instances|coco|box|train|val|test", re.IGNORECASE)
_ANNOTATION_SUFFIXES = (".txt", ".xml", ".json", ".jsonl", ".csv", ".tsv", ".yaml", ".yml", ".npy", ".npz")
_MOST_SHOWN = 4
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
    for file in chain(listing.files, contents.also_asked):
        if file.shown not in known and not is_clutter(file):
            groups[file.suffix].append(file)
            known.add(file.shown)
    # A stray file of settings is nobody's annotations, and nor is any file beside shards.
    stems = {image.stem for image in listing.images} if groups else set()
    for files in groups.values():
        suspects = [
            file for file in files[:_MOST_PARSED] if contents.roles is None and _may_be_annotations(file, stems)
        ]
        faults = {file: why for file in suspects if (why := _why_unreadable(file))}
        yield from (Finding("bad_annotation", file.shown, None, why) for file, why in faults.items())
        if rest := [file for file in files if file not in faults]:
            shown = tuple(file.shown for file in rest)
            yield Finding("left_out", shown[0], None, _not_used(rest, contents.format), severity="note", files=shown)


def _may_be_annotations(file: File, picture_stems: set[str]) -> bool:
    if file.suffix not in (".json", ".xml", ".csv", ".tsv"):
        return False
    if file.stem in picture_stems or _ANNOTATION_WORDS.search(file.name):
        return True
    try:
        return begins_with(file, rb'"(images|annotations|shapes|bbox|image)"|<annotation|\.(jpe?g|png)\W')
    except OSError:
        return False


def unreadable_annotations(findings: Iterable[Finding]) -> list[Finding]:
    """The faults that leave pictures without their labels, which would teach a model that they have none."""

    def is_of_annotations(path: PurePath) -> bool:
        return path.suffix.lower() in _ANNOTATION_SUFFIXES or bool(_LABEL_WORDS.search(path.name))

    return [
        finding
        for finding in findings
        if finding.severity == "fault"
        and (
            finding.kind == "bad_annotation"
            or (finding.kind == "unreadable_file" and is_of_annotations(PurePath(finding.file)))
        )
    ]


def _why_unreadable(file: File) -> str | None:
    """Damage can hide which format a file is of, so that no reader claims it."""
    try:
        if file.suffix == ".json":
            read_json(file)
        elif file.suffix == ".xml":
            read_xml(file)
        elif file.suffix in (".csv", ".tsv"):
            read_table(file)
    except (*UNPARSABLE, OSError) as error:
        is_json_lines = isinstance(error, json.JSONDecodeError) and error.msg == "Extra data"
        return None if is_json_lines else why_malformed(file, error)
    return None


def _not_used(files: list[File], format: str) -> str:
    first, *others = files
    kind = "picture" if first.suffix in IMAGE_SUFFIXES else f"{first.suffix} file".strip()
    reason = f"this {kind} is not read. The source opens as {format} without it."
    if others:
        # One from each folder comes first, so that the few that are shown stand for all.
        firsts = {file.folder: file for file in reversed(files)}.values()
        names = [file.name for file in dict.fromkeys([*in_order(firsts), *others]) if file is not first]
        reason += f" The same goes for {some(names, _MOST_SHOWN)}."
    try:
        what = identify(first) if first.size else None
    except OSError:
        what = None
    return f"{reason} It is {what}" if what else reason
