import numpy as np
import pytest

from metalgo_ocr.layout import reading_order, rows


def column(left, top, count, width=400, pitch=22):
    return [[left, top + row * pitch, left + width, top + row * pitch + 24] for row in range(count)]


def across(*columns):
    return [box for row in zip(*columns, strict=True) for box in row]


def pieces(boxes, every=3):
    cut = []
    for index, (left, top, right, bottom) in enumerate(boxes):
        x = left + 60 + index * 37 % 250
        whole = [[left, top, right, bottom]]
        cut += whole if index % every else [[left, top, x, bottom], [x + 12, top, right, bottom]]
    return cut


TWO = column(0, 100, 20) + column(430, 100, 20)
PAGES = {
    "two columns": TWO,
    "boxes that touch": column(0, 0, 20) + column(402, 7, 20) + column(804, 0, 4),
    "lines in pieces": pieces(TWO),
    "heading and footer": column(100, 60, 1, 600) + TWO + column(200, 600, 1),
    "running head": column(0, 20, 1, 30) + column(600, 20, 1, 230) + TWO,
    "heading between": TWO + column(100, 560, 1, 600) + column(0, 600, 8) + column(430, 600, 8),
    "picture": column(0, 0, 5) + column(0, 400, 9) + column(430, 0, 27),
    "caption over two of three": (
        column(0, 0, 30) + column(430, 200, 1, 800) + column(430, 240, 19) + column(860, 240, 19)
    ),
    "spread": column(0, 20, 1, 30) + column(0, 100, 20) + column(970, 20, 1, 30) + column(600, 100, 20),
    "marginal notes": column(150, 0, 30, 600) + column(0, 44, 3, 120) + column(0, 400, 2, 120),
    "letterhead": column(0, 0, 3, 120) + column(150, 100, 30, 600),
    "receipt": across(column(0, 0, 20, 300), column(400, 0, 20, 20), column(500, 0, 20, 70)),
    "contents": across(column(0, 0, 20, 600), column(700, 0, 20, 30)),
    "form": across(column(0, 0, 10, 250, pitch=80), column(400, 0, 10, 250, pitch=80)),
    "fields": across(column(0, 0, 3, 250), column(400, 0, 3, 250)),
}


@pytest.mark.parametrize("name", PAGES)
@pytest.mark.parametrize("seed", range(4))
def test_order_survives_shuffling_jitter_and_scale(name, seed):
    random = np.random.default_rng(seed)
    boxes = np.array(PAGES[name], dtype=float)
    boxes = (boxes + random.uniform(-2, 2, boxes.shape)) * random.uniform(0.3, 5)
    shuffle = random.permutation(len(boxes))
    order = [shuffle[index] for paragraph in reading_order(boxes[shuffle]) for index in paragraph]
    assert order == list(range(len(boxes)))


def test_paragraphs_start_at_indents_and_spaces():
    boxes = column(0, 0, 6) + column(0, 170, 2)
    boxes[3][0] = 30
    assert reading_order(boxes) == [[0, 1, 2], [3, 4, 5], [6, 7]]


def test_rows_may_slope():
    boxes = [[0, 0, 90, 24], [100, 7, 190, 31], [200, 14, 290, 38], [0, 22, 90, 46]]
    (paragraph,) = reading_order(boxes)
    assert rows(boxes, paragraph) == [[0, 1, 2], [3]]


@pytest.mark.parametrize("count", [0, 1, 2, 7, 60, 300])
@pytest.mark.parametrize("largest", [(1, 1), (400, 30), (50, 300)])
def test_any_boxes_come_back_once(count, largest):
    random = np.random.default_rng(count)
    origins = random.integers(0, 1000, (count, 2))
    boxes = np.hstack([origins, origins + random.integers(0, largest, (count, 2))])
    found = [index for paragraph in reading_order(boxes) for row in rows(boxes, paragraph) for index in row]
    assert sorted(found) == list(range(count))
