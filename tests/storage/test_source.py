import numpy as np
import pytest

from augment import AugscopeError, open_dataset
from augment.storage.source import Source, parse_range, parse_roles, parse_shape
from tests.making import write_records


@pytest.fixture
def raw_pixels(tmp_path):
    return write_records(tmp_path / "a.record", [{"a=b": bytes(range(24))}])


@pytest.mark.parametrize("shape", [(4, 6), [4, 6, 1], (np.int64(4), np.uint8(6)), np.array([4, 6, 1]), ("4", "6")])
def test_a_shape_is_any_sequence_of_two_or_three_whole_numbers(raw_pixels, shape):
    assert open_dataset(raw_pixels, shape=shape, map={"image": "a=b"})[0].image.shape == (4, 6, 1)


@pytest.mark.parametrize("shape", [(4,), (4, 6, 1, 1), (4, 0), (4, -6), (4.5, 6), (10**9, 1), (None, 6)])
def test_any_other_shape_is_refused_with_an_example(raw_pixels, shape):
    with pytest.raises(AugscopeError, match="such as 28,28,1"):
        open_dataset(raw_pixels, shape=shape)


@pytest.mark.parametrize("ends", [(1, 1), (2, 1), (0,), (0, 1, 2), (0, np.inf), (np.nan, 1), (None, 1), (0, 10**400)])
def test_a_range_must_rise_and_be_finite(ends):
    with pytest.raises(AugscopeError, match="such as -1,1"):
        Source("a", range=ends)


def test_options_are_read_as_people_type_them():
    assert [parse_shape(text) for text in ("4,6,3", "(4, 6, 3)", "4x6", "")] == [(4, 6, 3), (4, 6, 3), (4, 6, 1), None]
    assert [parse_range(text) for text in ("-1,1", "[−1, 1]", "0..255", "")] == [(-1, 1), (-1, 1), (0, 255), None]
    assert parse_roles([" image =a=b", "mask="]) == {"image": "a=b", "mask": ""}
    with pytest.raises(AugscopeError, match="ROLE=KEY"):
        parse_roles(["image"])


def test_a_role_cannot_go_to_two_features():
    assert parse_roles(["label=a", "label=a"]) == {"label": "a"}
    with pytest.raises(AugscopeError, match='label is given to both "a" and "b"'):
        parse_roles(["label=a", "label=b"])


def test_a_mistyped_folder_is_named(tmp_path):
    (tmp_path / "photos").mkdir()
    (tmp_path / "port").touch()
    with pytest.raises(AugscopeError, match='Did you mean "photos"'):
        open_dataset(tmp_path / "phots")
