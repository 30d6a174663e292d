"""What the fuzz targets share. Each runs one seeded round, or with AUGSCOPE_FUZZ_SECONDS, new rounds for that long."""

import itertools
import json
import os
import pickle
import re
import tempfile
import time
import traceback
from contextlib import contextmanager, nullcontext
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, seed, settings
from hypothesis import strategies as st

from augment import AugscopeError, Pipeline
from augment.checks.fixes import FIXES
from augment.checks.repair import repair
from augment.checks.scan import check
from augment.datasets.description import describe
from augment.datasets.opening import open_source
from augment.export.job import Job
from augment.export.plan import plan_export
from augment.export.run import run_export
from augment.interop.tensorflow.dataset_code import generate_with_source
from augment.ui.components.figure.cards import sample_card

SECONDS = float(os.environ.get("AUGSCOPE_FUZZ_SECONDS", 0))
_MOST_SHORT_ROUNDS = 6
# The inputs are tiny, but the first may have to compile the kernels.
_SECONDS_OF_A_STALL = 60
STEPS = [{"op": "distorted_crop"}, {"op": "resize", "height": 9, "width": 7}, {"op": "flip_left_right"}]
PIPELINE = Pipeline.from_config({"steps": STEPS})
ODD_NUMBERS = [0, 1, -1, 2, 3, 0.5, -0.0, 1e-320, 1e-7, 255, 65500, 2**31, 2**63, -(2**63) - 1, 1e39, 1e308, 10**400]
ODD_NUMBERS += [float("nan"), float("inf"), -float("inf")]
ODD_WORDS = [
    "",
    " ",
    "\0",
    "\n",
    "\ud800",
    "²",
    "٣",
    "1e999",
    "1,5",
    "1_0",
    "-",
    "nan",
    "..",
    "a.jpg",
    "'",
    '"',
    "\\",
    "{}",
]
ODD_WORDS += ["9" * 5000]
words = st.sampled_from([*ODD_WORDS, *map(str, ODD_NUMBERS), *",;\t<>[]{}:#&*!"])
leaves = st.sampled_from([None, True, False, *ODD_NUMBERS, *ODD_WORDS]) | st.integers(-3, 70) | st.floats(-2, 2)
values = st.recursive(
    leaves | st.text(max_size=4),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(st.sampled_from(["choice", "op", "id"]), inner),
    max_leaves=6,
)


def fuzzed(*strategies, examples, least_accepted):
    """The target may return, or refuse its input by raising our own error or returning False. All else is a finding.

    Code that refused everything would have no findings, so the share `least_accepted` of the inputs must get through.
    """

    def decorate(target):
        def test():
            deadline, outcomes, findings = time.monotonic() + SECONDS, [], {}
            for number in itertools.count():

                @seed(time.time_ns() if SECONDS else number)
                @settings(max_examples=examples * (10 if SECONDS else 1), **_SETTINGS)
                @given(st.tuples(*strategies))
                def run(arguments):
                    with _collecting(findings, arguments) if SECONDS else nullcontext():
                        outcomes.append(_is_accepted(target, *arguments))

                run()
                is_enough = sum(outcomes) >= least_accepted * len(outcomes)
                # Hypothesis also draws constants from the modules that are loaded, so one short round can be unlucky.
                if time.monotonic() >= deadline and (is_enough or number + 1 >= _MOST_SHORT_ROUNDS):
                    break
            print(tally := f"{sum(outcomes)} of {len(outcomes)} inputs got through")
            if findings:
                raise ExceptionGroup(tally, list(findings.values()))
            assert is_enough, tally

        return pytest.mark.long(test)

    return decorate


@contextmanager
def _collecting(findings, arguments):
    """A long run goes on after a finding, and keeps the first input for each line that fails. A stall is one too."""
    start = time.monotonic()
    try:
        yield
        if (seconds := time.monotonic() - start) > _SECONDS_OF_A_STALL:
            raise TimeoutError(f"One input took {seconds:.0f} seconds.")
    except Exception as error:
        last = traceback.extract_tb(error.__traceback__)[-1]
        if findings.setdefault((type(error), last.filename, last.lineno), error) is error:
            with tempfile.NamedTemporaryFile(prefix="augscope-finding-", suffix=".pickle", delete=False) as file:
                pickle.dump(arguments, file)
            error.add_note(f"The target's arguments are in {file.name}.")


def _is_accepted(action, *arguments):
    try:
        return action(*arguments) is not False
    except AugscopeError:
        return False


_SETTINGS = {"deadline": None, "database": None, "suppress_health_check": list(HealthCheck)}


@st.composite
def damaged(draw, whole, pieces):
    """Bytes or text with a few runs cut, repeated or replaced."""
    for _ in range(draw(st.integers(0, 3))):
        start = draw(st.integers(0, len(whole)))
        stop = start + draw(st.sampled_from([0, 1, 1, 2, 4, 30, len(whole)]))
        whole = whole[:start] + draw(pieces | st.sampled_from([whole[:0], whole[start:stop] * 2])) + whole[stop:]
    return whole


@st.composite
def reworded(draw, text, pieces, pattern=r"[\w.]+"):
    """Text with a few words or numbers replaced."""
    parts = re.split(f"({pattern})", text)
    for _ in range(draw(st.integers(1, 3))):
        parts[draw(st.sampled_from(range(1, len(parts), 2)))] = draw(pieces)
    return "".join(parts)


def miswritten(text, pieces):
    return damaged(text, pieces) | reworded(text, pieces)


@st.composite
def overwritten(draw, whole, first, last):
    """Bytes with a few others among them. A place below 0 counts from the end, where many formats have tables."""
    data = bytearray(whole)
    for place in draw(st.lists(st.integers(first, last), max_size=3)):
        data[place % len(data)] = draw(st.integers(0, 255))
    return bytes(data)


@st.composite
def changed(draw, document):
    """A JSON document with a few values replaced or removed."""
    holder = [json.loads(json.dumps(document))]
    for _ in range(draw(st.integers(0, 3))):
        parent, key = draw(st.sampled_from(list(_places(holder))))
        if parent is not holder and not draw(st.integers(0, 5)):
            del parent[key]
        else:
            parent[key] = draw(leaves | values)
    return holder[0]


def _places(node):
    for key in node if isinstance(node, dict) else range(len(node)) if isinstance(node, list) else ():
        yield from _places(node[key])
        yield node, key


@contextmanager
def scratch():
    with tempfile.TemporaryDirectory() as name:
        yield Path(name)


def use(source, out, **options):
    """Everything that the commands and the pages do with a source. Returns whether it could be shown and exported."""
    dataset = open_source(source)
    actions = (
        lambda: json.dumps(describe(dataset, 0)[0], allow_nan=False),
        lambda: check(dataset),
        lambda: [json.dumps(sample_card(sample), allow_nan=False) for sample in dataset if sample.image.size],
        lambda: run_export(plan_export(Job(source=source, out=str(out / "export"), **options), dataset), workers=1),
    )
    accepted = [_is_accepted(action) for action in actions]  # Each is tried, even after a refusal.
    # These two rightly refuse some sources that are sound.
    _is_accepted(lambda: repair(dataset, str(out / "repaired"), list(FIXES)))
    _is_accepted(lambda: compile(generate_with_source(PIPELINE, dataset), "generated", "exec"))
    return all(accepted)
