"""Rhythm: normal, atrial fibrillation or flutter, other or noisy, by window and for the record."""

from metalgo_ecg.rhythm.classification import Rhythm, classify
from metalgo_ecg.rhythm.evaluation import LAYOUT, compare_files, fit_files, labelled_records
from metalgo_ecg.rhythm.profiles import load_profile, set_up

__all__ = [
    "LAYOUT",
    "Rhythm",
    "classify",
    "compare_files",
    "fit_files",
    "labelled_records",
    "load_profile",
    "set_up",
]
