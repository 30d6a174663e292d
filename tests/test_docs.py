"""The docs' commands and code are run, in order, in one folder for each page."""

import os
import re
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

import augment
import tfrecord_io
from augment import Pipeline
from augment.core import limits, random
from docs.make_op_names import op_names
from docs.make_reference import reference
from tests.making import doc_blocks, load_module

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
# The examples of any other page are run too. These pages fail without one.
PAGES_WITH_COMMANDS = {"README.md", "checking.md", "datasets.md", "export.md", "training.md", "tuning.md"}
PAGES_WITH_COMMANDS |= {"tutorial.md", "boxes.md", "ranges.md", "yolo.md", "too-strong.md", "notebook.md"}
PAGES_WITH_CODE = {"architecture.md", "teaching.md", "training.md"}


def commands(page):
    lines = "".join(doc_blocks(page, "sh")).replace("\\\n", " ").splitlines()
    return "\n".join(line for line in lines if line.startswith("augscope "))


def code(page):
    if page.name == "pipelines.md":  # Its formula has a test of its own, below.
        return ""
    return "\n".join(block for block in doc_blocks(page, "python") if can_run(block)).strip()


def can_run(block):
    return bool(find_spec("torch")) or not re.search(r"^(import|from) torch", block, re.MULTILINE)


def test_the_pages_that_teach_by_example_have_examples():
    assert PAGES_WITH_COMMANDS - {page.name for page in PAGES if commands(page)} == set()
    assert PAGES_WITH_CODE - {page.name for page in PAGES if code(page)} == set()


def as_case(page):
    is_read_first = page.name in ("README.md", "tutorial.md")
    return pytest.param(page, id=page.name, marks=pytest.mark.slow if is_read_first else pytest.mark.long)


@pytest.mark.parametrize("page", [as_case(page) for page in PAGES if commands(page) or code(page)])
def test_commands_and_code_run(page, tmp_path):
    variables = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    for runner, script in ((["sh", "-ec"], commands(page)), ([sys.executable, "-c"], code(page))):
        if script:
            done = subprocess.run([*runner, script], cwd=tmp_path, env=variables, capture_output=True, text=True)
            assert done.returncode == 0, done.stderr
    if page.name == "tutorial.md" and code(page):
        before, after = map(int, re.findall(r"(\d+)%", done.stdout))
        # Two pairs of the five classes are a coin toss, which gives 60%. The margin is for 60 pictures.
        assert before <= 72 < after


def anchors(page):
    """As GitHub makes them."""
    headings = re.findall(r"^#+ (.+)", page.read_text("utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_links_lead_to_a_file_and_a_heading_and_every_page_is_linked():
    reached, broken = set(), []
    for page in PAGES:
        for file, heading in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
            target = (page.parent / file).resolve() if file else page
            reached.add(target)
            if not target.exists() or (heading and heading not in anchors(target)):
                broken.append((page.name, file, heading))
    assert broken == []
    assert [page.name for page in PAGES[1:] if page not in reached] == []


def test_the_op_reference_is_current():
    assert (ROOT / "docs/ops.md").read_text("utf-8") == reference(), "Run: make screenshots"


def test_the_table_of_other_libraries_names_is_current():
    text = (ROOT / "docs/op-names.md").read_text("utf-8")
    assert text == op_names(), "Run: make screenshots"
    row = next(line for line in text.splitlines() if line.startswith("| [`flip_left_right`]"))
    for name in ("HorizontalFlip", "RandomHorizontalFlip", "RandomFlip", "fliplr", "hflip", "random_horizontal_flip"):
        assert f"`{name}`" in row


def test_every_limit_is_listed():
    text = (ROOT / "docs/limits.md").read_text("utf-8")
    every = [limit for limit in vars(limits).values() if isinstance(limit, limits.Limit)]
    listed = re.findall(r"\| ([\d,]+) \| `?(\w+)`? \|", text)
    assert listed == [(f"{limit.default:,}", limit.variable or "fixed") for limit in every]


def test_every_public_name_is_in_the_reference():
    text = (ROOT / "docs/reference.md").read_text("utf-8")
    assert [name for name in (*augment.__all__, *tfrecord_io.__all__) if f"`{name}" not in text] == []


def test_the_published_formula_and_vectors_are_ours_and_tensorflows(tf, tmp_path):
    page = ROOT / "docs/pipelines.md"
    (tmp_path / "p.yaml").write_text(doc_blocks(page, "yaml")[0])
    assert len(Pipeline.load(tmp_path / "p.yaml").steps) == 5
    seed_of = load_module(doc_blocks(page, "python")[0])["seed_of"]
    rows = re.findall(
        r"^\| (-?\d+) \| (\d+) \| (\d+) \| `(\w+)/(\w+)` \| (-?\d+), (\d+) \| ([\d.]+) \|",
        page.read_text("utf-8"),
        re.MULTILINE,
    )
    assert len(rows) == 3
    for *numbers, step, name, key, salt, unit in rows:
        theirs, ours = (
            seed_of(*map(int, numbers), step, name),
            [random.record_key(*map(int, numbers)), random.salt(step, name)],
        )
        assert theirs.numpy().tolist() == ours == [int(key), int(salt)]
        assert (
            float(tf.random.stateless_uniform([], theirs))
            == random.uniform(*ours, 0.0, 1.0)
            == pytest.approx(float(unit), abs=1e-8)
        )
