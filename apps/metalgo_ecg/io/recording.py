"""A recording, whatever its format: what is known of it, and its samples on demand."""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from metalgo.errors import InputError

Source = Callable[[int, int], NDArray[Any]]
"""Gives the samples from `start` to before `stop`, as (leads, samples) of any real type."""

MOST_LEADS = 256
_MOST_DAYS = 62
_SAMPLES_AT_ONCE = 12_000_000
_PROBE_SAMPLES = 16_384
_LARGEST_OFFSET = 2**14  # in typical deflections; float32 then still has ten bits for one
_LARGEST_EXPONENT = 9


@dataclass(frozen=True, eq=False)
class Recording:
    """The chosen leads of an ECG. `open_recording` and `as_recording` make one.

    Attributes
    ----------
    fs
        Samples a second.
    leads
        The name of each row that `read` returns.
    length
        Samples in a lead, the missing ones included.
    start
        When the first sample was taken, if the file tells.
    files
        Every file that is read, headers included.
    """

    fs: float
    leads: tuple[str, ...]
    length: int
    source: Source = field(repr=False)
    start: datetime | None = None
    files: tuple[Path, ...] = ()

    def __post_init__(self) -> None:
        if self.length <= 0:
            raise InputError("a recording needs at least one sample, and this has none; export it again")
        if (days := self.duration_s / 86_400) > _MOST_DAYS:
            raise InputError(f"a recording may last {_MOST_DAYS} days, and this lasts {days:,.0f}; split it")
        if len(self.leads) > MOST_LEADS:
            raise InputError(
                f"{MOST_LEADS} leads is the most, not {len(self.leads)}; choose some with --lead"
            )

    @property
    def duration_s(self) -> float:
        return self.length / self.fs

    @property
    def seconds_at_once(self) -> float:
        """The longest stretch that is sensible to hold in memory."""
        return max(_SAMPLES_AT_ONCE / (self.fs * len(self.leads)), 60)

    def read(self, start: int = 0, stop: int | None = None) -> NDArray[np.float32]:
        """Return a new array (leads, samples), NaN where samples are missing. Bounds act as in a slice.

        Values are in the source's own unit. Only where float32 would lose the waves is a lead shifted by
        a constant or scaled by a power of ten, the same for every stretch.
        """
        start, stop, _ = slice(start, stop).indices(self.length)
        if stop <= start:
            return np.empty((len(self.leads), 0), np.float32)
        samples = self.source(start, stop)
        with np.errstate(over="ignore"):
            if not np.can_cast(samples.dtype, np.float32):
                offset, scale = self._rescaling
                if offset.any() or (scale != 1).any():
                    samples = (samples - offset) / scale
            signal = np.array(samples, np.float32, order="C")
        signal[np.isinf(signal)] = np.nan
        return signal

    @cached_property
    def _rescaling(self) -> NDArray[np.float64]:
        """The offsets and the scales, each (leads, 1), judged from a few stretches."""
        starts = range(0, self.length, max(self.length // 3 + 1, _PROBE_SAMPLES))
        probe = np.hstack([self.source(at, min(at + _PROBE_SAMPLES, self.length))[:, ::7] for at in starts])
        return np.array([_offset_and_scale(lead) for lead in probe.astype(np.float64)]).T[:, :, None]


def _middle(values: NDArray[np.float64]) -> float:
    return float(np.partition(values, len(values) // 2)[len(values) // 2])


def _offset_and_scale(lead: NDArray[np.float64]) -> tuple[float, float]:
    known = lead[np.isfinite(lead)]
    level = _middle(known) if known.size else 0.0
    deflections = np.abs(known[known != level] - level)
    deflection = _middle(deflections) if deflections.size else 1.0
    exponent = round(np.log10(deflection))
    return (
        level if abs(level) > _LARGEST_OFFSET * deflection else 0.0,
        10.0**exponent if abs(exponent) > _LARGEST_EXPONENT else 1.0,
    )
