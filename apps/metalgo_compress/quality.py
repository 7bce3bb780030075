"""SSIMULACRA2, the perceptual score that steers compression.

The measure and its weights are Jon Sneyers's (Cloudinary, version 2.1). It compares two images in the XYB
colour space at six scales. 90 is visually lossless, 70 high quality, 50 medium and 30 low.

There are two departures. Planes whose weights are all under 0.01 are skipped, which saves much of the work.
And images with a side of 112 pixels or less keep all six scales: with fewer, the weights are read out of
step, and a ruined icon scores 75.
"""

from collections.abc import Iterator
from typing import NamedTuple, cast

import cv2
import numpy as np
from numpy.typing import NDArray

from metalgo.compiled import vectorised
from metalgo_compress.xyb import Floats, halve, linearise, opponent_plane

_SCALES = 6
# A row for each channel and scale: dissimilarity, artefacts and lost detail by the 1-norm, then the 4-norm.
_WEIGHTS = np.array([
    # X: red against green
    [0, 0.0007376607, 0, 0, 0.0007793482, 0],
    [0, 0.0004371156, 0, 1.104173, 0.0006628483, 0.0001523163],
    [0, 0.001640644, 0, 1.842246, 11.44117, 0],
    [0.0007989109, 0.0001768164, 0, 1.878759, 10.94907, 0],
    [0.0007289347, 0.9677937, 0, 0.0001400342, 0.9981767, 0.0003194976],
    [0.0004550992, 0, 0, 0.001364877, 0, 0],
    # Y: lightness
    [0, 0, 0, 7.46689, 0, 17.44583],
    [0.0006235602, 0, 0, 6.683678, 0.0003772441, 1.02789],
    [225.2052, 0, 0, 19.21324, 0.001140152, 0.001237756],
    [176.3932, 0, 0, 24.43301, 0.285208, 0.0004485437],
    [0, 0, 0, 34.77906, 44.83563, 0],
    [0, 0, 0, 0, 0, 0],
    # B: blue against yellow
    [0, 0.0008680557, 0, 0, 0, 0],
    [0, 0.0005313192, 0, 0.0001653381, 0, 0],
    [0, 0, 0, 0.0004179172, 0.001729083, 0],
    [0.002082701, 0, 0, 8.826983, 23.19243, 0],
    [95.10805, 0.9863978, 0.9834383, 0.001228641, 171.2667, 0.9807859],
    [0, 0, 0, 0.0005130065, 0, 0.0001085406],
]).reshape(3, _SCALES, 2, 3)  # fmt: skip
_MATTERS = _WEIGHTS.max(axis=(2, 3)) >= 0.01

# The impulse response of the reference program's recursive Gaussian, of sigma 1.5.
_HALF_KERNEL = [0.009414367, 0.03601111, 0.10933537, 0.21292859]
_KERNEL = np.array([*_HALF_KERNEL, 1 - 2 * sum(_HALF_KERNEL), *_HALF_KERNEL[::-1]], np.float32)
_RADIUS = len(_HALF_KERNEL)
_HALO = _RADIUS << (_SCALES - 1)  # full-size rows that the blur reaches at the coarsest scale
_STRIP_PIXELS = 3_000_000


class _Plane(NamedTuple):
    """One channel of a strip at one scale. Only `rows` count; the rest are there for the blur."""

    channel: int
    scale: int
    values: Floats
    rows: slice


class _Moments(NamedTuple):
    """A plane of the reference with its local mean and mean square."""

    values: Floats
    mean: Floats
    square: Floats


class Reference:
    """An original against which any number of versions can be scored.

    `pixels` is uint8 sRGB, of shape (rows, columns) or (rows, columns, 3). An image of up to three
    megapixels keeps its pyramid between calls; a larger one is scored in strips and keeps only its pixels.

    >>> pixels = np.random.default_rng(0).integers(0, 256, (64, 64, 3), dtype=np.uint8)
    >>> reference = Reference(pixels)
    >>> reference.score(pixels), reference.score(pixels // 2) < 30
    (100.0, True)
    """

    def __init__(self, pixels: NDArray[np.uint8]) -> None:
        self._pixels = _with_channels(pixels)
        rows, columns = self._size = pixels.shape[:2]
        self._areas = np.array([-(-rows >> scale) * -(-columns >> scale) for scale in range(_SCALES)])
        self._kept = list(self._moments()) if rows * columns <= _STRIP_PIXELS else None

    def score(self, distorted: NDArray[np.uint8]) -> float:
        """Score a version of the same size: 100 if it is identical, and below 0 if it is ruined."""
        if distorted.shape[:2] != self._size:
            raise ValueError(f"Images must have the same size, got {self._size} and {distorted.shape[:2]}.")
        sums = np.zeros_like(_WEIGHTS)
        planes = _planes(_with_channels(distorted))
        for original, (channel, scale, values, rows) in zip(
            self._kept or self._moments(), planes, strict=True
        ):
            difference = cv2.absdiff(original.values, values)
            if difference.any():
                gap = _blur(np.square(difference, out=difference))
                version = _Moments(values, _blur(values), _blur(values * values))
                sums[channel, scale] += _error_sums(*(each[rows] for each in (*original, *version, gap)))
        norms = sums / self._areas[:, None, None]
        norms[:, :, 1] **= 0.25
        error = 0.9562382616834844 * float((_WEIGHTS * norms).sum())
        error = 2.326765642916932 * error - 0.020884521182843837 * error**2 + 6.248496625763138e-5 * error**3
        return float(100 - 10 * error**0.6276336467831387)

    def _moments(self) -> Iterator[_Moments]:
        for plane in _planes(self._pixels):
            yield _Moments(plane.values, _blur(plane.values), _blur(plane.values * plane.values))


def _planes(pixels: NDArray[np.uint8]) -> Iterator[_Plane]:
    """Yield every plane that has weight, strip by strip."""
    rows, columns = pixels.shape[:2]
    height = (_STRIP_PIXELS // columns // _HALO + 1) * _HALO
    for top in range(0, rows, height):
        above = min(top, _HALO)
        linear = linearise(pixels[top - above : top + height + _HALO])
        for scale, channels in enumerate(_MATTERS.T):
            if scale:
                linear = halve(linear)
            margin = _RADIUS if top else 0
            start, stop = above >> scale, (above + height) >> scale
            for channel in np.flatnonzero(channels).tolist():
                values = opponent_plane(linear, channel, start - margin, stop + _RADIUS)
                yield _Plane(channel, scale, values, slice(margin, margin + stop - start))


def _with_channels(pixels: NDArray[np.uint8]) -> NDArray[np.uint8]:
    if pixels.dtype != np.uint8 or pixels.ndim < 2 or pixels.shape[2:] not in ((), (3,)) or not pixels.size:
        raise ValueError(f"Pixels must be uint8 grey or RGB, got {pixels.dtype} of shape {pixels.shape}.")
    return np.atleast_3d(pixels)


def _blur(plane: NDArray[np.generic]) -> Floats:
    blurred = cv2.sepFilter2D(cast(Floats, plane), -1, _KERNEL, _KERNEL, borderType=cv2.BORDER_CONSTANT)
    return cast(Floats, blurred)


@vectorised
def _error_sums(
    a: Floats, mean_a: Floats, square_a: Floats, b: Floats, mean_b: Floats, square_b: Floats, gap: Floats
) -> NDArray[np.float64]:
    """Sum dissimilarity, artefacts and lost detail, and their fourth powers, between planes `a` and `b`.

    `gap` is the local mean of (a - b)². It stands in for the covariance, which float32 would cancel to noise.
    """
    zero, one, stabiliser = np.float32(0), np.float32(1), np.float32(0.0009)
    sums = np.zeros((2, 3))
    for y in range(a.shape[0]):
        unlike1 = added1 = lost1 = unlike4 = added4 = lost4 = zero
        for x in range(a.shape[1]):
            ma, mb = mean_a[y, x], mean_b[y, x]
            shift = (ma - mb) * (ma - mb)
            spread = square_a[y, x] - ma * ma + square_b[y, x] - mb * mb + stabiliser
            unlike = max(shift + (one - shift) * (gap[y, x] - shift) / spread, zero)
            edge_a, edge_b = abs(a[y, x] - ma), abs(b[y, x] - mb)
            change = (edge_b - edge_a) / (one + edge_a)
            added, lost = max(change, zero), max(-change, zero)
            unlike1 += unlike
            added1 += added
            lost1 += lost
            unlike4 += (unlike * unlike) * (unlike * unlike)
            added4 += (added * added) * (added * added)
            lost4 += (lost * lost) * (lost * lost)
        for index, total in enumerate((unlike1, added1, lost1, unlike4, added4, lost4)):
            sums[index // 3, index % 3] += total
    return sums
