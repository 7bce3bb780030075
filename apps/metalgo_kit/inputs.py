"""Finding the inputs among the files and folders that a user names."""

import os
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path, PurePath, PurePosixPath

from metalgo.errors import UsageError
from metalgo_kit.exits import explain
from metalgo_kit.record import Record
from metalgo_kit.streams import warn

Accept = Callable[[Path], bool]


@dataclass(frozen=True)
class Input:
    """A file to process, and the `place` of its mirror image in an output folder."""

    path: Path
    place: PurePosixPath


def find_inputs(paths: Iterable[Path], accept: Accept, *, out: Path | None = None) -> list[Input]:
    """Each named file, and each file that `accept` takes under each named folder, once and in order.

    Hidden files are not inputs, nor is the output folder `out`. Where a named folder is `out` or lies in
    it, only what earlier runs wrote there is left out.
    """
    paths = list(paths)
    several_folders = len({path.resolve() for path in paths if path.is_dir()}) > 1
    written = Record(out.resolve()).written_files() if out else set()
    found: dict[Path, Input] = {}
    for path in paths:
        if path.is_dir():
            top = PurePosixPath(path.resolve().name if several_folders else "")
            for file in files_under(path, skip=out):
                if (location := _location(file)) not in written and _wanted(file, accept):
                    found.setdefault(location, Input(file, top.joinpath(*file.relative_to(path).parts)))
        elif path.is_file():
            found.setdefault(_location(path), Input(path, PurePosixPath(path.name)))
        else:
            raise UsageError(f"an input must be a file or a folder, and {path} is neither; check the name")
    if not found:
        named = ", ".join(map(str, paths)) or "the arguments"
        raise UsageError(f"found no input of a known kind in {named}; name the files themselves")
    return list(found.values())


def files_under(folder: Path, *, skip: Path | None = None) -> Iterator[Path]:
    """The files under `folder`, sorted, without hidden ones or the subfolder `skip`. Links are followed."""
    skipped = skip and skip.resolve()
    for parent, subfolders, names in os.walk(folder, onerror=lambda e: warn(explain(e)), followlinks=True):
        here = Path(parent)
        closed = {skipped, *(above.resolve() for above in (here, *here.parents))}  # a link upwards is a loop
        subfolders[:] = [name for name in _visible(subfolders) if (here / name).resolve() not in closed]
        yield from (here / name for name in _visible(names))


def stem(path: PurePath) -> str:
    """The name without its extension, which may be a double one such as `.nii.gz`."""
    return PurePosixPath(path.stem).stem if path.suffix.lower() == ".gz" else path.stem


def _visible(names: Iterable[str]) -> list[str]:
    return sorted(name for name in names if not name.startswith("."))


def _location(file: Path) -> Path:
    """One spelling of a file's path. Two links to one file remain two inputs."""
    return file.parent.resolve() / file.name


def _wanted(file: Path, accept: Accept) -> bool:
    """Broken links and unreadable files are kept, to fail by name. Reading a pipe would never end."""
    try:
        return (file.is_file() or not file.exists()) and accept(file)
    except OSError:
        return True
