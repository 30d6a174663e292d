"""Many small values in a few large objects. They are quick to pickle, and a forked worker reads them in place."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from augment.core.arrays import Array


@dataclass(frozen=True)
class PackedBytes:
    data: bytes
    starts: Array
    """Of each value, and then the end of the last."""

    def __len__(self) -> int:
        return len(self.starts) - 1

    def __getitem__(self, number: int) -> bytes:
        return self.data[self.starts.item(number) : self.starts.item(number + 1)]


def packed(values: Sequence[bytes]) -> PackedBytes:
    return PackedBytes(b"".join(values), starts_of(np.fromiter(map(len, values), np.int64, len(values))))


def starts_of(lengths: Array) -> Array:
    """Where things of these lengths begin when laid end to end, and then where the last ends."""
    return np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)])
