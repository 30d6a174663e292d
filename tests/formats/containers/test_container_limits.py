"""Headers that claim vast sizes, and compression bombs, in a process with little memory and CPU time."""

import bz2
import gzip
import io
import struct
import tarfile
import zipfile
from functools import cache

import numpy as np
import pytest

from tests.formats.containers.packing import jpeg, labelled_members, npz, photos, tar
from tests.making import folder_of
from tests.test_limits import MEGABYTE, deflated, gzip_bomb, refusal, sparse

pytestmark = pytest.mark.long

SHARD = tar(labelled_members(range(3))).rstrip(b"\0")
SHARD += bytes(-len(SHARD) % 512)


def tar_header(name, size, kind=tarfile.REGTYPE):
    header = tarfile.TarInfo(name)
    header.size, header.type = size, kind
    return header.tobuf(tarfile.GNU_FORMAT)


def npy_header(*shape, by_columns=False):
    np.lib.format.write_array_header_1_0(
        buffer := io.BytesIO(), {"descr": "|u1", "fortran_order": by_columns, "shape": shape}
    )
    return buffer.getvalue()


def npz_bomb():
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        archive.writestr("x.npy", deflated(npy_header(3000, 1024, 1024), b"\0", 3000))
        archive.filelist[0].compress_type, archive.filelist[0].file_size = zipfile.ZIP_DEFLATED, 3000 * MEGABYTE
    return buffer.getvalue()


@cache
def parquet_bomb(kind):
    import pyarrow
    import pyarrow.parquet

    column = pyarrow.nulls(10**7, pyarrow.binary()) if kind == "rows" else pyarrow.array([bytes(40 * MEGABYTE)])
    batch = pyarrow.record_batch({"image": column})
    with pyarrow.parquet.ParquetWriter(buffer := io.BytesIO(), batch.schema, compression="zstd") as writer:
        for _ in range(10):
            writer.write(batch)
    return buffer.getvalue()


RATIO = "AUGSCOPE_MAX_UNPACK_RATIO"
FILES = {
    "a gzip of one member": ("a.tgz", lambda: gzip_bomb(tar_header("a.jpg", 8 * 10**9)), RATIO),
    "a gzip of endless padding": ("a.tgz", lambda: gzip_bomb(SHARD), RATIO),
    "a bzip2 of endless headers": ("a.tbz2", lambda: bz2.compress(tar_header("0.jpg", 0) * 2048) * 2000, RATIO),
    "a member that the tar lacks": ("a.tar", lambda: SHARD + tar_header("9.jpg", 10**11), "the tar ends inside"),
    "a member beyond any file": ("a.tar", lambda: SHARD + tar_header("9.jpg", 2**80), "impossible size"),
    "a negative size": ("a.tar", lambda: SHARD + tar_header("9.jpg", -512) + SHARD, "is damaged"),
    "a vast name": ("a.tar", lambda: SHARD + tar_header("a", 10**10, tarfile.GNUTYPE_LONGNAME), "too long"),
    "an array in a shard": ("a.tar", lambda: tar({"0.jpg": jpeg(), "0.npy": npy_header(10**6, 10**6)}), "do not fill"),
    "idx rows that are not there": (
        "a-idx3-ubyte",
        lambda: struct.pack(">4I", 2051, 2**32 - 1, 28, 28) + bytes(784),
        "ends after 1 of its 4,294,967,295 rows",
    ),
    "a gzip of idx": ("a-idx3-ubyte.gz", lambda: gzip_bomb(struct.pack(">4I", 2051, 10**7, 28, 28)), RATIO),
    "npy rows that are not there": ("x.npy", lambda: npy_header(10**12, 10**6, 10**6), "ends after 0 of its"),
    "a vast npy header": ("x.npy", lambda: b"\x93NUMPY\2\0\xff\xff\xff\xff" + bytes(99), "header is damaged"),
    "an npz of zeros": ("a.npz", npz_bomb, RATIO),
    "Parquet of empty rows": ("a.parquet", lambda: parquet_bomb("rows"), RATIO),
    "Parquet of zeros": ("a.parquet", lambda: parquet_bomb("bytes"), RATIO),
    "a vast Parquet footer": ("a.parquet", lambda: b"PAR1" + bytes(99) + b"\xff\xff\xff\x7fPAR1", "damaged or cut"),
}


@pytest.mark.parametrize("kind", FILES)
def test_a_hostile_container_is_refused(tmp_path, kind):
    name, make, message = FILES[kind]
    assert message in refusal(folder_of(tmp_path, {name: make()}), f"check {name}")


@pytest.mark.parametrize(
    ("name", "start", "size", "variable"),
    [
        ("x.npy", npy_header(1, 20_000, 20_000), 20_000**2, "AUGSCOPE_MAX_PIXELS"),
        ("x.npy", npy_header(2000, 1000, 1000, by_columns=True), 2 * 10**9, "AUGSCOPE_MAX_RECORD_BYTES"),
        ("a.tar", SHARD + tar_header("9.jpg", 2 * 10**9), 2 * 10**9 + 1024, "AUGSCOPE_MAX_RECORD_BYTES"),
    ],
    ids=["one picture", "Fortran's order", "a member"],
)
def test_a_huge_record_is_not_read(tmp_path, name, start, size, variable):
    sparse(tmp_path / name, start, len(start) + size)
    assert variable in refusal(tmp_path, "check .")


@pytest.mark.parametrize("name", ["a.tgz", "a.npz"])
def test_the_unpacked_size_is_limited_too(tmp_path, name):
    folder_of(tmp_path, {"a.tgz": gzip.compress(SHARD + bytes(9999)), "a.npz": npz(x=photos(2), compressed=True)})
    assert "AUGSCOPE_MAX_UNPACKED_BYTES" in refusal(tmp_path, f"check {name}", AUGSCOPE_MAX_UNPACKED_BYTES="1e4")
