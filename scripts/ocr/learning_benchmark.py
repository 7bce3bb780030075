"""Measure what corrections on some simulated pages gain on other pages of the same collection.

python -m scripts.ocr.learning_benchmark [COLLECTION...]
"""

import csv
import sys
import tempfile
from pathlib import Path

import numpy as np
from rapidfuzz import fuzz, process
from scipy.ndimage import gaussian_filter
from scripts.ocr.samples import BOOK, LEFT, RIGHT, grey, mottle, typeset, wrapped

from metalgo_ocr import learning, read
from metalgo_ocr.measures import word_errors
from metalgo_ocr.profiles import set_up
from metalgo_ocr.review import CONFIRM, DELETE, SUFFIX, write_review

REVIEWED, HELD_OUT, WORDS = 3, 3, 70  # pages, pages, and words a page
PROSE = sorted({word for text in (*BOOK, *LEFT, *RIGHT) for word in text.split() if word.isalpha()})
JARGON = [
    "ilmenorutile", "cummingtonite", "lollingite", "illite", "bornite", "arfvedsonite", "clinohumite",
    "kornerupine", "sillimanite", "ferrierite", "tilleyite", "millerite", "hornfels", "lherzolite",
]  # fmt: skip
COLLECTIONS = ("broken-type", "jargon", "no-fault")


def page(collection: str, rng: np.random.Generator, path: Path) -> str:
    """Write a page of words drawn at random, and return its text."""
    chosen = [
        rng.choice(JARGON if collection == "jargon" and rng.random() < 0.3 else PROSE) for _ in range(WORDS)
    ]
    text = printed = wrapped([" ".join(chosen)], 62)
    if collection == "broken-type":  # one e in three has lost its bar
        printed = "".join("c" if letter == "e" and rng.random() < 1 / 3 else letter for letter in text)
    ink = typeset((720, 340), "DejaVuSans.ttf", 18, {(40, 30): printed}, skew=0.5)
    blur = 1.0 if collection == "broken-type" else 1.6
    grey(0.93 * (1 - 0.8 * gaussian_filter(ink, blur)) + 0.04 * mottle(ink, 0.6, rng)).save(path)
    return text


def fill_in(review: Path, truth: str) -> int:
    """Correct each listed word to the likest word of its true line, and return how many there were."""
    with review.open(encoding="utf-8-sig", newline="") as file:
        header, *rows = csv.reader(file)
    lines = truth.splitlines()
    for row in rows:
        cells = dict(zip(header, row, strict=True))
        line = lines[min(int(cells["line"]), len(lines)) - 1].split()
        likest = process.extractOne(cells["reading"], line, scorer=fuzz.ratio, score_cutoff=40)
        row[-1] = DELETE if likest is None else CONFIRM if likest[0] == cells["reading"] else likest[0]
    with review.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([header, *rows])
    return len(rows)


def measure(collection: str, folder: Path) -> None:
    rng = np.random.default_rng(0)
    paths = [folder / f"{number}.png" for number in range(REVIEWED + HELD_OUT)]
    truths, reviewed = {path: page(collection, rng, path) for path in paths}, 0
    for path in paths[:REVIEWED]:
        write_review(read(path), path.with_suffix(SUFFIX))
        reviewed += fill_in(path.with_suffix(SUFFIX), truths[path])
    result = learning.learn(learning.reviewed_pages(paths[:REVIEWED], folder), ("eng",), set_up(), None, 1)

    before, after = (
        np.array(
            [word_errors(read(path, profile=profile).text, truths[path])[0] for path in paths[REVIEWED:]]
        )
        for profile in (None, result.profile)
    )
    total = HELD_OUT * WORDS
    print(
        f"{collection}: {reviewed} words reviewed; word error {before.sum() / total:.1%} to "
        f"{after.sum() / total:.1%} on {total} other words; {(after > before).sum()} pages worse",
        *result.changes,
        sep="\n  ",
        flush=True,
    )


def main() -> None:
    for collection in sys.argv[1:] or COLLECTIONS:
        if collection not in COLLECTIONS:
            sys.exit(f"There is no collection {collection!r}; choose from {', '.join(COLLECTIONS)}.")
        with tempfile.TemporaryDirectory() as folder:
            measure(collection, Path(folder))


if __name__ == "__main__":
    main()
