"""Word and character error. Both sides are normalised alike, so that typography is no error."""

import re
import unicodedata
from collections import Counter

from rapidfuzz.distance import Levenshtein

_PLAIN = str.maketrans(
    dict.fromkeys("‘’‚‛`´′ʼ", "'")
    | dict.fromkeys("“”„‟«»″", '"')
    | dict.fromkeys("‐‑‒–—―−", "-")
    | dict.fromkeys("_^~⟦⟧\xad")
)
_BROKEN_WORD = re.compile(r"(?<=[^\W\d_])[-‐‑¬\xad][ \t]*\r?\n\s*(?=[^\W\d_])")
_BESIDE_PUNCTUATION = re.compile(r" ?([^\w ]) ?")
_WORD = re.compile(r"\w+")


def normalise(text: str) -> str:
    """Join hyphenated words, unify quotes and dashes, and drop mark-up and spaces beside punctuation.

    >>> normalise("“ An ex-\\nample , _so_ ”")
    '"An example,so"'
    """
    text = unicodedata.normalize("NFKC", _BROKEN_WORD.sub("", text).translate(_PLAIN))
    return _BESIDE_PUNCTUATION.sub(r"\1", " ".join(text.split()))


def words(text: str) -> list[str]:
    """The runs of letters and digits in normalised text."""
    return _WORD.findall(text)


def word_errors(text: str, truth: str) -> tuple[int, int]:
    """Return the larger of the missing and the spurious words, in any order, and the number of true words."""
    found, true = (Counter(words(side)) for side in comparable(text, truth))
    return max((true - found).total(), (found - true).total()), true.total()


def character_errors(text: str, truth: str) -> tuple[int, int]:
    """Return the edit distance in reading order, and the number of true characters."""
    found, true = comparable(text, truth)
    return Levenshtein.distance(found, true), len(true)


def comparable(text: str, truth: str) -> tuple[str, str]:
    """A truth that is all capitals says nothing about case."""
    return normalise(text.upper() if truth.isupper() else text), normalise(truth)
