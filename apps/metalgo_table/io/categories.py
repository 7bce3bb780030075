"""Reading a column of text, in which one category may be spelled in several ways."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from shlex import quote
from typing import Any

import numpy as np
import pandas as pd

from metalgo_kit.numerals import SPREADSHEET_ERROR
from metalgo_table.io.columns import Column
from metalgo_table.io.names import folded, tidy
from metalgo_table.io.numbers import is_missing

_DOUBTFUL_LABELS = ("?", "n/a", "N/A", "NaN", "nan", "NULL", "null")
_WHOLE_NUMBER = re.compile(r"0*(\d+)(?:\.0+)?")
_LONGEST_CODE = 2  # letters
_RIVAL_SHARE = 0.25


def as_labels(column: Column) -> Any:
    """Return text as it was typed: "NA" or "-" may be a label like any other."""
    texts = column.texts(lambda text: bool(SPREADSHEET_ERROR.fullmatch(text)))
    for text in filter(set(texts).__contains__, _DOUBTFUL_LABELS):
        column.note(f"{text!r} is taken as it stands; if it means an empty cell, add --missing={quote(text)}")
    return _cells(column, _unified(column, texts))


def as_categories(column: Column) -> Any:
    """Return text, with the usual words for "missing" as empty cells."""
    return _cells(column, _unified(column, [tidy(text) for text in column.texts(_is_no_category)]))


def as_known(column: Column, known: Sequence[str]) -> Any:
    """Return text in the spelling of the `known` categories. No cell depends on another."""
    exact = set(known)
    alike = {_as_number(_key(column, category)): category for category in reversed(known)}

    def spelled(text: str) -> str:
        if not text or text in exact:
            return text
        return alike.get(_as_number(_key(column, text)), "" if _is_no_category(text) else text)

    return _cells(column, [spelled(text) for text in column.texts(lambda text: False)])


def _as_number(key: str) -> str:
    """A spreadsheet turns the code 007 into 7, and pandas turns 7 into 7.0."""
    return whole[1] if (whole := _WHOLE_NUMBER.fullmatch(key)) else key


def _is_no_category(text: str) -> bool:
    return text.lower() != "none" and is_missing(text)


def _key(column: Column, text: str) -> str:
    """Return what the spellings of one category share."""
    if column.context.dialect.match_case:
        return tidy(text)
    key = folded(text)
    return key[:-1] if key.endswith(".") and key[-2:-1].isalpha() else key


def _unified(column: Column, texts: list[str]) -> list[str]:
    """Give each category its commonest spelling."""
    keys = [_key(column, text) for text in texts]
    if len(set(keys)) == len(keys):
        return texts
    groups: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for key, text, count in zip(keys, texts, column.counts.tolist(), strict=True):
        groups[key][text] += count
    merged, apart = {}, []
    for key, spellings in groups.items():
        (usual, most), *others = spellings.most_common()
        for other, count in others:
            # Short codes in which each case is common, such as the genotypes Aa and AA, differ by design.
            is_code = len(key) <= _LONGEST_CODE and other != usual and other.casefold() == usual.casefold()
            if is_code and count > max(1, _RIVAL_SHARE * most):
                apart.append((other, usual))
            else:
                merged[other] = usual
    if shown := [pair for pair in merged.items() if tidy(pair[0]) != tidy(pair[1])]:
        more = f", and {len(shown) - 1:,} more spellings likewise" if len(shown) > 1 else ""
        column.note(f"{shown[0][0]!r} is read as {shown[0][1]!r}{more}; --match-case keeps them apart")
    if apart:
        column.note(f"{apart[0][0]!r} and {apart[0][1]!r} are kept apart; if they are one, spell them alike")
    return [merged.get(text, text) for text in texts]


def _cells(column: Column, texts: Sequence[str]) -> Any:
    choices = np.array([*(text or np.nan for text in texts), np.nan], dtype=object)
    return pd.array(choices[column.codes], dtype="str")
