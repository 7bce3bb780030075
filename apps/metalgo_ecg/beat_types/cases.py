"""Labelled beats: the app's own detections, with the classes of the annotations that they match."""

import numpy as np
from numpy.typing import NDArray

from metalgo_ecg.beat_types.features import LEADS, WIDTH, describe
from metalgo_ecg.conditioning import Signal
from metalgo_ecg.detection import find_beats
from metalgo_ecg.io import Annotations, Recording
from metalgo_ecg.marks import within
from metalgo_ecg.matching import match
from metalgo_ecg.profiles import Setup

_SYMBOLS = {"S": "AaJS", "V": "VEr", "F": "F", "Q": "/fQ?"}
AAMI = {symbol: name for name, symbols in _SYMBOLS.items() for symbol in symbols}


def labelled_beats(recording: Recording, labels: Annotations) -> tuple[Signal, NDArray[np.str_]]:
    """Return features and true classes. A false beat is truly N, and a missed one has features of NaN.

    Engines call missed beats N, so both kinds count against the F1 of every other class.
    """
    labels.check_within(recording.duration_s, "the labels")
    beats = find_beats(recording, Setup.of(), None)
    counts, scored = ~within(beats.times_s, labels.unscored), ~within(labels.times_s, labels.unscored)
    classes = np.array([AAMI.get(symbol, "N") for symbol in labels.symbols[scored]], "U1")
    paired, detected = match(beats.times_s[counts], labels.times_s[scored])
    truths = np.full(len(paired), "N")
    truths[paired] = classes[detected]
    missed = np.full(((~detected).sum(), LEADS, WIDTH), np.nan, np.float32)
    return np.concatenate([describe(recording, beats)[counts], missed]), np.r_[truths, classes[~detected]]
