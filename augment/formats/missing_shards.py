"""The shards that a set's names promise, and that are not there."""

from itertools import islice

from augment.core.findings import Finding
from augment.storage.files import File
from augment.storage.listing import Listing
from tfrecord_io.shards import missing_shards

_MOST_MISSING = 10_000


def missing_among(files: list[File], listing: Listing) -> list[Finding]:
    """One shard that was asked for by its own path is meant to be alone."""
    if not (listing.whole_folder or listing.counted or len(files) > 1):
        return []
    present = {file.name for file in listing.beside}
    absent = (name for name in missing_shards(file.name for file in files) if name not in present)
    reason = (
        "this shard is missing, so the records after it are numbered, and drawn, differently. "
        "Fetch it again, or finish the job that writes it."
    )
    return [Finding("missing_shard", f"{listing.root}/{name}", None, reason) for name in islice(absent, _MOST_MISSING)]
