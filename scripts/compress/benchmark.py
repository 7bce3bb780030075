"""Measure compression beside its peers: `python -m scripts.compress.benchmark [quality] [peers] [speed]`.

The peers are ImageMagick's `convert` and `cwebp`.
"""

import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from PIL import Image
from scripts.public_data import DATA
from scripts.timing import cpu_seconds, timed

from metalgo_compress.original import Original
from metalgo_compress.quality import Reference
from metalgo_compress.search import make_plan
from metalgo_compress.settings import Format, Settings

RUNS: Sequence[tuple[str, Format, float]] = (
    ("kodak", "jpeg", 0.9), ("kodak", "jpeg", 0.8), ("kodak", "best", 0.7), ("kodak", "best", 0.6),
    ("mixed", "best", 0.5), ("mixed", "best", 0.33),
)  # fmt: skip


def quality() -> None:
    for name, format, rate in RUNS:
        paths = _images(name)
        budget, started = int(sum(map(_area, paths)) * rate / 8), cpu_seconds()
        with TemporaryDirectory() as folder:
            plan = make_plan(paths, Path(folder), budget=budget, settings=Settings(format=format), jobs=1)
            seconds, scores = (
                cpu_seconds() - started,
                [_score(image.source, image.chosen.file) for image in plan.images],
            )
        encodes = np.mean([len(image.attempts) for image in plan.images])
        print(f"{name} {format} {rate} bpp: {np.mean(scores):.1f} / {min(scores):.1f},", end=" ")
        print(
            f"{plan.size / budget:.2%} used, {encodes:.2f} encodes, {seconds / len(paths):.2f} s an image",
            flush=True,
        )


def peers() -> None:
    """Each file gets one bit a pixel."""
    for name in ("kodak", "mixed"):
        scores = []
        with TemporaryDirectory() as folder:
            for path in _images(name):
                size, plain, jpeg, webp = (
                    _area(path) // 8,
                    *(Path(folder, file) for file in ("a.png", "a.jpg", "a.webp")),
                )
                Image.fromarray(Original.open(path).picture().seen()).save(plain, compress_level=1)
                _run("convert", plain, "-define", f"jpeg:extent={size}", jpeg)
                _run("cwebp", "-size", size, plain, "-o", webp)
                scores.append([_score(path, jpeg), _score(path, webp)])
        print(
            name,
            "ImageMagick, cwebp: mean",
            np.mean(scores, axis=0).round(1),
            "worst",
            np.min(scores, axis=0).round(1),
        )


def speed() -> None:
    """Whole processes, on 12-megapixel JPEGs that are each to fit 1 MB."""
    with TemporaryDirectory() as name:
        folder = Path(name, "in")
        folder.mkdir()
        photo = Original.open(DATA / "images" / "camera" / "IMG_5195.HEIC").picture().resized(1.19).seen()
        for number in range(8):
            Image.fromarray(np.roll(photo, 101 * number, axis=0)).save(folder / f"{number}.jpg", quality=94)
        for paths in (sorted(folder.iterdir())[:1], sorted(folder.iterdir())):
            ours, theirs = np.median([_race(paths) for _ in range(5)], axis=0)
            print(f"{len(paths)} of {photo.shape}: metalgo {ours:.2f} s, ImageMagick {theirs:.2f} s")


def _race(paths: Sequence[Path]) -> tuple[float, float]:
    command = [sys.executable, "-m", "metalgo_kit", "compress", "run", *paths]
    with TemporaryDirectory() as out:
        ours = _run(*command, "-o", out, "--each", "1MB", "--effort", "fast", "--jobs", "1")
        theirs = [
            _run("convert", path, "-define", "jpeg:extent=1000000", Path(out, "a.jpg")) for path in paths
        ]
    return ours, sum(theirs)


def _images(name: str) -> list[Path]:
    return sorted((DATA / "images" / name).iterdir())


def _area(path: Path) -> int:
    return int(np.prod(Original.open(path).dimensions))


def _score(source: Path, result: Path) -> float:
    original, seen = (Original.open(path).picture().seen() for path in (source, result))
    return Reference(original).score(
        np.asarray(Image.fromarray(seen).resize(original.shape[1::-1], Image.Resampling.LANCZOS))
    )


def _run(*command: object) -> float:
    return timed(subprocess.run, list(map(str, command)), check=True, capture_output=True)[1]


if __name__ == "__main__":
    for part in sys.argv[1:] or ["quality", "peers", "speed"]:
        {"quality": quality, "peers": peers, "speed": speed}[part]()
