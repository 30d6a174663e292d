"""What an op can do: recolour the pixels, move them, change the annotations, or mix several pictures.

Effects work on C×H×W planes.
"""

from augment.core.arrays import Size
from augment.ops.effects.annotations import KeepBoxes, Refit, Swap
from augment.ops.effects.bend import Bend
from augment.ops.effects.carrier import Carrier, Move
from augment.ops.effects.color import Formula, Recolor
from augment.ops.effects.mix import Cover, Mix, Piece
from augment.ops.effects.moves import Fill, Mirror, Resample, Warp, Window, fitted, per_channel

Effect = Recolor | Move | KeepBoxes | Refit | Swap | Mix


def pads(effect: Effect, before: Size) -> bool:
    """Whether it may bring in pixels from outside a picture of this size."""
    if isinstance(effect, Window):
        bottom, right = effect.top + effect.size[0], effect.left + effect.size[1]
        return min(effect.top, effect.left) < 0 or bottom > before[0] or right > before[1]
    return isinstance(effect, Warp | Bend) or (isinstance(effect, Mix) and effect.size != before)


__all__ = [
    "Bend",
    "Carrier",
    "Cover",
    "Effect",
    "Fill",
    "Formula",
    "KeepBoxes",
    "Mirror",
    "Mix",
    "Move",
    "Piece",
    "Recolor",
    "Refit",
    "Resample",
    "Swap",
    "Warp",
    "Window",
    "fitted",
    "pads",
    "per_channel",
]
