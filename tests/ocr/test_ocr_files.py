"""Reading scans and writing results, through real files."""

import io
import json
import shutil
import subprocess
from contextlib import contextmanager
from xml.etree import ElementTree

import numpy as np
import pikepdf
import pytest
from PIL import Image

from metalgo.errors import InputError, UsageError
from metalgo_kit.report import render_blocks
from metalgo_ocr import report, sources, writers
from metalgo_ocr.document import Document, Line, Page, Word

SIZE = (600, 400)
AWKWARD = '<b>&"x\x01'


def word(text, left=100, top=100, *, turn=0, confidence=0.9, readings=None):
    corners = complex(left, top) + np.array([0, 120, 120 + 30j, 30j]) * np.exp(1j * np.radians(turn))
    return Word(text, confidence, np.column_stack([corners.real, corners.imag]), readings or {})


def document(*words, number=1, size=SIZE):
    return Document([Page([[Line(words)]], number, size)])


def scan(mode="L"):
    """White, with ink where `word` puts a word and in another place."""
    image = Image.new("L", SIZE, 255)
    image.paste(0, (110, 110, 210, 120))
    image.paste(90, (400, 300, 500, 320))
    return image.convert(mode)


def held(sheet):
    return [each for line in sheet.existing for each in line.words]


def searchable(result, source, name="out.pdf", redo=False):
    writers.write(result, "pdf", source.with_name(name), source=source, redo=redo)
    return source.with_name(name)


@pytest.fixture
def scanned_pdf(tmp_path):
    scan().save(tmp_path / "scan.pdf", resolution=200, save_all=True, append_images=[scan()], title="Ledger")
    return tmp_path / "scan.pdf"


@contextmanager
def editing(path):
    with pikepdf.open(io.BytesIO(path.read_bytes())) as pdf:
        yield pdf
        pdf.save(path)


@pytest.mark.parametrize("text", ["", "0", "3-1", "1,,2", "a", "-2", "1-0", "1-2-3"])
def test_wrong_page_selections_are_refused(text):
    with pytest.raises(UsageError, match="--pages"):
        sources.parse_pages(text)


def test_fax_pages_are_chosen_and_made_square(tmp_path):
    path, pages = tmp_path / "fax.tif", [scan("1") for _ in range(4)]
    pages[0].save(path, save_all=True, append_images=pages[1:], dpi=(200, 100), compression="group4")
    found = list(sources.sheets(path, pages=sources.parse_pages("3-9,1,3")))
    assert [(sheet.number, sheet.pixels.shape, sheet.dpi) for sheet in found] == [
        (n, (800, 600), 200) for n in (1, 3, 4)
    ]
    with pytest.raises(InputError, match="ends at page 4"):
        list(sources.sheets(path, pages=sources.parse_pages("5-")))
    output = searchable(document(word("third"), number=3, size=(600, 800)), path)
    assert [len(held(sheet)) for sheet in sources.sheets(output)] == [0, 0, 1, 0]


def test_locked_and_damaged_files_are_named(scanned_pdf):
    locked, cut = scanned_pdf.with_name("locked.pdf"), scanned_pdf.with_name("cut.pdf")
    with pikepdf.open(scanned_pdf) as pdf:
        pdf.save(locked, encryption=pikepdf.Encryption(user="a", owner="b"))
    cut.write_bytes(scanned_pdf.read_bytes()[:200])
    for path, cause in (locked, "locked.pdf is encrypted"), (cut, "cut.pdf is cut short"):
        with pytest.raises(InputError, match=cause):
            list(sources.sheets(path))


def test_a_pdf_that_opens_without_a_password_keeps_its_encryption(scanned_pdf):
    guarded = scanned_pdf.with_name("guarded.pdf")
    with pikepdf.open(scanned_pdf) as pdf:
        pdf.save(guarded, encryption=pikepdf.Encryption(user="", owner="b"))
    output = searchable(document(word("one")), guarded)
    assert held(next(sources.sheets(output)))[0].text == "one"
    with pikepdf.open(output) as pdf:
        assert pdf.is_encrypted


@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_jpeg_is_embedded_untouched_and_upright(tmp_path, orientation):
    path, exif = tmp_path / "a.jpg", Image.Exif()
    exif[274] = orientation
    scan("CMYK" if orientation == 1 else "RGB").save(path, exif=exif, dpi=(200, 200))
    output = searchable(Document([]), path)
    assert path.read_bytes() in output.read_bytes()
    before, after = (np.atleast_3d(next(sources.sheets(each)).pixels)[..., 0] for each in (path, output))
    assert np.array_equal(before < 160, after < 160)


@pytest.mark.parametrize("mode", ["1", "L", "RGB"])
def test_other_images_are_embedded_without_loss(tmp_path, mode):
    noise = np.random.default_rng(0).integers(256, size=(50, 67, 3), dtype=np.uint8)
    Image.fromarray(noise).convert(mode).save(path := tmp_path / "a.png")
    output = searchable(Document([]), path)
    assert np.array_equal(next(sources.sheets(output)).pixels, next(sources.sheets(path)).pixels)


@pytest.mark.parametrize(("rotation", "turn"), [(0, 0), (90, 0), (180, 3), (270, 90), (0, 180)])
def test_text_lies_on_its_words_in_turned_and_cropped_pages(scanned_pdf, rotation, turn):
    with editing(scanned_pdf) as pdf:
        pdf.pages[0].Rotate, pdf.pages[0].CropBox = rotation, [18, 9, 198, 135]
        pdf.pages[0].contents_add(b" 2 0 0 2 0 0 cm q 3 0 0 3 0 0 cm")
    sheet, placed = next(sources.sheets(scanned_pdf)), word("Straße", 150, 150, turn=turn)
    assert sheet.pixels.shape == ((350, 500) if rotation % 180 == 0 else (500, 350))
    [found] = held(
        next(sources.sheets(searchable(document(placed, size=sheet.pixels.shape[::-1]), scanned_pdf)))
    )
    assert (found.text, found.readings) == ("Straße", {"pdf": "Straße"})
    np.testing.assert_allclose(found.corners, placed.corners, atol=2)


@pytest.mark.skipif(not shutil.which("pdftotext"), reason="needs Poppler")
def test_poppler_finds_any_script_in_its_place(scanned_pdf):
    texts = ["(café)", "Москва", "漢𠮷"]
    output = searchable(document(*(word(text, 100 + 150 * n) for n, text in enumerate(texts))), scanned_pdf)
    run = subprocess.run(["pdftotext", "-bbox", "-l", "1", output, "-"], capture_output=True, check=True)
    found = ElementTree.fromstring(run.stdout).findall(".//{*}word")
    assert ([each.text for each in found], run.stderr) == (texts, b"")
    box = [float(found[0].get(side)) * 200 / 72 for side in ("xMin", "yMin", "xMax", "yMax")]
    assert box == pytest.approx([100, 100, 220, 130], abs=1)


@pytest.mark.skipif(not shutil.which("pdftotext"), reason="needs Poppler")
@pytest.mark.parametrize("options", [[], ["-raw"]])
def test_poppler_parts_words_whose_boxes_touch(scanned_pdf, options):
    output = searchable(document(word("first", 100), word("second", 220), word("third", 338)), scanned_pdf)
    run = subprocess.run(["pdftotext", *options, output, "-"], capture_output=True, check=True)
    assert run.stdout.split() == [b"first", b"second", b"third"]


def test_right_to_left_and_rare_characters_come_back(scanned_pdf):
    output = searchable(
        Document([Page([[Line([word("שלום")]), Line([word("漢𠮷", top=200)])]], 1, SIZE)]), scanned_pdf
    )
    assert [each.text for each in held(next(sources.sheets(output)))] == ["שלום", "漢𠮷"]


@pytest.mark.parametrize("in_form", [False, True])
def test_an_old_layer_is_kept_once_or_replaced(scanned_pdf, in_form):
    old = searchable(document(word("old")), scanned_pdf, "old.pdf")
    if in_form:
        with editing(old) as pdf:
            page = pdf.pages[0]
            form = page.as_form_xobject()
            form.write(form.read_bytes())
            page.Resources = pikepdf.Dictionary(XObject=pikepdf.Dictionary(Whole=form))
            page.Contents = pdf.make_stream(b"/Whole Do")
    sheet, fresh = next(sources.sheets(old)), next(sources.sheets(old, redo=True))
    assert (sheet.dpi, sheet.pixels[115, 150] > 200, sheet.pixels[310, 450] < 120) == (200, True, True)
    assert (fresh.existing, fresh.pixels[115, 150] < 50) == ([], True)
    kept = searchable(document(*held(sheet), word("rest", 390, 295)), old)
    assert [each.text for each in held(next(sources.sheets(kept)))] == ["old", "rest"]
    redone = searchable(document(word("new")), old, redo=True)
    assert [each.text for each in held(next(sources.sheets(redone)))] == ["new"]


def test_an_old_word_that_stops_a_letter_short_is_blanked_whole(scanned_pdf):
    sheet = next(sources.sheets(searchable(document(word("four", left=65)), scanned_pdf)))
    assert sheet.pixels[100:130].min() > 200


def test_an_old_layer_whose_codes_are_unicode_is_legible(scanned_pdf):
    old = searchable(document(word("old")), scanned_pdf)
    with editing(old) as pdf:
        del pdf.pages[0].Resources.Font.OCR0.ToUnicode
        pdf.pages[0].Resources.Font.OCR0.DescendantFonts[0].CIDToGIDMap.write(b"\0\1" * 2**16)
        pdf.pages[0].Contents = pdf.make_stream(b"BT 3 Tr /OCR0 12 Tf 50 50 Td <20180061> Tj ET")
    assert [each.text for each in held(next(sources.sheets(old)))] == ["‘a"]


def test_a_stamp_is_lifted_off_the_scan_and_survives_redo(scanned_pdf):
    plain = next(sources.sheets(scanned_pdf))
    with editing(scanned_pdf) as pdf:
        font = pikepdf.Dictionary(
            Type=pikepdf.Name.Font, Subtype=pikepdf.Name.Type1, BaseFont=pikepdf.Name.Helvetica
        )
        name = pdf.pages[0].add_resource(font, pikepdf.Name.Font)
        pdf.pages[0].contents_add(f" BT {name} 20 Tf 30 95 Td (PAID twice) Tj ET".encode())
    sheet = next(sources.sheets(searchable(document(), scanned_pdf, redo=True), redo=True))
    assert [line.text for line in sheet.existing] == ["PAID twice"]
    assert np.array_equal(sheet.pixels, plain.pixels)


def test_a_pdf_keeps_its_images_metadata_bookmarks_and_other_pages(scanned_pdf):
    with editing(scanned_pdf) as pdf:
        with pdf.open_outline() as outline:
            outline.root.append(pikepdf.OutlineItem("Second", 1))
        image = pdf.pages[1].Resources.XObject.image.read_raw_bytes()
    output = searchable(document(word("two"), number=2), scanned_pdf)
    assert [len(held(sheet)) for sheet in sources.sheets(output)] == [0, 1]
    with pikepdf.open(output) as pdf:
        assert (pdf.docinfo.Title, pdf.open_outline().root[0].title) == ("Ledger", "Second")
        assert pdf.pages[1].Resources.XObject.image.read_raw_bytes() == image


@pytest.fixture
def written(tmp_path):
    first = Page([[Line([word(AWKWARD, readings={"a": AWKWARD, "b": "other"})]), Line([])]], 1, SIZE)
    result = Document([first, Page([[Line([Word("loose", 0.5)])]], 2)])

    def write(format):
        writers.write(result, format, tmp_path / "out", source=tmp_path / 'a";<\udcff.png')
        return (tmp_path / "out").read_text(encoding="utf-8")

    return write


def test_text_and_json(written):
    assert written("txt") == f"{AWKWARD}\n\floose\n"
    placed, loose = (
        page["paragraphs"][0]["lines"][0]["words"][0] for page in json.loads(written("json"))["pages"]
    )
    assert (placed["box"], placed["confidence"], placed["readings"]["b"]) == (
        [100, 100, 220, 130],
        0.9,
        "other",
    )
    assert loose["box"] is None


def test_hocr(written):
    root = ElementTree.fromstring(written("hocr"))
    assert [(each.text, each.get("title")) for each in root.findall(".//*[@class='ocrx_word']")] == [
        ('<b>&"x\ufffd', "bbox 100 100 220 130; x_wconf 90"),
        ("loose", "bbox 0 0 0 0; x_wconf 50"),
    ]
    title = root.find(".//*[@class='ocr_page']").get("title")
    assert title == 'bbox 0 0 600 400; image "a%22%3B<\ufffd.png"; ppageno 0'


def test_alto(written):
    root = ElementTree.fromstring(written("alto"))
    placed, loose = root.findall(".//{*}String")
    assert [placed.get(name) for name in ("CONTENT", "HPOS", "WIDTH", "WC")] == [
        '<b>&"x\ufffd',
        "100",
        "120",
        "0.9000",
    ]
    assert ([each.text for each in placed], loose.get("HPOS")) == (["other"], None)
    assert len(root.findall(".//{*}TextLine")) == 2
    names = [each.get("ID") for each in root.findall(".//*[@ID]")]
    assert len(set(names)) == len(names)


def test_the_report_marks_and_lists_what_is_in_doubt():
    disputed = word("<i>", readings={"a": "<i>", "b": ""})
    [page] = document(word("sure", confidence=1), disputed, word("faint", confidence=0.5)).pages
    figure, table = report.page_blocks(np.asarray(scan()), page)
    assert figure.count("<polygon") == 2
    assert table.texts == [["faint", "50%", "", ""], ["<i>", "90%", "✓", "(nothing)"]]
    assert "<i>" not in render_blocks([figure, table])
    assert (report.doubt(page), report.doubt(Page([]))) == (pytest.approx(0.2), 0)
