"""What a decisioner knows about a candidate, besides the votes.

Everything is summed once for each primitive and each border between two, and then added up for candidates.
"""

import numpy as np
from scipy import sparse

from metalgo.arrays import Floats, Integers
from metalgo_seg.objects import network
from metalgo_seg.objects.candidates import Pool
from metalgo_seg.objects.contrast import grey
from metalgo_seg.scene import Scene

_SHAPE, _IMAGE, _NETWORK = 6, 7, 13  # columns


def describe(scene: Scene, pool: Pool) -> Floats:
    """Return a row for each candidate. What needs an image, or a prepared 2-D one, is NaN without it."""
    table = np.full((len(pool), _SHAPE + _IMAGE + _NETWORK), np.nan, np.float32)
    if len(pool):
        sums = _Sums(pool)
        columns = _shape(sums)
        if scene.image is not None:
            columns += _brightness(sums, grey(scene.image))
            if scene.diameter is not None and len(scene.shape) == 2:
                columns += _network(sums, [network.upright(scene), network.mirrored(scene)])
        table[:, : len(columns)] = np.column_stack(columns)
    return table


class _Sums:
    """Means over each candidate's pixels, and along its outline."""

    def __init__(self, pool: Pool) -> None:
        self.pool, shape, flat = pool, pool.primitives.shape, pool.primitives.ravel()
        used = np.bincount(pool.sets.indices, minlength=len(pool.sizes)) > 0
        self.pixels = np.flatnonzero(used[flat])
        self._owners = flat[self.pixels]
        self.places = [axis.astype(np.int32) for axis in np.unravel_index(self.pixels, shape)]
        self.centre = [self.mean(place) for place in self.places]
        here, there = [], []
        for axis, place in enumerate(self.places):
            stride = int(np.prod(shape[axis + 1 :]))
            for step, within in ((-stride, place > 0), (stride, place < shape[axis] - 1)):
                start = self.pixels[within]
                here.append(start[flat[start] != flat[start + step]])
                there.append(here[-1] + step)
        self.inner, self.outer = np.concatenate(here), np.concatenate(there)
        pairs = flat[self.inner].astype(np.int64) * len(used) + flat[self.outer]
        pairs, self._border = np.unique(pairs, return_inverse=True)
        own, other = (
            pool.sets
            @ sparse.csr_array(
                (np.ones(len(side), np.float32), (side, np.arange(len(side)))), (len(used), len(side))
            )
            for side in np.divmod(pairs, len(used))
        )
        self._outline = own - own * other  # the borders that lead out of each candidate
        self.perimeter = np.maximum(self._outline @ np.bincount(self._border), 1)

    def mean(self, values: Floats | Integers) -> Floats:
        """Average `values`, one for each of `pixels`."""
        totals = np.bincount(self._owners, values, len(self.pool.sizes))
        return np.asarray(self.pool.sets @ totals / self.pool.areas)

    def along(self, values: Floats) -> Floats:
        """Average `values`, one for each step from an `inner` to an `outer` pixel."""
        return np.asarray(self._outline @ np.bincount(self._border, values) / self.perimeter)

    def profile(self, plane: Floats) -> list[Floats]:
        """The mean and the spread inside, and the means just within and just beyond the outline."""
        flat = plane.ravel()
        mean = self.mean(inside := flat[self.pixels])
        spread = np.sqrt(np.maximum(self.mean(inside**2) - mean**2, 0))
        return [mean, spread, self.along(flat[self.inner]), self.along(flat[self.outer])]

    def relative(self, values: Floats) -> Floats:
        """Divide by the value of a typical candidate among the better supported."""
        support = self.pool.confidence.mean(axis=1)
        return values / max(float(np.median(values[support >= np.median(support)])), 1e-6)


def _shape(sums: _Sums) -> list[Floats]:
    areas, shape = sums.pool.areas, sums.pool.primitives.shape
    axes = list(zip(sums.places, sums.centre, strict=True))
    moments = np.array([[sums.mean(a.astype(float) * b) - ca * cb for a, ca in axes] for b, cb in axes]).T
    spreads = np.sqrt(np.maximum(np.linalg.eigvalsh(moments), 0) + 1 / 12)  # a pixel has extent too
    on_edge = np.any([(p == 0) | (p == n - 1) for p, n in zip(sums.places, shape, strict=True)], axis=0)
    surface = areas ** (1 - 1 / len(shape))
    return [
        areas,
        sums.relative(areas),
        spreads[:, 0] / spreads[:, -1],
        areas / spreads.prod(axis=1),  # greatest for an ellipse
        sums.perimeter / surface,
        sums.mean(on_edge) * areas / surface,
    ]


def _brightness(sums: _Sums, image: Floats) -> list[Floats]:
    mean, spread, within, beyond = sums.profile(image)
    level, step = mean + 0.01, within - beyond
    rise = mean - beyond
    return [
        sums.relative(mean),
        spread / level,
        within / level,
        beyond / level,
        step / level,
        sums.relative(step),
        rise,
    ]


def _network(sums: _Sums, views: list[network.Maps]) -> list[Floats]:
    def at_pixels(plane: int) -> Floats:
        mean: Floats = np.mean([view[plane].ravel()[sums.pixels] for view in views], axis=0, dtype=np.float32)
        return mean

    diameter = 2 * np.sqrt(sums.pool.areas / np.pi)
    headings = [at_pixels(network.DOWN), at_pixels(network.RIGHT)]
    drift = [sums.mean(heading) for heading in headings]
    inward = sum(
        centre * mean - sums.mean(heading * place)
        for heading, mean, place, centre in zip(headings, drift, sums.places, sums.centre, strict=True)
    )
    first, second = (view[network.DOWN : network.RIGHT + 1].reshape(2, -1)[:, sums.pixels] for view in views)
    return [
        *sums.profile(network.mean_plane(views, network.INSIDE)),
        *sums.profile(network.mean_plane(views, network.DEPTH)),
        sums.mean(at_pixels(network.SIZE)) - np.log2(diameter / network.UNIT_DIAMETER),
        np.hypot(*drift),  # headings cancel over a whole object, but not over a part
        inward / diameter,
        sums.mean(np.hypot(*headings)),
        sums.mean(np.abs(first.astype(np.float32) - second).sum(axis=0)),
    ]
