"""A bar that asks the server by itself. A fragment on a timer could race a change of page, and leave that blank."""

from typing import Any

from augment.jobs.background import BackgroundJob
from augment.ui.components.base.component import Component
from augment.ui.server.progress import KERNELS_LINK, link_to

_PROGRESS = Component("progress", ("progress/progress.css",))


def of_job(job: BackgroundJob[Any], title: str, unit: str = "records", total: int | None = None) -> None:
    data = {"link": link_to(job), "title": title, "unit": unit, "total": total}
    _PROGRESS.show(data, lambda _: job.cancel(), f"progress-{type(job.request).__name__}")


def of_compiling() -> None:
    title = "Compiling the image kernels. The first launch takes a few seconds longer than later ones."
    _PROGRESS.show({"link": KERNELS_LINK, "title": title})
