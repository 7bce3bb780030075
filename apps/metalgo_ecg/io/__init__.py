"""Reading recordings and beat annotations, and writing annotations. See `docs/ecg-files.md`."""

from metalgo_ecg.io.annotations import Annotations, read_annotations, write_qrs
from metalgo_ecg.io.arrays import as_recording
from metalgo_ecg.io.folders import find_labels, is_recording, recording_files
from metalgo_ecg.io.formats import RECORDING_SUFFIXES, Reading, open_recording
from metalgo_ecg.io.recording import Recording

__all__ = [
    "RECORDING_SUFFIXES",
    "Annotations",
    "Reading",
    "Recording",
    "as_recording",
    "find_labels",
    "is_recording",
    "open_recording",
    "read_annotations",
    "recording_files",
    "write_qrs",
]
