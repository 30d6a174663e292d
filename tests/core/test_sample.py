import pickle
from dataclasses import replace

import numpy as np
import pytest

from augment import AugscopeError, Pipeline, Sample, open_dataset
from augment.core.geometry import affine, move_polygons
from augment.core.objects import NEW, DeferredMasks
from augment.core.sample import objects_of, with_objects
from augment.pipeline.steps import Step
from tests.making import TUTORIAL_BOXES, coco, encoded, folder_of, photo, pipeline_of

TRIANGLE = [[0.1, 0.1], [0.1, 0.6], [0.8, 0.3]]


def test_one_select_serves_every_column_and_a_new_row_is_blank():
    sample = Sample(
        photo(2, 2),
        TUTORIAL_BOXES,
        box_labels=[5, 6],
        box_names=("a", "b"),
        polygons=[[], [TRIANGLE]],
        oriented_boxes=np.arange(16).reshape(2, 4, 2),
        instance_masks=np.uint8([1, 2]).repeat(4).reshape(2, 2, 2),
        keypoints=np.arange(6).reshape(2, 1, 3),
        box_fields={"crowd": [0, 1], "view": np.array([b"front", b"back"], object)},
    )
    chosen = with_objects(sample, objects_of(sample).select(np.array([1, NEW])))
    assert (chosen.box_labels.tolist(), chosen.box_names) == ([6, 0], ("b", ""))
    assert [len(pieces) for pieces in chosen.polygons] == [1, 0]
    assert chosen.oriented_boxes[:, 0].tolist() == [[8, 9], [0, 0]]
    assert (chosen.instance_masks[:, 0, 0].tolist(), chosen.keypoints[:, 0, 0].tolist()) == ([2, 0], [3, 0])
    assert {name: column.tolist() for name, column in chosen.box_fields.items()} == {
        "crowd": [1, 0],
        "view": [b"back", b""],
    }


def test_masks_are_drawn_only_when_read_only_once_and_only_for_the_boxes_that_are_left():
    asked = []

    def draw(rows):
        asked.append(rows.tolist())
        return np.ones((len(rows), 48, 64), np.uint8)

    sample = Sample(photo(), [[0.6, 0.6, 0.9, 0.9], [0, 0, 0.2, 0.2]], instance_masks=DeferredMasks(draw, np.arange(2)))
    result = pipeline_of({"op": "crop", "height": 15, "width": 25})(sample)
    assert asked == []
    assert result.instance_masks.shape == result.instance_masks.shape == (1, 15, 25)
    assert asked == [[1]]


def test_a_sample_with_undrawn_masks_survives_pickle_and_replace(tmp_path):
    files = {"a.jpg": encoded(photo()), "a.json": coco(segmentation=[[8, 12, 32, 12, 32, 36, 8, 36]])}
    result = pipeline_of({"op": "flip_left_right"})(open_dataset(folder_of(tmp_path, files))[0])
    for twin in (pickle.loads(pickle.dumps(result)), replace(result, name="b")):
        assert np.argwhere(twin.instance_masks[0])[[0, -1]].tolist() == [[12, 32], [35, 55]]


@pytest.mark.parametrize(
    ("columns", "words"),
    [
        ({"polygons": [[TRIANGLE]]}, "polygons has 1 entries for 2 boxes"),
        ({"polygons": [TRIANGLE, TRIANGLE]}, "a tuple of K×2 arrays"),
        ({"layers": np.ones((48, 64))}, "layers is a dict"),
        ({"label_vector": "ab"}, "label_vector is no array of numbers"),
        ({"oriented_boxes": np.zeros((2, 5))}, "N×4×2"),
        ({"box_fields": {"crowd": [1, 0, 1]}}, r'box_fields\["crowd"\] has 3 entries'),
    ],
)
def test_a_column_that_does_not_fit_the_boxes_is_refused(columns, words):
    with pytest.raises(AugscopeError, match=words):
        Sample(photo(), TUTORIAL_BOXES, **columns)


@pytest.mark.parametrize(
    ("vertices", "expected"),
    [
        ([[0.5, 0.5], [0.5, 1.5], [0.75, 0.5]], [[0.5, 0.5], [0.5, 1], [0.625, 1], [0.75, 0.5]]),
        ([[-1, -1], [-1, 2], [2, 2], [2, -1]], [[0, 0], [0, 1], [1, 0], [1, 1]]),
        ([[1.5, 0], [1.5, 1], [2, 0.5]], []),
    ],
    ids=["a corner sticks out", "it holds the picture", "it lies outside"],
)
def test_a_polygon_is_cut_to_the_picture(vertices, expected):
    cut, ends = move_polygons(np.float32(vertices), np.array([len(vertices)]), affine(), (1, 1), (1, 1))
    assert (sorted(cut.tolist()), ends.tolist()) == (sorted(expected), [len(expected)])


def test_a_program_that_replaces_the_boxes_or_the_image_is_told_what_it_loses():
    sample = Sample(
        photo(), TUTORIAL_BOXES, polygons=[[TRIANGLE]] * 2, box_fields={"crowd": [0, 1]}, layers={"depth": photo()}
    )
    for held in (sample, pipeline_of({"op": "flip_left_right"})(sample)):
        with pytest.warns(UserWarning, match="polygons and box_fields no longer fit"):
            fewer = replace(held, boxes=held.boxes[:1])
        assert (fewer.polygons, fewer.box_fields, list(fewer.layers)) == (None, {}, ["depth"])
        with pytest.warns(UserWarning, match="layers no longer fit"):
            smaller = replace(held, image=held.image[::2])
        assert (smaller.layers, len(smaller.polygons)) == ({}, 2)


def test_what_release_1_0_pickled_still_works():
    """It had none of the later fields, and one type for all steps."""
    old_sample = object.__new__(Sample)
    vars(old_sample).update(image=photo(), boxes=TUTORIAL_BOXES, instance_masks=None, index=0)
    resize = Step("resize", "resize", {"height": 5, "width": 7})
    choice = Step("one_of", "one_of", {})
    vars(resize)["branches"], vars(choice)["branches"] = (), ((resize,),)
    sample, pipeline = pickle.loads(pickle.dumps((old_sample, Pipeline((choice,)))))
    assert pipeline(sample).image.shape == (5, 7, 3)
