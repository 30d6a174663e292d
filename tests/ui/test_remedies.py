import ast
import re
from pathlib import Path

import augment
from augment.ui.remedies import for_page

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


def test_no_message_of_the_library_names_a_flag_or_a_command_on_a_page():
    files = [
        path
        for name in ("analysis", "datasets", "export", "interop", "formats", "checks", "storage")
        for path in (PACKAGE / name).rglob("*.py")
    ]
    # Programs alone call open_dataset.
    found = [text for path in files if path.name != "dataset.py" for text in texts(ast.parse(path.read_text("utf-8")))]
    flagged = re.compile(r' --[a-z]|"augscope ').search
    assert sum(map(bool, map(flagged, found))) > 20
    assert [text for text in map(for_page, found) if flagged(text)] == []


def test_a_visitors_upload_goes_by_its_name():
    assert for_page("In /tmp/augscope-a1/b_2/upload-c3/my cat.jpg, x.") == "In my cat.jpg, x."
