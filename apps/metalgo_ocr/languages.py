"""Languages, by Tesseract's codes, and which engines can read them."""

import re
from collections.abc import Sequence

from metalgo.errors import UsageError

# PP-OCR's model has no Cyrillic, garbles Greek, and lacks the stacked accents of Vietnamese.
_PPOCR = """
    afr bos bre cat ces chi_sim chi_tra cos cym dan deu eng est eus fao fil fin fra fry gla gle glg hat hrv
    hun ind isl ita jpn lat lav lit ltz mlt msa nld nor oci pol por ron slk slv spa sqi swa swe tur
"""


def parse_languages(text: str) -> tuple[str, ...]:
    codes = tuple(dict.fromkeys(code.strip().lower() for code in text.replace(",", "+").split("+")))
    for code in codes:
        if not re.fullmatch(r"[a-z]{3}(_[a-z]+)*", code):
            raise UsageError(f"Languages are three-letter codes joined by +, such as eng+fra; got {text!r}.")
    return codes


def ppocr_reads(languages: Sequence[str]) -> bool:
    return set(languages) <= set(_PPOCR.split())


def package(language: str) -> str:
    """Debian's package of Tesseract's model."""
    return f"tesseract-ocr-{language.replace('_', '-')}"
