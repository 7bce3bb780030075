"""Sizes in bytes, as people write and read them."""

import re
from fractions import Fraction
from numbers import Real

from metalgo.errors import UsageError

Size = int | float | str

_DECIMAL = {"GB": 10**9, "MB": 10**6, "KB": 10**3}
_UNITS = {"": 1, "B": 1, **_DECIMAL, "KIB": 2**10, "MIB": 2**20, "GIB": 2**30}
_SPELLING = re.compile(r"(\d+\.?\d*|\.\d+)\s*([A-Z]*)")
_LARGEST = 10**15


def parse_size(size: Size) -> int:
    """Whole bytes, rounded down. Spellings with two readings, such as 5M and 1,500KB, are refused.

    >>> parse_size("1.5 mb"), parse_size("2KiB"), parse_size(300)
    (1500000, 2048, 300)
    """
    amount = _read(size) if isinstance(size, str) else size
    if not isinstance(amount, Real) or not 1 <= float(amount) <= _LARGEST:
        raise UsageError(f"a size is from 1 byte to 1,000,000 GB, and {size!r} is not; write it like 5MB")
    return int(amount)


def format_size(size: int, *, round_up: bool = False) -> str:
    """Three significant digits. With `round_up`, the text is a budget that `size` fits.

    >>> format_size(1_234_000), format_size(1_234_000, round_up=True), format_size(999)
    ('1.23 MB', '1.24 MB', '999 B')
    """
    step = 10 ** max(len(str(size)) - 3, 0)
    size = (size + (step - 1 if round_up else step // 2)) // step * step
    unit = next((unit for unit, factor in _DECIMAL.items() if size >= factor), "B")
    return f"{size / _UNITS[unit]:g} {unit}"


def _read(text: str) -> Fraction:
    if "," in text:
        raise UsageError(f"the comma in {text!r} has two readings; write it like 1.5MB or 1500KB")
    if not (match := _SPELLING.fullmatch(text.strip().upper())):
        raise UsageError(f"a size is a positive number and a unit, and {text!r} is not; write it like 5MB")
    number, unit = match.groups()
    if unit in ("K", "M", "G"):
        raise UsageError(
            f"{text!r} has two readings; write {number}{unit}B (1000s) or {number}{unit}iB (1024s)"
        )
    if unit not in _UNITS or (_UNITS[unit] == 1 and "." in number):
        raise UsageError(f"{text!r} needs a known unit: KB, MB, GB, KiB, MiB, GiB, or B for whole bytes")
    return Fraction(number) * _UNITS[unit]
