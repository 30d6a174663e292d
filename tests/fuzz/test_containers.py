import gzip
import json

import numpy as np
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from augment.storage.source import Source
from tests.formats.containers.packing import COMPRESSORS, PETS, idx, jpeg, npy, npz, parquet, photos, pictures, tar
from tests.fuzz.fuzzing import PIPELINE, changed, damaged, fuzzed, scratch, use
from tests.making import folder_of

SMALL = photos(3)[:, :8, :12]
DOCUMENT = {"label": 1, "caption": "a cat", "objects": [{"bbox": [8, 6, 16, 12], "category": 1}]}
SHARD = {"0.jpg": jpeg(), "0.cls": "1", "0.json": json.dumps(DOCUMENT), "0.depth.npy": npy(np.ones((48, 64), "u1"))}
COLUMNS = {"image": pictures([0, 1]), "label": [0, 1], "objects": [{"bbox": [[8, 6, 16, 12]], "category": [1]}] * 2}
FEATURES = {"label": PETS, "objects": {"_type": "Sequence", "feature": {"category": PETS}}}
VALID = [
    *({f"a.{kind}": pack(tar(SHARD))} for kind, pack in COMPRESSORS.items()),
    {"a.tar": tar({"cat/" + "a" * 120 + ".jpg": jpeg(), "dog/b.jpg": jpeg(1)})},
    {"a.parquet": parquet(COLUMNS, FEATURES, compression="none")},
    {"train-images-idx3-ubyte": idx(SMALL[..., 0]), "train-labels-idx1-ubyte.gz": gzip.compress(idx([0, 1, 0]))},
    {"x.npy": npy(SMALL), "y.npy": npy(np.eye(3))},
    {"a.npz": npz(x=SMALL, y=["a", "b", "a"], compressed=True)},
]


@st.composite
def with_other_bytes(draw):
    files = dict(draw(st.sampled_from(VALID)))
    name = draw(st.sampled_from(list(files)))
    data = bytearray(files[name])
    for place in draw(st.lists(st.integers(-600, 160), max_size=3)):  # The tables are at the two ends.
        data[place % len(data)] = draw(st.integers(0, 255))
    return files | {name: draw(st.just(bytes(data)) | damaged(files[name], st.binary(max_size=4)))}


@st.composite
def with_other_members(draw):
    name = draw(st.sampled_from(["0.cls", "0.depth.npy", "1.txt"]))
    content = draw(damaged(SHARD["0.depth.npy"][:200], st.binary(max_size=4)) | st.binary(max_size=6))
    other = draw(st.sampled_from([{}, {name: content}]))
    return {"a.tar": tar(SHARD | {"0.json": json.dumps(draw(changed(DOCUMENT)))} | other)}


shapes = st.sampled_from(
    [(), (0,), (3,), (2,), (3, 1), (3, 2), (3, 96), (8, 12), (3, 8, 12), (3, 1, 8, 12), (3, 8, 12, 2)]
)
any_arrays = arrays.arrays(st.sampled_from(["u1", "?", ">i4", "u8", "f2", "f8", "c8", "U2", "S2", "M8[s]"]), shapes)
keys = st.sampled_from(["x", "y", "x_test", "y_test", "masks", "classes", "boxes", "arr_0", "depth"])
with_other_arrays = st.dictionaries(keys, any_arrays, max_size=3).map(
    lambda more: {"a.npz": npz(**{"x": SMALL} | more)}
)
with_other_features = changed(FEATURES).map(lambda features: {"a.parquet": parquet(COLUMNS, features)})


@fuzzed(
    with_other_bytes() | with_other_members() | with_other_arrays | with_other_features,
    examples=120,
    least_accepted=0.3,
)
def test_any_container_opens_or_is_refused(files):
    with scratch() as folder:
        path = folder_of(folder / "in", files) / (next(iter(files)) if len(files) == 1 else "")
        return use(Source(str(path)), folder, pipeline=PIPELINE.to_config())
