"""Simulate one kind of input in the working folder: `python -m scripts.speed.inputs KIND SIZE SEED`.

Each function imports its own simulator, so that a short run waits for no other.
"""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.random import Generator
from PIL import Image
from scripts.speed.sizes import SIZES, Size

TOOLS = "abc"  # whose outputs are fused
PIECE_S = 20  # the ECG simulator's time grows with the square of the length


def ecg(size: Size, rng: Generator) -> None:
    from scripts.ecg import samples

    def record(name: str, seconds: int) -> Any:
        starts, rate = range(0, seconds, PIECE_S), rng.uniform(60, 90)
        pieces = [samples.heartbeats(PIECE_S, rate, 0.03, rng) for _ in starts]
        signal = np.hstack([samples.leads(PIECE_S, *piece, rng)[:1] for piece in pieces])
        effort = np.repeat(np.resize([0.01, 0.01, 0.3], len(starts)), PIECE_S * samples.FS)
        signal += effort * samples.band_noise(signal.shape, 1, 20, rng)
        times = np.concatenate([start + times for start, (times, _) in zip(starts, pieces, strict=True)])
        samples.save(str(placed(name)), signal, times, [symbol for _, some in pieces for symbol in some])
        return np.rint(times * samples.FS)

    beats = record("record", size.ecg_seconds)
    for tool in TOOLS:
        found = beats + rng.integers(4, size=len(beats))
        np.savetxt(f"{tool}.beats.txt", found[rng.random(len(beats)) < 0.95], "%d")
    for person in range(size.labelled):
        record(f"people/{person}/visit{person}", 60)


def seg(size: Size, rng: Generator) -> None:
    from scripts.seg import samples

    tiles = [samples.nuclei(40, 8, rng) for _ in range(max(size.tiles**2, size.labelled))]
    glows = [samples.fluorescence(labels, 150, rng).clip(0, 255).astype(np.uint8) for labels in tiles]
    Image.fromarray(mosaic(glows, size.tiles)).save("nuclei.png")
    numbered = [np.where(labels, labels + 40 * place, 0) for place, labels in enumerate(tiles)]
    for tool in TOOLS:
        np.save(f"{tool}.npy", np.roll(mosaic(numbered, size.tiles), rng.integers(-2, 3, 2), (0, 1)))
    for place in range(size.labelled):
        Image.fromarray(glows[place]).save(placed(f"cells/images/{place}.png"))
        Image.fromarray(tiles[place].astype(np.uint8)).save(placed(f"cells/truth/{place}.png"))


def photos(size: Size, rng: Generator) -> None:
    from scripts.seg.samples import GRASS, HILLS, SKY, landscape

    views = [landscape([SKY, HILLS, GRASS], True, rng)[0] for _ in range(size.tiles**2 + 1)]
    tiles = [view.clip(0, 255).astype(np.uint8) for view in views]
    Image.fromarray(mosaic(tiles, size.tiles)).save("view.png")
    Image.fromarray(mosaic(tiles, size.photo_tiles)).save("photo.jpg", quality=95)
    for place, tile in enumerate(tiles[: size.labelled // 3]):
        Image.fromarray(tile).save(placed(f"album/{place}.jpg"), quality=95)


def ocr(size: Size, rng: Generator) -> None:
    from scripts.ocr import samples

    vocabulary = " ".join(samples.BOOK + samples.LEFT + samples.RIGHT).split()

    def prose(words: int) -> list[str]:
        return samples.wrapped([" ".join(rng.choice(vocabulary, words))], 60).splitlines()

    def page(path: Path, lines: int) -> None:
        text = "\n".join(prose(15 * lines)[:lines])
        ink = samples.typeset((1000, 100 + 38 * lines), "DejaVuSerif.ttf", 26, {(60, 50): text}, skew=0.5)
        samples.grey(0.9 - 0.7 * ink + 0.04 * samples.mottle(ink, 0.7, rng)).save(path, dpi=(150, 150))
        path.with_suffix(".gt.txt").write_text(text, encoding="utf-8")

    page(Path("page.png"), size.lines)
    for place in range(size.labelled):
        page(placed(f"pages/{place}.png"), 3)
    letters = np.array(list("\n".join(prose(size.words))))
    for tool in TOOLS:
        misread = np.where(np.char.isalpha(letters) & (rng.random(len(letters)) < 0.02), "c", letters)
        Path(f"{tool}.txt").write_text("".join(misread), encoding="utf-8")


def table(size: Size, rng: Generator) -> None:
    import pandas as pd
    from scripts.table.samples import simulate, simulate_drift

    def save_numbers(name: str, frame: pd.DataFrame, target: str) -> None:
        numbers = frame.select_dtypes("number")
        X = ((numbers - numbers.mean()) / numbers.std()).fillna(0)
        np.savez(name, X=np.ascontiguousarray(X), y=pd.factorize(frame[target])[0])

    seeds = rng.integers(2**32, size=3).tolist()
    simulate(size.labelled_rows, seeds[0]).to_csv("pumps.csv", index=False)
    count = 2 * size.labelled_rows + size.new_rows
    pumps = pd.concat([simulate(min(5000, count - at), seeds[1] + at) for at in range(0, count, 5000)])
    pumps[-size.new_rows :].drop(columns="state").to_csv("new-pumps.csv", index=False)
    save_numbers("pumps", pumps, "state")
    kiln = simulate_drift(size.stream_rows, seeds[2])
    kiln.to_csv("kiln.csv", index=False)
    save_numbers("kiln", kiln, "tile")


def mosaic(tiles: Sequence[Any], side: int) -> Any:
    """A square of the tiles, which repeat if there are too few."""
    chosen = [tiles[place % len(tiles)] for place in range(side**2)]
    return np.vstack([np.hstack(chosen[row * side :][:side]) for row in range(side)])


def placed(name: str) -> Path:
    path = Path(name).absolute()
    path.parent.mkdir(parents=True, exist_ok=True)
    return path


if __name__ == "__main__":
    kind, size_name, seed = sys.argv[1:]
    make = {each.__name__: each for each in (ecg, seg, photos, ocr, table)}[kind]
    make(SIZES[size_name], np.random.default_rng(int(seed)))
