from functools import cache
from typing import Annotated

from augment.analysis.overlays import after_steps, overlays_of
from augment.analysis.strength import at_strength
from augment.core.sample import Sample, changed
from augment.lessons.declaration import Panel, Shown, Table, lesson
from augment.ops.parameters import Number
from augment.pipeline.pipeline import Pipeline, plan_of
from augment.pipeline.plan import Plan
from augment.pipeline.preview import PreviewRenderer, drew

_preset = cache(Pipeline.load)

_SIDE = 150


@lesson(
    7,
    "Training pictures are cropped, flipped and recoloured at random. What should test pictures get?",
    ("The same, to be fair", "Only a resize", "A milder version"),
    right=1,
    tf="""
    def for_training(image, boxes):
        image = tf.image.convert_image_dtype(image, tf.float32)
        strength = {strength}
        start, size, _ = tf.image.sample_distorted_bounding_box(
            tf.shape(image), boxes[None], area_range=[max(1 - 0.95 * strength, 0.01), 1],
            use_image_if_no_bounding_boxes=True)
        image = tf.image.resize(tf.slice(image, start, size), [299, 299])
        image = tf.cond(tf.random.uniform([]) < strength / 2, lambda: image[:, ::-1], lambda: image)
        spread = tf.random.uniform([4], -1, 1) * strength
        image = tf.image.adjust_brightness(image, spread[0] * 32 / 255)
        image = tf.image.adjust_saturation(image, 1 + spread[1] / 2)
        image = tf.image.adjust_contrast(tf.image.adjust_hue(image, spread[2] / 5), 1 + spread[3] / 2)
        return tf.clip_by_value(image, 0, 1)

    def for_testing(image):
        return tf.image.resize(tf.image.convert_image_dtype(image, tf.float32), [299, 299])

    example, result = for_training(image, boxes), for_testing(image)
    """,
)
def whole_pipeline(
    picture: Sample,
    epoch: Annotated[
        int, Number("The first of six passes over the data.", (0, 100), limits=(0, 10**6), whole=True, drawn=False)
    ] = 0,
    strength: Annotated[float, Number("1 is the classic recipe.", (0, 2), None, 1, (0, 4), drawn=False)] = 1,
) -> Shown:
    """The whole training pipeline."""
    pipeline, renderer = at_strength(_preset("inception"), strength), PreviewRenderer(picture, picture, _SIDE)
    plans = [plan_of(pipeline, picture, copy) for copy in range(epoch, epoch + 6)]
    held_out = pipeline.for_eval()(picture)
    stages = [stage for stage in plans[0].stages if drew(stage)]
    return Shown(
        [
            "In each epoch the model meets another version of this picture, "
            "so it cannot learn the pixels by heart. It has "
            "to learn what stays the same.",
            [_quick_look(f"Epoch {epoch + n}", renderer, plan) for n, plan in enumerate(plans)],
            "A test measures how the model does on pictures as they really come, "
            "and must give the same score twice. So "
            "test data is only resized, and is split off before any copies are made.",
            [Panel("As test data, every time", held_out)],
            Table([f"Epoch {epoch}", "Drew"], [[stage.step.title, drew(stage)] for stage in stages]),
        ],
        held_out.image,
        [step.entry() for step in pipeline.steps],
    )


def _quick_look(title: str, renderer: PreviewRenderer, plan: Plan) -> Panel:
    moved, overlays = after_steps(plan, lambda own: overlays_of(own.source, _SIDE), _SIDE)
    return Panel(title, changed(moved, image=renderer.thumbnail(plan, _SIDE)), overlays=overlays)
