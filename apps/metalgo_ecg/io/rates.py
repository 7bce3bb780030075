"""The rules for sampling rates: their range, and whose word counts."""

import math
import re
from collections.abc import Sequence
from numbers import Real

from metalgo.errors import InputError, UsageError

LOWEST_HZ, HIGHEST_HZ = 100, 2000
RATE_NAME = re.compile(
    r"(?:fs|sr|sfreq|srate|(?:sampl\w*?[ _-]?)?(?:rate|freq(?:uency)?)|(?:abtast|mess)(?:rate|frequenz)"
    r"|[ée]chantillonnage|muestreo|campionamento)(?:[ _]hz)?",
    re.IGNORECASE,
)
_RULE = f"the sampling rate must be from {LOWEST_HZ} to {HIGHEST_HZ:,} Hz"
_CLOCK_ERROR = 0.01  # a device sold as 100 Hz may measure as 99.9


def is_supported(rate: float) -> bool:
    return LOWEST_HZ * (1 - _CLOCK_ERROR) <= rate <= HIGHEST_HZ * (1 + _CLOCK_ERROR)


def agree(rate: float, other: float) -> bool:
    return math.isclose(rate, other, rel_tol=_CLOCK_ERROR)


def roundings(rate: float) -> list[float]:
    """Return ever closer roundings of a measured rate: the first that fits the data is the device's."""
    return [near for decimals in range(7) if (near := round(rate, decimals))]


def check_given_rate(fs: object) -> float:
    """Return the rate that a caller gave, as a float."""
    if not isinstance(fs, Real) or not is_supported(float(fs)):
        raise UsageError(f"{_RULE}, not {fs!r}; give it in samples a second, or resample the signal")
    return float(fs)


def only_rate(stated: Sequence[float]) -> float | None:
    """Return the rate that a file states, perhaps more than once."""
    if not all(agree(rate, stated[0]) for rate in stated):
        listed = " and ".join(f"{rate:g}" for rate in dict.fromkeys(stated))
        raise InputError(f"the file states several sampling rates, {listed} Hz; keep only the ECG's")
    return stated[0] if stated else None


def settle_rate(stated: float | None, given: float | None) -> float:
    """Return the rate that the file states, else the one that the caller gave."""
    if stated is None:
        if given is None:
            raise InputError("the file does not tell its sampling rate; give it with --fs HZ")
        return given
    if not is_supported(stated):
        raise InputError(f"{_RULE}, and the file has {stated:g} Hz; resample it or choose another --lead")
    return float(stated)
