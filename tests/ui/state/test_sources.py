from augment.storage.source import Source
from augment.ui.state.sources import dataset_for
from tests.making import detection_record, encoded, folder_of, photo, write_records


def test_a_picture_that_is_added_deep_in_the_source_is_noticed(tmp_path):
    source = Source(str(folder_of(tmp_path, {"train/cat/a.jpg": encoded(photo()), "val/cat/a.jpg": encoded(photo())})))
    assert dataset_for(source) is dataset_for(source)
    for count, name in enumerate(["train/cat/b.jpg", "train/dog/a.jpg", "test/cat/a.jpg"], 3):
        folder_of(tmp_path, {name: encoded(photo())})
        assert len(dataset_for(source)) == count


def test_a_file_beside_the_source_changes_nothing(tmp_path):
    write_records(tmp_path / "a.record", [detection_record()])
    before = dataset_for(source := Source(str(tmp_path / "*.record")))
    (tmp_path / "notes.txt").write_text("")
    assert dataset_for(source) is before


def test_a_renamed_file_is_noticed_among_more_than_are_watched(tmp_path):
    source = Source(str(folder_of(tmp_path, dict.fromkeys((f"{n:04}.jpg" for n in range(1100)), encoded(photo(4, 4))))))
    assert dataset_for(source)[1].name == "0001.jpg"
    (tmp_path / "0001.jpg").rename(tmp_path / "0001a.jpg")
    assert dataset_for(source)[1].name == "0001a.jpg"
