"""Finding the lines of text on a page."""

from typing import NamedTuple

import cv2
import numpy as np

from metalgo.arrays import Floats
from metalgo_ocr.ppocr import Grey, text_map

_FIRST_PIXELS, _MOST_PIXELS = 1.1e6, 7e6
_LEAST_CORE, _GOOD_CORE = 6.0, 9.0  # the thickness of a line's core, in the detector's pixels
_GROWTH = 1.6  # the detector marks lines shrunk by this much of their area over their perimeter


class Lines(NamedTuple):
    """`corners` is (n, 4, 2), clockwise from the top left. `skew` is the lines' clockwise tilt in degrees."""

    corners: Floats
    scores: Floats
    skew: float
    sideways: bool


def detect_lines(grey: Grey) -> Lines:
    """Look at about a megapixel, which is quick and suits ordinary type, and closer if the type is small."""
    scale, largest = min(np.sqrt(_FIRST_PIXELS / grey.size), 1.5), min(np.sqrt(_MOST_PIXELS / grey.size), 3)
    cores, scores = _cores(grey, scale)
    sides = _sides(cores)
    thickness = (
        _weighted_median(sides.min(axis=1), sides.max(axis=1)) * scale if cores else _GOOD_CORE * scale
    )
    if (
        thickness < _LEAST_CORE
        and (closer := min(scale * _GOOD_CORE / max(thickness, 1), largest)) > 1.2 * scale
    ):
        cores, scores = _cores(grey, closer)
        sides = _sides(cores)
    if not cores:
        return Lines(np.empty((0, 4, 2)), np.empty(0), 0, False)

    angles = np.array([_direction(core) for core in cores])
    weight = np.maximum(sides.max(axis=1) - 2 * sides.min(axis=1), 1e-3)
    upright = np.abs(angles) < 45
    skew = _weighted_median(np.where(upright, angles, 0), weight)
    # A short core has no direction of its own.
    is_long = sides.max(axis=1) > np.where(upright, 7, 12) * sides.min(axis=1)
    corners = [
        _grown(core, angle) for core, angle in zip(cores, np.where(is_long, angles, skew), strict=True)
    ]
    return Lines(
        np.array(corners), scores, skew, bool(weight[~upright].sum() > max(weight[upright].sum(), 20))
    )


def _cores(grey: Grey, scale: float) -> tuple[list[Floats], Floats]:
    """Return the outline of each line's core in the page's pixels, and its mean score."""
    chances = text_map(grey, scale)
    count, labels = cv2.connectedComponents((chances > 0.25).astype(np.uint8))
    mean = np.bincount(labels.ravel(), chances.ravel(), count) / np.bincount(
        labels.ravel(), minlength=count
    ).clip(1)
    outlines, _ = cv2.findContours((labels > 0).astype(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    cores, scores, to_page = [], [], np.array(grey.shape[::-1]) / chances.shape[::-1]
    for outline in outlines:
        points = outline[:, 0]
        if (score := mean[labels[points[0, 1], points[0, 0]]]) > 0.4 and np.ptp(points, axis=0).min() >= 1:
            pixel_corners = points[:, None] + np.array([[0, 0], [1, 0], [1, 1], [0, 1]])
            cores.append((pixel_corners.reshape(-1, 2) * to_page).astype(np.float32))
            scores.append(score)
    return cores, np.array(scores)


def _sides(cores: list[Floats]) -> Floats:
    return np.array([cv2.minAreaRect(core)[1] for core in cores]).reshape(-1, 2)


def _direction(core: Floats) -> float:
    """The clockwise angle of the long side, from -90 to 90 degrees."""
    _, (width, height), angle = cv2.minAreaRect(core)
    return float((angle + (90 if width < height else 0) + 90) % 180 - 90)


def rotation(degrees: float) -> Floats:
    """Rows are the unit vectors along and down a line that is tilted clockwise by `degrees`."""
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    return np.array([[cos, sin], [-sin, cos]])


def _grown(core: Floats, degrees: float) -> Floats:
    axes = rotation(degrees)
    low, high = (core @ axes.T).min(axis=0), (core @ axes.T).max(axis=0)
    margin = _GROWTH * (high - low).prod() / (2 * (high - low).sum())
    (left, top), (right, bottom) = low - margin, high + margin
    corners: Floats = np.array([[left, top], [right, top], [right, bottom], [left, bottom]]) @ axes
    return corners


def _weighted_median(values: Floats, weights: Floats) -> float:
    return float(np.quantile(values, 0.5, weights=weights, method="inverted_cdf"))
