"""The table of a record's features. Those that are opened stay open for the next record."""

import re
from functools import partial
from typing import Any

from augment.core import codecs
from augment.formats.record import Record
from augment.formats.tfrecord.examples import describe_features, feature_bytes, feature_in_full
from augment.ui.components.base.component import Component, Event
from augment.ui.server.downloads import Offer
from augment.ui.state.workspace import Workspace

_FEATURES = Component("features", ("features/features.css",))
# More would make the page slow. Download has it all.
_MOST_CHARACTERS, _MOST_PICTURES, _MOST_PICTURE_BYTES = 100_000, 24, 5_000_000
_SHOWN_BY_BROWSERS = ("jpeg", "png", "gif", "bmp", "webp")


def show(space: Workspace, record: Record) -> None:
    opened = space.source_settings.open_features
    features = [
        {
            "key": key,
            "type": f"{feature['kind'] or 'none'}[{feature['length']}]",
            "preview": feature["preview"],
            "full": _in_full(record, key) if key in opened else None,
        }
        for key, feature in describe_features(record).items()
    ]
    _FEATURES.show({"features": features}, partial(_handle, space))


def _in_full(record: Record, key: str) -> dict[str, Any]:
    values = feature_bytes(record, key)
    are_pictures = values and all(codecs.image_format(value) in _SHOWN_BY_BROWSERS for value in values)
    if are_pictures and sum(map(len, values[:_MOST_PICTURES])) <= _MOST_PICTURE_BYTES:
        note = f"These are the first {_MOST_PICTURES}." * (len(values) > _MOST_PICTURES)
        return {"pictures": list(map(codecs.data_url, values[:_MOST_PICTURES])), "text": "", "note": note}
    text = ""
    for piece in feature_in_full(record, key):
        if len(text := text + piece) > _MOST_CHARACTERS:
            note = f"These are the first {_MOST_CHARACTERS:,} characters."
            return {"pictures": [], "text": text[:_MOST_CHARACTERS], "note": note}
    return {"pictures": [], "text": text, "note": ""}


def _handle(space: Workspace, event: Event) -> None:
    key, settings = str(event["key"]), space.source_settings
    if event["kind"] == "toggle":
        settings.open_features = sorted({*settings.open_features} ^ {key})
        return
    record, name = space.dataset.record(space.state.address), re.sub(r"[^A-Za-z0-9]+", "_", key)[:80]
    match feature_bytes(record, key):
        case [only]:
            space.offer = Offer(f"{name}.{codecs.image_format(only) or 'bin'}", only)
        case _:
            space.offer = Offer(f"{name}.txt", "".join(feature_in_full(record, key)))
