"""Objects from the shapes that labelling tools draw. Points are y and x."""

import math
from collections.abc import Sequence

import numpy as np

from augment.core.arrays import Array
from augment.formats.image_files.annotated_image import Box, Corners

_ELLIPSE_VERTICES = 64


def from_xy(numbers: object) -> Array:
    """K×2 points, from pairs of x and y or from one flat list of them."""
    return np.array(numbers, np.float64).reshape(-1, 2)[:, ::-1]


def bounds_of(points: Array) -> Corners:
    (top, left), (bottom, right) = points.min(axis=0).tolist(), points.max(axis=0).tolist()
    return top, left, bottom, right


def outlined(pieces: Sequence[Array], name: str) -> Box:
    return Box(bounds_of(np.concatenate(pieces)), name, polygons=[piece for piece in pieces if len(piece) > 2])


def oriented(corners: Array, name: str) -> Box:
    return Box(bounds_of(corners), name, oriented=corners.reshape(4, 2))


def turned(corners: Corners, degrees: float, name: str, about: tuple[float, float] | None = None) -> Box:
    """A box in pixels, turned clockwise about its centre or another point."""
    if not degrees % 360:
        return Box(corners, name)
    top, left, bottom, right = corners
    points = np.array([(top, left), (top, right), (bottom, right), (bottom, left)])
    return oriented(_turn(points, degrees, about or points.mean(axis=0)), name)


def ellipse(centre: tuple[float, float], radii: tuple[float, float], degrees: float, name: str) -> Box:
    angles = np.linspace(0, 2 * np.pi, _ELLIPSE_VERTICES, endpoint=False)
    points = np.stack([np.sin(angles), np.cos(angles)], axis=1) * radii + centre
    return outlined([_turn(points, degrees, centre)], name)


def _turn(points: Array, degrees: float, about: Array | tuple[float, float]) -> Array:
    # Rounded, so that a quarter turn leaves a box on whole pixels.
    sine, cosine = (round(function(math.radians(degrees)), 15) for function in (math.sin, math.cos))
    return np.asarray((points - about) @ np.array([[cosine, -sine], [sine, cosine]]) + about)
