"""A set of images under one budget, and the rounds of encoding that bring it as close as it can come."""

import errno
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from metalgo.errors import InputError
from metalgo_compress.allocation import Menu, allocate
from metalgo_compress.codecs import JPEG, JPEG_444
from metalgo_compress.encoding import Recipe
from metalgo_compress.outlook import Option, Outlook
from metalgo_compress.plan import Step
from metalgo_compress.rehearsal import can_rehearse
from metalgo_compress.settings import Settings
from metalgo_kit.exits import explain
from metalgo_kit.parallel import as_completed

Choice = dict[Outlook, Option]
Orders = dict[Outlook, tuple[Recipe, float | None]]  # encodes to make, each at a level
Steps = tuple[Step, ...]

_AIM, _FULL, _FULL_ENOUGH = 0.9985, 0.995, 0.98  # shares of the budget
_NEAR = {"fast": 0.12, "normal": 0.05, "max": 0.015}  # a made encode stands in for one this close in size
_ROUNDS = 8
_NEAR_LOSSLESS_LEVEL = 92  # from here up, a photo may be better off as a 4:4:4 JPEG
_LARGEST_NUDGE = 0.1
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


@dataclass
class Album:
    outlooks: list[Outlook]
    budget: int
    settings: Settings
    jobs: int | None = 1
    quiet: bool = True
    failures: dict[Path, str] = field(default_factory=dict)

    def probe(self, *, resized: bool) -> None:
        shares = self._shares() if resized else {}
        calls = {
            outlook: partial(outlook.job.probe_resized, shares[outlook]) if resized else outlook.job.probe
            for outlook in self.outlooks
        }
        for outlook, probes in self._work(calls, "Sampling").items():
            outlook.probes |= {probe.recipe: probe for probe in probes}
            outlook.resized = resized

    def offer_near_lossless(self, choice: Choice) -> bool:
        """Give the JPEGs that are near the top of their range more options. True if there are any."""
        calls = {
            outlook: outlook.job.probe_near_lossless
            for outlook, option in choice.items()
            if option.recipe in (Recipe(JPEG), Recipe(JPEG_444))
            and (option.level or 0) >= _NEAR_LOSSLESS_LEVEL
            and not outlook.near_lossless
            and self.settings.using != "uniform"
        }
        for outlook, probes in self._work(calls, "Sampling").items():
            outlook.probes |= {probe.recipe: probe for probe in probes}
            outlook.near_lossless = True
        return bool(calls)

    def choose(self, steps: Steps, *, predicted: bool, share: float = 1) -> Choice | None:
        """The best options in a `share` of the budget, or else the smallest. None if an image has none."""
        options = [outlook.options(steps, predicted=predicted) for outlook in self.outlooks]
        if not all(options):
            return None
        if not options:
            return {}
        menu = Menu.of(
            *([np.array([option[column] for option in row], float) for row in options] for column in (2, 3))
        )
        areas = np.array([np.prod(outlook.job.original.dimensions) for outlook in self.outlooks], float)
        has_loss = predicted and "lossy" in steps
        chosen = allocate(menu, share * self.budget * (_AIM if has_loss else 1), self.settings.using, areas)
        return {
            outlook: row[min(index, len(row) - 1)]
            for outlook, row, index in zip(self.outlooks, options, chosen, strict=True)
        }

    def settle(self, steps: Steps) -> Choice | None:
        """Encode what is predicted to be best, correct the predictions, and choose among the real encodes."""
        is_balanced = self.settings.using == "balanced"
        for number in range(_ROUNDS):
            # Past the first rounds only a new recipe is worth an encode; `_fill` sees to the sizes.
            near = 0 if not is_balanced else _NEAR[self.settings.effort] * (1 if number < 2 else 3)
            wanted = self.choose(steps, predicted=True) or {}
            if not (fresh := _unmade(wanted, near)):
                break
            self._encode(fresh, self._aims(wanted))
        choice = self.choose(steps, predicted=False)
        for number in range(_ROUNDS):
            if not choice or (self.fits(choice) and not is_balanced):
                break
            nudges = self._fill(choice, number)
            if not self.fits(choice) and (not nudges or number >= _ROUNDS // 2):
                nudges = self._retreat(steps, number) or nudges
            if not nudges:
                break
            self._encode(nudges, {})
            choice = self.choose(steps, predicted=False)
        return choice

    def fits(self, choice: Choice) -> bool:
        return size_of(choice) <= self.budget

    def _shares(self) -> dict[Outlook, float]:
        """Roughly the most bytes that each image gets: an equal share, or one in proportion to its need."""
        needs = {outlook: outlook.least_size for outlook in self.outlooks}
        total = sum(needs.values()) or 1
        return {outlook: self.budget * max(1 / len(needs), need / total) for outlook, need in needs.items()}

    def _aims(self, wanted: Choice) -> dict[Outlook, float]:
        """At `fast` effort, sizes for the first encodes of large JPEGs that put the set mid-way in what
        counts as full, so that one encode is usually enough.
        """
        if self.settings.effort != "fast" or self.settings.using != "balanced":
            return {}
        stretch = self.budget * (_FULL_ENOUGH + 1) / 2 / size_of(wanted)
        return {
            outlook: option.size * stretch
            for outlook, option in wanted.items()
            if abs(stretch - 1) < _LARGEST_NUDGE
            and can_rehearse(option.recipe.codec, outlook.job.original.dimensions[1] * option.recipe.scale)
            and all(recipe != option.recipe for recipe, _ in outlook.made)
        }

    def _fill(self, choice: Choice, number: int) -> Orders:
        """New levels for as few images as can take up the bytes that are spare, or give up those that are
        over.
        """
        total = size_of(choice)
        full = _FULL if number < 2 and self.settings.effort != "fast" else _FULL_ENOUGH
        if full * self.budget <= total <= self.budget:
            return {}
        # Aiming lower each time that the set is over makes sure that it gets under.
        gap = self.budget * ((full + 1.001) / 2 - 0.003 * number**2 * (total > self.budget)) - total
        lossy = sorted(
            (pair for pair in choice.items() if pair[1].level is not None),
            key=lambda pair: np.sign(gap) * pair[1].value,
        )
        share = max(_LARGEST_NUDGE, abs(gap) / (sum(option.size for _, option in lossy) or 1))
        nudges: Orders = {}
        for outlook, option in lossy:
            change = float(np.clip(gap, -share * option.size, share * option.size))
            if abs(change) > 1 and (order := outlook.next_for(option.recipe, option.size + change)):
                nudges[outlook], gap = order, gap - change
        return nudges

    def _retreat(self, steps: Steps, number: int) -> Orders:
        """For a set that new levels do not bring under: any recipes that should, and at last the least."""
        share = 1 if number < _ROUNDS // 2 else 0
        wanted = self.choose(steps, predicted=True, share=share)
        return _unmade(wanted, 0) if wanted and self.fits(wanted) else {}

    def _encode(self, orders: Orders, aims: dict[Outlook, float]) -> None:
        calls = {
            outlook: partial(outlook.job.encode, *order, aims.get(outlook), resized=outlook.resized)
            for outlook, order in orders.items()
        }
        for outlook, attempt in self._work(calls, "Encoding").items():
            outlook.made[orders[outlook][0], attempt.level if attempt else None] = attempt

    def _work(self, calls: dict[Outlook, Any], label: str) -> dict[Outlook, Any]:
        """An image that fails leaves the set, and the others get its share."""
        outlooks, results = list(calls), {}
        for index, result in as_completed(
            _call, list(calls.values()), jobs=self.jobs, label=label, quiet=self.quiet
        ):
            if isinstance(result, Exception):
                self.failures[outlooks[index].job.original.path] = explain(result)
                self.outlooks.remove(outlooks[index])
            else:
                results[outlooks[index]] = result
        return results


def size_of(choice: Choice) -> int:
    return round(sum(option.size for option in choice.values()))


def _unmade(wanted: Choice, near: float) -> Orders:
    return {outlook: option[:2] for outlook, option in wanted.items() if not outlook.has_like(option, near)}


def _call(function: Callable[[], Any]) -> Any:
    try:
        return function()
    except Exception as error:
        if getattr(error, "errno", None) in _NO_ROOM:  # no fault of this image
            raise
        return InputError(explain(error))
