import csv
from datetime import date

import numpy as np
import pytest
from PIL import Image, ImageDraw

from metalgo import InputError, UsageError
from metalgo_kit.options import Choice, Common
from metalgo_ocr import Document, Line, Page, Word, cli, learning, read
from metalgo_ocr.habits import Habits, Lesson, page_lessons
from metalgo_ocr.lexicon import Lexicon
from metalgo_ocr.reading import Reading, Token
from metalgo_ocr.review import Verdict, read_review, write_review
from metalgo_ocr.reviewed import Reviewed, TrueWord

LEXICON = Lexicon({"wheel": 0.01, "cat": 0.01, "eat": 0.01})
HEADER = "page,reading,box,date,trust,correction\n"


def rows_of(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


@pytest.mark.parametrize(("delimiter", "encoding"), [(";", "utf-8-sig"), (",", "cp1252"), ("\t", "utf-16")])
def test_doubtful_words_go_to_a_spreadsheet_and_back(tmp_path, delimiter, encoding):
    corners, path = np.array([[1, 2], [30, 2], [30, 9], [1, 9]]), tmp_path / "a.review.csv"
    confidences = {"sure": 0.99, "007": 0.5, "=A1": 0.1, "cafe": 0.6, "skipped": 0.7}
    write_review(Document([Page([[Line([Word(*pair, corners) for pair in confidences.items()])]])]), path)
    header, *rows = rows_of(path)
    assert [row[2:5:2] for row in rows] == [["3", "'=A1"], ["2", "'007"], ["4", "cafe"], ["5", "skipped"]]
    for row, correction in zip(rows, ["[delete]", "[OK]", "café", ""], strict=True):
        row[-1] = correction
    with path.open("w", encoding=encoding, newline="") as file:
        csv.writer(file, delimiter=delimiter).writerows([header, *reversed(rows)])
    assert read_review(path) == [Verdict(1, (1, 2, 30, 9), t, 1, date.today()) for t in ("café", "007", "")]


def test_reviews_weigh_by_trust_and_age_and_bad_cells_are_named(tmp_path):
    (tmp_path / "a.png").touch()
    review = tmp_path / "a.review.csv"
    review.write_text(HEADER + '1,a,1 2 3 4,25.03.2021,"0,5",x\n1,b,1 2 3 4,3/25/2022,,y\n')
    (found,) = learning.reviewed_pages([tmp_path], tmp_path).truths.values()
    assert [word[1:] for word in found.pages[1]] == [("x", 0.25), ("y", 1)]
    review.write_text(HEADER + "1,a,1 2 3 4,soon,,x\n")
    with pytest.raises(InputError, match="row 2: a date"):
        read_review(review)
    review.write_text(HEADER + "1,a,1 2 3 4,,,\n")
    with pytest.raises(UsageError, match="fill in the correction column"):
        learning.reviewed_pages([tmp_path], tmp_path)


def test_only_reviewed_words_count():
    reading = Reading("", (Token("junk", 1, 0, 0.3), Token("cot", 1, 0.4, 0.6), Token("sat", 1, 0.7, 1)))
    truth = Reviewed((TrueWord(0.35, 0.65, "cat", 0.5), TrueWord(0.68, 1, "sat", 1)))
    assert truth.errors(reading).tolist() == [0.5, 1.5, 0.5, 4.5]


@pytest.mark.parametrize(
    ("weight", "word", "expected"),
    [
        (1, "(whccl),", "(wheel),"),
        (0.5, "whccl", "whccl"),
        (1, "thc", "the"),
        (0.1, "thc", "thc"),
        (1, "cat", "cat"),
        (1, "Bornile", "Bornite"),
        (1, "1880", "1880"),
    ],
)
def test_habits_carry_over_to_other_words(weight, word, expected):
    pairs = [("thc", "the"), ("opcn", "open"), ("cat", "eat"), ("bornite", "bornite"), ("1880", "1830")]
    habits = Habits.learn(Lesson(*pair, weight * (0.1 if pair[0] == "cat" else 1)) for pair in pairs)
    assert habits.corrected(Token(word, 0.5, 0, 1), LEXICON).text == expected


def test_a_transcript_teaches_only_words_that_correspond():
    lessons = page_lessons(["thc", "mill", "xq"], ["the", "mill", "wheel"])
    assert list(lessons) == [("thc", "the", 1), ("mill", "mill", 1)]


def test_corrections_improve_the_reading_of_another_page(tmp_path):
    def scan(name, text):
        image = Image.new("L", (400, 260), 255)
        ImageDraw.Draw(image).text((30, 30), text, font_size=32, spacing=20)
        image.save(tmp_path / name)
        return tmp_path / name

    first = scan("a.png", "the watcr runs\nthe watcr falls\nthe rivcr bends\nthe rivcr ends")
    listed = [w for w in read(first, using="ppocr").pages[0].words if "cr" in w.text]
    rows = (f"1,,{' '.join(map(str, word.box))},,,{word.text.replace('c', 'e')}\n" for word in listed)
    (tmp_path / "a.review.csv").write_text(HEADER + "".join(rows))
    profile = tmp_path / "p.profile"
    cli.fit(first, out=profile, corrections=tmp_path, choice=Choice(using="ppocr"), common=Common(jobs=1))
    other = scan("b.png", "a cold wintcr")
    assert read(other, using="ppocr").text == "a cold wintcr"
    assert read(other, profile=profile).text == "a cold winter"
