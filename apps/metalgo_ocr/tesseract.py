"""The Tesseract program, behind one call."""

import os
import shutil
import subprocess
from collections.abc import Sequence
from functools import cache
from io import BytesIO
from typing import NamedTuple

from PIL import Image

from metalgo.errors import EngineError
from metalgo_ocr.ppocr import Grey

HOW_TO_GET = "install it with `sudo apt install tesseract-ocr` or `brew install tesseract`"
PAGE, LINE = 3, 7  # its segmentation modes
TIMEOUT_S = 180


class Found(NamedTuple):
    picture: int
    text: str
    confidence: float
    box: tuple[int, int, int, int]  # left, top, right, bottom


def is_installed() -> bool:
    return shutil.which("tesseract") is not None


@cache
def version() -> str:
    return _run(["--version"]).partition("\n")[0]


@cache
def languages() -> frozenset[str]:
    return frozenset(_run(["--list-langs"]).splitlines()[1:])


def read(pictures: Sequence[Grey], language_codes: Sequence[str], mode: int) -> list[Found]:
    """Read all the pictures in one process, as the pages of a TIFF file."""
    first, *rest = map(Image.fromarray, pictures)
    first.save(file := BytesIO(), "TIFF", save_all=True, append_images=rest)
    options = ["-l", "+".join(language_codes), "--psm", str(mode), "-c", "tessedit_create_tsv=1"]
    if mode == LINE:  # lines come dark on light, so trying the inverse of a hard one is wasted time
        options += ["-c", "tessedit_do_invert=0", "--dpi", "300"]
    found = []
    for row in _run(["stdin", "stdout", *options], file.getvalue()).split("\n"):
        level, *cells = row.rstrip("\r").split("\t")
        if level == "5" and cells[-1].strip():
            left, top, width, height = map(int, cells[5:9])
            found.append(
                Found(
                    int(cells[0]) - 1,
                    cells[-1].strip(),
                    float(cells[9]) / 100,
                    (left, top, left + width, top + height),
                )
            )
    return found


def _run(arguments: Sequence[str], data: bytes = b"") -> str:
    try:
        done = subprocess.run(
            ["tesseract", *arguments],
            input=data,
            capture_output=True,
            timeout=TIMEOUT_S,
            env=os.environ | {"OMP_THREAD_LIMIT": "1"},
        )
    except FileNotFoundError as error:
        raise EngineError(f"Tesseract is missing; {HOW_TO_GET}") from error
    except subprocess.TimeoutExpired as error:
        raise EngineError(f"Tesseract was stopped after {TIMEOUT_S} s") from error
    if done.returncode:
        said = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise EngineError(f"Tesseract ended with status {done.returncode} {said}".strip())
    return done.stdout.decode(errors="replace")
