import json
import warnings

import numpy as np
import pytest
from PIL import Image, ImageDraw

from metalgo import UsageError
from metalgo_kit.command import main
from metalgo_ocr import compare, fit, read, tesseract
from metalgo_ocr.engines import PPOCR
from metalgo_ocr.measures import character_errors
from metalgo_ocr.sources import sheets

TEXT = "The harbour closes at dusk\nand opens again with the tide"
needs_tesseract = pytest.mark.skipif(not tesseract.is_installed(), reason="Tesseract is not installed")


@pytest.fixture(scope="module")
def page():
    image = Image.new("L", (420, 130), 255)
    ImageDraw.Draw(image).text((24, 26), TEXT, font_size=28, spacing=12)
    return image


def metalgo(*arguments):
    with warnings.catch_warnings():
        return main(["ocr", *map(str, arguments), "--jobs", "1"])


@pytest.mark.parametrize("angle", [0, 4, 90, 180, 266])
def test_a_turned_page_is_read_and_its_words_are_placed_on_their_ink(page, angle):
    turned = page.rotate(angle, Image.Resampling.BICUBIC, expand=True, fillcolor=255)
    document = read(turned, using="cascade")
    assert document.text == TEXT
    ink = np.asarray(turned) < 128
    for word in document.pages[0].words:
        left, top, right, bottom = word.box
        assert ink[top:bottom, left:right].mean() > 0.03
        ink[top:bottom, left:right] = False
    assert ink.sum() < 0.03 * (np.asarray(turned) < 128).sum()


def test_the_last_word_of_a_line_is_as_sure_as_the_others(page):
    assert min(word.confidence for word in read(page, using="cascade").pages[0].words) > 0.9


def test_light_on_dark_and_blank_pages(page):
    assert read(255 - np.asarray(page), using="ppocr").text == TEXT
    assert read(np.full((300, 200), 255, np.uint8), using="ppocr").text == ""


def test_the_cascade_leaves_sure_lines_to_one_engine(page):
    assert "ppocr-loose" not in read(page, using="cascade").pages[0].trace


def test_without_tesseract_the_embedded_engines_read_and_the_lack_is_named_once(
    page, tmp_path, monkeypatch, capsys
):
    for name in "ab":
        page.save(tmp_path / f"{name}.png")
    monkeypatch.setenv("PATH", "")
    assert metalgo("run", tmp_path, "-o", tmp_path / "out") == 0
    assert capsys.readouterr().err.count("apt install tesseract-ocr") == 1
    assert (tmp_path / "out" / "a.txt").read_text().strip() == TEXT


@needs_tesseract
def test_a_hung_tesseract_abstains(page, monkeypatch):
    tesseract.languages()
    monkeypatch.setattr(tesseract, "TIMEOUT_S", 1e-3)
    document = read(page)
    assert document.text == TEXT
    assert {failure.engine for failure in document.pages[0].trace.failures} == {
        "tesseract",
        "tesseract-lines",
    }


def test_a_language_that_nothing_here_reads_is_named_with_its_package(page):
    with pytest.raises(UsageError, match="tesseract-ocr-chr"):
        read(page, lang="chr")


@pytest.fixture
def labelled(page, tmp_path):
    page.save(tmp_path / "a.png")
    (tmp_path / "a.gt.txt").write_text(TEXT)
    return tmp_path / "a.png"


@needs_tesseract
def test_lines_that_ppocr_is_silent_on_are_kept(page, monkeypatch):
    monkeypatch.setattr(PPOCR, "read", lambda self, scan, lines, run: [()] * len(lines))
    assert read(page, using="voting").text == TEXT


def test_compare_names_a_missing_language_and_lists_only_what_can_run(labelled, monkeypatch):
    monkeypatch.setattr(tesseract, "languages", lambda: frozenset({"eng"}))
    with pytest.warns(UserWarning, match="tesseract-ocr-deu"):
        table = compare(labelled, lang="eng+deu")
    assert not table.failures and not [name for name in table if "tesseract" in name]
    assert table["oracle"].error == 0


@pytest.mark.filterwarnings("ignore:Tesseract")
def test_a_default_fitted_for_a_language_without_a_lexicon_is_used(labelled, tmp_path):
    fit(labelled, lang="swe", using="ppocr").save(tmp_path / "swedish.profile")
    assert read(labelled, lang="swe", profile=tmp_path / "swedish.profile").using == "ppocr"


def test_compare_reports_the_differences_of_outputs_in_several_formats(labelled, tmp_path):
    (vendor := tmp_path / "vendor").mkdir()
    (vendor / "a.txt").write_text(TEXT.replace("dusk", "dust"))
    (vendor / "a.json").write_text("{}")
    report = tmp_path / "report.html"
    assert metalgo("compare", labelled, "--outputs", f"v={vendor}", "--using", "v", "--report", report) == 0
    assert ">dust</del>" in report.read_text("utf-8") and ">dusk</ins>" in report.read_text("utf-8")


def test_awkward_pages_give_their_text(data):
    folder, known = data / "ocr" / "awkward", []

    def text_of(sheet):
        """Several files hold one picture in different encodings, and it is read once."""
        grey = np.asarray(Image.fromarray(sheet.pixels).convert("L"), int)
        for other, text in known:
            if other.shape == grey.shape and (abs(other - grey) > 64).mean() < 1e-4:
                return text
        known.append((grey, read(sheet.pixels, using="ppocr").text))
        return known[-1][1]

    for name, expected in json.loads((folder / "expected.json").read_text("utf-8")).items():
        text = "\f".join(map(text_of, sheets(folder / name)))
        errors, length = character_errors(text, expected)
        assert errors <= 0.01 * length and text.count("\f") == expected.count("\f"), name


@needs_tesseract
def test_the_default_beats_every_engine_on_receipts(data):
    table = compare(sorted((data / "ocr" / "receipts").glob("*.jpg"))[::26])
    assert table["decisioner"].error < table.best("engine").error
