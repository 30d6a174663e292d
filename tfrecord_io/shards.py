"""Shard names: `name-00002-of-00010`, globs and `name@10`."""

import glob
import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

_SHARD = re.compile(r"(?P<stem>.*)-(?P<number>\d{1,6})-of-(?P<total>\d{1,6})(?P<suffix>(?:\D.*)?)")
_COUNTED = re.compile(r"(?P<stem>.*)@(?P<total>\d{1,6})(?P<suffix>(?:\.[^/\\]*)?)")


class ShardName(NamedTuple):
    stem: str
    number: int
    total: int
    suffix: str
    digits: int

    def pattern(self) -> str:
        """What finds the whole set."""
        if self.digits == 5 and self.suffix[:1] in ("", "."):
            return f"{self.stem}@{self.total}{self.suffix}"
        return f"{glob.escape(self.stem)}-*-of-{self.total:0{self.digits}d}{glob.escape(self.suffix)}"

    def sibling(self, number: int) -> str:
        return f"{self.stem}-{number:0{self.digits}d}-of-{self.total:0{self.digits}d}{self.suffix}"


def shard_name(stem: str, number: int, total: int) -> str:
    """`shard_name("train", 2, 10)` is `train-00002-of-00010`."""
    return ShardName(stem, number, total, "", 5).sibling(number)


def parse_shard(name: str) -> ShardName | None:
    if match := _SHARD.fullmatch(name):
        return ShardName(
            match["stem"], int(match["number"]), int(match["total"]), match["suffix"], len(match["number"])
        )
    return None


def missing_shards(names: Iterable[str]) -> Iterator[str]:
    """The names that would complete each `-of-N` set among `names`."""
    sets: dict[tuple[str, int, str], list[ShardName]] = {}
    for shard in filter(None, map(parse_shard, names)):
        sets.setdefault((shard.stem, shard.total, shard.suffix), []).append(shard)
    for (_, total, _), shards in sets.items():
        present = {shard.number for shard in shards}
        first = int(total in present and 0 not in present)  # Some writers count from 1.
        yield from (shards[0].sibling(n) for n in range(first, total + first) if n not in present)


def as_glob(pattern: str) -> str:
    """Rewrites `name@N` as the glob that matches its shards."""
    if match := _COUNTED.fullmatch(pattern):
        return f"{glob.escape(match['stem'])}-[0-9]*-of-{int(match['total']):05d}{match['suffix'] or '*'}"
    return pattern


def find_shards(pattern: str | os.PathLike[str]) -> list[str]:
    """The files that a path, a glob or `name@N` stands for, in bytewise name order."""
    pattern = os.fspath(pattern)
    if Path(pattern).is_file():
        return [pattern]
    paths = [path for path in glob.glob(as_glob(pattern), recursive=True) if Path(path).is_file()]  # noqa: PTH207
    if not paths:
        raise FileNotFoundError(f"No file matches {pattern}.")
    if as_glob(pattern) != pattern and (missing := next(missing_shards(paths), None)):
        raise FileNotFoundError(f"{pattern} lacks the shard {missing}.")
    return sorted(paths, key=os.fsencode)
