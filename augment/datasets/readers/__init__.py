"""One module for each format, with `read(listing)`, which returns None for what is not its own.

Readers are asked in the order of their `PRIORITY`, lowest first. A new file here needs no listing.
"""

import importlib
import pkgutil
from collections.abc import Callable

from augment.datasets.listing import Listing
from augment.datasets.parts import Contents

_modules = [importlib.import_module(f"{__name__}.{module.name}") for module in pkgutil.iter_modules(__path__)]
READERS: list[Callable[[Listing], Contents | None]] = [m.read for m in sorted(_modules, key=lambda m: m.PRIORITY)]
