"""Running engines on a labelled page."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from importlib.metadata import version

import joblib
import numpy as np

from metalgo import Engine
from metalgo.evaluate.observation import Observation, observe
from metalgo_ocr.detection import Lines
from metalgo_ocr.scan import Scan


def observe_scan(scan: Scan, truth: str, engines: Sequence[Engine], group: Hashable) -> Observation:
    """Every line's truth is the text of its page."""
    if not scan.lines:  # its words still count, so it needs an item
        scan = replace(
            scan, found=Lines(np.array([[[0.0, 0], [4, 0], [4, 4], [0, 4]]]), np.zeros(1), 0, False)
        )
    lines = scan.lines
    fingerprint = joblib.hash((version("metalgo"), scan.grey, scan.found.corners.round(1), scan.languages))
    seen = observe(engines, lines, [truth] * len(lines), [group] * len(lines), fingerprint=fingerprint)
    scan.release()
    return seen.after("line detection", scan.seconds)
