"""Voting over beats that other tools have found."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from metalgo import Failure, InputError, Run, UsageError, WeightedVoting
from metalgo.arrays import Floats
from metalgo.engines import reciting
from metalgo.files import StrPath
from metalgo_ecg.candidates import SAME_BEAT_S
from metalgo_ecg.io import Annotations, read_annotations
from metalgo_ecg.marks import Marks, nearest, spaced
from metalgo_ecg.task import BeatTask

_LONGEST_LAG_S = 0.2
_FEWEST_TO_JUDGE = 10


@dataclass(frozen=True, eq=False)
class Fused:
    """The beats that won, with their share of the vote and their voters' commonest WFDB symbol.

    For each source, `counts` has its number of beats, and `lags_s` how late it marks them against the middle
    source. `fs` is the first known rate.
    """

    times_s: Floats
    support: Floats
    symbols: NDArray[np.str_]
    counts: Sequence[int]
    lags_s: Floats
    fs: float | None


def fuse(
    sources: Sequence[StrPath | Annotations],
    *,
    fs: float | None = None,
    weights: Sequence[float] | None = None,
) -> Fused:
    """Keep the beats that more than half of the sources mark, after taking off each source's steady lag.

    An even vote keeps a beat if the rhythm has room for it. `fs` is for files that count samples and do not
    tell their rate.
    """
    if len(sources) < 2:
        raise UsageError(f"A vote needs at least two annotation files; got {len(sources)}.")
    voters = [
        source if isinstance(source, Annotations) else read_annotations(source, fs=fs) for source in sources
    ]
    _refuse_milliseconds(sources, voters)
    lags = _lags([voter.times_s for voter in voters])
    marked = [voter.times_s - lag for voter, lag in zip(voters, lags, strict=True)]
    span = -1.0, max(times.max(initial=0) for times in marked) + 1
    members = [reciting(str(number), [Marks.certain(times)]) for number, times in enumerate(marked)]
    weights = [1.0] * len(voters) if weights is None else weights
    (marks,) = Run([span], BeatTask()).result(WeightedVoting(members, weights=weights))
    marks = marks.where(marks.confidence > 0.5)
    times, support = marks.where(spaced(*marks))

    typists = [
        reciting(str(n), _symbols_at(times, marked[n], voter.symbols)) for n, voter in enumerate(voters)
    ]
    symbols = np.array(Run(times).result(WeightedVoting(typists, weights=weights)), str)
    rate = next((voter.fs for voter in voters if voter.fs), fs)
    return Fused(
        np.maximum(times, 0), support.round(2), symbols, [len(times) for times in marked], lags, rate
    )


def _refuse_milliseconds(sources: Sequence[StrPath | Annotations], voters: Sequence[Annotations]) -> None:
    """A list that agrees with another only when its samples are taken for milliseconds was misread."""

    def agreement(times: Floats, voter: Annotations) -> float:
        others = [other.times_s for other in voters if other is not voter and len(other.times_s)]
        near = (np.abs(times - other[nearest(times, other)]) <= SAME_BEAT_S for other in others)
        return max((float(matched.mean()) for matched in near), default=0)

    for source, voter in zip(sources, voters, strict=True):
        if isinstance(source, Annotations) or not voter.fs or len(times := voter.times_s) < _FEWEST_TO_JUDGE:
            continue
        if agreement(times, voter) < 0.5 and agreement(times * voter.fs / 1000, voter) > 0.9:
            raise InputError(
                f"{source}: its beats agree with the others as milliseconds, not as samples at "
                f"{voter.fs:g} Hz; add a first line that names the column time_ms"
            )


def _symbols_at(times: Floats, marked: Floats, symbols: NDArray[np.str_]) -> list[str | Failure]:
    silent = Failure("source", "it has no beat here")
    if not len(marked):
        return [silent] * len(times)
    closest = nearest(times, marked)
    near = np.abs(marked[closest] - times) <= 2 * SAME_BEAT_S
    return [
        symbol if is_near else silent for symbol, is_near in zip(symbols[closest].tolist(), near, strict=True)
    ]


def _lags(marked: Sequence[Floats]) -> Floats:
    def lag(times: Floats, reference: Floats) -> float:
        offsets = times - reference[nearest(times, reference)] if len(reference) else np.empty(0)
        near = offsets[np.abs(offsets) < _LONGEST_LAG_S]
        return float(np.median(near)) if len(near) else 0.0

    return np.array([np.median([lag(times, reference) for reference in marked]) for times in marked])
