"""Opening a recording with the reader for its format."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from metalgo.errors import InputError
from metalgo.files import StrPath
from metalgo_ecg.io.channels import Leads
from metalgo_ecg.io.companions import beside, owning_header
from metalgo_ecg.io.edf import open_edf
from metalgo_ecg.io.exports import open_text
from metalgo_ecg.io.rates import agree, check_given_rate
from metalgo_ecg.io.recording import Recording
from metalgo_ecg.io.variables import open_matlab, open_numpy
from metalgo_ecg.io.wfdb_records import open_wfdb
from metalgo_kit.failures import reading, require_content

_READERS: dict[str, Callable[[Path, float | None, Leads], Recording]] = {
    ".hea": open_wfdb,
    ".edf": open_edf,
    ".bdf": open_edf,
    ".csv": open_text,
    ".tsv": open_text,
    ".txt": open_text,
    ".npy": open_numpy,
    ".npz": open_numpy,
    ".mat": open_matlab,
}
RECORDING_SUFFIXES = tuple(_READERS)


def open_recording(path: StrPath, *, fs: float | None = None, leads: Leads = None) -> Recording:
    """Open a WFDB, EDF, BDF, text, NumPy or MATLAB recording.

    Parameters
    ----------
    path
        The file. A WFDB record may also be named without a suffix, or by its signal file.
    fs
        Samples a second, for a file that does not tell. A file that does keeps its own rate, with a warning
        if the two differ.
    leads
        Names in any letter case, or indices from 0. By default, all ECG channels.
    """
    given = None if fs is None else check_given_rate(fs)
    with reading(Path(path)):
        file = main_file(Path(path))
    with reading(file):
        require_content(file)
        if (reader := _READERS.get(file.suffix.lower())) is None:
            raise InputError(
                f"a recording is one of {', '.join(RECORDING_SUFFIXES)}, or a signal file with a WFDB "
                "header (.hea) beside it; convert or rename this file"
            )
        recording = reader(file, given, leads)
    if given is not None and not agree(given, recording.fs):
        warnings.warn(f"{file}: using the file's own rate, {recording.fs:g} Hz, not {given:g}", stacklevel=2)
    return recording


@dataclass(frozen=True)
class Reading:
    """How recordings are opened."""

    fs: float | None = None
    leads: Leads = None

    def open(self, path: Path) -> Recording:
        return open_recording(path, fs=self.fs, leads=self.leads or None)


def main_file(path: Path) -> Path:
    """Return the header if `path` stands for a WFDB record, else `path`."""
    suffix = path.suffix.lower()
    if suffix in _READERS and suffix != ".mat" and path.is_file():
        return path
    header = beside(path, f"{path.name}.hea")
    if header is None and path.is_file():
        header = (beside(path, f"{path.stem}.hea") if suffix == ".dat" else None) or owning_header(path)
    return header or path
