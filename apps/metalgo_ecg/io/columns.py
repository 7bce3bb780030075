"""Columns of samples: what text exports, NumPy files, MATLAB files and arrays have in common."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True, eq=False)
class Column:
    """A 1-D array of numbers or of text. `name` and `unit` are empty where the source has none."""

    name: str
    values: NDArray[Any]
    unit: str = ""

    @property
    def is_numeric(self) -> bool:
        return self.values.dtype.kind in "iuf"

    @property
    def is_empty(self) -> NDArray[np.bool_]:
        """For each cell. NaN stands for an empty one in text too."""
        return np.asarray(self.values != self.values)


def lead_names(columns: Sequence[Column]) -> list[str]:
    return [column.name or f"signal {index}" for index, column in enumerate(columns)]


def stack_rows(columns: Sequence[Column], start: int, stop: int) -> NDArray[Any]:
    return np.stack([column.values[start:stop] for column in columns])
