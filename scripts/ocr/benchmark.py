"""Measure the OCR app: `python -m scripts.ocr.benchmark [accuracy] [speed]`."""

import sys
from collections.abc import Callable
from functools import partial

import cv2
import numpy as np
from scripts.ocr import corpus
from scripts.timing import cpu_seconds

import metalgo_ocr
from metalgo.evaluate.comparison import assess
from metalgo.evaluate.evidence import Evidence
from metalgo_ocr import tesseract
from metalgo_ocr.engines import ENGINES
from metalgo_ocr.measures import word_errors
from metalgo_ocr.sources import sheets
from metalgo_ocr.systems import designs
from metalgo_ocr.task import TextTask


def accuracy() -> None:
    """Word and character error, with every pattern cross-validated by book, source or shop."""
    observations = corpus.observations()
    evidence = Evidence.gather(observations, TextTask(), folds=4)
    sets = np.array([group[0] for part in observations for group in part.groups], object)
    table = assess(evidence, [*ENGINES, *designs()], categories=sets)
    for name, row in table.items():
        print(
            f"{name:20} {100 * row.error:.2f} ({100 * row.interval[0]:.1f}-{100 * row.interval[1]:.1f})",
            end="",
        )
        for label, part in table.categories.items():
            characters = part[name].counts["character_errors"] / part[name].counts["characters"]
            print(f" | {label} {100 * part[name].error:.2f} / {100 * characters:.2f}", end="")
        print(flush=True)


def speed() -> None:
    """CPU seconds a page, Tesseract's included, and word error, on every fourteenth page."""
    from rapidocr import RapidOCR

    rapid = RapidOCR(params={"EngineConfig.onnxruntime.intra_op_num_threads": 1, "Global.log_level": "error"})
    readers: dict[str, Callable[..., str]] = {
        "RapidOCR": lambda pixels, lang: "\n".join(rapid(pixels).txts or ()),
        "Tesseract": lambda pixels, lang: " ".join(
            word.text for word in tesseract.read([pixels], [lang], tesseract.PAGE)
        ),
        **{name: partial(_read, name) for name in ("ppocr-loose", "decisioner", "cascade")},
    }
    paths = [path for name in corpus.SETS for path in corpus.pages(name)][::14]
    totals = np.zeros((len(readers), 3))
    for number, path in enumerate([paths[0], *paths]):  # the first only warms up
        (sheet,) = sheets(path)
        for row, reader in enumerate(readers.values()):
            started = cpu_seconds()
            text = reader(sheet.pixels, corpus.SETS[path.parent.name])
            figures = (
                cpu_seconds() - started,
                *word_errors(text, path.with_suffix(".gt.txt").read_text("utf-8")),
            )
            totals[row] += np.array(figures) * (number > 0)
    for name, (seconds, errors, words) in zip(readers, totals, strict=True):
        print(f"{name:12} {seconds / len(paths):.2f} s, word error {100 * errors / words:.2f}")


def _read(using: str, pixels: np.ndarray, lang: str) -> str:
    return metalgo_ocr.read(pixels, lang=lang, using=using).text


if __name__ == "__main__":
    cv2.setNumThreads(1)
    for part in sys.argv[1:] or ["accuracy", "speed"]:
        {"accuracy": accuracy, "speed": speed}[part]()
