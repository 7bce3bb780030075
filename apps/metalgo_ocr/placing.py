"""Share another tool's words for a page out among our lines."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from metalgo.arrays import Floats, Integers, Mask
from metalgo_ocr.document import Word
from metalgo_ocr.matching import NOWHERE, match_words


class Anchor(NamedTuple):
    """One of our lines. `corners` is (4, 2), clockwise from the top left of the line as it is read."""

    text: str
    corners: Floats | None = None


def place(words: Sequence[Word], lines: Sequence[Anchor], *, strict: bool = False) -> list[list[Word]]:
    """Return the words of each line, in order along it.

    Words go by geometry where both sides have corners, in the same pixels, and by characters otherwise.
    One that fits no line goes to the nearest line or, lacking corners, follows the word before it; `strict`
    drops it instead. A word that a hyphen breaks in our lines stays whole, on the line with most of it.

    >>> words = [Word(text, 1) for text in "jumps over the dog the quick brown fox".split()]
    >>> placed = place(words, [Anchor("the quick hrown fox"), Anchor("jumps ovcr the dog")])
    >>> [" ".join(word.text for word in line) for line in placed]
    ['the quick brown fox', 'jumps over the dog']
    """
    if not lines:
        return []
    owner = np.full(len(words), NOWHERE)
    nearest = owner.copy()
    along = np.full(len(words), np.nan)

    word_corners = {index: word.corners for index, word in enumerate(words) if word.corners is not None}
    line_corners = {index: line.corners for index, line in enumerate(lines) if line.corners is not None}
    if word_corners and line_corners:
        boxed = list(word_corners)
        line, along[boxed], fits = _nearest_lines(
            np.array(list(word_corners.values()), dtype=float),
            np.array(list(line_corners.values()), dtype=float),
        )
        nearest[boxed] = np.array(list(line_corners))[line]
        owner[boxed] = np.where(fits, nearest[boxed], NOWHERE)

    if len(word_corners) < len(words) or len(line_corners) < len(lines):
        loose = np.flatnonzero(owner == NOWHERE)
        is_open = [len(word_corners) < len(words) or line.corners is None for line in lines]
        texts = [line.text if open_ else "" for line, open_ in zip(lines, is_open, strict=True)]
        owner[loose] = match_words([words[index].text for index in loose.tolist()], texts)
        along[loose[owner[loose] != NOWHERE]] = np.nan

    if not strict:
        owner = _follow_neighbours(np.where(owner == NOWHERE, nearest, owner))
    placed = []
    for index in range(len(lines)):
        members = np.flatnonzero(owner == index)
        if not np.isnan(along[members]).any():
            members = members[np.argsort(along[members], kind="stable")]
        placed.append([words[member] for member in members.tolist()])
    return placed


def _nearest_lines(words: Floats, lines: Floats) -> tuple[Integers, Floats, Mask]:
    """Return each word's nearest line, how far along that it lies, and whether it touches it."""
    top_left, top_right, bottom_right, bottom_left = lines.transpose(1, 0, 2)
    run = (top_right + bottom_right - top_left - bottom_left) / 2
    rise = (bottom_left + bottom_right - top_left - top_right) / 2
    angle = np.arctan2(run[:, 1], run[:, 0])
    forward, down = np.array([np.cos(angle), np.sin(angle)]), np.array([-np.sin(angle), np.cos(angle)])
    length, height = np.hypot(*run.T), np.maximum(np.abs(np.sum(rise * down.T, axis=1)), 1)

    centres, middles = words.mean(axis=1), lines.mean(axis=1).T
    along = centres @ forward - np.sum(middles * forward, axis=0)
    across = np.abs(centres @ down - np.sum(middles * down, axis=0))
    beyond, aside = np.maximum(np.abs(along) - length / 2, 0), np.maximum(across - height / 2, 0)
    # Where boxes overlap, the nearer centre line wins. A stray word belongs to its row before the one below.
    line = np.argmin(np.hypot(beyond, 4 * aside) + across / 4, axis=1)

    chosen = np.arange(len(words)), line
    reach = np.ptp(np.einsum("wcx,xw->wc", words, forward[:, line]), axis=1) / 2
    fits = (beyond[chosen] <= reach) & (aside[chosen] <= 0.1 * height[line])
    return line, along[chosen], fits


def _follow_neighbours(owner: Integers) -> Integers:
    """Give each unplaced word the line of the placed word before it or, at the start, of the first one."""
    placed = np.flatnonzero(owner != NOWHERE)
    if not len(placed):
        return np.zeros_like(owner)
    before = np.searchsorted(placed, np.arange(len(owner)), side="right") - 1
    return owner[placed[np.maximum(before, 0)]]
