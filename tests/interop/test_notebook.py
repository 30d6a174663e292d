"""What a notebook shows, and the app that it opens."""

import base64
import re
import subprocess
import sys
import time
import urllib.request
from pathlib import Path

import nbformat
import numpy as np
import pytest
from nbclient import NotebookClient

import augment
from augment import AugscopeError, Pipeline, Sample, open_dataset
from augment.core.codecs import decode
from augment.formats.tfrecord.samples import write_samples
from tests.making import annotated_record, detection_record, photo, pipeline_of, write_records


def pictures_in(html):
    return [decode(base64.b64decode(data)) for data in re.findall(r'base64,([^"]+)"', html)]


def test_the_example_runs_in_a_real_kernel(tmp_path):
    notebook = nbformat.read(Path(__file__).parents[2] / "examples/tour.ipynb", 4)
    NotebookClient(notebook, timeout=180, resources={"metadata": {"path": tmp_path}}).execute()
    shown = [output.data for cell in notebook.cells for output in cell.get("outputs", ()) if "data" in output]
    assert [len(pictures_in(data.get("text/html", ""))) for data in shown] == [8, 1, 3, 0, 10, 0, 7, 0]
    assert max(len(data["text/plain"]) for data in shown) < 160
    assert "op: exposure" in (tmp_path / "pipeline.yaml").read_text()


def test_a_sample_shows_its_box_and_its_fields_as_text():
    sample = Sample(np.zeros((100, 200, 3), np.uint8), [[0.25, 0.25, 0.75, 0.75]], name="<b>.jpg", fields={"id": "<i>"})
    picture = decode(sample._repr_png_())
    assert picture.shape[:2] == (200, 400)
    assert picture[150, 200].any()
    assert not picture[100, 200].any()
    assert "id: &lt;i&gt;" in sample._repr_html_()
    assert "<b>" not in sample._repr_html_()
    assert repr(sample) == "<Sample 0 '<b>.jpg': 100×200×3 uint8, 1 box, fields id>"


def test_a_damaged_record_is_named_in_the_grid(tmp_path):
    records = [detection_record(n, **{"image/encoded": b"\xff\xd8 no"} if n == 2 else {}) for n in range(20)]
    dataset = open_dataset(write_records(tmp_path / "a.tfrecord", records))
    html = dataset._repr_html_()
    assert len(pictures_in(html)) == 11
    assert "record 2" in html
    assert "20 records, of which these are the first 12" in html


def test_a_slice_keeps_its_records_indices():
    some = open_dataset("sample:digits")[10:30:5][1:]
    assert [sample.index for sample in some] == [15, 20, 25]
    assert len(pictures_in(some._repr_html_())) == 3


def test_show_gives_the_draws_that_training_gets():
    pipeline, sample = (
        pipeline_of({"op": "brightness", "delta": [-0.4, 0.4]}),
        Sample(np.full((8, 8, 3), 128, np.uint8)),
    )
    _, *draws = pictures_in(pipeline.show(sample, draws=5)._repr_html_())
    expected = [pipeline(sample, copy).image.mean() * 255 for copy in range(5)]
    np.testing.assert_allclose([draw.mean() for draw in draws], expected, atol=2)


def test_show_finds_partners_for_a_mixing_pipeline():
    assert len(pictures_in(Pipeline.load("imagenet").show(open_dataset("sample:digits")[:9], 1)._repr_html_())) == 12


def test_samples_in_memory_reach_the_app_whole(tmp_path):
    sample = open_dataset(write_records(tmp_path / "a.tfrecord", [annotated_record()]))[0]
    floats = Sample(photo() / np.float32(300), label=3)
    for number, given in enumerate((sample, floats)):
        write_samples(tmp_path / f"{number}.tfrecord", [given])
        read = open_dataset(tmp_path / f"{number}.tfrecord")[0]
        for name in ("image", "boxes", "box_labels", "mask", "keypoints", "label"):
            np.testing.assert_array_equal(getattr(read, name), getattr(given, name))


def test_explore_names_a_source_that_cannot_be_opened(tmp_path):
    with pytest.raises(AugscopeError, match="nowhere"):
        augment.explore(tmp_path / "nowhere")


def test_the_app_ends_with_a_kernel_that_is_killed():
    script = "import augment, os; print(augment.explore().url, flush=True); os._exit(0)"
    url = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()[-1]
    deadline = time.monotonic() + 60
    with pytest.raises(OSError, match=r"refused|reset|closed"):
        while time.monotonic() < deadline:
            urllib.request.urlopen(url, timeout=60).close()
            time.sleep(0.2)
