"""The matchers: engines that score each enrolled person, and then "unknown"."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
from scipy.special import softmax

from metalgo import engine
from metalgo.arrays import Floats
from metalgo_ecg.identity.templates import QRS, Template, unit

UNKNOWN = "unknown"
SHORT_BEATS = 8


@dataclass(frozen=True, eq=False)
class Probe:
    """A recording to identify, and what it is matched against.

    Attributes
    ----------
    gallery
        The templates of each enrolled person.
    metric
        The mean beat, above a matrix that shrinks what varies within a person.
    scales
        For each matcher, the log odds for a unit of closeness, and the closeness of "unknown".
    outside
        Another biometric's score for each person.
    """

    template: Template
    gallery: Sequence[Sequence[Template]]
    metric: Floats
    scales: Mapping[str, Sequence[float]]
    outside: Floats | None = None

    @cached_property
    def closeness(self) -> dict[str, Floats]:
        """By matcher, -log(1 - correlation) with each person's nearest template."""
        templates = [template for person in self.gallery for template in person]
        starts = np.cumsum([0, *map(len, self.gallery)])[:-1]
        return {
            name: -np.log(1.001 - np.maximum.reduceat(correlate(self, templates), starts))
            for name, correlate in CORRELATIONS.items()
        }


def _averages(templates: Sequence[Template]) -> Floats:
    return np.array([template.average for template in templates])


def _whole_beat(probe: Probe, templates: Sequence[Template]) -> Floats:
    return _averages(templates) @ probe.template.average


def _qrs(probe: Probe, templates: Sequence[Template]) -> Floats:
    return unit(_averages(templates)[:, QRS]) @ unit(probe.template.average[QRS])


def _nearest_beats(probe: Probe, templates: Sequence[Template]) -> Floats:
    return np.array([(probe.template.beats @ other.beats.T).max(axis=1).mean() for other in templates])


def _learned_metric(probe: Probe, templates: Sequence[Template]) -> Floats:
    points = unit((_averages([probe.template, *templates]) - probe.metric[0]) @ probe.metric[1:])
    correlations: Floats = points[1:] @ points[0]
    return correlations


CORRELATIONS: dict[str, Callable[[Probe, Sequence[Template]], Floats]] = {
    "whole-beat": _whole_beat,
    "qrs": _qrs,
    "nearest-beats": _nearest_beats,
    "learned-metric": _learned_metric,
}


def _scores(name: str, probe: Probe) -> Floats:
    slope, threshold = probe.scales[name]
    return np.asarray(softmax(slope * np.r_[probe.closeness[name], threshold]))


def _outside(probe: Probe) -> Floats:
    """The caller's scores, if any. They are neutral about "unknown", and a zero is no veto."""
    scores = np.ones(len(probe.gallery)) if probe.outside is None else probe.outside
    return np.asarray(np.r_[scores, scores.mean()] + 0.01 * scores.mean())


def _region(probe: Probe) -> str:
    if probe.outside is not None:
        return "outside scores"
    length = "short" if len(probe.template.beats) < SHORT_BEATS else "long"
    return f"{length}, {'noisy' if probe.template.noisy else 'clean'}"


MATCHERS = [engine(partial(_scores, name), name=name) for name in CORRELATIONS]
OUTSIDE = engine(_outside, name="outside")
REGION = engine(_region, name="region")
PARTS = [*MATCHERS, OUTSIDE, REGION]
