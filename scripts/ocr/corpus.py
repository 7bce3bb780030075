"""The public OCR pages, with every engine's reading of them."""

from pathlib import Path

import cv2
from joblib import Parallel, delayed
from scripts.public_data import DATA

from metalgo.evaluate.observation import Observation
from metalgo_ocr.engines import ENGINES
from metalgo_ocr.observing import observe_scan
from metalgo_ocr.scan import Scan
from metalgo_ocr.sources import is_document, sheets

SETS = {"receipts": "eng", "typescripts": "fra", "columns": "eng", "books": "eng"}


def pages(name: str) -> list[Path]:
    return sorted(filter(is_document, (DATA / "ocr" / name).iterdir()))


def observations() -> list[Observation]:
    """A page's group is its set and the first letter of its name; each receipt is a group of its own."""
    return list(Parallel(-1)(delayed(_observe)(path) for name in SETS for path in pages(name)))


def _observe(path: Path) -> Observation:
    cv2.setNumThreads(1)
    name, (sheet,) = path.parent.name, sheets(path)
    group = (name, path.stem if name == "receipts" else path.stem[0])
    scan = Scan.of(sheet.pixels, (SETS[name],))
    return observe_scan(scan, path.with_suffix(".gt.txt").read_text("utf-8"), ENGINES, group)
