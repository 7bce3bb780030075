"""Putting a finished set in its place: all of it or none of it."""

import os
import shutil
import zipfile
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from metalgo.errors import UsageError
from metalgo_kit.guards import check_replaceable

SUFFIXES = (".jpg", ".jpeg", ".png", ".webp", ".avif", ".gif", ".tif", ".tiff", ".heic", ".heif")

_SIGNATURE = b"metalgo"  # the archive's comment, by which a later run knows that it may replace it
_ENTRY, _END = 30 + 46, 22  # bytes of a member's two headers, and of the archive's last record
_ENTRY_64, _END_64 = 20 + 28, 56 + 20  # what Zip64 adds to them


def archive_path(out: Path) -> Path:
    """The archive that `out` names, or the one in the folder that it names."""
    return out if out.suffix.lower() == ".zip" and not out.is_dir() else out / "images.zip"


def longest_suffix(source: Path) -> str:
    """The longest suffix that an input's output may get. A file that is copied keeps its own."""
    return max(*SUFFIXES, source.suffix, key=lambda suffix: len(member_name(suffix).encode()))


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


def deliver(files: Mapping[Path, Path | bytes], folder: Path, *, replacing: Iterable[Path] = ()) -> None:
    """Write each target in `files`, all under `folder`, and remove the files in `replacing`.

    Everything is first written to a hidden folder on the same disk, and then renamed. On any error or
    interruption the renaming is undone.
    """
    nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    with TemporaryDirectory(prefix=".metalgo-", dir=nearest) as hidden, ExitStack() as undo:
        drafts = {target: Path(hidden, f"new-{index}") for index, target in enumerate(files)}
        for target, content in files.items():
            if isinstance(content, bytes):
                drafts[target].write_bytes(content)
            else:
                shutil.copyfile(content, drafts[target])
        for index, earlier in enumerate(replacing):
            _move(earlier, Path(hidden, f"old-{index}"), undo)
        for target, draft in drafts.items():
            check_replaceable(target, force=True)
            if os.path.lexists(target):
                raise UsageError(
                    f"{target} is in the way, so nothing was written; remove it, or write elsewhere"
                )
            _move(draft, target, undo)
        undo.pop_all()


def _move(source: Path, target: Path, undo: ExitStack) -> None:
    """Each step's undoing is noted before the step, so that no interruption falls between the two."""
    for folder in reversed([folder for folder in target.parents if not folder.exists()]):
        undo.callback(_if_possible, folder.rmdir)
        folder.mkdir(exist_ok=True)
    undo.callback(_if_possible, lambda: target.rename(source))
    source.rename(target)


def _if_possible(step: Callable[[], object]) -> None:
    with suppress(OSError):
        step()


def member_name(name: str) -> str:
    """A zip's names are UTF-8, which a file's need not be."""
    return os.fsencode(name).decode(errors="backslashreplace").replace("\\x", "%")
