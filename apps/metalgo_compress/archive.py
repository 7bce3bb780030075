"""One zip for the whole set, whose size is known before it is written."""

import os
import zipfile
from collections.abc import Mapping, Sequence
from pathlib import Path

_SIGNATURE = b"metalgo"  # the archive's comment, by which a later run knows that it may replace it
_ENTRY, _END = 30 + 46, 22  # bytes of a member's two headers, and of the archive's last record
_ENTRY_64, _END_64 = 20 + 28, 56 + 20  # what Zip64 adds to them


def archive_path(out: Path) -> Path:
    """The archive that `out` names, or the one in the folder that it names."""
    return out if out.suffix.lower() == ".zip" and not out.is_dir() else out / "images.zip"


def archive_size(payload: int, names: Sequence[str]) -> int:
    """The bytes in an archive of `payload` bytes under these `names`; with Zip64, at most."""
    size = payload + _END + len(_SIGNATURE)
    size += sum(_ENTRY + 2 * len(member_name(name).encode()) for name in names)
    is_zip64 = size > 2**31 / 1.05 or len(names) >= 2**16 - 1  # as `zipfile` decides
    return size + is_zip64 * (_END_64 + _ENTRY_64 * len(names))


def write_archive(path: Path, files: Mapping[str, Path]) -> None:
    """Store `files` under their names. Images do not deflate, and stored sizes are known beforehand."""
    with zipfile.ZipFile(path, "w", strict_timestamps=False) as archive:
        archive.comment = _SIGNATURE
        for name, file in files.items():
            archive.write(file, member_name(name))


def is_foreign_archive(path: Path) -> bool:
    try:
        with zipfile.ZipFile(path) as archive:
            return archive.comment != _SIGNATURE
    except zipfile.BadZipFile:
        return True
    except OSError:
        return False


def member_name(name: str) -> str:
    """A zip's names are UTF-8, which a file's need not be."""
    return os.fsencode(name).decode(errors="backslashreplace").replace("\\x", "%")
