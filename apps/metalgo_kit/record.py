"""The hidden record in an output folder: which files were made there, and from what.

An entry is saved before its files move into place. So wherever a run is killed, each file is either
absent or known to be ours, and an entry counts as done only while all its files are intact.
"""

import json
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path

from metalgo.files import atomic_path
from metalgo_kit.fingerprints import digest_file, digest_text
from metalgo_kit.guards import check_replaceable, check_writable
from metalgo_kit.locks import locked
from metalgo_kit.tables import Cell


@dataclass(frozen=True)
class Entry:
    """What was made of one input. `digests` maps the suffix of each of its outputs to their content's.

    With a `shortfall`, which says what the outputs lack, the input is not done.
    """

    name: str
    source: str
    fingerprint: str
    digests: dict[str, str]
    figures: dict[str, Cell]
    warnings: list[str]
    shortfall: str = ""


class Record:
    """The record of `folder`. Reading needs no lock; to write, get it from `Record.open`."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._home = folder / ".metalgo"
        self.drafts = self._home / "drafts"

    @classmethod
    @contextmanager
    def open(cls, folder: Path) -> Iterator["Record"]:
        """Hold the folder, waiting for any other run that does."""
        check_writable(folder)
        record = cls(folder)
        with locked(record._home / "lock", folder):
            shutil.rmtree(record.drafts, ignore_errors=True)  # a killed run's may be what fills the disk
            try:
                yield record
            finally:
                shutil.rmtree(record.drafts, ignore_errors=True)

    def entry(self, name: str) -> Entry | None:
        return _read_entry(self._page(name, ".json"))

    def entries(self) -> list[Entry]:
        return [entry for page in self._home.glob("*.json") if (entry := _read_entry(page))]

    def files(self, entry: Entry) -> dict[Path, str]:
        """The digest that each of the entry's outputs should have."""
        return {self.folder / (entry.name + suffix): digest for suffix, digest in entry.digests.items()}

    def intact_files(self, entry: Entry) -> set[Path]:
        return {path for path, digest in self.files(entry).items() if _holds(path, digest)}

    def written_files(self) -> set[Path]:
        """Where earlier runs have put their outputs and overviews."""
        outputs = {path for entry in self.entries() for path in self.files(entry)}
        return outputs | {path for path in self.folder.glob("*") if self._overview_page(path).exists()}

    def commit(self, entry: Entry, drafts: Mapping[str, Path]) -> None:
        """Move an input's finished drafts, by suffix, into place."""
        targets = {self.folder / (entry.name + suffix): draft for suffix, draft in drafts.items()}
        earlier = self.entry(entry.name)
        for path in {*targets, *(self.intact_files(earlier) if earlier else ())}:
            path.unlink(missing_ok=True)  # old and new outputs never stand side by side
        self._page(entry.name, ".html").unlink(missing_ok=True)
        _save(self._page(entry.name, ".json"), json.dumps(asdict(entry)))
        for target, draft in targets.items():
            target.parent.mkdir(parents=True, exist_ok=True)
            draft.replace(target)

    def parts_folder(self, name: str, fingerprint: str) -> Path:
        """Where an unfinished input's parts wait. Unlike drafts, they outlast a run."""
        return self._page(name, ".parts") / fingerprint[:32]

    def section(self, name: str) -> str | None:
        """The input's part of a report, as HTML, if a run has kept one."""
        page = self._page(name, ".html")
        return page.read_text(encoding="utf-8") if page.exists() else None

    def keep_section(self, name: str, html: str) -> None:
        _save(self._page(name, ".html"), html)

    def check_overview(self, path: Path, *, force: bool) -> None:
        """Guard a file about the whole folder, such as a report. Our own, unedited, may be replaced."""
        ours = path.is_file() and digest_file(path) in self._overview_digests(path)
        check_replaceable(path, force=force or ours)

    @contextmanager
    def writing_overview(self, path: Path) -> Iterator[Path]:
        """Yield a draft of an overview, which then replaces `path` and is remembered as our own."""
        with atomic_path(path) as draft:
            yield draft
            # Until the draft has moved, an earlier version may be the one in place.
            _save(
                self._overview_page(path), " ".join([digest_file(draft), *self._overview_digests(path)[:1]])
            )

    def _overview_digests(self, path: Path) -> list[str]:
        page = self._overview_page(path)
        return page.read_text(encoding="utf-8", errors="replace").split() if page.exists() else []

    def _overview_page(self, path: Path) -> Path:
        return self._page(path.name, ".overview")

    def _page(self, name: str, kind: str) -> Path:
        return self._home / (digest_text(name)[:32] + kind)


def _read_entry(page: Path) -> Entry | None:
    """A damaged entry counts as none, which leaves its files protected like any others."""
    try:
        return Entry(**json.loads(page.read_bytes()))
    except (FileNotFoundError, ValueError, TypeError):
        return None


def _holds(path: Path, digest: str) -> bool:
    return path.is_file() and digest_file(path) == digest


def _save(page: Path, text: str) -> None:
    with atomic_path(page) as draft:
        draft.write_text(text, encoding="utf-8", errors="backslashreplace")
