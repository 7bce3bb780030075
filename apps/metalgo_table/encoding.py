"""Turning a frame into the matrix of standardised numbers that engines learn from."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from hashlib import blake2b
from typing import Any

import numpy as np
import pandas as pd

from metalgo.arrays import Floats, Integers, Objects
from metalgo_table.columns import Kind, as_categories, as_numbers

Cells = Mapping[str, Floats | Objects]

_MOST_FLAGS = 32
_MOST_SHARES = 8
_PRIOR_ROWS = 5
_INNER_FOLDS = 5
_USUAL = 4.0  # standard deviations, beyond which values are drawn in, in order


def read_cells(frame: pd.DataFrame, columns: Mapping[str, Kind]) -> Cells:
    return {
        name: as_numbers(frame[name]) if kind == "numbers" else as_categories(frame[name])
        for name, kind in columns.items()
    }


@dataclass(frozen=True)
class NumberCode:
    """A standardised value, in which an empty cell is the median, and a flag for empty cells if any were."""

    median: float
    spread: float
    flags_empty: bool

    @classmethod
    def fit(cls, values: Floats) -> NumberCode:
        known = values[~np.isnan(values)]
        if not len(known):
            return cls(0.0, 1.0, flags_empty=False)
        # One stray value, such as 999999 for unknown, must not flatten the others.
        low, median, high = np.quantile(known, [0.01, 0.5, 0.99], method="nearest")
        spread = np.clip(known, low, high).std() if high > low else np.ptp(known) / 2
        return cls(float(median), float(spread) or 1.0, flags_empty=len(known) < len(values))

    def __call__(self, values: Floats) -> Floats:
        scores = np.nan_to_num((values - self.median) / self.spread)
        usual = scores.clip(-_USUAL, _USUAL)
        drawn_in = usual + np.sign(scores) * np.log1p(np.abs(scores - usual))
        return np.column_stack([drawn_in, np.isnan(values)] if self.flags_empty else [drawn_in])


@dataclass(frozen=True)
class CategoryCode:
    """A flag for each of the commonest `levels`. Where there are more, also how each level's rows lean.

    `leanings` is (levels, classes). A level that was not seen twice has no flag and no leaning.
    """

    levels: Sequence[str]
    leanings: Floats

    @classmethod
    def fit(cls, values: Objects, classes: Integers) -> CategoryCode:
        names, counts = np.unique(values, return_counts=True)
        levels = names[np.argsort(-counts, kind="stable")[: (counts > 1).sum()]].tolist()
        if len(levels) <= _MOST_FLAGS:
            return cls(levels, np.zeros((len(levels), 0)))
        return cls(levels, _leanings(_numbered(values, levels), _outcomes(classes), len(levels)))

    def __call__(self, values: Objects) -> Floats:
        level = _numbered(values, self.levels)
        flags = level[:, None] == np.arange(min(len(self.levels), _MOST_FLAGS))
        return np.hstack([np.sqrt(2) * flags, _looked_up(self.leanings, level)])

    def held_out(self, values: Objects, classes: Integers, fold: Integers) -> Floats:
        """Encode the rows that were fitted on, each with the leanings of the other folds alone."""
        encoded, width = self(values), self.leanings.shape[1]
        if width:
            level, outcomes = _numbered(values, self.levels), _outcomes(classes)
            for own in (fold == number for number in np.unique(fold)):
                leanings = _leanings(level[~own], outcomes[~own], len(self.levels))
                encoded[own, -width:] = _looked_up(leanings, level[own])
        return encoded


def _numbered(values: Objects, levels: Sequence[str]) -> Integers:
    return np.asarray(pd.Index(levels, dtype=object).get_indexer(pd.Index(values, dtype=object)))


def _looked_up(leanings: Floats, level: Integers) -> Floats:
    return np.pad(leanings, [(0, 1), (0, 0)])[level]


def _outcomes(classes: Integers) -> Floats:
    """A standardised flag for each of the commonest classes."""
    flags = classes[:, None] == np.argsort(-np.bincount(classes), kind="stable")[:_MOST_SHARES]
    outcomes: Floats = (flags - flags.mean(axis=0)) / (flags.std(axis=0) + 1e-9)
    return outcomes


def _leanings(level: Integers, outcomes: Floats, count: int) -> Floats:
    sums = np.column_stack([np.bincount(level + 1, column, count + 1) for column in outcomes.T])
    return (sums / (np.bincount(level + 1, minlength=count + 1)[:, None] + _PRIOR_ROWS))[1:]


@dataclass(frozen=True)
class Encoding:
    """A code for each column, by name."""

    codes: Mapping[str, Any]

    @classmethod
    def fit(cls, cells: Cells, classes: Integers, groups: Integers) -> tuple[Encoding, Floats]:
        """Return the encoding and the encoded rows, none of which tells of its own or its group's class."""
        fold = np.random.default_rng(0).permutation(groups.max() + 1)[groups] % _INNER_FOLDS
        codes: dict[str, Any] = {}
        parts = []
        values: Any
        for name, values in cells.items():
            if values.dtype == object:
                codes[name] = CategoryCode.fit(values, classes)
                parts.append(codes[name].held_out(values, classes, fold))
            else:
                codes[name] = NumberCode.fit(values)
                parts.append(codes[name](values))
        return cls(codes), _joined(parts)

    @property
    def columns(self) -> dict[str, Kind]:
        return {
            name: "numbers" if isinstance(code, NumberCode) else "categories"
            for name, code in self.codes.items()
        }

    def __call__(self, cells: Cells) -> Floats:
        return _joined([code(cells[name]) for name, code in self.codes.items()])

    def fingerprints(self, frame: pd.DataFrame) -> Integers:
        """A number for each row, shared by the rows that the engines cannot tell from it."""
        rows = self(read_cells(frame, self.columns))
        return np.frombuffer(b"".join(blake2b(row.tobytes(), digest_size=8).digest() for row in rows), "<i8")

    def to_settings(self) -> dict[str, Any]:
        return {name: asdict(code) for name, code in self.codes.items()}

    @classmethod
    def from_settings(cls, settings: Mapping[str, Any]) -> Encoding:
        return cls(
            {
                name: (CategoryCode if "levels" in code else NumberCode)(**code)
                for name, code in settings.items()
            }
        )


def _joined(parts: Sequence[Floats]) -> Floats:
    matrix = np.hstack(parts, dtype=np.float32)
    return matrix if matrix.shape[1] else np.zeros((len(matrix), 1), np.float32)
