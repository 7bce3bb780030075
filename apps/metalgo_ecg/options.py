"""The options that the ECG commands share."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from metalgo import UsageError

if TYPE_CHECKING:
    from metalgo_ecg.io import Reading

Rate = Annotated[
    float | None, Parameter(metavar="HZ", help="The sampling rate of files that do not state it.")
]


@Parameter(name="*", group="Reading")
@dataclass(frozen=True, kw_only=True)
class Signal:
    lead: Annotated[
        Sequence[str],
        Parameter(
            metavar="NAME|INDEX", show_default=False, help="Repeatable, from 0. Default: all ECG leads."
        ),
    ] = ()
    fs: Rate = None

    def __post_init__(self) -> None:
        if self.fs is not None and not 100 <= self.fs <= 2000:
            raise UsageError(f"--fs must be from 100 to 2,000 Hz, not {self.fs:g}")

    @property
    def reading(self) -> "Reading":
        from metalgo_ecg.io import Reading  # help does without NumPy

        return Reading(self.fs, tuple(self.lead))


SIGNAL = Signal()
