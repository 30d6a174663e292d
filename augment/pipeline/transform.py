"""Making everything that lies on a picture follow a plan."""

from augment.core.arrays import Array
from augment.core.sample import Sample, changed, objects_of, with_objects
from augment.pipeline.labels import mixed_label
from augment.pipeline.maps import moved_maps
from augment.pipeline.objects import move_keypoints, moved_objects
from augment.pipeline.plan import Plan
from augment.pipeline.routes import Route, routes_of


def transform(plan: Plan, sample: Sample, image: Array) -> Sample:
    """The sample with this image, and with its annotations, and its partners', moved onto it."""
    plan = plan._replace(source=sample, decoded=sample)
    routes = routes_of(plan)
    return with_shapes(plan, routes, image=image, **moved_maps(plan), **mixed_label(plan, routes))


def with_shapes(plan: Plan, routes: list[Route], **changes: object) -> Sample:
    """The plan's source, with its objects and keypoints moved."""
    sample = plan.source
    if sample.keypoints is not None and sample.keypoints.ndim != 3:
        pairs = plan.settings.flip_pairs or sample.flip_pairs
        changes["keypoints"] = move_keypoints(sample.keypoints, routes[0].events, pairs)
    if len(routes) == 1 and not len(sample.boxes) and objects_of(sample).masks is None:
        return changed(sample, **changes)
    return with_objects(sample, moved_objects(plan, routes, plan.end.boxes, plan.kept), **changes)
