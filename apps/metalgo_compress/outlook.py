"""What is known and expected of one image: probes predict, and each real encode corrects them."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from metalgo.arrays import Floats
from metalgo_compress.allocation import frontier
from metalgo_compress.codecs import JPEG_LADDER
from metalgo_compress.encoding import Job, Probe, Recipe, guessed_scores
from metalgo_compress.plan import Attempt, Step

_LEVELS = np.arange(101.0)
# Near the top, a JPEG can grow by 3% in a twentieth of a level.
_FINE_LEVELS = np.r_[np.linspace(0, 95, 1900, endpoint=False), np.linspace(95, 100, 501)]
_SAFETY = 0.5  # points above the least quality, for predictions
_OPTIMISM = 0.85  # a lossless codec does better on a whole image than on a patchwork of it
_UNTOUCHED = 0.01  # the original is worth a little more than a lossless copy


class Option(NamedTuple):
    recipe: Recipe
    level: float | None
    size: float
    value: float
    attempt: Attempt | None = None


@dataclass(eq=False)
class Outlook:
    """`resized` says that options are valued as they will be viewed, which puts all sizes on one scale."""

    job: Job
    probes: dict[Recipe, Probe] = field(default_factory=dict)
    made: dict[tuple[Recipe, float | None], Attempt | None] = field(default_factory=dict)
    resized: bool = False
    near_lossless: bool = False

    @property
    def attempts(self) -> list[Attempt]:
        return [attempt for attempt in self.made.values() if attempt]

    @property
    def least_size(self) -> float:
        """The bytes expected at full size and the lowest level, or 0 if it has no level."""
        return min((float(probe.sizes[0]) for probe in self.probes.values() if probe.levels), default=0)

    def options(self, steps: tuple[Step, ...], *, predicted: bool) -> list[Option]:
        """The worthwhile options by rising size: those that were made, and perhaps the `predicted` ones."""
        original, settings = self.job.original, self.job.settings
        options = [
            Option(
                recipe,
                level,
                attempt.size,
                self._value(recipe, level, attempt.score, attempt.viewed),
                attempt,
            )
            for (recipe, level), attempt in self.made.items()
            if attempt and attempt.score >= settings.min_quality
        ]
        may_stay = original.fits(settings.format)
        if predicted:
            options += [
                option
                for recipe in self.probes
                if recipe.step in steps
                for option in self._predictions(recipe)
            ]
            if may_stay and (Recipe(), None) not in self.made:
                options.append(Option(Recipe(), None, original.size, self._value(Recipe(), None, 100, 100)))
        options = [option for option in options if option.recipe.step in steps and not np.isnan(option.value)]
        if may_stay and self.made.get((Recipe(), None), True):  # a file grows only if it has to
            options = [option for option in options if option.size < original.size or not option.recipe.codec]
        sizes, values = np.array([option[2:4] for option in options], float).reshape(-1, 2).T
        return [options[index] for index in frontier(sizes, values)] if options else []

    def has_like(self, option: Option, near: float) -> bool:
        """Whether an encode that can be chosen was made by the option's recipe, `near` it in size."""
        original, settings = self.job.original, self.job.settings
        exact = [attempt.size for attempt in self.attempts if attempt.level is None]
        may_stay = original.fits(settings.format) and self.made.get((Recipe(), None), True)
        too_large = min([*exact, original.size if may_stay else np.inf])
        return bool(option.attempt) or any(
            abs(attempt.size / option.size - 1) <= near
            and attempt.size < too_large
            and attempt.score >= settings.min_quality
            and (attempt.viewed is not None or not self.resized)
            for (recipe, _), attempt in self.made.items()
            if attempt and recipe == option.recipe
        )

    def next_for(self, recipe: Recipe, size: float) -> tuple[Recipe, float] | None:
        """An untried encode of about `size`: by this recipe or, if that has no more to give, a richer one."""
        if (level := self._level_for(recipe, size)) is not None:
            return recipe, level
        ladder = [Recipe(codec) for codec in JPEG_LADDER if Recipe(codec) in self.probes]
        if recipe in ladder[:-1]:
            richer = ladder[ladder.index(recipe) + 1]
            return self.next_for(richer, size) if self._curves(richer, _LEVELS)[0][0] <= size else None
        return None

    def _level_for(self, recipe: Recipe, size: float) -> float | None:
        """The untried level that should come closest to `size` from below and be good enough, if there is
        one.
        """
        assert recipe.codec
        levels = np.arange(0, 100.001, recipe.codec.step) if recipe.codec.step else _FINE_LEVELS
        sizes, scores, _ = self._curves(recipe, levels)
        good = np.flatnonzero(scores >= self.job.settings.min_quality + _SAFETY)
        fitting = good[sizes[good] <= size]
        level = float(levels[fitting[-1] if len(fitting) else good[0] if len(good) else -1].round(2))
        return None if (recipe, level) in self.made else level

    def _predictions(self, recipe: Recipe) -> list[Option]:
        assert recipe.codec
        if not recipe.codec.levels:
            size = _OPTIMISM * self.probes[recipe].sizes[0]
            return [] if (recipe, None) in self.made else [Option(recipe, None, size, 100)]
        levels = _LEVELS[:: max(round(recipe.codec.step), 1)]
        sizes, scores, viewed = self._curves(recipe, levels)
        good = (scores >= self.job.settings.min_quality + _SAFETY) | (levels == levels[-1])
        rows = zip(
            *(
                column[good].tolist()
                for column in (levels, sizes, self._value(recipe, levels, scores, viewed))
            ),
            strict=True,
        )
        return [Option(recipe, *row) for row in rows if (recipe, row[0]) not in self.made]

    def _value(self, recipe: Recipe, level: Any, score: Any, viewed: Any) -> Any:
        if level is None:
            return 100 + _UNTOUCHED * (recipe.codec is None)
        if self.job.settings.using == "uniform":  # one level for all, whatever it looks like
            score, viewed = guessed_scores(recipe, level, self.job.original.dimensions)
        return (np.nan if viewed is None else viewed) if self.resized else score

    def _curves(self, recipe: Recipe, levels: Floats) -> tuple[Floats, Floats, Floats]:
        """Size, score and viewed score at `levels`. The curves pass through every real encode."""
        misses = {each: self._misses(each) for each in self.probes if each.codec and each.codec.levels}
        # Until a recipe has been tried, its sample is taken to mislead as that of the latest one did.
        latest = next(
            (misses[each][-1:] for each, _ in reversed(self.made) if len(misses.get(each, ()))),
            np.zeros((1, 4)),
        )
        known = misses[recipe] if len(misses[recipe]) else latest
        known = np.nan_to_num(known[np.argsort(known[:, 0])])
        curves = self._sampled(recipe, levels) + np.array(
            [_carried(levels, known[:, 0], column) for column in known.T[1:]]
        )
        return np.exp(curves[0]), np.minimum(curves[1], 99.5), np.minimum(curves[2], 99.5)

    def _misses(self, recipe: Recipe) -> Floats:
        """Rows of a level, and by how much the sample missed the log size, the score and the viewed score."""
        real = [
            (a.level, np.log(a.size), a.score, a.viewed)
            for (each, _), a in self.made.items()
            if a and each == recipe
        ]
        table = np.array(real, float).reshape(-1, 4)
        if real:
            table[:, 1:] -= self._sampled(recipe, table[:, 0]).T
        return table

    def _sampled(self, recipe: Recipe, levels: Floats) -> Floats:
        probe = self.probes[recipe]
        curves = np.array(
            [
                _smooth(levels, probe.levels, values)
                for values in (np.log(probe.sizes), probe.scores, probe.viewed)
            ]
        )
        if self.job.settings.effort == "fast":
            curves[1:] = guessed_scores(recipe, levels, self.job.original.dimensions)
        return curves


def _carried(x: Floats, known_x: Floats, known_y: Floats) -> Floats:
    """Interpolate, and carry the overall trend on for as far again as the points reach."""
    reach = known_x[-1] - known_x[0]
    beyond = np.clip(x - np.clip(x, known_x[0], known_x[-1]), -reach, reach)
    carried: Floats = np.interp(x, known_x, known_y) + beyond * (known_y[-1] - known_y[0]) / max(reach, 1)
    return carried


def _smooth(x: Floats, known_x: Sequence[float], known_y: Floats) -> Floats:
    """A rising cubic through the points, continued straight beyond them (Fritsch and Butland's slopes)."""
    knots, values = np.array(known_x, float), np.maximum.accumulate(known_y)
    if len(knots) < 2:
        return np.full(len(x), values[0])
    widths = np.diff(knots)
    chords = np.diff(values) / widths
    slopes = np.r_[chords[0], 2 * chords[:-1] * chords[1:] / (chords[:-1] + chords[1:] + 1e-12), chords[-1]]
    inside = np.clip(x, knots[0], knots[-1])
    piece = np.clip(np.searchsorted(knots, inside) - 1, 0, len(widths) - 1)
    t = (inside - knots[piece]) / widths[piece]
    bend = (1 - t) * (slopes[piece] - chords[piece]) - t * (slopes[piece + 1] - chords[piece])
    curve: Floats = values[piece] + widths[piece] * t * (chords[piece] + (1 - t) * bend)
    return curve + (x - inside) * chords[piece]
