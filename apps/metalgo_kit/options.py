"""The options that commands share. A parameter of one of these types adds its options to a command."""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from metalgo.errors import UsageError

if TYPE_CHECKING:
    from metalgo.architect.objective import Objective

OutputFolder = Annotated[Path, Parameter(name=["--out", "-o"], metavar="DIR", help="The folder to write to.")]
OutputFile = Annotated[Path, Parameter(name=["--out", "-o"], metavar="FILE", help="The file to write.")]
ReportFile = Annotated[Path | None, Parameter(metavar="FILE.html", help="Also write an HTML report.")]
Jobs = Annotated[int | None, Parameter(metavar="N", help="Inputs to work on at once. Default: all cores.")]
JsonFlag = Annotated[bool, Parameter(help="Print the result as JSON, for programs.")]
ForceFlag = Annotated[bool, Parameter(help="Do the work afresh, and replace files that are in the way.")]
QuietFlag = Annotated[bool, Parameter(help="Leave out progress and closing remarks.")]


@Parameter(name="*", group="Common options")
@dataclass(frozen=True, kw_only=True)
class Common:
    jobs: Jobs = None
    scheduler: Annotated[
        str | None, Parameter(metavar="ADDRESS", help="Work on the Dask cluster with this scheduler.")
    ] = None
    report: ReportFile = None
    json: JsonFlag = False
    force: ForceFlag = False
    quiet: QuietFlag = False

    def __post_init__(self) -> None:
        if self.jobs is not None and self.jobs < 1:
            raise UsageError(f"--jobs must be at least 1, not {self.jobs}; leave it out to use all cores")
        if self.scheduler == "":
            raise UsageError("--scheduler needs an address, and got none; leave it out to work here")


@Parameter(name="*", group="Engines")
@dataclass(frozen=True, kw_only=True)
class Choice:
    using: Annotated[str | None, Parameter(metavar="NAME", help="Use this one engine or pattern.")] = None
    profile: Annotated[Path | None, Parameter(metavar="FILE", help="Use a profile made by `fit`.")] = None

    def __post_init__(self) -> None:
        if self.profile is not None and not self.profile.is_file():
            raise UsageError(f"--profile must be a file, and {self.profile} is not; make one with `fit`")

    def check_using(self, names: Collection[str]) -> None:
        """Refuse a `--using` that is not among the names of the app's engines and patterns."""
        if self.using is not None and self.using not in names:
            raise UsageError(f"--using {self.using} is no engine or pattern; choose from {', '.join(names)}")


@Parameter(name="*", group="Objective")
@dataclass(frozen=True, kw_only=True)
class Aim:
    """What `fit` seeks, if not simply the least error."""

    time_limit: Annotated[
        float | None, Parameter(metavar="SECONDS", help="The most time an image, page, row or ECG hour.")
    ] = None
    tolerance: Annotated[
        float | None,
        Parameter(metavar="ERROR", help="Take the fastest system this close to the least error."),
    ] = None
    robust: Annotated[bool, Parameter(help="Judge by the worst image, page, record or group.")] = False

    def objective(self, scale: float = 1) -> "Objective":
        """`scale` is that of the errors in the app's table, in which the tolerance is given."""
        from metalgo.architect.objective import (
            Objective,
        )  # most commands do without NumPy until they start work

        tolerance = None if self.tolerance is None else self.tolerance / scale
        return Objective(time_limit=self.time_limit, tolerance=tolerance, robust=self.robust)


# The values of a command's parameters when none of their options is given.
COMMON = Common()
CHOICE = Choice()
AIM = Aim()
