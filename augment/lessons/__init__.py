"""The lessons of the Learn page. Each is one file; every module here is loaded, so a new one needs no listing."""

import importlib
import pkgutil

from augment.lessons.declaration import LESSONS

for _module in pkgutil.iter_modules(__path__):
    importlib.import_module(f"{__name__}.{_module.name}")

__all__ = ["LESSONS"]
