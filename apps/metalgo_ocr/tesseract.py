"""The Tesseract program, behind one call."""

import os
import shutil
import subprocess
from collections.abc import Sequence
from functools import cache
from io import BytesIO
from typing import NamedTuple

from PIL import Image

from metalgo.engines import Failure, attempt
from metalgo.errors import EngineError
from metalgo_ocr.languages import package
from metalgo_ocr.ppocr import Grey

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


def lack(codes: Sequence[str]) -> str | None:
    """Say what keeps Tesseract from reading these languages, and how to get it."""
    if not is_installed():
        packages = "".join(f" {package(code)}" for code in codes if code != "eng")
        return f"Tesseract is missing; install it, on Debian with `sudo apt install tesseract-ocr{packages}`"
    if isinstance(installed := attempt("tesseract", languages), Failure):
        return installed.cause
    if missing := [code for code in codes if code not in installed]:
        packages = " ".join(map(package, missing))
        return f"Tesseract lacks the language {', '.join(missing)}; on Debian, `sudo apt install {packages}`"
    return None


def read(pictures: Sequence[Grey], language_codes: Sequence[str], mode: int) -> list[Found]:
    """Read all the pictures in one process, as the pages of a TIFF file."""
    if cause := lack(language_codes):  # it would carry on with the languages that it has
        raise EngineError(cause)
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
    except OSError as error:
        raise EngineError(f"Tesseract cannot be started: {error.strerror}") from error
    except subprocess.TimeoutExpired as error:
        raise EngineError(f"Tesseract was stopped after {TIMEOUT_S} s") from error
    if done.returncode:
        said = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise EngineError(f"Tesseract ended with status {done.returncode} {said}".strip())
    return done.stdout.decode(errors="replace")
