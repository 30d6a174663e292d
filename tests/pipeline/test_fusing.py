"""The fused path against the plain one, which takes whole float planes through one step at a time."""

import os

import numpy as np
import pytest
from hypothesis import HealthCheck, assume, given, settings
from hypothesis import strategies as st

from augment import AugscopeError, Pipeline, Sample
from augment.core import random
from augment.core.pixels import as_float
from augment.ops import OPS
from augment.ops.effects import mix
from augment.ops.kernels import pointwise
from augment.ops.parameters import Flag, Name, Number
from augment.pipeline.apply import apply, first_planes, paint_all
from augment.pipeline.config import PRESETS
from augment.pipeline.pipeline import loaded_plan, plan_of
from augment.pipeline.planner import for_frame
from tests.making import TUTORIAL_BOXES, pipeline_of

EXAMPLES = int(os.environ.get("AUGSCOPE_FUSED_PIPELINES", "300"))
LONGEST = 48


def noise(height, width, channels=3, seed=0):
    """Neighbours differ much, so a wrong tap shows."""
    return np.random.default_rng(seed).integers(0, 256, (height, width, channels), np.uint8)


def step_by_step(plan, pool):
    """With every partner, in sight or not."""

    def painted(own, longest=None):
        sample = pool[own.place] if own.place >= 0 else own.source
        return paint_all(own.stages, as_float(first_planes(own, sample)), partner=painted)

    return painted(plan).transpose(1, 2, 0)


def assert_fused_is_plain(pipeline, pool, copy):
    plan = loaded_plan(pipeline.bind(pool), pool[0], copy)
    before, expected = [sample.image.copy() for sample in pool], step_by_step(plan, pool)
    if not np.isfinite(expected).all():
        with pytest.raises(AugscopeError, match="NaN or infinity"):
            apply(plan, pool[0])
        return
    planes, floats, levels = (apply(plan, pool[0], layout).image for layout in ("planes", "floats", "bytes"))
    np.testing.assert_allclose(planes, expected, rtol=0, atol=1e-5, strict=True)
    np.testing.assert_array_equal(floats, planes, strict=True)
    np.testing.assert_array_equal(levels, np.clip(planes * np.float32(255.5), 0, 255).astype(np.uint8), strict=True)
    assert planes.transpose(2, 0, 1).flags.c_contiguous and floats.flags.c_contiguous and levels.flags.c_contiguous
    for sample, image in zip(pool, before, strict=True):
        np.testing.assert_array_equal(sample.image, image)
        assert not np.shares_memory(sample.image, planes)


def values_of(parameter):
    if isinstance(parameter, Flag):
        return st.booleans()
    if isinstance(parameter, Name):
        return st.sampled_from(parameter.names)
    low, high = parameter.slider
    if parameter.whole:
        return st.integers(min(int(low), 1), min(int(high), LONGEST))
    return st.integers(0, 40).map(lambda n: low + (high - low) * n / 40)


def steps_of(op):
    simple = {name: kind for name, kind in op.parameters.items() if isinstance(kind, Flag | Name | Number)}
    sides = {name for name, kind in simple.items() if isinstance(kind, Number) and kind.whole and kind.slider[1] > 200}
    values = {name: values_of(kind) for name, kind in simple.items()}
    chosen = st.fixed_dictionaries({n: values.pop(n) for n in sorted(sides)}, optional=values)
    return chosen.map(lambda values: op.new_step() | values | {"p": 1})


def any_of(ops):
    return st.sampled_from(list(ops)).flatmap(steps_of)


MOVES = any_of(op for op in OPS.values() if op.moves_pixels and not op.partners)
MIXES = any_of(op for op in OPS.values() if op.partners)
STEPS = st.lists(st.one_of(MOVES, MOVES, MIXES, any_of(OPS.values())), min_size=1, max_size=5)
STORED = {
    "as decoded": lambda image: image,
    "read-only": lambda image: np.frombuffer(image.tobytes(), np.uint8).reshape(image.shape),
    "a crop": lambda image: np.pad(image, [(1, 2), (3, 1), (0, 0)])[1:-2, 3:-1],
    "BGR": lambda image: image[..., ::-1],
    "mirrored": lambda image: image[::-1, ::-1],
    "planes": lambda image: image.transpose(2, 0, 1).copy().transpose(1, 2, 0),
    "floats": lambda image: image / np.float32(255),
}
SIZES = st.lists(st.tuples(st.integers(1, LONGEST), st.integers(1, LONGEST)), min_size=2, max_size=3)


@settings(max_examples=EXAMPLES, deadline=None, derandomize=True, suppress_health_check=list(HealthCheck))
@given(STEPS, SIZES, st.sampled_from([3, 3, 3, 1, 4]), st.sampled_from(list(STORED)), st.integers(0, 99))
def test_any_pipeline_gives_the_same_fused(steps, sizes, channels, stored, copy):
    images = [STORED[stored](noise(*size, channels, seed)) for seed, size in enumerate(sizes)]
    pool = [Sample(image, TUTORIAL_BOXES, index=index) for index, image in enumerate(images)]
    try:
        pipeline = pipeline_of(*steps)
        assume(max(max(stage.after.size) for stage in plan_of(pipeline.bind(pool), pool[0], copy).stages) < 500)
    except AugscopeError:
        assume(False)
    assert_fused_is_plain(pipeline, pool, copy)


@pytest.mark.parametrize("preset", PRESETS)
def test_each_preset_gives_the_same_fused(preset):
    sizes = (480, 640), (375, 500), (640, 427)
    pool = [Sample(noise(*size, seed=n), TUTORIAL_BOXES, index=n, label=n) for n, size in enumerate(sizes)]
    for copy in range(3):
        assert_fused_is_plain(Pipeline.load(preset), pool, copy)


@pytest.mark.parametrize("scale", [0.3, 1, 2.7])
@pytest.mark.parametrize("degrees", [0, 20])
def test_a_warp_of_three_channels_is_that_of_each_alone(scale, degrees):
    """One channel never takes the separable path, or that for packed bytes."""
    pipeline = pipeline_of({"op": "affine", "scale": scale, "degrees": degrees, "shift_x": -0.31, "fill": 0.3})
    image = noise(37, 53)
    alone = np.dstack([pipeline(Sample(image[..., [c]])).image for c in range(3)])
    np.testing.assert_array_equal(pipeline(Sample(image)).image, alone)


def test_colour_steps_and_the_conversion_take_one_pass(monkeypatch):
    passes, run = [], pointwise.run
    monkeypatch.setattr(pointwise, "run", lambda *arguments: passes.append(arguments[0].shape) or run(*arguments))
    steps = [{"op": "hue", "delta": 0.1}, {"op": "flip_left_right"}, {"op": "gamma", "gamma": 2}]
    pipeline_of(*steps, {"op": "crop", "height": 5, "width": 7}, {"op": "normalize"})(Sample(noise(30, 40)))
    assert passes == [(3, 5 * 7)]


def test_a_mosaic_is_built_only_where_the_warp_looks(monkeypatch):
    built, part = [], mix.Mix.part
    monkeypatch.setattr(mix.Mix, "part", lambda *arguments: built.append(arguments[2].size) or part(*arguments))
    pool = [Sample(noise(100, 100, seed=n), index=n) for n in range(4)]
    pipeline_of({"op": "mosaic"}, {"op": "affine", "scale": 2, "height": 100, "width": 100}).bind(pool)(pool[0])
    ((height, width),) = built
    assert 50 < height < 60 and 50 < width < 60


def test_a_later_frame_may_have_another_size_or_other_channels():
    first, grey = Sample(noise(20, 30)), Sample(noise(10, 12, 1))
    steps = {"op": "resize", "height": 5, "width": 6}, {"op": "grayscale"}, {"op": "normalize", "std": 2}
    pipeline = pipeline_of(*steps)
    later = apply(for_frame(plan_of(pipeline, first), grey), grey)
    np.testing.assert_array_equal(later.image, pipeline(grey).image)
    with pytest.raises(AugscopeError, match="on a later frame, needs 3 channels"):
        for_frame(plan_of(pipeline_of({"op": "hue", "delta": 0.1}), first), grey)


@pytest.mark.parametrize("gamma", [0.01, 0.45, 1, 2.2, 100])
def test_gamma_is_the_power(gamma):
    values = np.concatenate([np.linspace(-0.5, 1, 3001), np.geomspace(1e-30, 1, 500)]).astype(np.float32)
    result = pipeline_of({"op": "gamma", "gamma": gamma})(Sample(values[None, :, None])).image.ravel()
    np.testing.assert_allclose(result, np.maximum(values, 0).astype(float) ** np.float32(gamma), rtol=0, atol=5e-7)


@pytest.mark.parametrize("channel", range(3))
@pytest.mark.parametrize("value", [np.nan, np.inf])
@pytest.mark.parametrize("op", ["gamma", "brightness", "flip_left_right", "hsv_gains"])
def test_a_value_that_is_no_number_is_refused(op, value, channel):
    if op == "hsv_gains" and value == np.inf:
        value = np.nan  # It cuts infinity to white.
    image = np.full((50, 40, 3), 0.5, np.float32)
    image[49, 39, channel] = value
    sample = Sample(image)
    for layout in ("planes", "floats", "bytes"):
        with pytest.raises(AugscopeError, match="holds NaN or infinity"):
            apply(plan_of(pipeline_of(OPS[op].new_step()), sample), sample, layout)


@pytest.mark.parametrize("count", [1, 7, 1024, 100_001])
def test_normal_noise_is_tensorflows(tf, count):
    expected = tf.random.stateless_normal([count], tf.constant([-3, 2**40], tf.int64)).numpy()
    np.testing.assert_allclose(random.normals(-3, 2**40, count), expected, rtol=0, atol=2e-6)
