import ast
import pickle
import re
from pathlib import Path

import pytest

import augment
from augment import AugscopeError, RecordError, open_dataset
from augment.core.errors import explain
from augment.core.remedies import ClearOption, SetOption
from tests.making import augscope, write_records

PACKAGE = Path(augment.__file__).parent


def texts(node):
    """Each string that is no docstring, with a word for each of its fields."""
    if isinstance(node, ast.JoinedStr):
        yield "".join(part.value if isinstance(part, ast.Constant) else "x" for part in node.values)
    elif isinstance(node, ast.Constant) and isinstance(node.value, str):
        yield node.value
    elif not (isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)):
        for child in ast.iter_child_nodes(node):
            yield from texts(child)


def flags_in(folder):
    found = (text for path in folder.rglob("*.py") for text in texts(ast.parse(path.read_text("utf-8"))))
    return [text for text in found if re.search(r"(^| )--[a-z]", text)]


def test_only_the_command_line_words_a_flag():
    assert flags_in(PACKAGE / "cli")
    rooms = ("analysis", "checks", "core", "datasets", "export", "formats", "interop", "ops", "pipeline")
    assert [text for room in rooms for text in flags_in(PACKAGE / room)] == []


def test_one_remedy_is_an_argument_in_python_and_a_flag_on_the_command_line():
    with pytest.raises(AugscopeError, match=r"leave out the argument shape\.$") as raised:
        open_dataset("sample:photos", shape=(2, 2, 3))
    assert explain(raised.value).remedies == (ClearOption("To open them", "shape"),)
    assert "leave --shape out." in augscope("inspect", "sample:photos", "--shape", "2,2,3", status=2).stderr


def test_a_record_error_keeps_its_place_and_remedy_between_processes(tmp_path):
    source = write_records(tmp_path / "a.record", [{"image": bytes(64)}, {"image": bytes(65)}])
    with pytest.raises(RecordError) as raised:
        open_dataset(source, shape=(8, 8, 1))[1]
    error = pickle.loads(pickle.dumps(raised.value))
    assert (error.file, error.record, error.kind) == (str(source), 1, "size_mismatch")
    assert error.remedies == (SetOption("To give the right shape", "shape"),)
    assert str(error).endswith("To give the right shape, pass shape=(height, width, channels).")
