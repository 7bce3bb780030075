import math

import pytest

from metalgo.errors import InputError
from metalgo_ocr import writers
from metalgo_ocr.foreign import is_foreign, read_foreign
from metalgo_ocr.writers.plain import as_json

HEADER = "level page_num block_num par_num line_num word_num left top width height conf text\n"
TSV = (HEADER + '1 1 0 0 0 0 0 0 600 800 -1\n5 1 1 1 1 1 10 20 30 40 90 "Café\n').replace(" ", "\t")
HOCR = """<?xml version="1.0"?><html><head><title/></head><body>
<div class='ocr_page' title='image "a"; bbox 0 0 600 800'><p class='ocr_par'><span class='ocr_header'>
<span class='ocrx_word' title='bbox 10 20 40 60; x_wconf 90'>&quot;<b>Caf&eacute;</b></span>
</span></p></div></body></html>"""
STRING = '<String CONTENT="&quot;Café" HPOS="10" VPOS="20" WIDTH="30" HEIGHT="40" WC="0.9"/>'


def alto(line, unit="pixel", version=4):
    return f"""<alto xmlns="http://www.loc.gov/standards/alto/ns-v{version}#">
    <Description><MeasurementUnit>{unit}</MeasurementUnit></Description>
    <Layout><Page WIDTH="600" HEIGHT="800">
    <TextBlock><TextLine HPOS="0" VPOS="0" WIDTH="200" HEIGHT="40">{line}</TextLine></TextBlock>
    </Page></Layout></alto>"""


@pytest.fixture
def read(tmp_path):
    def read(content, encoding="utf-8"):
        (tmp_path / "page").write_bytes(content.encode(encoding))
        return read_foreign(tmp_path / "page")

    return read


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("content", [TSV, HOCR, alto(STRING), alto(STRING, version=2)])
def test_formats_agree(read, content, encoding):
    (page,) = read(content, encoding).pages
    (word,) = page.words
    assert (page.size, word.text, word.box, word.confidence) == ((600, 800), '"Café', (10, 20, 40, 60), 0.9)


@pytest.mark.parametrize("content", [TSV, "a b\nc\n\nd\fe"])
def test_our_json_comes_back_unchanged(read, content):
    written = "".join(as_json(read(content), None))
    assert "".join(as_json(read(written), None)) == written


def test_tsv_columns_go_by_name(read):
    reordered = "\n".join("\t".join(reversed(row.split("\t"))) for row in (TSV.splitlines()[::2]))
    assert read(reordered).text == '"Café'


def test_text_keeps_paragraphs_and_empty_pages(read):
    document = read("<a  b\r\nc\r\n \r\n\r\nd\f\fe\n\f")
    assert document.text == "<a b\nc\n\nd\f\fe"
    assert all(word.corners is None and math.isnan(word.confidence) for word in document.pages[0].words)


def test_alto_line_is_shared_out_in_pixels(read):
    (page,) = read(alto('<String CONTENT="ab cd"/>', unit="inch1200")).pages
    assert page.size == (150, 200)
    assert [word.box for word in page.words] == [(0, 0, 20, 10), (30, 0, 50, 10)]


def test_alto_broken_word_is_not_doubled(read):
    first = '<String CONTENT="exam" SUBS_TYPE="HypPart1" SUBS_CONTENT="example"/><HYP CONTENT="¬"/>'
    second = '<String CONTENT="ple" SUBS_TYPE="HypPart2" SUBS_CONTENT="example"/>'
    assert read(alto(f"{first}</TextLine><TextLine>{second}")).text == "exam-\nple"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (alto(STRING)[:-20], "damaged ALTO"),
        (alto(STRING, unit="cubit"), "not 'cubit'"),
        ('<!DOCTYPE alto [<!ENTITY name "text">]>' + alto('<String CONTENT="&name;"/>'), "entities"),
        ("<html><p>Hello</p></html>", "neither hOCR"),
        (HOCR.replace("10 20 40 60", "10 20"), "four numbers"),
        (TSV.replace("\t30\t", "\twide\t"), "width on line 3"),
        (TSV.replace("\t", ","), "tab-separated"),
        ('{"pages": [', "damaged JSON"),
        ('{"blocks": []}', "pages of paragraphs"),
        ("II*\0", "binary"),
    ],
)
def test_refusals_name_the_cause(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


def test_other_encodings_and_missing_files_are_refused(read, tmp_path):
    with pytest.raises(InputError, match="save it as UTF-8"):
        read("Café noir", "cp1252")
    with pytest.raises(InputError, match="cannot read"):
        read_foreign(tmp_path / "missing.txt")


def test_scans_are_not_foreign():
    assert [is_foreign(name) for name in ("a.HOCR", "a.alto.xml", "a.png")] == [True, True, False]


@pytest.mark.parametrize("format", ["hocr", "alto", "json"])
def test_a_cut_file_is_refused(read, tmp_path, format):
    writers.write(read("one two three\nfour five six\n" * 9), format, tmp_path / "whole", source=None)
    whole = (tmp_path / "whole").read_text("utf-8")
    with pytest.raises(InputError, match="page"):
        read(whole[: len(whole) // 2])


def test_no_entity_is_loaded_from_a_file(read, tmp_path):
    (secret := tmp_path / "secret").write_text("hidden")
    entity = f'[<!ENTITY name SYSTEM "{secret.as_uri()}">]>'
    with pytest.raises(InputError, match="entities"):
        read(f"<!DOCTYPE alto {entity}" + alto("&name;"))
    hocr = f'<!DOCTYPE html {entity}<html><body><div class="ocr_page">a &name;</div></body></html>'
    assert "hidden" not in read(hocr).text
