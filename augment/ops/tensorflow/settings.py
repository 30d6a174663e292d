"""A pipeline's settings, as generated code names them. Each generated module has its own values."""

from typing import Any

SEED = 0
MIN_VISIBLE = 0.0
MASK_FILL = 0
MASK_MAP: dict[int, int] = {}
FLIP_PAIRS: list[list[int]] = []
LAYERS: dict[str, dict[str, Any]] = {}
