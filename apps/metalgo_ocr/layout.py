"""Reading order, from nothing but the boxes of a page's text lines."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike

from metalgo.arrays import Floats, Integers
from metalgo_ocr.columns import split_at_gutter

_OPEN_ROWS = 3  # on a curled or slightly skewed page, the pieces of neighbouring rows interleave


def reading_order(boxes: ArrayLike) -> list[list[int]]:
    """Return paragraphs of indices into `boxes`, in reading order, with each index once.

    `boxes` is (n, 4): left, top, right and bottom of the text lines of an upright page. They may overlap a
    little, and a printed line may come in pieces. Prose is read column by column, all else row by row.

    >>> reading_order([[0, 90, 200, 110], [300, 0, 340, 20], [0, 0, 200, 20], [0, 20, 200, 40]])
    [[2, 1, 3], [0]]
    """
    boxes = _as_boxes(boxes)
    return [
        paragraph
        for block in _blocks(boxes)
        for paragraph in _paragraphs(boxes, _sort_into_rows(boxes, block))
    ]


def rows(boxes: ArrayLike, paragraph: Sequence[int]) -> list[list[int]]:
    """Group the consecutive boxes of a paragraph that lie on one printed line."""
    found: list[list[int]] = []
    previous = None
    for index, box in zip(paragraph, _as_boxes(boxes)[list(paragraph)].tolist(), strict=True):
        if previous is not None and box[0] >= previous[0] and _is_level(previous, box):
            found[-1].append(index)
        else:
            found.append([index])
        previous = box
    return found


def _as_boxes(boxes: ArrayLike) -> Floats:
    return np.asarray(boxes, dtype=float).reshape(-1, 4)


def _blocks(boxes: Floats) -> Iterator[Integers]:
    """Yield, in order, the parts of the page that hold no columns."""
    pending: list[Integers] = [np.arange(len(boxes))]
    while pending:
        block = pending.pop()
        if not len(block):
            continue
        if parts := split_at_gutter(boxes[block]):
            pending += [block[part] for part in reversed(parts)]
        else:
            yield block


def _is_level(one: Sequence[float], other: Sequence[float]) -> bool:
    shared = min(one[3], other[3]) - max(one[1], other[1])
    return shared > min(one[3] - one[1], other[3] - other[1]) / 2 and not _is_stacked(one, other)


def _is_stacked(one: Sequence[float], other: Sequence[float]) -> bool:
    return _gap(one, other) < -min(one[2] - one[0], other[2] - other[0]) * 0.7


def _gap(one: Sequence[float], other: Sequence[float]) -> float:
    return max(one[0], other[0]) - min(one[2], other[2])


def _sort_into_rows(boxes: Floats, block: Integers) -> list[list[int]]:
    """Each box joins the recent row whose nearest piece is most level with it, so that a row may slope."""
    block = block[np.lexsort((boxes[block, 0], boxes[block, 1] + boxes[block, 3]))]
    box_of = dict(zip(block.tolist(), boxes[block].tolist(), strict=True))
    found: list[list[int]] = []
    for index, box in box_of.items():
        offers = []
        for row in found[-_OPEN_ROWS:]:
            nearest = min((box_of[piece] for piece in row), key=lambda other: _gap(box, other))
            if _is_level(box, nearest):
                offers.append((abs(box[1] + box[3] - nearest[1] - nearest[3]), row))
        if offers:
            min(offers)[1].append(index)
        else:
            found.append([index])
    return [sorted(row, key=lambda index: box_of[index][0]) for row in found]


def _paragraphs(boxes: Floats, lines: list[list[int]]) -> list[list[int]]:
    """A paragraph starts after extra space, or at an indented line of running text."""
    if len(lines) == 1:
        return lines
    left, top, _, bottom = boxes[[line[0] for line in lines]].T
    right = boxes[[line[-1] for line in lines], 2]
    height = np.median(bottom - top)
    pitch = np.diff(top + bottom) / 2
    usual = np.clip(np.quantile(pitch, 0.4), 0.7 * height, 2 * height)
    is_spaced = (pitch > 1.45 * usual) & (top[1:] - bottom[:-1] > 0.25 * height)

    step = np.diff(left)
    is_full = right[1:] > np.quantile(right, 0.75) - 2 * height
    returns = np.append(step[1:] < -0.4 * height, False)
    is_indented = (step > 0.4 * height) & (step < 6 * height) & returns & is_full

    starts = [0, *(np.flatnonzero(is_spaced | is_indented) + 1), len(lines)]
    return [[index for line in lines[start:stop] for index in line] for start, stop in pairwise(starts)]
