"""Word lists, from pyspellchecker, and the letter trigrams of their words."""

import gzip
import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from importlib.resources import files
from math import log10

import numpy as np

from metalgo.arrays import Floats, Integers

_LISTS = {
    "ara": "ar", "deu": "de", "eng": "en", "eus": "eu", "fas": "fa", "fra": "fr",
    "ita": "it", "lav": "lv", "nld": "nl", "por": "pt", "rus": "ru", "spa": "es",
}  # fmt: skip
_SLOTS = 1 << 20


@dataclass(frozen=True, eq=False)
class Lexicon:
    """`shares` maps each word, in lower case, to its share of running text."""

    shares: dict[str, float]

    def commonness(self, word: str) -> float:
        """From about 1 for the rarest word to 8 for the commonest, and 0 for one that is not listed."""
        share = self.shares.get(word.lower())
        return max(log10(share) + 9, 0.5) if share else 0

    @lru_cache(maxsize=1 << 16)  # noqa: B019 (a lexicon lives as long as its process)
    def oddness(self, word: str) -> float:
        """How unlikely the least likely letter is, given the two before it, as a negative logarithm."""
        triples, pairs = self._counts
        triple, pair = _hashes(f"  {word.lower()} ")
        return float(-np.log((triples[triple] + 0.1) / (pairs[pair] + 5)).min())

    @cached_property
    def _counts(self) -> list[Floats]:
        return [
            np.bincount(hashes, minlength=_SLOTS).astype(np.float32)
            for hashes in _hashes("  ".join(["", *self.shares, ""]))
        ]


def has_lexicon(languages: Sequence[str]) -> bool:
    return all(language in _LISTS for language in languages)


@cache
def lexicon(languages: tuple[str, ...]) -> Lexicon:
    shares: dict[str, float] = {}
    for code in filter(None, map(_LISTS.get, languages)):
        counts = json.loads(
            gzip.decompress((files("spellchecker") / "resources" / f"{code}.json.gz").read_bytes())
        )
        total = sum(counts.values())
        own = {word: count / total for word, count in counts.items()}
        shares = own | {word: max(share, own.get(word, 0)) for word, share in shares.items()}
    return Lexicon(shares)


def _hashes(text: str) -> tuple[Integers, Integers]:
    """Hash each run of three letters, and its first two."""
    codes = np.frombuffer(text.encode("utf-32-le", "replace"), np.uint32).astype(np.int64)
    pairs = codes[:-2] * 7919 + codes[1:-1] * 104729
    return (pairs * 131 + codes[2:]) % _SLOTS, pairs % _SLOTS
