"""The image ops. Each is one declaration; every module here is loaded, so a new file needs no listing."""

import importlib
import pkgutil

from augment.ops.declaration import OPS

for _module in pkgutil.iter_modules(__path__):
    importlib.import_module(f"{__name__}.{_module.name}")

__all__ = ["OPS"]
