"""Pipeline configs, from the valid to the absurd."""

from hypothesis import strategies as st

from augment.ops import OPS
from augment.ops.parameters import Flag, Name
from tests.fuzz.fuzzing import changed


def _allowed(parameter):
    if isinstance(parameter, Flag):
        return st.booleans()
    if isinstance(parameter, Name):
        return st.lists(st.sampled_from(parameter.names), min_size=1, max_size=2)
    number = st.sampled_from([*parameter.limits, *parameter.slider]) | (st.integers if parameter.whole else st.floats)(
        *parameter.slider
    )
    pair = st.lists(number, min_size=2, max_size=2).map(sorted)
    return number | pair | pair.map(lambda options: {"choice": options})


def _entry(op):
    given = st.fixed_dictionaries({}, optional={name: _allowed(kind) for name, kind in op.parameters.items()})
    return given.map(lambda values: op.new_step() | values)


_plain = st.lists(st.one_of(map(_entry, OPS.values())), max_size=3)
_branching = st.fixed_dictionaries(
    {"op": st.just("one_of"), "branches": st.lists(_plain, max_size=2), "p": st.just(0.5)}
)
steps = st.builds(list.__add__, _plain, st.lists(_branching, max_size=1))
_settings = {"version": st.just(1), "seed": st.integers(), "channels": st.sampled_from([1, 3]), "eval_steps": _plain}
_settings |= {"min_visible": st.floats(0, 1), "mask_fill": st.just(255), "flip_pairs": st.just([[0, 1]])}
configs = st.fixed_dictionaries({"steps": steps}, optional=_settings).flatmap(changed)
