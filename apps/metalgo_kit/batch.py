"""Processing many inputs into one folder, so that any run can be interrupted and finished later."""

import secrets
import shutil
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from metalgo_kit.exits import ExitStatus, explain
from metalgo_kit.fingerprints import digest_file, digest_input, digest_settings
from metalgo_kit.guards import check_apart, check_replaceable
from metalgo_kit.inputs import Input
from metalgo_kit.naming import output_names
from metalgo_kit.options import Common
from metalgo_kit.parallel import WorkerDied, as_completed
from metalgo_kit.parts import Parts, Shelf, Split, stock
from metalgo_kit.record import Entry, Record
from metalgo_kit.report import Block, render_blocks
from metalgo_kit.streams import held_warnings, plain
from metalgo_kit.tables import Cell
from metalgo_kit.terminal import with_progress

SUMMARY = "summary.csv"


@dataclass(frozen=True)
class Job:
    """One input to process. Blocks are worth making only if `wants_report`."""

    path: Path
    drafts: Path
    wants_report: bool
    parts: Parts = field(default_factory=Parts)

    def output(self, suffix: str) -> Path:
        """Where to write what becomes `NAME + suffix`. The file's own name is plain ASCII."""
        return self.drafts / f"output{suffix}"


@dataclass(frozen=True)
class Result:
    """What an input gave: its main figures for the summary, its part of the report, and any warnings.

    A `shortfall` says what is missing. The input then fails, but its outputs stay: name them as incomplete.
    """

    figures: Mapping[str, Cell]
    blocks: Sequence[Block] = ()
    warnings: Sequence[str] = ()
    shortfall: str = ""


@dataclass(frozen=True, kw_only=True)
class Batch:
    """What an app does with each input.

    `process` must be picklable, and may write an output for each of `suffixes`. `settings` holds all else
    that the outputs depend on, as JSON values, dataclasses and paths of files, which count by content.
    `companions` names the other files that an input consists of. `overview` opens the report, from every
    input's figures. `headline` names the figures to show, if the summary has too many for a screen.
    With a `split`, each input's parts are made first, and `process` finds them in its job.
    """

    title: str
    process: Callable[[Job], Result]
    suffixes: Sequence[str]
    settings: Mapping[str, object] = field(default_factory=dict)
    companions: Callable[[Path], Iterable[Path]] = lambda path: ()
    headline: Sequence[str] = ()
    overview: Callable[[Mapping[Path, Mapping[str, Cell]]], Sequence[Block]] = lambda figures: ()
    split: Split | None = None


@dataclass(frozen=True)
class Done:
    entry: Entry
    skipped: bool


@dataclass(frozen=True)
class Failed:
    cause: str
    status: ExitStatus

    @classmethod
    def of(cls, error: BaseException) -> "Failed":
        # An option that does not suit one input is a failure of that input, not wrong usage.
        status = ExitStatus.of(error)
        return cls(explain(error), ExitStatus.FAILED if status is ExitStatus.USAGE else status)


Outcome = Done | Failed


def outcome_of(entry: Entry, *, skipped: bool) -> Outcome:
    return Failed(entry.shortfall, ExitStatus.FAILED) if entry.shortfall else Done(entry, skipped)


@dataclass(frozen=True)
class _Order:
    """An input to work on. If it is `done` already, only its part of the report is missing."""

    job: Job
    name: str
    fingerprint: str
    done: Done | None
    shelf: Shelf | None
    size: int


@dataclass(frozen=True)
class _Draft:
    entry: Entry
    files: dict[str, Path]
    section: str


def process_batch(
    batch: Batch, inputs: Sequence[Input], record: Record, common: Common, *, wants_report: bool
) -> Iterator[tuple[Path, Outcome]]:
    """Check that nothing is in the way, then yield each input's outcome once its outputs are in place."""
    settled, orders = _plan(batch, inputs, record, common, wants_report)
    yield from settled.items()
    shelves = [order.shelf for order in orders if order.shelf]
    for indices in stock(shelves, common) if shelves else [range(len(orders))]:
        yield from _finish(batch, [orders[index] for index in indices], record, common)


def _finish(
    batch: Batch, orders: Sequence[_Order], record: Record, common: Common
) -> Iterator[tuple[Path, Outcome]]:
    work = partial(_make_draft, batch.process, batch.suffixes)
    drafts = as_completed(
        work, orders, jobs=common.jobs, label=batch.title, quiet=common.quiet, size=lambda order: order.size
    )
    for index, draft in drafts:
        order = orders[index]
        outcome = _commit(order, draft, record)
        shutil.rmtree(order.job.drafts, ignore_errors=True)
        if order.shelf and isinstance(outcome, Done):
            order.shelf.clear()
        yield order.job.path, outcome


def _plan(
    batch: Batch, inputs: Sequence[Input], record: Record, common: Common, wants_report: bool
) -> tuple[dict[Path, Outcome], list[_Order]]:
    """Part the inputs that need no work, being done or unreadable, from those that do."""
    settings, read = digest_settings([batch.title, batch.suffixes, batch.settings])
    names = output_names(inputs, batch.suffixes, reserved=[SUMMARY])
    targets = {name: [record.folder / (name + suffix) for suffix in batch.suffixes] for name in names}
    settled: dict[Path, Outcome] = {}
    fingerprints = []
    named = zip((source.path for source in inputs), names, strict=True)
    for path, name in with_progress(named, len(inputs), "Checking inputs", quiet=common.quiet):
        read.append(path)
        try:
            companions = list(batch.companions(path))
            read += companions
            size = sum(file.stat().st_size for file in (path, *companions))
            fingerprints.append((path, name, digest_input([path, *companions], settings), size))
        except Exception as error:
            settled[path] = Failed.of(error)

    overviews = [record.folder / SUMMARY, *filter(None, [common.report])]
    check_apart([*overviews, *(target for files in targets.values() for target in files)], read)
    orders = []
    for path, name, fingerprint, size in fingerprints:
        done = _earlier_work(record, name, fingerprint, targets[name], force=common.force)
        if done and not (wants_report and record.section(name) is None):
            settled[path] = done
        else:
            job = Job(path, record.drafts / secrets.token_hex(8), wants_report)
            parts = record.parts_folder(name, fingerprint)
            shelf = Shelf(batch.split, path, parts) if batch.split else None
            orders.append(_Order(job, name, fingerprint, done, shelf, size))
    for overview in overviews:
        record.check_overview(overview, force=common.force)
    return settled, orders


def _earlier_work(
    record: Record, name: str, fingerprint: str, targets: Sequence[Path], *, force: bool
) -> Done | None:
    """Find an input done, or else check that its outputs can be written."""
    entry = record.entry(name)
    ours: set[Path] = set()
    if entry and entry.fingerprint == fingerprint and not force:
        ours = record.intact_files(entry)
        if len(ours) == len(entry.digests) and not entry.shortfall:
            return Done(entry, skipped=True)
    for target in targets:
        check_replaceable(target, force=force or target in ours)
    return None


def _make_draft(process: Callable[[Job], Result], suffixes: Sequence[str], order: _Order) -> _Draft | Failed:
    """Process one input out of sight. This step runs in a worker."""
    # Each attempt has its own folder: a worker that was given up for dead may still be writing.
    job = replace(order.job, drafts=order.job.drafts / secrets.token_hex(4))
    try:
        job.drafts.mkdir(parents=True)
        with held_warnings() as held:
            result = process(replace(job, parts=order.shelf.parts()) if order.shelf else job)
        files = {suffix: file for suffix in suffixes if (file := job.output(suffix)).exists()}
        digests = {suffix: digest_file(file) for suffix, file in files.items()}
        remarks = (text.removeprefix(f"{job.path}: ") for text in (*result.warnings, *held))
        figures, warnings = plain(result.figures), list(dict.fromkeys(remarks))
        entry = Entry(
            order.name, str(job.path), order.fingerprint, digests, figures, warnings, result.shortfall
        )
        return _Draft(entry, files, render_blocks(result.blocks) if job.wants_report else "")
    except (Exception, SystemExit) as error:
        return Failed.of(error)


def _commit(order: _Order, draft: _Draft | Failed | WorkerDied, record: Record) -> Outcome:
    if isinstance(draft, Failed):
        return draft
    if isinstance(draft, WorkerDied):
        return Failed.of(draft)
    try:
        if not order.done:
            record.commit(draft.entry, draft.files)
        if order.job.wants_report:
            record.keep_section(order.name, draft.section)
    except OSError as error:
        return Failed.of(error)
    return order.done or outcome_of(draft.entry, skipped=False)
