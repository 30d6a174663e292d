"""Finding the formats. A new folder needs no listing."""

import importlib
import pkgutil
from collections.abc import Callable

from augment import formats
from augment.formats.parts import Contents
from augment.storage.listing import Listing

_names = [module.name for module in pkgutil.iter_modules(formats.__path__) if module.ispkg]
_modules = [importlib.import_module(f"{formats.__name__}.{name}.reader") for name in _names]
READERS: list[Callable[[Listing], Contents | None]] = [m.read for m in sorted(_modules, key=lambda m: m.PRIORITY)]
