"""Small tars, Parquet files, idx files and NumPy arrays."""

import bz2
import gzip
import io
import json
import lzma
import struct
import tarfile

import numpy as np

from augment.checks.scan import check
from tests.making import encoded, open_records, photo

COMPRESSORS = {"tar": bytes, "tar.gz": gzip.compress, "tar.bz2": bz2.compress, "tar.xz": lzma.compress}
PETS = {"_type": "ClassLabel", "names": ["cat", "dog"]}


def tar(members, format=tarfile.PAX_FORMAT):
    """From a dict, or from pairs of a name and bytes, text or a ready header."""
    with tarfile.open(fileobj=(buffer := io.BytesIO()), mode="w", format=format) as archive:
        for name, content in members.items() if isinstance(members, dict) else members:
            if isinstance(content, tarfile.TarInfo):
                content.name = name
                archive.addfile(content)
            else:
                data, header = content.encode() if isinstance(content, str) else content, tarfile.TarInfo(name)
                header.size = len(data)
                archive.addfile(header, io.BytesIO(data))
    return buffer.getvalue()


def special(kind, target=""):
    header = tarfile.TarInfo()
    header.type, header.linkname = kind, target
    return header


def jpeg(number=0):
    return encoded(photo(number=number))


def labelled_members(numbers):
    return {f"{n:04}.{ending}": data for n in numbers for ending, data in (("cls", str(n % 2)), ("jpg", jpeg(n)))}


def photos(count, channels=3, start=0):
    return np.stack([photo(number=start + n, channels=channels) for n in range(count)])


def mask(number=0):
    """Its left half has the id `number + 1`."""
    ids = np.zeros((48, 64), np.uint8)
    ids[:, :32] = number + 1
    return ids


def parquet(columns, features=None, **options):
    import pyarrow
    import pyarrow.parquet

    table = pyarrow.table(columns)
    if features:
        table = table.replace_schema_metadata({"huggingface": json.dumps({"info": {"features": features}})})
    pyarrow.parquet.write_table(table, buffer := io.BytesIO(), **options)
    return buffer.getvalue()


def pictures(numbers):
    return [{"bytes": jpeg(n), "path": f"{n}.jpg"} for n in numbers]


def idx(array, code=0x08):
    array = np.asarray(array, {0x08: "u1", 0x0C: ">i4", 0x0D: ">f4"}[code])
    return struct.pack(f">HBB{array.ndim}I", 0, code, array.ndim, *array.shape) + array.tobytes()


def npy(array):
    np.save(buffer := io.BytesIO(), array)
    return buffer.getvalue()


def npz(*unnamed, compressed=False, **arrays):
    (np.savez_compressed if compressed else np.savez)(buffer := io.BytesIO(), *unnamed, **arrays)
    return buffer.getvalue()


def faults(source, **options):
    return [finding for finding in check(open_records(source, **options)).findings if finding.severity == "fault"]


def told(dataset):
    """All that opening it said."""
    return "\n".join(finding.message_with_place.text for finding in dataset.findings)
