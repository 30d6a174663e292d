"""Browse, beside the thumbnails: the chosen record, its findings, where it came from, and every feature."""

from augment.checks.report import Report
from augment.core.errors import RecordError
from augment.core.wording import counted, sentence
from augment.datasets.description import describe_features, orientation
from augment.ui.components.figure import cards
from augment.ui.components.grid import grid
from augment.ui.components.text import text
from augment.ui.pages.browse import origin
from augment.ui.server.messages import for_page
from augment.ui.state.workspace import Workspace
from tfrecord_io import Example


def show(space: Workspace, report: Report | None) -> None:
    address = space.state.address
    try:
        example = space.dataset.example(address)
    except RecordError as error:
        text.error(error)
        return
    try:
        if space.has_pictures:
            grid.show([_card(space, example)], "chosen", layout="single")
    except RecordError as error:
        text.error(error)  # The findings would only say the same again.
    else:
        for finding in report.findings_at(address) if report else []:
            text.notice(sentence(for_page(finding.message)), "error" if finding.severity == "fault" else "info")
    origin.show(space)
    text.line(space.record_title(address))
    features = describe_features(example).items()
    text.table(
        ["Feature", "Type", "Values"],
        ((key, f"{f['kind'] or 'none'}[{f['length']}]", f["preview"]) for key, f in features),
    )


def _card(space: Workspace, example: Example) -> cards.Card:
    dataset, record = space.dataset, space.record()
    # Not `space.sample()`, which counts the records of all earlier files for the sake of its draws.
    card = cards.original_card(record, lambda: dataset.decode(example, record.address))
    notes = [f"{card['width']} wide, {card['height']} high, {counted(card['channels'], 'channel')}", card["shown"]]
    if dataset.schema.upright and (tag := orientation(dataset, example)) > 1:
        notes.append(f"turned upright by its EXIF tag {tag}")
    if dataset.schema.sequence:
        notes.append("first frame")
    return card | {"note": ", ".join(filter(None, notes))}
