"""Searching folders: which files are recordings, and where their labels are."""

import re
from pathlib import Path

from metalgo.files import StrPath
from metalgo_ecg.io.companions import beside, files_of, owning_header
from metalgo_ecg.io.formats import RECORDING_SUFFIXES, main_file

_LABEL_SUFFIXES = (".atr", ".truth.csv")
_NOT_RECORDINGS = re.compile(
    r"\..*|.*\.(beats|truth|hrv)\.csv|.*\.rr\.txt|(summary|labels|reference)\.csv|(readme|licen[cs]e)(\W.*)?"
    r"|(records(-.*)?|annotators|(sha\d+|md5)sums)\.txt",
    re.IGNORECASE | re.DOTALL,
)


def is_recording(path: StrPath) -> bool:
    """Tell whether a file found in a folder is an input, rather than a companion, labels or our output."""
    path = Path(path)
    return (
        path.suffix.lower() in RECORDING_SUFFIXES
        and not _NOT_RECORDINGS.fullmatch(path.name)
        and path.is_file()
        and owning_header(path) is None
    )


def find_labels(record_path: StrPath) -> Path | None:
    """Return `NAME.atr`, else `NAME.truth.csv`, beside a recording. NAME may keep the recording's suffix."""
    record = main_file(Path(record_path))
    # The full name goes first, so that `a.csv` and `a.edf` can each have their own labels.
    names = (stem + suffix for stem in (record.name, record.stem) for suffix in _LABEL_SUFFIXES)
    return next(filter(None, (beside(record, name) for name in names)), None)


def recording_files(path: Path) -> list[Path]:
    """Return every file of the recording that `path` names, without opening its signal."""
    header = main_file(path)
    return [header, *files_of(header)]
