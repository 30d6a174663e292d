"""The records that the app's previews mix in."""

from functools import cached_property

from augment.core.sample import Sample
from augment.datasets.pool import RecordPool
from augment.datasets.record_set import Address
from augment.pipeline.pipeline import Pipeline, drawing_from
from augment.pipeline.plan import Plan
from augment.ui.state.caches import RecordKey, remembered
from augment.ui.state.workspace import Workspace

_PARTNERS_KEPT = 64
"""Of their annotations, which every frame of a drag needs again."""


class _ShownPool(RecordPool):
    @remembered(_PARTNERS_KEPT)
    def annotations(self, place: int) -> Sample:
        return super().annotations(place)

    @cached_property
    def vector_length(self) -> int:
        """The page shows shares by name, and need not read every record to learn how many classes there are."""
        return 0


@remembered(16, key=lambda space, split: (space.dataset_key, split))
def _pool(space: Workspace, split: str | None) -> RecordPool:
    return _ShownPool(space.dataset, split)


def with_pool(space: Workspace, pipeline: Pipeline, address: Address) -> Pipeline:
    """For the record at this address, unless it has a pool of its own, as an export's has."""
    if pipeline.pool is not None:
        return pipeline
    return drawing_from(pipeline, _pool(space, space.stored.parts[address.part].split))


def partner_key(pipeline_or_plan: Pipeline | Plan, place: int) -> RecordKey:
    pool = pipeline_or_plan.pool
    assert isinstance(pool, RecordPool)  # The app mixes nothing else.
    return RecordKey(pool.dataset, pool.address(place), None)
