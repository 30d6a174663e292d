"""Samples, datasets and pipelines as HTML. It holds its pictures and no script, so a saved notebook shows it too."""

import io
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from html import escape
from itertools import islice
from typing import Any

import numpy as np

from augment.analysis.contact_sheet import annotated
from augment.core.codecs import data_url
from augment.core.errors import AugscopeError
from augment.core.sample import Sample, caption
from augment.core.wording import counted
from augment.datasets.dataset import Dataset, Selection
from augment.interop.items import as_sequence
from augment.pipeline.pipeline import Pipeline
from augment.pipeline.steps import BranchStep, Step

_ALONE, _IN_A_GRID = 400, 160
_MOST_OF_A_DATASET, _MOST_OF_A_SLICE, _MOST_ROWS, _MOST_DRAWS, _MOST_FIELDS = 12, 48, 6, 64, 12
_NOTICEABLY_OUTSIDE = 0.5
"""A picture with values so far outside 0..1 has been normalised, and is stretched to be seen."""
_FAINT = "opacity:0.7;font-size:0.85em"


class Grid:
    """Pictures for a notebook to show."""

    def __init__(self, html: str, summary: str) -> None:
        self._html, self._summary = html, summary

    def __repr__(self) -> str:
        return f"<{self._summary}. A notebook shows them.>"

    def _repr_html_(self) -> str:
        return self._html


def sample_png(sample: Sample) -> bytes | None:
    return _encoded(sample, _ALONE, "PNG") if sample.image.size else None


def sample_html(sample: Sample) -> str:
    fields = islice(sample.fields.items(), _MOST_FIELDS)
    lines = [repr(sample)[1:-1], *filter(None, [caption(sample, {}) if sample.label_vector is not None else ""])]
    lines += [f"{name}: {_short(value)}" for name, value in fields]
    return _figure(_image(sample, _ALONE), "<br>".join(map(escape, lines)), _ALONE)


def dataset_html(samples: Dataset | Selection) -> str:
    dataset = samples if isinstance(samples, Dataset) else samples.dataset
    numbers = range(len(dataset)) if isinstance(samples, Dataset) else samples.indices
    shown = numbers[: _MOST_OF_A_DATASET if samples is dataset else _MOST_OF_A_SLICE]
    facts = [f"{dataset._records.source.path}: {counted(len(numbers), 'record')}"]
    facts += [f"in the splits {', '.join(dataset.splits)}"] * (samples is dataset and len(dataset.splits) > 1)
    facts += [f"of which these are the first {len(shown)}"] * (len(shown) < len(numbers))
    tiles = (_tile(partial(dataset.__getitem__, number), str(number), dataset.classes) for number in shown)
    return f"<div>{escape(', '.join(facts))}.</div>{_row(tiles)}"


def draws_of(pipeline: Pipeline, samples: Any, draws: int) -> Grid:
    if not isinstance(draws, int) or not 0 < draws <= _MOST_DRAWS:
        raise AugscopeError(f"draws is a whole number from 1 to {_MOST_DRAWS}, not {draws!r}.")
    listed = as_sequence(samples)
    if pipeline.pool is None and len(listed) > 1:
        pipeline = pipeline.bind(samples if isinstance(samples, Dataset) else listed)
    names, rows = listed.dataset.classes if isinstance(listed, Selection) else {}, []
    for sample in islice(listed, _MOST_ROWS):
        results = [pipeline(sample, copy) for copy in range(draws)]
        titles = ["Original", *(f"Copy {copy}" for copy in range(draws))]
        rows.append(_row(_shown(each, title, names) for each, title in zip([sample, *results], titles, strict=True)))
    more = f"<div>These are the first {len(rows)} of {len(listed):,} samples.</div>" * (len(rows) < len(listed))
    return Grid("".join(rows) + more, f"{counted(draws, 'draw')} of {counted(len(rows), 'sample')}")


def pipeline_html(pipeline: Pipeline) -> str:
    def table(title: str, steps: tuple[Step, ...]) -> str:
        cell = '<td style="text-align:left;padding-right:1em">{}</td>'.format
        rows = "".join(f"<tr>{''.join(map(cell, row))}</tr>" for row in _step_rows(steps, 0))
        return f"<div>{escape(title)}</div><table>{rows}</table>"

    config = pipeline.to_config()
    settings = ", ".join(
        f"{key} {value}" for key, value in config.items() if key not in ("version", "steps", "eval_steps")
    )
    html = table(f"Pipeline of {counted(len(pipeline.steps), 'step')}: {settings}", pipeline.steps)
    return html + (table("For held-out data:", pipeline.eval_steps) if pipeline.eval_steps else "")


def _step_rows(steps: tuple[Step, ...], depth: int) -> Iterator[list[str]]:
    indent = "&emsp;" * 2 * depth
    for step in steps:
        values = {
            key: value for key, value in step.entry().items() if key not in ("op", "id", "p", "enabled", "branches")
        }
        chance = "off" if not step.enabled else f"{step.p:.0%}" if step.p < 1 else ""
        words = ", ".join(f"{key} {_short(value)}" for key, value in values.items())
        yield [f"{indent}<b>{escape(step.op)}</b>", chance, escape(words)]
        for number, branch in enumerate(step.branches if isinstance(step, BranchStep) else (), 1):
            yield [f'{indent}&emsp;<span style="{_FAINT}">branch {number}</span>', "", ""]
            yield from _step_rows(branch, depth + 1)


def _short(value: Any) -> str:
    text = str(value.tolist() if isinstance(value, np.ndarray) and value.size < 10 else value)
    return text if len(text) <= 60 else text[:59] + "…"


def _tile(load: Callable[[], Sample], title: str, names: dict[int, str]) -> str:
    try:
        return _shown(load(), title, names)
    except AugscopeError as error:
        return _figure("", escape(f"{title}: {error}"), _IN_A_GRID)


def _shown(sample: Sample, title: str, names: dict[int, str]) -> str:
    words = ": ".join(filter(None, [title, caption(sample, names)]))
    return _figure(_image(sample, _IN_A_GRID), escape(words), _IN_A_GRID)


def _row(tiles: Iterable[str]) -> str:
    return f'<div style="display:flex;flex-wrap:wrap;gap:6px;margin:6px 0">{"".join(tiles)}</div>'


def _figure(image: str, words: str, side: int) -> str:
    return f'<div style="max-width:{side}px;overflow-wrap:anywhere">{image}<div style="{_FAINT}">{words}</div></div>'


def _image(sample: Sample, side: int) -> str:
    if not sample.image.size:
        return ""
    url = data_url(_encoded(sample, side, "JPEG"))
    return f'<img src="{url}" alt="{escape(sample.name or "A sample")}" style="margin:0">'


def _encoded(sample: Sample, side: int, format: str) -> bytes:
    image = sample.image
    is_normalised = image.dtype != np.uint8 and np.abs(image - 0.5).max() > 0.5 + _NOTICEABLY_OUTSIDE
    annotated(sample, bool(is_normalised), side).save(buffer := io.BytesIO(), format, quality=88)
    return buffer.getvalue()
