"""Putting a finished set in its place: all of it or none of it."""

import json
import os
import shutil
from collections.abc import Callable, Iterable, Mapping
from contextlib import ExitStack, suppress
from pathlib import Path

from metalgo.errors import UsageError
from metalgo_compress.staging import held, writing_in
from metalgo_kit.guards import check_replaceable

_HIDDEN, _TARGETS = ".metalgo-moving", "targets.json"


def deliver(
    files: Mapping[Path, Path | bytes], folder: Path, *, replacing: Callable[[], Iterable[Path]] = tuple
) -> None:
    """Write each target in `files`, all under `folder`, and remove the files that `replacing` names.

    Everything is first written to a hidden folder on the same disk, and then renamed. On any error or
    interruption the renaming is undone. Runs into one folder take turns, and `replacing` is asked only when
    the turn has come.
    """
    with ExitStack() as undo_folder:
        _make(folder, undo_folder)
        with held(folder / _HIDDEN) as hidden, ExitStack() as undo:
            replaced = list(replacing())
            with writing_in(folder):
                drafts = _draft(files, hidden)
            for index, earlier in enumerate(replaced):
                _move(earlier, hidden / f"old-{index}", undo)
            for target, draft in drafts.items():
                check_replaceable(target, force=True)
                if os.path.lexists(target):
                    raise UsageError(
                        f"{target} is in the way, so nothing was written; remove it, or write elsewhere"
                    )
                _move(draft, target, undo)
            undo.pop_all()
        undo_folder.pop_all()


def unfinished(folder: Path) -> set[Path]:
    """The targets of a delivery to `folder` that was killed part-way."""
    try:
        return {folder / name for name in json.loads((folder / _HIDDEN / _TARGETS).read_bytes())}
    except (OSError, ValueError, TypeError):
        return set()


def _draft(files: Mapping[Path, Path | bytes], hidden: Path) -> dict[Path, Path]:
    drafts = {target: hidden / f"new-{index}" for index, target in enumerate(files)}
    for target, content in files.items():
        if isinstance(content, bytes):
            drafts[target].write_bytes(content)
        else:
            shutil.copyfile(content, drafts[target])
    names = [target.relative_to(hidden.parent).as_posix() for target in files]
    (hidden / _TARGETS).write_text(json.dumps(names), "ascii")
    return drafts


def _make(folder: Path, undo: ExitStack) -> None:
    """Each step's undoing is noted before the step, so that no interruption falls between the two."""
    for missing in reversed([path for path in (folder, *folder.parents) if not path.exists()]):
        undo.callback(_if_possible, missing.rmdir)
        missing.mkdir(exist_ok=True)


def _move(source: Path, target: Path, undo: ExitStack) -> None:
    _make(target.parent, undo)
    undo.callback(_if_possible, lambda: source.exists() or target.replace(source))
    source.replace(target)


def _if_possible(step: Callable[[], object]) -> None:
    with suppress(OSError):
        step()
