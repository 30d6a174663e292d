"""The frame around a record: length, checksum, data, checksum."""

import struct
from collections.abc import Callable, Iterator
from functools import cache

import google_crc32c
import numpy as np
from numpy.typing import NDArray

from tfrecord_io.errors import Damage
from tfrecord_io.limits import RECORD_BYTES

ReadAt = Callable[[int, int], bytes]
"""Given an offset and a size, returns those bytes, or fewer at the end of the file."""

HEADER = struct.Struct("<QI")
FOOTER = struct.Struct("<I")
_LONGEST = 2**31 - 1  # No protobuf message is larger.
_BELIEVED_BYTES = 1 << 26
_MASK_DELTA = 0xA282EAD8
_SEARCH_BYTES = 1 << 18


def checksum(data: bytes) -> int:
    crc: int = google_crc32c.value(data)
    return (((crc >> 15) | (crc << 17)) + _MASK_DELTA) & 0xFFFFFFFF


def frame(data: bytes) -> bytes:
    length = len(data).to_bytes(8, "little")
    return b"".join((length, FOOTER.pack(checksum(length)), data, FOOTER.pack(checksum(data))))


def stated_length(header: bytes) -> int | None:
    """The length in a header, or None if the header is short or fails its checksum."""
    if len(header) < HEADER.size:
        return None
    length, expected = HEADER.unpack_from(header)
    return int(length) if expected == checksum(header[:8]) and length <= _LONGEST else None


def read_frame(read: ReadAt, offset: int) -> bytes | Damage:
    header = read(offset, HEADER.size)
    if len(header) < HEADER.size:
        return Damage("truncated", "the file ends inside this record's header")
    length = stated_length(header)
    if length is None:
        return Damage("checksum", "its length does not match its checksum")
    # A header can claim any length, so the end of a long record is looked for before memory is set aside.
    if length > _BELIEVED_BYTES and not read(offset + HEADER.size + length, 1):
        return Damage("truncated", f"the file ends inside this record, which should have {length} bytes")
    RECORD_BYTES.check(length, f"the record at byte {offset}")
    data = read(offset + HEADER.size, length)
    footer = read(offset + HEADER.size + length, FOOTER.size)
    if len(footer) < FOOTER.size:
        return Damage("truncated", f"the file ends inside this record, after {len(data)} of {length} bytes")
    if FOOTER.unpack(footer)[0] != checksum(data):
        return Damage("checksum", "its data does not match its checksum")
    return data


def read_frames(read: ReadAt, offset: int) -> Iterator[bytes | Damage]:
    """Every record from this offset on. While all is well, each takes one read, which brings the next header too."""
    header, longest = read(offset, HEADER.size), min(_BELIEVED_BYTES, RECORD_BYTES.value)
    while (length := stated_length(header)) is not None and length <= longest:
        rest = read(offset + HEADER.size, length + FOOTER.size + HEADER.size)
        data, end = rest[:length], length + FOOTER.size
        if rest[length:end] != FOOTER.pack(checksum(data)):
            break
        offset, header = offset + HEADER.size + end, rest[end:]
        del rest
        yield data
    for start in frame_offsets(read, offset):
        yield read_frame(read, start)


def frame_offsets(read: ReadAt, offset: int = 0) -> Iterator[int]:
    """Where each record starts, damaged ones too. Reads only headers while all is well."""
    previous: int | None = None
    while True:
        header = read(offset, HEADER.size)
        length = stated_length(header)
        if length is not None:
            yield offset
            previous, offset = offset, offset + HEADER.size + length + FOOTER.size
            continue
        if not header and read(max(offset - 1, 0), 1):
            return
        # If bytes went missing from the previous record, its length led us past the next header.
        overshot = previous is not None and isinstance(read_frame(read, previous), Damage)
        found = next_header(read, 1 + (previous if overshot and previous is not None else offset))
        if header and (found is None or found > offset):
            yield offset
        if found is None:
            return
        previous, offset = None, found


def next_header(read: ReadAt, start: int, stop: float = float("inf")) -> int | None:
    """The first offset from `start` on at which a header passes its checksum."""
    while start < stop and len(chunk := read(start, _SEARCH_BYTES + HEADER.size - 1)) >= HEADER.size:
        for place in _likely_headers(chunk):
            if stated_length(chunk[place : place + HEADER.size]) is not None:
                return start + place
        start += _SEARCH_BYTES
    return None


def _likely_headers(chunk: bytes) -> list[int]:
    words = np.ndarray((len(chunk) - 3,), "<u4", chunk, strides=(1,))
    # The high half of a length is zero. A whole header never is, so runs of zeros cost little.
    places = np.flatnonzero((words[4:-4] == 0) & ((words[:-8] | words[8:]) != 0))
    crc = np.full(len(places), google_crc32c.value(bytes(8)), np.uint32)
    for byte, table in enumerate(_crc_of_length_bytes()):
        crc ^= table[np.frombuffer(chunk, np.uint8)[places + byte]]
    masked = ((crc >> 15) | (crc << 17)) + np.uint32(_MASK_DELTA)
    return [int(place) for place in places[masked == words[places + 8]]]


@cache
def _crc_of_length_bytes() -> NDArray[np.uint32]:
    """A CRC is linear, so each byte of a length changes it independently of the others."""
    crcs = [[google_crc32c.value((v << 8 * byte).to_bytes(8, "little")) for v in range(256)] for byte in range(4)]
    table = np.array(crcs, np.uint32)
    return table ^ table[:, :1]
