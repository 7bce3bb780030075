"""The work on one image: probing how it compresses, and encoding it for real. These run in workers."""

import secrets
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from metalgo.arrays import Floats
from metalgo_compress.codecs import (
    JPEG,
    JPEG_444,
    JPEG_LADDER,
    JPEG_RGB,
    Codec,
    lossless_codecs,
    lossy_codecs,
)
from metalgo_compress.marks import marked
from metalgo_compress.original import Original
from metalgo_compress.plan import Attempt, Step
from metalgo_compress.rehearsal import rehearse
from metalgo_compress.settings import Settings
from metalgo_compress.staging import writing_in
from metalgo_compress.workbench import Workbench, workbench

VIEWING_SIZE = 2048
_MOST_FULL_COLOUR_PIXELS = 30_000_000  # its encoder holds twice the coefficients
_TOP_LEVELS = (98, 100)
_TILE, _FEWEST_TILES, _MOST_TILES = 128, 6, 24
# Halved colour, and rounding to luma and chroma, are losses that no level makes up for.
_CEILINGS: dict[Codec | None, float] = {JPEG: 92.2, JPEG_444: 96.5}


class Recipe(NamedTuple):
    """A way to write an image, at any level. Without a codec, the original as it is."""

    codec: Codec | None = None
    scale: float = 1

    @property
    def step(self) -> Step:
        if self.codec is None:
            return "original"
        return "resized" if self.scale < 1 else "lossy" if self.codec.levels else "lossless"


class Probe(NamedTuple):
    """What a recipe did to a sample of the image at each of `levels`, with sizes scaled to the whole."""

    recipe: Recipe
    levels: Sequence[float]
    sizes: Floats
    scores: Floats
    viewed: Floats


@dataclass(frozen=True)
class Job:
    original: Original
    settings: Settings
    staging: Path

    def probe(self) -> list[Probe]:
        """Sample every codec at full size."""
        picture, settings = self._bench.picture, self.settings
        probes = self._probe_at(1, self._lossy_codecs(), resized=False)
        lossless = lossless_codecs(self.original, picture, settings)
        if self.original.format == "JPEG":  # repacking it cannot be sampled, and saves about a tenth
            return [
                *probes,
                *(
                    Probe(Recipe(codec), (), *np.array([[0.9 * self.original.size], [100], [100]]))
                    for codec in lossless
                ),
            ]
        return [*probes, *self._probe_at(1, lossless, resized=False)]

    def probe_resized(self, share: float) -> list[Probe]:
        """Sample each size as viewed, from the least up to the first that cannot fit in `share` bytes."""
        codecs, probes = self._lossy_codecs(), list[Probe]()
        for scale in reversed(self.scales):
            probes += (latest := self._probe_at(scale, codecs, resized=True))
            if all(probe.sizes[0] > share for probe in latest):
                break
        return probes

    def probe_near_lossless(self) -> list[Probe]:
        """Sample JPEG up to its highest level, and its forms with colour at full resolution."""
        picture = self._bench.picture
        suits = picture.frames[0].mode == "RGB" and picture.area <= _MOST_FULL_COLOUR_PIXELS
        return self._probe_at(1, JPEG_LADDER if suits else [JPEG], resized=False, also=_TOP_LEVELS)

    def encode(
        self, recipe: Recipe, level: float | None, size: float | None = None, *, resized: bool
    ) -> Attempt | None:
        """Stage one encode. None means that the original cannot be passed on as it is.

        With a `size`, the level is first corrected to give that many bytes, unless it would be too poor.
        """
        codec, (score, viewed), dimensions = recipe.codec, (100.0, 100.0), self.original.dimensions
        if codec is None:
            data, suffix, name = (
                self.original.unchanged(),
                self.original.path.suffix,
                self.original.format.lower(),
            )
        else:
            bench = self._bench
            bench.make_room()
            picture = bench.at(recipe.scale)
            if size and level is not None:
                aimed = rehearse(picture, codec, level, size)
                if guessed_scores(recipe, aimed, dimensions)[0] >= self.settings.min_quality:
                    level = aimed
            data, suffix, name = (
                codec.encode(picture, level or 0, self.settings.effort),
                codec.suffix,
                codec.name,
            )
            dimensions = picture.dimensions
            if level is not None:
                score, viewed = self._judge(bench, recipe, level, data, resized=resized)
            data = marked(data, suffix, self.original.path)
        if data is None:
            return None
        with writing_in(self.staging.parent):
            (file := self.staging / f"{secrets.token_hex(8)}{suffix}").write_bytes(data)
        return Attempt(
            recipe.step, name, level, dimensions, len(data), score, None if np.isnan(viewed) else viewed, file
        )

    @property
    def scales(self) -> list[float]:
        """Each has half the pixels of the one before; the last is the least allowed."""
        least = self.settings.min_size / max(self.original.dimensions)
        if not self.settings.resize or least >= 1:
            return [1.0]
        return [
            1.0,
            *(scale for scale in (0.5 ** (n / 2) for n in range(1, 20)) if scale > 1.15 * least),
            least,
        ]

    @property
    def _bench(self) -> Workbench:
        return workbench(self.original, self.staging)

    @property
    def _viewing_scale(self) -> float:
        return min(VIEWING_SIZE / max(self.original.dimensions), 1)

    def _lossy_codecs(self) -> list[Codec]:
        codecs = lossy_codecs(self.original, self._bench.picture, self.settings)
        return codecs[:1] if self.settings.using == "uniform" else codecs

    def _probe_at(
        self, scale: float, codecs: Sequence[Codec], *, resized: bool, also: Sequence[float] = ()
    ) -> list[Probe]:
        if not codecs:
            return []
        picture = self._bench.picture
        count = int(
            np.clip(picture.area * scale**2 / 8 / _TILE**2, _FEWEST_TILES, _MOST_TILES / (1 + resized))
        )
        sample = Workbench(picture.sample(16 * round(_TILE / scale / 16), count))
        small, probes = sample.at(scale), []
        metadata = len(picture.icc or b"") + len(picture.exif or b"")  # which a sample is without
        for recipe in (Recipe(codec, scale) for codec in codecs):
            assert recipe.codec
            levels, rows = sorted({*recipe.codec.levels, *also}), []
            tried: Sequence[float | None] = levels
            for level in tried or [None]:
                data = recipe.codec.encode(small, level or 0, self.settings.effort)
                scores = (
                    (100, 100) if level is None else self._judge(sample, recipe, level, data, resized=resized)
                )
                rows.append([metadata + len(data) * picture.area * scale**2 / small.area, *scores])
            probes.append(Probe(recipe, levels, *np.array(rows, float).T))
        return probes

    def _judge(
        self, bench: Workbench, recipe: Recipe, level: float, data: bytes, *, resized: bool
    ) -> tuple[float, float]:
        """Return the score at the final size, and as viewed (NaN if that is not needed)."""
        assert recipe.codec
        if self.settings.effort == "fast":
            score, viewed = guessed_scores(recipe, level, self.original.dimensions)
            return float(score), float(viewed)
        seen = recipe.codec.decode(data).seen()
        score = bench.score(seen, recipe.scale)
        if recipe.scale == self._viewing_scale:
            return score, score
        return score, bench.score(seen, self._viewing_scale) if resized else np.nan


def guessed_scores(recipe: Recipe, level: Any, dimensions: tuple[int, int]) -> tuple[Any, Any]:
    """Scores from the level alone. Spare pixels hide flaws from a viewer, and missing ones blur."""
    levels = recipe.codec.levels if recipe.codec else ()
    top = _CEILINGS.get(recipe.codec, 98)
    if recipe.codec == JPEG_RGB:
        score = np.interp(level, [0, 100], [_CEILINGS[JPEG_444], top])
    else:
        score = np.interp(level, [-20, *levels, 101], [-30, *np.linspace(20, 92, len(levels)), top])
    spare = recipe.scale / min(VIEWING_SIZE / max(dimensions), 1)
    return score, 100 - (100 - score) / spare**0.8 if spare >= 1 else 0.75 * score + 15 + 45 * np.log2(spare)
