"""ONNX files, as a classifier and as a backbone. ONNX Runtime parses them, and Augscope reads what they declare."""

import numpy as np
import pytest
from hypothesis import strategies as st
from onnx import TensorProto, ValueInfoProto, helper

from augment import AugscopeError
from augment.analysis.models.classifier import Classifier
from augment.analysis.models.onnx_model import LAYOUTS, OnnxModel
from augment.analysis.probe.backbone import load_backbone
from tests.fuzz.fuzzing import fuzzed, overwritten, scratch
from tests.making import photo

PLANES = np.float32(photo(8, 8) / 255).transpose(2, 0, 1)
KINDS = [getattr(TensorProto, name) for name in ("FLOAT", "FLOAT16", "DOUBLE", "UINT8", "INT64", "BOOL", "STRING")]
NODES = ["Flatten", "Identity", "GlobalAveragePool", "ReduceMean", "ArgMax", "Shape", "Log", "Transpose", "NonZero"]
NODES += ["Squeeze", "SequenceConstruct", "Optional"]


def model(takes, shape, nodes, gives):
    steps = [helper.make_node("Cast", ["pictures"], ["0"], to=TensorProto.FLOAT)]
    steps += [helper.make_node(name, [str(n)], [str(n + 1)]) for n, name in enumerate(nodes)]
    steps += [helper.make_node("Cast", [str(len(nodes))], ["cast"], to=gives)] if gives else []
    outputs = [ValueInfoProto(name=steps[-1].output[0])]
    graph = helper.make_graph(steps, "model", [helper.make_tensor_value_info("pictures", takes, shape)], outputs)
    return helper.make_model(graph, ir_version=9, opset_imports=[helper.make_opsetid("", 17)]).SerializeToString()


sides = st.sampled_from(["n", None, -1, 0, 1, 3, 4, 8, 64, 192, 10**5, 2**31, 2**62])
shapes = st.sampled_from([["n", 3, 8, 8], [1, 8, 8, 1], ["n", 192]]) | st.none() | st.lists(sides, max_size=5)
shapes |= st.tuples(sides, st.just(3), sides, sides)
kinds = st.just(TensorProto.FLOAT) | st.sampled_from(KINDS)
models = st.builds(model, kinds, shapes, st.lists(st.sampled_from(NODES), max_size=2), st.none() | kinds)
USUAL = model(TensorProto.FLOAT, ["n", 3, 8, 8], ["GlobalAveragePool", "Flatten"], None)


def test_the_undamaged_model_names_the_brightest_channel(tmp_path):
    (tmp_path / "a.onnx").write_bytes(USUAL)
    green = np.zeros((1, 8, 8, 3), np.float32) + np.float32([0, 1, 0])
    assert Classifier(OnnxModel(str(tmp_path / "a.onnx"), "auto", "auto", (8, 8, 3)), green[0]).answers(green) == ["1"]


@pytest.mark.parametrize("name", [b"pictures", b"batch", b"Flatten"])
def test_a_name_that_is_no_text_is_refused_without_other_output(tmp_path, capsys, name):
    sound = model(TensorProto.FLOAT, ["batch", 3, 8, 8], ["Flatten"], None)
    (tmp_path / "a.onnx").write_bytes(sound.replace(name, b"\x8b" + name[1:]))
    with pytest.raises(AugscopeError, match="is not an ONNX model"):
        load_backbone(str(tmp_path / "a.onnx"))
    assert capsys.readouterr().out == ""


@pytest.mark.usefixtures("small_batches")
@fuzzed(
    models | overwritten(USUAL, 0, len(USUAL)),
    st.sampled_from([None, None, *LAYOUTS]),
    examples=80,
    least_accepted=0.05,
)
def test_any_model_answers_or_is_refused(data, layout):
    """With no layout, it is taken as a backbone."""
    with scratch() as folder:
        (path := folder / "a.onnx").write_bytes(data)
        if layout is None:
            backbone = load_backbone(str(path))
            assert all(len(block) == 2 for block in backbone.features(np.stack([backbone.fitted(PLANES)] * 2)))
        else:
            loaded = OnnxModel(str(path), layout, "auto", (8, 8, 3))
            pictures = np.full((2, *loaded.shape), 0.5, np.float32)
            assert len(Classifier(loaded, pictures[0]).answers(pictures)) == 2
