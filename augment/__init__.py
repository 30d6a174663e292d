"""Augscope's library: open a dataset, load a pipeline, and call one on the other.

The names in `__all__` are public. The modules below this one are not, and change between releases.
"""

import lazy_loader

# The names are listed in __init__.pyi. Each is imported on first use, so a command with no kernels never loads Numba.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
