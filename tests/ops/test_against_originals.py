"""Today's ops with their draws pinned, and their samplers' distributions, beside the libraries that they come from."""

import math
from collections import defaultdict
from pathlib import Path

import numpy as np
import pytest

from augment import Sample
from augment.core.pixels import as_uint8
from augment.core.random import salt, shuffled_places
from augment.pipeline.pipeline import plan_of
from augment.pipeline.steps import clips
from tests.judging import judging
from tests.making import photo, pipeline_of
from tests.ops.yolo_draws import ours_and_theirs

BYTES = photo(61, 83)
FLOATS = BYTES / np.float32(255)
DRAWS = 10_000


@pytest.fixture(scope="module")
def judge(tmp_path_factory):
    with judging(Path(__file__).with_name("originals.py"), tmp_path_factory.mktemp("judge")) as call:
        yield call


def run(step, image=FLOATS, copy=0):
    """The result, and the plan that made it."""
    pipeline, sample = pipeline_of(step).bind([Sample(image), Sample(image[::-1], index=1)]), Sample(image)
    return pipeline(sample, copy).image, plan_of(pipeline, sample, copy)


def assert_close(ours, theirs):
    np.testing.assert_allclose(ours, theirs, rtol=0, atol=1e-4)


def levels_apart(ours, theirs):
    return np.abs(as_uint8(ours).astype(int) - theirs)


@pytest.mark.parametrize("method", ["bilinear", "bicubic"])
@pytest.mark.parametrize("copy", range(4))
def test_a_resized_crop(judge, method, copy):
    ours, plan = run({"op": "random_resized_crop", "height": 32, "width": 48, "method": method}, copy=copy)
    top, left, (height, width), *_ = plan.stages[0].effects[0]
    given = {"top": top, "left": left, "height": height, "width": width, "size": [32, 48], "interpolation": method}
    assert_close(ours, judge("functional", FLOATS, ("resized_crop", given)))


def test_a_zoom_out_onto_a_colour(judge):
    ours, plan = run({"op": "zoom_out", "fill": [0.1, 0.5, 0.9]})
    top, left, (height, width), *_ = plan.stages[0].effects[0]
    padding = [-left, -top, width - 83 + left, height - 61 + top]
    assert_close(ours, judge("functional", FLOATS, ("pad", {"padding": padding, "fill": [0.1, 0.5, 0.9]})))


@pytest.mark.parametrize(
    ("step", "resizes"),
    [
        ({"op": "scale_jitter", "height": 122, "width": 200, "scale_range": [0.25, 0.25]}, [{"size": [30, 41]}]),
        ({"op": "resize_longer", "size": 166}, [{"size": None, "max_size": 166}]),
        ({"op": "resize_longer", "size": 30, "antialias": True}, [{"size": None, "max_size": 30}]),
        ({"op": "downscale", "factor": 0.25}, [{"size": [15, 21], "antialias": False}, {"size": [61, 83]}]),
    ],
)
def test_a_resize(judge, step, resizes):
    assert_close(run(step)[0], judge("functional", FLOATS, *(("resize", given) for given in resizes)))


@pytest.mark.parametrize("about_corner", [False, True])
def test_an_affine_warp(judge, about_corner):
    values = {"degrees": 20, "scale": 1.3, "shear_x": 10, "shear_y": -15, "shift_x": 4.5, "shift_y": -7}
    ours, _ = run({"op": "affine", **values, "shift_in_pixels": True, "about_corner": about_corner})
    given = {"angle": -20, "scale": 1.3, "shear": [-10, 15], "translate": [4.5, -7], "interpolation": "bilinear"}
    assert_close(ours, judge("functional", FLOATS, ("affine", given | {"center": [0, 0] if about_corner else None})))


def test_an_elastic_warp(judge):
    ours, plan = run({"op": "elastic", "strength": 1})
    offsets = (plan.stages[0].effects[0].sources() - np.indices((61, 83))).transpose(1, 2, 0)
    assert np.abs(offsets).max() > 2
    displacement = (2 * offsets / (61, 83))[None, ..., ::-1].astype(np.float32)
    assert_close(ours, judge("functional", FLOATS, ("elastic", {"displacement": displacement})))


@pytest.mark.parametrize("image", [FLOATS, FLOATS[..., :1]], ids=["colour", "grey"])
@pytest.mark.parametrize("copy", range(4))
def test_colour_jitter_in_its_order(judge, image, copy):
    factors = {"brightness": 1.4, "contrast": 0.6, "saturation": 1.7, "hue": -0.2}
    ours, plan = run({"op": "color_jitter", **factors}, image, copy)
    calls = [(f"adjust_{name}", {f"{name}_factor": factor}) for name, factor in factors.items()]
    order = shuffled_places((plan.key, salt("color_jitter", "seed")), 4)
    assert_close(ours, judge("functional", image, *(calls[place] for place in order)))


def test_multiplied_brightness(judge):
    theirs = judge("functional", FLOATS, ("adjust_brightness", {"brightness_factor": 1.6}))
    assert_close(run({"op": "multiply_brightness", "factor": 1.6})[0], theirs)


def hole_in(image):
    rows, columns = np.nonzero((image < 0).all(axis=2))
    return (rows[0], columns[0], np.ptp(rows) + 1, np.ptp(columns) + 1) if len(rows) else (0, 0, *image.shape[:2])


def test_erasing(judge):
    ours, _ = run({"op": "random_erasing", "fill": -1})
    given = dict(zip("ijhw", map(int, hole_in(ours)), strict=True)) | {"v": np.float32([[[-1]]])}
    assert_close(ours, judge("functional", FLOATS, ("erase", given)))


def test_several_holes_share_the_area_and_hold_normal_noise():
    step = {"op": "random_erasing", "holes": 4, "area_range": [0.04, 0.04], "fill": 100, "noise": 2}
    ours, _ = run(step, np.zeros((400, 400, 3), np.float32))
    noise = ours[ours > 50]
    assert (noise.size / ours.size, noise.mean(), noise.std()) == pytest.approx((0.04, 100, 2), rel=0.03)


def test_mixup_and_cutmix(judge):
    ours, plan = run({"op": "mixup"})
    assert_close(
        ours, judge("mixed", "MixUp", FLOATS, FLOATS[::-1], {"lam": 1 - plan.stages[0].effects[0].pieces[1].opacity})
    )
    ours, plan = run({"op": "cutmix"})
    top, left, (height, width), *_ = plan.stages[0].effects[0].pieces[1].moves[-1]
    assert_close(ours, judge("mixed", "CutMix", FLOATS, FLOATS[::-1], {"box": (left, top, left + width, top + height)}))


@pytest.mark.parametrize("gains", [(0.1, 1.7, 1.4), (-0.3, 0.3, 0.6)])
def test_hsv_gains_on_floats(judge, gains):
    ours, _ = run(dict(zip(("op", "hue", "saturation", "value"), ("hsv_gains", *gains), strict=True)))
    assert_close(ours, judge("opencv_hsv", FLOATS, *gains))


def test_hsv_gains_beside_the_tables_of_bytes_in_ultralytics(judge):
    theirs, (hue, saturation, value) = judge("ultralytics_hsv", BYTES, (0.015, 0.7, 0.4))
    step = {"op": "hsv_gains", "hue": 0.015 * hue, "saturation": 1 + 0.7 * saturation, "value": 1 + 0.4 * value}
    apart = levels_apart(run(step)[0], theirs)
    assert apart.max() <= 8
    assert apart.mean() < 1.5


@pytest.mark.parametrize(("size", "clip_limit", "tiles"), [((240, 320), 4, 8), ((201, 320), 2, 8), ((61, 83), 40, 3)])
def test_clahe(judge, size, clip_limit, tiles):
    step, grey, colour = {"op": "clahe", "clip_limit": clip_limit, "tiles": tiles}, photo(*size, 0, 1), photo(*size)
    assert levels_apart(run(step, grey)[0], judge("opencv_clahe", grey, clip_limit, tiles)).max() <= 1
    # OpenCV rounds Lab to bytes, and equalising magnifies that.
    apart = levels_apart(run(step, colour)[0], judge("opencv_clahe", colour, clip_limit, tiles))
    assert np.quantile(apart, 0.99) <= 8
    assert apart.mean() < 1.5


@pytest.mark.parametrize(("degrees", "start", "end"), [(0, (0, 4), (8, 4)), (90, (4, 0), (4, 8)), (15, (0, 5), (8, 3))])
def test_motion_blur(judge, degrees, start, end):
    ours, _ = run({"op": "motion_blur", "length": 9, "degrees": degrees})
    apart = levels_apart(ours, judge("opencv_line_blur", BYTES, 9, start, end))
    assert apart.max() <= 1 if degrees % 90 == 0 else apart.mean() < 2


def ops_that_ran(plan):
    return [stage for stage in plan.stages if stage.effects and not clips(stage.step)]


def each_result(step, copies, image=FLOATS):
    """One for each op and amount that the policy draws."""
    pipeline, sample, seen = pipeline_of(step), Sample(image), {}
    for copy in range(copies):
        seen.setdefault(
            str([(stage.step.op, stage.values) for stage in ops_that_ran(plan_of(pipeline, sample, copy))]), copy
        )
    return np.array([pipeline(sample, copy).image for copy in seen.values()])


@pytest.mark.parametrize(
    ("step", "name", "levels"),
    [
        ({"op": "rand_augment_torchvision", "layers": 1, "method": "nearest"}, "RandAugment", [9]),
        ({"op": "rand_augment_torchvision", "layers": 1, "magnitude": 29}, "RandAugment", [29]),
        ({"op": "trivial_augment_wide", "method": "bilinear"}, "TrivialAugmentWide", [1, 13, 29]),
    ],
)
def test_every_result_of_a_torchvision_policy_is_one_of_ours(judge, step, name, levels):
    image = FLOATS[:23, :31]
    ours = each_result(step, 6000 if len(levels) > 1 else 300, image)
    for op, theirs in judge("policy_results", name, image, levels, step.get("method", "nearest")):
        # By the nearest pixel, a place exactly halfway between two may go to either.
        allowed = 0.05 if op.startswith("Shear") and step.get("method") != "bilinear" else 0
        assert (np.abs(ours - theirs) > 1e-4).mean(axis=(1, 2, 3)).min() <= allowed, op


@pytest.mark.parametrize(("config", "increasing"), [("rand-m7-p1-inc1", True), ("rand-m7-p1", False)])
def test_every_result_of_timm_is_one_of_ours(judge, config, increasing):
    step = {"op": "rand_augment_timm", "layers": 1, "magnitude": 7, "deviation": 0, "op_chance": 1}
    ours = each_result(step | {"increasing": increasing}, 300)
    for op, theirs in judge("timm_results", BYTES, config):
        # Pillow cuts to bytes, and does not blend the edge of a warped picture with the fill.
        allowed = 0.06 if op.startswith(("Shear", "Translate", "Rotate")) else 0
        assert min((levels_apart(one, theirs) > 2).mean() for one in ours) <= allowed, op


def assert_alike(ours, theirs):
    """Kolmogorov and Smirnov's test for each column, at one false alarm in 10,000."""
    ours, theirs = (np.round(np.reshape(rows, (len(rows), -1)).astype(float), 4) for rows in (ours, theirs))
    for column, (mine, other) in enumerate(zip(np.sort(ours.T), np.sort(theirs.T), strict=True)):
        values = np.union1d(mine, other)
        gap = np.abs(mine.searchsorted(values, "right") / len(mine) - other.searchsorted(values, "right") / len(other))
        assert gap.max() < 2.23 * math.sqrt(1 / len(mine) + 1 / len(other)), column


def plans(step, size=(75, 100), boxes=()):
    sample = Sample(np.zeros((*size, 3), np.uint8), np.reshape(boxes, (-1, 4)).astype(np.float32))
    pipeline = pipeline_of(step).bind([sample])
    return (plan_of(pipeline, sample, copy) for copy in range(DRAWS))


def with_area_and_shape(windows):
    windows = np.asarray(windows, float)
    return np.column_stack([windows, windows[:, 2] * windows[:, 3], windows[:, 2] / windows[:, 3]])


def windows(*arguments):
    return [(move.top, move.left, *move.size) for plan in plans(*arguments) for move, _ in plan.moves()[:1]]


@pytest.mark.parametrize("size", [(75, 100), (20, 200)], ids=["usual", "often falls back"])
def test_the_draws_of_a_resized_crop(judge, size):
    theirs = judge(
        "parameters", "RandomResizedCrop", {"size": 8}, size, None, ["top", "left", "height", "width"], DRAWS
    )
    ours = windows({"op": "random_resized_crop", "height": 8, "width": 8}, size)
    assert_alike(with_area_and_shape(ours), with_area_and_shape(theirs))


def test_the_draws_of_the_iou_crop(judge):
    boxes = np.float32([[3, 4, 68, 90], [40, 55, 70, 95]])
    keys = ["top", "left", "height", "width"]
    theirs = judge("parameters", "RandomIoUCrop", {}, (75, 100), boxes[:, [1, 0, 3, 2]], keys, DRAWS)
    theirs[np.isnan(theirs[:, 0])] = 0, 0, 75, 100
    ours = windows({"op": "iou_crop"}, (75, 100), boxes / [75, 100, 75, 100])
    assert_alike(with_area_and_shape(ours), with_area_and_shape(theirs))


def test_the_draws_of_a_zoom_out(judge):
    left, top, right, bottom = judge("parameters", "RandomZoomOut", {}, (75, 100), None, ["padding"], DRAWS).T
    assert_alike(windows({"op": "zoom_out"}), np.column_stack([-top, -left, top + 75 + bottom, left + 100 + right]))


def test_the_draws_of_scale_jitter(judge):
    theirs = judge("parameters", "ScaleJitter", {"target_size": (256, 256)}, (75, 100), None, ["size"], DRAWS)
    assert_alike([plan.end.size for plan in plans({"op": "scale_jitter", "height": 256, "width": 256})], theirs)


def test_the_draws_of_erasing(judge):
    pipeline, sample = pipeline_of({"op": "random_erasing", "fill": -1}), Sample(np.zeros((30, 40, 1), np.float32))
    ours = [hole_in(pipeline(sample, copy).image) for copy in range(DRAWS)]
    theirs = judge("parameters", "RandomErasing", {}, (30, 40), None, list("ijhw"), DRAWS)
    assert_alike(with_area_and_shape(ours), with_area_and_shape(theirs))


@pytest.mark.parametrize("alpha", [0.2, 1.0, 32.0])
def test_the_draws_of_mixup(judge, alpha):
    ours = [1 - plan.stages[0].effects[0].pieces[1].opacity for plan in plans({"op": "mixup", "alpha": alpha})]
    assert_alike(ours, judge("parameters", "MixUp", {"alpha": alpha}, (75, 100), None, ["lam"], DRAWS))


def test_the_draws_of_cutmix(judge):
    theirs = judge("parameters", "CutMix", {}, (75, 100), None, ["box", "lam_adjusted"], DRAWS)
    patches = (effect.cover.boxes[0] for plan in plans({"op": "cutmix"}) for effect in plan.stages[0].effects)
    ours = [(100 * x0, 75 * y0, 100 * x1, 75 * y1, 1 - (y1 - y0) * (x1 - x0)) for y0, x0, y1, x1 in patches]
    assert_alike(ours, theirs[theirs[:, 4] < 1])


def test_the_draws_of_a_crop_that_keeps_every_box():
    """Each side is uniform between the picture's edge and the boxes."""
    boxes = [[0.25, 0.125, 0.5, 0.5], [0.375, 0.25, 0.75, 0.625]]
    top, left, height, width = np.transpose(windows({"op": "box_safe_crop"}, (80, 160), boxes))
    expected = np.random.default_rng(0).integers([0, 0, 61, 101], [20, 20, 81, 161], (DRAWS, 4))
    assert_alike(np.column_stack([top, left, top + height, left + width]), expected)


def test_every_order_of_the_jitter_is_as_likely():
    orders = [shuffled_places((key, 0), 4) @ [1000, 100, 10, 1] for key in range(DRAWS)]
    assert_alike(orders, np.random.default_rng(0).permuted(np.tile(range(4), (DRAWS, 1)), axis=1) @ [1000, 100, 10, 1])


def amounts_by_op(step, turn_into):
    """By torchvision's names. `turn_into` gives, for some of them, the original's amount from ours."""
    names = {"shear_x": "ShearX", "shear_y": "ShearY", "shift_x": "TranslateX", "shift_y": "TranslateY"}
    names |= {"degrees": "Rotate", "saturation": "Color", "contrast": "Contrast", "multiply_brightness": "Brightness"}
    names |= {"autocontrast": "AutoContrast", "lift_shadows": "SolarizeAdd"}
    found = defaultdict(list)
    for stage in (stage for plan in plans(step, (100, 100)) for stage in ops_that_ran(plan)):
        defaults = stage.step.declared.defaults
        changed = (key for key, value in stage.step.values.items() if value != defaults.get(key))
        key = next((key for key in changed if key in (*names, "factor", "bits", "threshold", "delta")), "")
        name = names.get(key) or names.get(stage.step.op, stage.step.op.title())
        amount = stage.values.get(key, 0)
        amount = math.tan(math.radians(amount)) if name.startswith("Shear") else amount
        found[name].append(turn_into.get(name, float)(amount))
    return found


def assert_same_draws(ours, drawn):
    theirs = defaultdict(list)
    for name, amount in drawn:
        theirs[name.removesuffix("Increasing").removesuffix("Rel")].append(amount)
    theirs.pop("Identity", None)
    assert ours.keys() == theirs.keys()
    for name, amounts in theirs.items():
        assert abs(len(ours[name]) - len(amounts)) < 4 * math.sqrt(2 * len(amounts)), name
        assert_alike(np.round(ours[name], 3), np.round(amounts, 3))


FROM_FACTORS = dict.fromkeys(("Brightness", "Color", "Contrast", "Sharpness"), lambda factor: factor - 1)


def test_the_draws_of_rand_augment(judge):
    in_pixels = dict.fromkeys(("TranslateX", "TranslateY"), lambda share: 100 * share)
    ours = amounts_by_op({"op": "rand_augment_torchvision"}, FROM_FACTORS | in_pixels)
    assert_same_draws(ours, judge("policy_draws", "RandAugment", DRAWS))


def test_the_draws_of_trivial_augment(judge):
    theirs = [(op, int(a) if "Translate" in op else a) for op, a in judge("policy_draws", "TrivialAugmentWide", DRAWS)]
    assert_same_draws(amounts_by_op({"op": "trivial_augment_wide"}, FROM_FACTORS), theirs)


def test_the_draws_of_timm(judge):
    in_levels = {"Solarize": lambda value: 255 * value + 0.5, "SolarizeAdd": lambda value: 255 * value}
    ours = amounts_by_op({"op": "rand_augment_timm"}, in_levels)
    assert_same_draws(ours, judge("timm_draws", "rand-m9-mstd0.5-inc1", DRAWS))


def test_the_yolo_preset_gives_what_ultralytics_gives(judge, tmp_path):
    ours, theirs = ours_and_theirs(judge, tmp_path)
    assert ours == pytest.approx(theirs, rel=0.1)
