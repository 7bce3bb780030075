"""Classifying the rhythm of a recording."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from metalgo import Profile, Run
from metalgo.arrays import Floats, Objects, objects
from metalgo_ecg.detection import Beats
from metalgo_ecg.io import Recording
from metalgo_ecg.marks import covered, joined
from metalgo_ecg.rhythm.engines import ENGINES, cases
from metalgo_ecg.rhythm.persistence import af_evidence, persistent
from metalgo_ecg.rhythm.profiles import shipped_profile
from metalgo_ecg.rhythm.spans import af_spans
from metalgo_ecg.rhythm.task import TASK
from metalgo_ecg.rhythm.windows import WHOLE_S, parts, window_edges

_NOTABLE_SHARE = 0.1  # of a long record's readable windows
_NOTABLE_AF_S = 360  # in a record of any length


@dataclass(frozen=True, eq=False)
class Rhythm:
    """The rhythm of a recording. Each label is normal, af, other or noisy.

    Attributes
    ----------
    label
        For the whole record.
    edges_s
        Where each window of about 30 s begins, and where the last ends.
    labels
        For each window.
    af
        (n, 2), the start and end in seconds of atrial fibrillation or flutter.
    ventricular
        The same for ventricular flutter or fibrillation, whose windows and record are other.
    opinions
        Each engine's own label for each window.
    """

    label: str
    edges_s: Floats = field(repr=False)
    labels: NDArray[np.str_] = field(repr=False)
    af: Floats
    ventricular: Floats
    opinions: Mapping[str, NDArray[np.str_]] = field(repr=False)


def classify(recording: Recording, beats: Beats, *, profile: Profile | None = None) -> Rhythm:
    """Label each window and the record. A window with under four beats in a row is noisy.

    A record of up to 65 s is judged whole. A longer one is af if it has six minutes of that. Otherwise it
    is noisy if most windows are, or af, or else other, if a tenth of its readable windows are. In a longer
    one, AF is decided from the engines' own odds of it over neighbouring windows, and the profile's default
    pattern labels the rest. A pause is other, not noisy.
    """
    profile, edges = profile or shipped_profile(), window_edges(recording.duration_s)
    tables, spans = [], []
    for part in parts(recording):
        tables.append(part.features(beats))
        spans.append(part.ventricular(profile.settings["ventricular"]))
    run = _run(np.concatenate(tables), recording, edges, profile)
    labels = _judge(run, profile, in_sequence=recording.duration_s > WHOLE_S)
    ventricular = joined(np.concatenate(spans))
    labels[(covered(edges, ventricular) > 0) | ((labels == "noisy") & (covered(edges, beats.quiet) > 0))] = (
        "other"
    )
    af = af_spans(edges, labels == "af", beats.times_s)
    if np.diff(af).sum() >= _NOTABLE_AF_S:
        label = "af"
    elif len(ventricular):
        label = "other"
    elif len(labels) > 1 and recording.duration_s <= WHOLE_S:
        ends = edges[[0, -1]]
        label = str(_judge(_run(part.features(beats, ends), recording, ends, profile), profile)[0])
    else:
        label = _prevailing(labels)
    opinions = {engine.name: _labels(run, run.ask(engine)) for engine in ENGINES}
    return Rhythm(label, edges, labels, af, ventricular, opinions)


def _run(features: Floats, recording: Recording, edges_s: Floats, profile: Profile) -> Run:
    return Run(cases(features, profile.settings["models"], recording, edges_s), TASK)


def _labels(run: Run, outputs: Objects) -> NDArray[np.str_]:
    too_few_beats = [np.isnan(case.features[0]) for case in run.items]
    return np.where(too_few_beats, "noisy", TASK.decisions(outputs).astype(str)).astype("U6")


def _judge(run: Run, profile: Profile, *, in_sequence: bool = False) -> NDArray[np.str_]:
    labels = _labels(run, objects(run.result(profile.settings["default"])))
    if in_sequence:
        readable = labels != "noisy"
        labels[labels == "af"] = "other"
        labels[readable & persistent(np.where(readable, af_evidence(run), 0))] = "af"
    return labels


def _prevailing(labels: NDArray[np.str_]) -> str:
    readable = labels[labels != "noisy"]
    if 2 * len(readable) < len(labels):
        return "noisy"
    return next((name for name in ("af", "other") if (readable == name).mean() >= _NOTABLE_SHARE), "normal")
