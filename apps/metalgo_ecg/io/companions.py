"""Finding the files that belong to a WFDB record, without the cost of importing wfdb."""

from collections.abc import Mapping
from contextlib import suppress
from functools import lru_cache
from pathlib import Path


def beside(path: Path, name: str) -> Path | None:
    """Return the file `name` in the folder of `path`, even if its suffix has another letter case."""
    exact = path.parent / name
    if exact.is_file():
        return exact
    stem, dot, _ = name.rpartition(".")
    if dot and path.parent.is_dir():
        for other in _listing(path.parent.absolute(), path.parent.stat().st_mtime_ns).get(
            name.casefold(), ()
        ):
            if other.startswith(stem):
                return path.parent / other
    return None


def owning_header(path: Path) -> Path | None:
    """Return the header in the same folder that lists `path` as a signal file or as a segment."""
    if not path.parent.is_dir():
        return None
    owner = _owners(path.parent.absolute(), path.parent.stat().st_mtime_ns).get(path.name.casefold())
    return path.parent / owner if owner else None


def files_of(path: Path) -> list[Path]:
    """Return the other files that a recording consists of, as far as they exist."""
    if path.suffix.lower() != ".hea":
        return []
    files = [file for name in dict.fromkeys(_listed_files(path)) if (file := beside(path, name))]
    return [*files, *(part for file in files if file != path for part in files_of(file))]


# A search asks about every file of a folder, so the folder is read once for each time that it changes.
@lru_cache(maxsize=8)
def _listing(folder: Path, _changed_ns: int) -> Mapping[str, list[str]]:
    spellings: dict[str, list[str]] = {}
    for file in sorted(folder.iterdir()):
        spellings.setdefault(file.name.casefold(), []).append(file.name)
    return spellings


@lru_cache(maxsize=8)
def _owners(folder: Path, _changed_ns: int) -> Mapping[str, str]:
    owners: dict[str, str] = {}
    for header in sorted(folder.glob("[!.]*.[hH][eE][aA]")):
        with suppress(OSError):  # opening that record will report it
            for name in _listed_files(header):
                owners.setdefault(name.casefold(), header.name)
    return owners


def _listed_files(header: Path) -> list[str]:
    lines = map(str.split, header.read_text("utf-8-sig", errors="replace").splitlines())
    names = [fields[0] for fields in lines if fields and not fields[0].startswith("#")]
    has_segments = bool(names) and "/" in names[0]
    return [f"{name}.hea" if has_segments else name for name in names[1:]]
