"""The results as one Markdown table."""

from collections.abc import Iterable
from typing import NamedTuple

from scripts.speed.racing import OURS, Costs
from scripts.timing import Cost

HEADINGS = ("Case", "Input", "CPU s", "Peak MB", "Peer", "Its CPU s", "Its peak MB", "Ratio")


class Row(NamedTuple):
    case: str
    setting: str
    ours: Cost
    peer: str = ""
    theirs: Cost | None = None

    @property
    def ratio(self) -> float:
        """Our time over the peer's, or 0 without a peer."""
        return self.ours.seconds / self.theirs.seconds if self.theirs else 0

    def __str__(self) -> str:
        ratio = f"{self.ratio:.2f}" if self.theirs else ""
        return _line([self.case, self.setting, *_cells(self.ours), self.peer, *_cells(self.theirs), ratio])


def rows_of(case: str, setting: str, costs: Costs) -> list[Row]:
    alone = Row(case, setting, costs[OURS])
    return [alone._replace(peer=side, theirs=cost) for side, cost in costs.items() if side != OURS] or [alone]


def markdown(rows: Iterable[Row]) -> str:
    """The worst gap comes first. Cases without a peer follow, the slowest first."""
    ordered = sorted(rows, key=lambda row: (row.ratio, row.ours.seconds), reverse=True)
    return "\n".join([_line(HEADINGS), "|---" * len(HEADINGS) + "|", *map(str, ordered)])


def _cells(cost: Cost | None) -> tuple[str, str]:
    if not cost:
        return "", ""
    return f"{cost.seconds:.3g}", f"{cost.peak_bytes / 1e6:.0f}" if cost.peak_bytes else ""


def _line(cells: Iterable[str]) -> str:
    return f"| {' | '.join(cells)} |"
