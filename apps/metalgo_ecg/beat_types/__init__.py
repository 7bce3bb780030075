"""Beat types: the AAMI classes N, S, V, F and Q."""

from metalgo_ecg.beat_types.evaluation import LAYOUT, compare_files, fit_files
from metalgo_ecg.beat_types.systems import classify, load_profile

__all__ = ["LAYOUT", "classify", "compare_files", "fit_files", "load_profile"]
