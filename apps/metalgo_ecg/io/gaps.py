"""Putting NaN where a device dropped samples, so that later samples keep their time."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from metalgo.errors import InputError
from metalgo_ecg.io.recording import Source

_LONGEST_GAP_DAYS = 7


@dataclass(frozen=True, eq=False)
class Gaps:
    """`missing[k]` samples were dropped just before the stored sample `before[k]`, in rising order."""

    before: NDArray[np.int64]
    missing: NDArray[np.int64]

    @classmethod
    def none(cls) -> Self:
        return cls(np.empty(0, np.int64), np.empty(0, np.int64))

    def between(self, first: float, stop: float) -> "Gaps":
        """Those before the stored samples from `first` to before `stop`."""
        kept = (self.before >= first) & (self.before < stop)
        return Gaps(self.before[kept], self.missing[kept])

    def positions(self, stored: NDArray[np.int64]) -> NDArray[np.int64]:
        """Return where stored samples lie once the gaps are opened."""
        shifts: NDArray[np.int64] = np.r_[0, self.missing.cumsum()]
        return stored + shifts[np.searchsorted(self.before, stored, "right")]

    def open_in(self, source: Source, length: int, fs: float) -> tuple[Source, int]:
        """Return `source` with the gaps opened, and its new length. The gaps themselves take no memory."""
        if not self.before.size:
            return source, length
        if (days := self.missing.max() / fs / 86_400) > _LONGEST_GAP_DAYS:
            raise InputError(
                f"a gap may last {_LONGEST_GAP_DAYS} days, but the time jumps by {days:,.1f} days after "
                f"{self.before[self.missing.argmax()]:,} samples; correct it, or split the file there"
            )
        firsts = np.r_[0, self.before]
        runs = _Runs(source, firsts, np.diff(firsts, append=length), self.positions(firsts))
        return runs, length + int(self.missing.sum())


@dataclass(frozen=True, eq=False)
class _Runs:
    source: Source
    firsts: NDArray[np.int64]
    lengths: NDArray[np.int64]
    positions: NDArray[np.int64]

    def __call__(self, start: int, stop: int) -> NDArray[Any]:
        wanted = np.arange(start, stop)
        run = np.searchsorted(self.positions, wanted, "right") - 1
        depth = wanted - self.positions[run]
        stored = self.firsts[run] + np.minimum(depth, self.lengths[run] - 1)
        samples = self.source(int(stored[0]), int(stored[-1]) + 1)[:, stored - stored[0]]
        return np.where(depth < self.lengths[run], samples, np.nan)
