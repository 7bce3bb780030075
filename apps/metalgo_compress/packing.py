"""From inputs and a goal to files in their place: the steps that the command and the Python call share."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from metalgo.errors import GoalError
from metalgo_compress.archive import archive_path, member_name, write_archive
from metalgo_compress.delivery import deliver
from metalgo_compress.goal import Goal
from metalgo_compress.intake import SUFFIXES, Intake
from metalgo_compress.obstacles import earlier_archive, earlier_images
from metalgo_compress.plan import Plan, Planned
from metalgo_compress.search import BudgetError, make_plan
from metalgo_compress.settings import Settings
from metalgo_compress.sizes import format_size
from metalgo_compress.staging import scratch_folder, writing_in


@dataclass(frozen=True)
class Destination:
    """A folder, or an `archive` in it. With `force`, earlier outputs of the same inputs are replaced."""

    folder: Path
    archive: Path | None
    force: bool

    @classmethod
    def checked(cls, out: Path, intake: Intake, *, zip: bool, force: bool) -> "Destination":
        archive = archive_path(out) if zip else None
        destination = cls(archive.parent if archive else out, archive, force)
        destination.earlier(intake)
        return destination

    def earlier(self, intake: Intake) -> Mapping[Path, Path | None]:
        """The outputs to replace, with their inputs. Raises `UsageError` if anything else is in the way."""
        if self.archive:
            return earlier_archive(self.archive, intake.names, force=self.force)
        return earlier_images(intake.names, self.folder, force=self.force)


@dataclass(frozen=True)
class Packed:
    """A staged set that fits. `charge` is what its real files count against the goal's limit."""

    plan: Plan
    intake: Intake
    goal: Goal
    settings: Settings
    images: Mapping[str, Planned]
    archive: Path | None
    charge: int

    def deliver(self, to: Destination) -> None:
        files = {to.folder / name: image.chosen.file for name, image in self.images.items()}
        if to.archive and self.archive:
            files = {to.archive: self.archive}
        if files:
            deliver(files, to.folder, replacing=lambda: self._replaced(to))

    def _replaced(self, to: Destination) -> list[Path]:
        return [path for path, source in to.earlier(self.intake).items() if source not in self.plan.failures]


@contextmanager
def pack(
    intake: Intake, goal: Goal, settings: Settings, *, jobs: int | None, quiet: bool
) -> Iterator[Packed]:
    """Fit the images to the goal in a temporary folder, which lasts as long as the block."""
    with scratch_folder() as staging:
        plan = _plan(intake, goal, settings, staging, jobs, quiet)
        images = {intake.names[image.source] + image.chosen.file.suffix: image for image in plan.images}
        files = {name: image.chosen.file for name, image in images.items()}
        archive = staging / "archive.zip" if goal.zip and files else None
        if archive:
            with writing_in(staging.parent):
                write_archive(archive, files)
        sizes = [file.stat().st_size for file in ([archive] if archive else files.values())]
        charge = goal.charge(sizes) if sizes else 0
        if charge > goal.limit:
            raise GoalError(
                f"the files came to {charge:,} bytes{goal.terms}, over the limit of {goal.limit:,}, "
                "so nothing was written; this is a fault in metalgo"
            )
        yield Packed(plan, intake, goal, settings, images, archive, charge)


def _plan(
    intake: Intake, goal: Goal, settings: Settings, staging: Path, jobs: int | None, quiet: bool
) -> Plan:
    names = [name + _longest_suffix(path) for path, name in intake.names.items()]
    allowance = goal.allowance(names)
    budget, each = (None, allowance) if goal.each else (allowance, None)
    try:
        return make_plan(
            list(intake.names), staging, budget=budget, each=each, settings=settings, jobs=jobs, quiet=quiet
        )
    except BudgetError as error:
        raise _Shortfall(goal.cost(error.smallest, names), error.source, goal, settings) from None


def _longest_suffix(source: Path) -> str:
    """The longest suffix that an input's output may get. A file that is copied keeps its own."""
    return max(*SUFFIXES, source.suffix, key=lambda suffix: len(member_name(suffix).encode()))


class _Shortfall(BudgetError):
    """A `BudgetError` in the user's terms: `smallest` allows for the archive and for mail."""

    def __init__(self, smallest: int, source: Path | None, goal: Goal, settings: Settings) -> None:
        super().__init__(smallest, source)
        self.goal, self.settings = goal, settings
        self.args = smallest, source, goal, settings  # for pickling

    def __str__(self) -> str:
        remedies = ["lower --min-quality", "lower --min-size" if self.settings.resize else "allow resizing"]
        if self.settings.format not in ("best", "avif"):
            remedies.append("use --format best")
        return (
            f"{self.source or 'the images'} cannot fit in {format_size(self.goal.limit)}{self.goal.terms}, "
            "so nothing was written. The smallest budget that can be met is "
            f"{format_size(self.smallest, round_up=True)} ({self.smallest} bytes); "
            f"to go below it, {', or '.join(remedies)}"
        )
