"""`check` beside tf.data, and the first thumbnails of a large set beside those of a small one."""

import tempfile
from functools import partial
from pathlib import Path

from augment.checks.scan import check
from benchmarks.harness import in_own_process, interleaved, jpegs, peak_megabytes, report, timed, write_source
from tests.driving import chromium, serving
from tests.making import open_records

_RECORDS = 6000


def with_check(source: str) -> dict[str, float]:
    return timed(lambda: check(open_records(source)))


def with_tf_data(source: str) -> dict[str, float]:
    import tensorflow as tf

    def decode(record: tf.Tensor) -> tf.Tensor:
        features = tf.io.parse_single_example(record, {"image/encoded": tf.io.FixedLenFeature([], tf.string)})
        return tf.shape(tf.io.decode_jpeg(features["image/encoded"]))

    shapes = tf.data.TFRecordDataset(sorted(map(str, Path(source).iterdir()))).map(decode, tf.data.AUTOTUNE).batch(256)
    list(shapes.take(1))
    return timed(lambda: list(shapes))


def first_thumbnails(source: Path) -> dict[str, float]:
    """From pressing Open in a running app to a full grid."""
    with serving() as server, chromium() as browser:
        page = browser.new_page()
        page.goto(f"{server.url}browse")
        page.wait_for_selector("button.card img")
        page.wait_for_timeout(3000)
        page.get_by_role("button", name="Open", exact=True).click()
        page.get_by_role("textbox", name="Path").fill(str(source))

        def open_and_wait() -> None:
            page.keyboard.press("Enter")
            # wait_for_selector backs off to two looks a second, which is as long as the thing measured.
            while not page.locator('button.card[data-number="23"] img').count():
                page.wait_for_timeout(20)

        return timed(open_and_wait) | {"memory": peak_megabytes(server.process.pid)}


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder, photos = Path(name), jpegs(500, 375)
        source = write_source(folder / "checked", photos, _RECORDS, 4)
        found = interleaved(
            {
                "check": partial(in_own_process, with_check, source),
                "tf.data": partial(in_own_process, with_tf_data, source),
            }
        )
        rows = [(name, _RECORDS / r["wall"], r["wall"] / found["tf.data"]["wall"]) for name, r in found.items()]
        report(
            f"Reading and decoding {_RECORDS:,} JPEGs of 500×375",
            ["", "Records a second", "Time over tf.data's"],
            rows,
        )
        each = sum(map(len, photos)) / len(photos)
        sets = {
            "5 MB": write_source(folder / "small", photos, round(5e6 / each)),
            "5 GB": write_source(folder / "large", photos, round(5e9 / each), 4),
        }
        found = interleaved({name: partial(first_thumbnails, path) for name, path in sets.items()})
        rows = [(name, r["wall"], r["wall"] / found["5 MB"]["wall"], r["memory"]) for name, r in found.items()]
        report("First thumbnails", ["Set", "Seconds", "Over the small set's", "Server's peak MB"], rows)


if __name__ == "__main__":
    main()
