"""Noticing engines that seem to have learned from the cases that they are measured on."""

from collections.abc import Collection, Mapping

from metalgo.arrays import Mask

_FLAWLESS = 0.002  # the share of errors that even a memorising model makes, on conflicting cases
_RIVAL_ERRORS = 5  # a rival as good as one with this many errors makes none less than once in 100 times
_MIN_CASES = 50


class LeakageWarning(UserWarning):
    """An engine looks fitted on the cases, so its error, and that of patterns which trust it, is too low."""


def suspects(wrong: Mapping[str, Mask], models: Collection[str] = ()) -> list[str]:
    """Name the engines that are too good to be true, from whether each is `wrong` on each case.

    These are all but flawless, where the best of the others errs at least five times, and five times as
    often. `models`, which are known to have been fitted, need no rival: no error in 50 cases is enough.
    """
    errors = {name: int(mask.sum()) for name, mask in wrong.items() if len(mask) >= _MIN_CASES}
    flawless = [name for name in errors if wrong[name].mean() <= _FLAWLESS]
    rival = min((count for name, count in errors.items() if name not in flawless), default=0)
    return [
        name
        for name in flawless
        if rival >= _RIVAL_ERRORS * max(errors[name], 1) or (name in models and not errors[name])
    ]
