"""Classifying the rhythm of a recording."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from metalgo import Profile, Run
from metalgo.arrays import Floats
from metalgo_ecg.detection import Beats
from metalgo_ecg.io import Recording
from metalgo_ecg.rhythm.engines import Case
from metalgo_ecg.rhythm.persistence import af_evidence, persistent
from metalgo_ecg.rhythm.profiles import shipped_profile
from metalgo_ecg.rhythm.spans import af_spans, joined, overlaps
from metalgo_ecg.rhythm.task import TASK
from metalgo_ecg.rhythm.ventricular import ventricular_spans
from metalgo_ecg.rhythm.windows import WHOLE_S, parts, window_edges

_NOTABLE_SHARE = 0.1  # of a long record's readable windows


@dataclass(frozen=True, eq=False)
class Rhythm:
    """The rhythm of a recording. Each label is normal, af, other or noisy.

    Attributes:
        label: for the whole record.
        edges_s: where each window of about 30 s begins, and where the last ends.
        labels: for each window.
        af: (n, 2), the start and end in seconds of atrial fibrillation or flutter.
        ventricular: the same for ventricular flutter or fibrillation, whose windows and record are other.
    """

    label: str
    edges_s: Floats = field(repr=False)
    labels: NDArray[np.str_] = field(repr=False)
    af: Floats
    ventricular: Floats


def classify(recording: Recording, beats: Beats, *, profile: Profile | None = None) -> Rhythm:
    """Label each window and the record. A window with under four beats in a row is noisy.

    A record of up to 65 s is judged whole. A longer one is noisy if most windows are, and otherwise af, or
    else other, if a tenth of its readable windows are. In a longer one, AF is decided from the engines' own
    odds of it over neighbouring windows, and the profile's default pattern labels the rest.
    """
    profile, edges = profile or shipped_profile(), window_edges(recording.duration_s)
    tables, spans = [], []
    for part in parts(recording):
        tables.append(part.features(beats))
        found = ventricular_spans(part.signal, profile.settings["ventricular"]) + part.origin_s
        found = np.clip(found, part.edges_s[0], part.edges_s[-1])
        spans.append(found[found[:, 1] > found[:, 0]])
    labels = _judge(np.concatenate(tables), profile, in_sequence=recording.duration_s > WHOLE_S)
    ventricular = joined(np.concatenate(spans))
    labels[overlaps(edges, ventricular)] = "other"
    if len(ventricular):
        label = "other"
    elif len(labels) > 1 and recording.duration_s <= WHOLE_S:
        label = str(_judge(part.features(beats, edges[[0, -1]]), profile)[0])
    else:
        label = _prevailing(labels)
    return Rhythm(label, edges, labels, af_spans(edges, labels == "af", beats.times_s), ventricular)


def _judge(features: Floats, profile: Profile, *, in_sequence: bool = False) -> NDArray[np.str_]:
    run = Run([Case(row, profile.settings["models"]) for row in features], TASK)
    labels = TASK.decisions(run.ask(profile.settings["default"])).astype(str)
    labels = np.where(np.isnan(features[:, 0]), "noisy", labels).astype("U6")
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
