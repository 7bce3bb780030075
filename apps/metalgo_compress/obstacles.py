"""The files that lie where outputs go, and which of them `--force` may replace."""

import os
import zipfile
from collections.abc import Mapping
from pathlib import Path, PurePosixPath

from metalgo.errors import InputError, UsageError
from metalgo_compress.archive import is_foreign_archive, member_name
from metalgo_compress.delivery import unfinished
from metalgo_compress.intake import SUFFIXES
from metalgo_compress.marks import is_marked
from metalgo_compress.original import Original
from metalgo_kit.guards import check_apart, check_outputs, check_replaceable, check_writable


def earlier_images(names: Mapping[Path, str], out: Path, *, force: bool) -> dict[Path, Path]:
    """The earlier outputs to replace, under any suffix, each with its input. Anything else is refused.

    What a killed run had already moved into place needs no `force`.
    """
    for folder in {(out / name).parent for name in names.values()}:
        check_writable(folder)
    found = {
        path: source
        for source, name in names.items()
        for suffix in dict.fromkeys((*SUFFIXES, source.suffix))
        if os.path.lexists(path := out / (name + suffix))
    }
    obstacles = {_identity(path): path for path in found}.values()  # a.jpg may also answer to a.JPG
    check_outputs(*obstacles, inputs=names, force=force or set(obstacles) <= unfinished(out))
    for path in obstacles:
        if not path.is_file() or not _is_output(path.read_bytes(), path.suffix, found[path]):
            raise UsageError(
                f"{path} is not an earlier output of {found[path]} as that is now, and --force replaces "
                "nothing else; remove it, or write elsewhere"
            )
    return {path: found[path] for path in obstacles}


def earlier_archive(path: Path, inputs: Mapping[Path, str], *, force: bool) -> dict[Path, None]:
    """The earlier archive to replace, if there is one. It must hold only outputs of these inputs."""
    check_apart([path], inputs)
    if is_foreign_archive(path):
        raise UsageError(f"{path} was made by another program, and is never replaced; write elsewhere")
    check_replaceable(path, force=force or path in unfinished(path.parent))
    if not os.path.lexists(path):
        return {}
    if not path.is_file() or not _holds_outputs(path, inputs):
        raise UsageError(
            f"{path} holds files that are not earlier outputs of these inputs, and --force replaces nothing "
            "else; remove it, or write elsewhere"
        )
    return {path: None}


def _identity(path: Path) -> tuple[int, int]:
    status = path.lstat()
    return status.st_dev, status.st_ino


def _is_output(data: bytes, suffix: str, source: Path) -> bool:
    """An output has the mark of its input, or is a copy of it, with or without its location."""
    try:
        return (
            is_marked(data, suffix, source)
            or data == source.read_bytes()
            or data == Original.open(source).unchanged()
        )
    except (InputError, OSError):
        return False


def _holds_outputs(path: Path, names: Mapping[Path, str]) -> bool:
    sources = {member_name(name): source for source, name in names.items()}
    with zipfile.ZipFile(path) as archive:
        return all(
            (source := sources.get(member.removesuffix(suffix := PurePosixPath(member).suffix))) is not None
            and _is_output(archive.read(member), suffix, source)
            for member in archive.namelist()
        )
