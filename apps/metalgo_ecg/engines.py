"""The beat detectors. Each gives `Marks` for every window, and treats neighbouring windows as one stretch."""

from __future__ import annotations

import warnings
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, partial
from importlib import import_module, metadata
from typing import Any

import numpy as np

from metalgo.arrays import Floats
from metalgo.engines import Failure, attempt
from metalgo.inference import session
from metalgo.run import Batch, Run
from metalgo_ecg.conditioning import RATE
from metalgo_ecg.marks import NO_MARKS, Marks, split
from metalgo_ecg.networks import CONTEXT_S, SHIPPED, scan
from metalgo_ecg.strips import MARGIN_S, Stretch, stretches

_RUN_IN_S = 4


@dataclass(frozen=True)
class Detector(ABC):
    name: str

    @abstractmethod
    def detect(self, stretch: Stretch) -> Marks:
        """Mark the beats of a stretch and of its margins."""

    def __call__(self, items: Batch, run: Run) -> Iterator[Marks | Failure]:
        for stretch in stretches(items):
            marks, edges = attempt(self.name, self.detect, stretch), stretch.edges_s
            if isinstance(marks, Failure):
                yield from [marks] * (len(edges) - 1)
            else:
                yield from split(
                    marks, *np.searchsorted(marks.times_s, [edges[:-1] - MARGIN_S, edges[1:] + MARGIN_S])
                )


@dataclass(frozen=True)
class Network(Detector):
    description: str

    def prepare(self) -> None:
        session(SHIPPED / f"{self.name}.onnx")

    def detect(self, stretch: Stretch) -> Marks:
        strip = stretch.strip
        if self.name == "quick":  # it has surveyed the whole strip already
            return strip.quick_marks
        if _is_unusable(stretch):
            return NO_MARKS
        start, stop = stretch.seconds(MARGIN_S)
        curve = scan(
            strip.networks / f"{self.name}.onnx", strip.signal, start, stop, CONTEXT_S - MARGIN_S
        ).curve
        return strip.peaks(curve, start)


@dataclass(frozen=True)
class Classical(Detector):
    """A published detector, `find(module, signal)`, which marks beats `lag_s` late."""

    description: str
    module: str
    find: Callable[[Any, Floats], Any]
    lag_s: float

    @property
    def version(self) -> str:
        return f"{metadata.version(self.module.partition('.')[0])} {self.lag_s}"

    def prepare(self) -> None:
        _warm_up(self)

    def detect(self, stretch: Stretch) -> Marks:
        if _is_unusable(stretch):
            return NO_MARKS
        strip, (start, stop) = stretch.strip, stretch.seconds(CONTEXT_S + MARGIN_S)
        # Several detectors spend their first seconds learning, or fail on short signals.
        lead = np.pad(strip.best_lead[start * RATE : stop * RATE].astype(float), _RUN_IN_S * RATE, "reflect")
        times = self.samples(lead) / RATE - _RUN_IN_S - self.lag_s
        return strip.usable(
            Marks.certain(times[(times >= 0) & (times < stop - start)] + start + strip.origin_s)
        )

    def samples(self, lead: Floats) -> Floats:
        with warnings.catch_warnings(action="ignore"):
            return np.unique(np.asarray(self.find(import_module(self.module), lead), float))


@dataclass(frozen=True)
class Quality:
    """Gives each window its row of signal-quality features."""

    name: str = "quality"

    def __call__(self, items: Batch, run: Run) -> Iterator[Floats]:
        for strip, first, stop in stretches(items):
            yield from strip.quality[first:stop]


def _is_unusable(stretch: Stretch) -> bool:
    return bool(np.isnan(stretch.strip.quality[stretch.first : stretch.stop, 0]).all())


@cache
def _warm_up(detector: Classical) -> None:
    """Import and compile now, so that neither counts as the detector's time."""
    detector.samples(np.sin(np.arange(20 * RATE) * np.pi / RATE) ** 300)


def _sleepecg(sleepecg: Any, lead: Floats) -> Any:
    return sleepecg.detect_heartbeats(lead, RATE)


def _xqrs(processing: Any, lead: Floats) -> Any:
    return processing.xqrs_detect(lead, RATE, verbose=False)


def _gqrs(processing: Any, lead: Floats) -> Any:
    return processing.gqrs_detect(lead, RATE)


def _neurokit(method: str, neurokit: Any, lead: Floats) -> Any:
    cleaned = neurokit.ecg_clean(lead, RATE, method=method)
    return neurokit.ecg_findpeaks(cleaned, RATE, method=method)["ECG_R_Peaks"]


def _from_neurokit(name: str, method: str, description: str, lag_s: float) -> Classical:
    return Classical(name, f"{description}, from NeuroKit2", "neurokit2", partial(_neurokit, method), lag_s)


NETWORKS = (
    Network("recurrent", "our network with LSTM layers, which follows a rhythm through noise"),
    Network("deep", "our network with dilated convolutions"),
    Network("quick", "our smallest network"),
)
# Lags are measured on the MIT-BIH records that the networks learned from.
CLASSICAL = (
    Classical("xqrs", "XQRS, from wfdb", "wfdb.processing", _xqrs, 0.0),
    Classical("sleepecg", "SleepECG's form of Pan and Tompkins", "sleepecg", _sleepecg, 0.0),
    Classical("gqrs", "GQRS, from wfdb", "wfdb.processing", _gqrs, -0.035),
    _from_neurokit("neurokit", "neurokit", "the gradient detector", 0.0),
    _from_neurokit("pantompkins", "pantompkins1985", "Pan and Tompkins (1985)", 0.07),
    _from_neurokit("kalidas", "kalidas2017", "Kalidas and Tamil (2017)", -0.008),
    _from_neurokit("hamilton", "hamilton2002", "Hamilton (2002)", 0.05),
    _from_neurokit("elgendi", "elgendi2010", "Elgendi et al. (2010)", 0.05),
)
ENGINES: dict[str, Network | Classical] = {engine.name: engine for engine in (*NETWORKS, *CLASSICAL)}
QUALITY = Quality()
