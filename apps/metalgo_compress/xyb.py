"""From sRGB to the XYB colour space of JPEG XL, with the offsets that SSIMULACRA2 gives it."""

import numpy as np
from numpy.typing import NDArray

from metalgo.compiled import vectorised

Floats = NDArray[np.float32]

_CODES = np.arange(256) / 255
_LIGHT = np.where(_CODES <= 0.04045, _CODES / 12.92, ((_CODES + 0.055) / 1.055) ** 2.4).astype(np.float32)
# How much red, green and blue light the long, medium and short cones absorb.
_CONES = np.array([[0.3, 0.622, 0.078], [0.23, 0.692, 0.078], [0.24342269, 0.20476744, 0.55180987]], "f4")
_BIAS = np.float32(0.0037930733)
# X, Y and B as weights on the three cones' responses, and an offset.
_OPPONENTS = np.array([[7, -7, 0, 0.42], [0.5, 0.5, 0, 0.01 - np.cbrt(_BIAS)], [-0.5, -0.5, 1, 0.55]], "f4")


def linearise(pixels: NDArray[np.uint8]) -> Floats:
    """Turn sRGB of shape (rows, columns, 1 or 3) into planes of linear light, (1 or 3, rows, columns)."""
    pixels = np.ascontiguousarray(pixels).view()
    pixels.flags.writeable = False  # one compiled signature, wherever the pixels came from
    linear = np.empty((pixels.shape[2], *pixels.shape[:2]), np.float32)
    _look_up(pixels, linear)
    return linear


@vectorised
def _look_up(pixels: NDArray[np.uint8], linear: Floats) -> None:
    for y in range(pixels.shape[0]):
        for channel in range(pixels.shape[2]):
            for x in range(pixels.shape[1]):
                linear[channel, y, x] = _LIGHT[pixels[y, x, channel]]


@vectorised
def halve(planes: Floats) -> Floats:
    """Average squares of four pixels, repeating the last row or column where it is odd."""
    channels, rows, columns = planes.shape
    halved = np.empty((channels, (rows + 1) // 2, (columns + 1) // 2), np.float32)
    for channel in range(channels):
        for y in range(halved.shape[1]):
            upper, lower = planes[channel, 2 * y], planes[channel, min(2 * y + 1, rows - 1)]
            out = halved[channel, y]
            out[-1] = (upper[-1] + lower[-1]) / 2
            for x in range(columns // 2):
                out[x] = (upper[2 * x] + upper[2 * x + 1] + lower[2 * x] + lower[2 * x + 1]) * np.float32(
                    0.25
                )
    return halved


@vectorised
def opponent_plane(linear: Floats, channel: int, start: int, stop: int) -> Floats:
    """Compute X, Y or B (`channel` 0, 1 or 2) for the rows of `linear` from `start` up to `stop`."""
    channels, rows, columns = linear.shape
    plane = np.empty((min(stop, rows) - start, columns), np.float32)
    for y in range(len(plane)):
        out = plane[y]
        out[:] = _OPPONENTS[channel, 3]
        red, green, blue = linear[0, start + y], linear[channels // 2, start + y], linear[-1, start + y]
        for cone in range(3):
            weight, r, g, b = _OPPONENTS[channel, cone], _CONES[cone, 0], _CONES[cone, 1], _CONES[cone, 2]
            if weight:
                for x in range(columns):
                    out[x] += weight * _cube_root(r * red[x] + g * green[x] + b * blue[x] + _BIAS)
    return plane


@vectorised
def _cube_root(value: np.float32) -> np.float32:
    """Refine a guess from the fourth root by a step of Halley's method; unlike `cbrt`, this runs in SIMD."""
    root = np.sqrt(np.sqrt(value))
    guess = np.float32(-0.0475) + root * (np.float32(0.7326) + root * np.float32(0.3168))
    cube = guess * guess * guess
    return np.float32(guess * (cube + value + value) / (cube + cube + value))
