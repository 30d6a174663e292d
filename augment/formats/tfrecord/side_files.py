"""What the programs that write records leave beside them: Earth Engine's mixer, and TensorFlow Datasets' files."""

import json
import os
import re
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from augment.core.arrays import Size
from augment.storage.files import File

_MOST_MIXER_BYTES = 100_000
"""A mixer has a few lines, and other JSON files can be large."""
_TFDS_FILE = re.compile(r"(dataset_info|features|metadata|.*\.image)\.json|.*\.labels\.txt")


class Mixer(NamedTuple):
    file: File
    patch_size: Size


def find_mixers(files: Sequence[File], shard_name: str) -> list[Mixer]:
    """The one whose name is most like the shard's comes first."""
    candidates = [file for file in files if file.suffix == ".json" and _is_named_as_a_mixer(file, shard_name)]
    mixers = [Mixer(file, size) for file in candidates if (size := _patch_size(file))]
    return sorted(mixers, key=lambda mixer: -len(os.path.commonprefix([mixer.file.name, shard_name])))


def _is_named_as_a_mixer(file: File, shard_name: str) -> bool:
    """Earth Engine calls it PREFIX-mixer.json or PREFIX.json."""
    return "mixer" in file.path.name.lower() or shard_name.startswith(file.name.removesuffix(".json"))


def _patch_size(file: File) -> Size | None:
    with suppress(ValueError, RecursionError, TypeError, KeyError):
        width, height = json.loads(file.text())["patchDimensions"] if file.size < _MOST_MIXER_BYTES else (0, 0)
        if isinstance(width, int) and isinstance(height, int) and min(width, height) > 0:
            return height, width
    return None


def tfds_files(files: Sequence[File]) -> list[File]:
    """They describe the records, and hold no samples of their own."""
    folders = {file.path.parent for file in files if file.path.name in ("dataset_info.json", "features.json")}
    return [file for file in files if file.path.parent in folders and _TFDS_FILE.fullmatch(file.path.name)]
