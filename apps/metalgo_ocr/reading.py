"""What an engine says about one line."""

from typing import NamedTuple


class Token(NamedTuple):
    """A word, from `start` to `stop` as shares of the line's length.

    `alternatives` are other spellings that the engine weighed, with their odds against this one. `readings`
    is set by patterns: what each engine read in this place.
    """

    text: str
    confidence: float
    start: float
    stop: float
    alternatives: tuple[tuple[str, float], ...] = ()
    readings: tuple[tuple[str, str], ...] = ()


class Reading(NamedTuple):
    engine: str
    tokens: tuple[Token, ...]

    @property
    def text(self) -> str:
        return " ".join(token.text for token in self.tokens)
