"""Tell the gutter between columns of prose from the gaps in a table, a form or a receipt.

Lengths are in line heights, so that no rule depends on the resolution.
"""

from typing import NamedTuple

import numpy as np

from metalgo.arrays import Floats, Mask

_STEP = 0.25  # between the places where a gutter is looked for
_MOST_STEPS = 2000
_PADDING = 0.3  # that a detector may add at each end of a line
_NARROWEST_PROSE = 7.0
_NARROWEST_NOTE = 2.5  # wider than a page number
_SPREAD = 5.0  # a gutter this wide parts two pages, each with its own running head


class _Column(NamedTuple):
    """The text that borders on one side of a gutter."""

    width: float
    middles: Floats  # of its rows, from the top
    fill: Floats  # the share of the width that each row covers

    @property
    def is_prose(self) -> bool:
        return bool(
            len(self.middles) >= 2
            and self.width >= _NARROWEST_PROSE
            and np.mean(self.fill > 0.75) >= 0.6
            and np.median(np.diff(self.middles)) < 2.5
        )


def split_at_gutter(boxes: Floats) -> list[Mask]:
    """Return the boxes above, on each side of and below the longest gutter, if there is one."""
    height = np.median(boxes[:, 3] - boxes[:, 1])
    if len(boxes) < 5 or height <= 0:
        return []
    boxes = boxes / height
    padding = np.minimum(_PADDING, (boxes[:, 2] - boxes[:, 0]) / 4)
    boxes[:, 0] += padding
    boxes[:, 2] -= padding
    middles = (boxes[:, 1] + boxes[:, 3]) / 2

    for x, top, bottom in _channels(boxes, middles):
        beside = (middles > top) & (middles < bottom)
        on_left = boxes[:, 2] <= x
        mirrored = boxes[beside & on_left][:, [2, 1, 0, 3]] * [-1, 1, -1, 1]
        left, right = _first_column(mirrored), _first_column(boxes[beside & ~on_left])
        is_note_first = _is_margin(left, right)
        if not (is_note_first or _is_margin(right, left) or _are_columns(left, right)):
            continue
        if boxes[beside & ~on_left, 0].min() - boxes[beside & on_left, 2].max() < _SPREAD:
            beside &= ~_running_heads(boxes, middles)
        sides = [beside & on_left, beside & ~on_left]
        if all(side.any() for side in sides):
            above = ~beside & (middles < middles[beside].min())
            return [above, *(reversed(sides) if is_note_first else sides), ~beside & ~above]
    return []


def _channels(boxes: Floats, middles: Floats) -> list[tuple[float, float, float]]:
    """Return x, top and bottom of the upright strips of white with text on both sides, the longest first."""
    order = np.argsort(middles)
    left, right, middles = boxes[order, 0], boxes[order, 2], middles[order]
    first, last = right.min(), left.max()
    found = {}
    for x in np.arange(first, last, max(_STEP, (last - first) / _MOST_STEPS)):
        on_left = right <= x
        walls = np.concatenate([[-1], np.flatnonzero(~on_left & (left < x)), [len(order)]])
        for run in np.flatnonzero(np.diff(walls) > 5):
            start, stop = walls[run] + 1, walls[run + 1]
            count = np.count_nonzero(on_left[start:stop])
            if 2 <= count <= stop - start - 2:
                top = middles[start - 1] if start else -np.inf
                bottom = middles[stop] if stop < len(order) else np.inf
                found[start - stop, start, count] = (x, top, bottom)
    return [found[key] for key in sorted(found)]


def _first_column(boxes: Floats) -> _Column:
    """Measure the leftmost column: it ends where few lines reach, so pieces of lines do not cut it short."""
    if not len(boxes):
        return _Column(0, np.empty(0), np.empty(0))
    edges = np.concatenate([boxes[:, 0], boxes[:, 2]])
    order = np.argsort(edges, kind="stable")
    edges, depth = edges[order], np.cumsum(np.where(order < len(boxes), 1, -1))
    is_inked = depth > depth.max() * 0.15
    start = int(is_inked.argmax())
    left, right = edges[start], edges[start + is_inked[start:].argmin()]

    covered = np.minimum(boxes[:, 2], right) - np.maximum(boxes[:, 0], left)
    inside = np.flatnonzero(covered >= 0)
    middles = (boxes[inside, 1] + boxes[inside, 3]) / 2
    order = np.argsort(middles)
    starts = np.flatnonzero(np.diff(middles[order], prepend=-np.inf) > 0.4)
    fill = np.add.reduceat(covered[inside[order]], starts) / max(right - left, _STEP)
    return _Column(right - left, middles[order][starts], fill)


def _are_columns(left: _Column, right: _Column) -> bool:
    # A few short lines side by side are fields of a form, however even their lengths.
    lines = max(len(left.middles), len(right.middles))
    if lines < (3 if min(left.width, right.width) > 2 * _NARROWEST_PROSE else 6):
        return False
    if left.is_prose and right.is_prose:
        return True
    # The last column of an article, or one that holds a list, is ragged but still as wide as its neighbour.
    prose, other = (left, right) if left.is_prose else (right, left)
    return prose.is_prose and len(prose.middles) >= 8 and 0.7 < other.width / prose.width < 1.4


def _is_margin(notes: _Column, body: _Column) -> bool:
    """Notes are a few small blocks beside prose; labels and prices are single lines, or on every row."""
    if not (len(body.middles) >= 8 and body.is_prose and _NARROWEST_NOTE <= notes.width < body.width / 2):
        return False
    if not 2 <= len(notes.middles) <= 0.6 * len(body.middles):
        return False
    if notes.middles[0] < body.middles[0] - 1:  # a letterhead
        return False
    pitch = np.median(np.diff(body.middles))
    return bool(body.width > 2 * _NARROWEST_PROSE and np.mean(np.diff(notes.middles) < 1.2 * pitch) >= 0.5)


def _running_heads(boxes: Floats, middles: Floats) -> Mask:
    """The top or bottom row is a running head if it stands apart and holds no full line of the columns."""
    widths = boxes[:, 2] - boxes[:, 0]
    found = np.zeros(len(boxes), dtype=bool)
    for depth in (middles - middles.min(), middles.max() - middles):
        row = depth < 0.6
        if not row.all() and depth[~row].min() > 1.8 and widths[row].min() < 0.6 * np.median(widths):
            found |= row
    return found
