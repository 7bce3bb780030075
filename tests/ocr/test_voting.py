import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from metalgo import InputError
from metalgo_ocr import Document, Line, Page, Word, fuse
from metalgo_ocr.alignment import align
from metalgo_ocr.candidates import Choices
from metalgo_ocr.lexicon import Lexicon
from metalgo_ocr.measures import character_errors, word_errors
from metalgo_ocr.reading import Reading, Token
from metalgo_ocr.truth import PageTruth


def document(text):
    return Document(
        [
            Page([[Line([Word(word, 0.9) for word in line.split()]) for line in page.splitlines()]])
            for page in text.split("\f")
        ]
    )


def fused(*texts, **options):
    return fuse([document(text) for text in texts], **options).text


def tokens(text):
    return [Token(word, 1, 0, 1) for word in text.split()]


def test_word_error_ignores_order_and_typography():
    assert word_errors("b “a” exam-\nple x y", 'a "b" example c') == (2, 4)
    assert character_errors("Total : 1O", "TOTAL: 10") == (1, 8)


def test_split_and_joined_words_share_a_slot():
    slots = align([tokens("in the end"), tokens("inthe end ."), tokens("in the e nd")]).slots
    assert [[" ".join(token.text for token in own) for own in slot.tokens] for slot in slots] == [
        ["in the", "inthe", "in the"],
        ["end", "end", "e nd"],
        ["", ".", ""],
    ]


@given(st.lists(st.text("ab1.é ", max_size=14), min_size=1, max_size=4))
def test_alignment_keeps_every_word_in_order(texts):
    slots = align([tokens(text) for text in texts]).slots
    for column, text in enumerate(texts):
        assert [token.text for slot in slots for token in slot.tokens[column]] == text.split()


@pytest.mark.parametrize("using", ["voting", "weighted-voting", "decisioner"])
def test_three_faulty_readings_give_the_right_one(using):
    readings = (
        "tbe quick brown fox\njumps over it",
        "the quick hrown fox jumps ovcr it",
        "jumps over it\nthe quiek brown fox |",
    )
    assert sorted(fused(*readings, using=using).split()) == sorted(
        ["the", "quick", "brown", "fox", "jumps", "over", "it"]
    )


def test_the_lexicon_settles_two_readings_and_leaves_what_they_agree_on():
    assert (
        fused("Xqzt paid 1O7 for tbe house", "Xqzt paid 1O7 for the hcuse") == "Xqzt paid 1O7 for the house"
    )


def test_a_word_is_not_doubled_at_a_line_break():
    longer = "The archive holds many letters. Extra words here\nThey were written in 1923.\nA last line"
    assert fused(longer, "The archive holds many letters.\nThey were written in 1923.").count("They") == 1


def test_fused_words_take_the_boxes_of_their_own_letters():
    square = np.array([[0.0, 0], [10, 0], [10, 10], [0, 10]])
    words = [Word(text, 0.9, square + np.array([20 * n, 0])) for n, text in enumerate(["the", "har", "bour"])]
    plain = document("the harbour closes early")
    page = fuse([plain, plain, Document([Page([[Line(words)]], size=(99, 20))])], using="voting").pages[0]
    assert [word.box for word in page.words] == [(0, 0, 10, 10), (20, 0, 50, 10), None, None]


def test_a_last_word_that_its_line_repeats_is_labelled_right():
    line = Choices.of([Reading("a", tuple(tokens("of the Origin of tbe people and the")))], Lexicon({}))
    truth = PageTruth("A history of the Origin of the people and the Land of Ararat")
    assert truth.targets(line).tolist() == [1, 1, 1, 1, 0, 1, 1, 1]


def test_a_heavy_source_outvotes_two():
    assert fused("one cat", "one cot", "one cot", weights=[3, 1, 1]) == "one cat"


@pytest.mark.parametrize("using", ["voting", "weighted-voting", "decisioner"])
def test_empty_files_and_pages_abstain(using):
    assert fused("", "one cat\ftwo dogs", "", using=using) == "one cat\ftwo dogs"
    assert fused("a cat\f\f", "a cat\f\f", "a cat\ftwo dogs\f", using=using) == "a cat\ftwo dogs\f"
    assert fused("", "", "", "one cat", "one cat", using=using) == "one cat"


def test_an_empty_file_takes_its_weight_with_it():
    assert fused("", "one cat", "one cot", weights=[9, 1, 2]) == "one cot"


@given(st.permutations(["tbe quick fox", "the quiek fox", "the quick fox |", "the quick", ""]))
def test_a_vote_ignores_the_order_of_its_files(texts):
    assert fused(*texts, using="voting") == "the quick fox"


def test_files_with_different_pages_are_refused():
    with pytest.raises(InputError, match="has 2"):
        fused("a\fb", "a b")
