import numpy as np
import pytest

from metalgo_ocr.document import Word
from metalgo_ocr.foreign.parts import corners_of, split_words
from metalgo_ocr.placing import Anchor, place

LETTERS = list("eeettaaooiinnsshrdlcumwfgypb")


def texts(placed):
    return [" ".join(word.text for word in line) for line in placed]


def by_characters(text, lines, **options):
    return texts(place(split_words(text), [Anchor(line) for line in lines], **options))


@pytest.mark.parametrize("degrees", [0, 7, 90, 180])
def test_geometry_ignores_text_and_order(degrees):
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    boxes = [corners_of(0, top, 400, top + 26) @ [[cos, sin], [-sin, cos]] for top in (0, 20, 200)]
    words = [
        word
        for text, box in zip(["a b c", "d e f", "x y"], boxes, strict=True)
        for word in split_words(text, 1, box)
    ]
    lines = [Anchor("?", box) for box in boxes[:2]]
    assert texts(place(words[::-1], lines, strict=True)) == ["a b c", "d e f"]
    assert texts(place(words[::-1], lines)) == ["a b c", "d x e y f"]


def test_a_line_without_corners_is_matched_by_characters():
    box = corners_of(0, 0, 200, 20)
    words = split_words("one two", 1, box) + split_words("three four", 1, box + 100)
    assert texts(place(words, [Anchor("three fovr"), Anchor("?", box)])) == ["three four", "one two"]


def test_words_that_fit_nowhere_follow_the_word_before():
    text = "PAID the quick brown fox 1234 5678 jumps over the dog"
    lines = ["jumps over the dog", "the quick brown fox"]
    assert by_characters(text, lines) == [lines[0], "PAID the quick brown fox 1234 5678"]
    assert by_characters(text, lines, strict=True) == lines


def test_a_joined_word_stays_whole():
    lines = ["This is a good exam-", "ple of a broken word"]
    assert by_characters("This is a good example of a broken word", lines) == [
        "This is a good example",
        "of a broken word",
    ]


def test_repeated_lines_keep_their_order():
    lines = ["TEA", "9.00", "BUN", "9.00", "TOTAL", "18.00"]
    assert by_characters("Tea 9,00 Bun 9.08 Total 18.00", lines) == [
        "Tea",
        "9,00",
        "Bun",
        "9.08",
        "Total",
        "18.00",
    ]


def test_nothing_to_match():
    assert by_characters("", ["a"]) == [""]
    assert by_characters("a b", ["", ""]) == ["a b", ""]
    assert by_characters("a b", []) == []


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(
    "order", [np.arange(50), np.arange(50).reshape(2, 25).T.ravel(), np.roll(np.arange(50), 20)]
)
def test_noisy_lines_in_another_order_get_their_words(order, seed):
    random = np.random.default_rng(seed)
    vocabulary = ["".join(random.choice(LETTERS, random.integers(2, 9))) for _ in range(200)]
    truth = [[Word(str(text), 1) for text in random.choice(vocabulary, 10)] for _ in order]
    lines = [
        Anchor("".join(random.choice(LETTERS) if random.random() < 0.2 else letter for letter in text))
        for text in texts(truth)
    ]
    placed = place([word for index in order for word in truth[index]], lines)
    assert sum(map(len, placed)) == 500
    assert sum(len(set(line) & set(true)) for line, true in zip(placed, truth, strict=True)) >= 490
