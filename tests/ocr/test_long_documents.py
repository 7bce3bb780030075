"""Files of many pages: read side by side, resumed, and saved from a damaged page."""

import csv
import io
import json
import os
import struct
import sys
import tracemalloc
import zlib
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pikepdf
import pytest
from PIL import Image, ImageDraw

from metalgo import InputError
from metalgo_kit.options import Choice, Common
from metalgo_ocr import Document, Line, Page, Word, cli, read, review, run_command, sources, writers
from metalgo_ocr.spool import SpooledPages, save_page

TEXTS = ["first leaf", "second leaf", "third leaf"]
EVERY_FORMAT = "txt,json,hocr,alto,pdf,review"


def leaves(path, mode="L", **options):
    images = [Image.new("L", (240, 64), 255) for _ in TEXTS]
    for image, text in zip(images, TEXTS, strict=True):
        ImageDraw.Draw(image).text((20, 12), text, font_size=32)
    first, *rest = (image.convert(mode, dither=Image.Dither.NONE) for image in images)
    first.save(path, save_all=True, append_images=rest, resolution=150, **options)
    return path


def run(source, out, format="txt", jobs=1, **common):
    return cli.run(
        source, out=out, format=format, choice=Choice(using="ppocr"), common=Common(jobs=jobs, **common)
    )


def outputs(folder):
    return {file.name: file.read_bytes() for file in folder.glob("book*")}


def layers(path):
    return [" ".join(line.text for line in sheet.existing) for sheet in sources.sheets(path)]


def test_outputs_do_not_depend_on_jobs_and_agree_with_the_python_call(tmp_path):
    book = leaves(tmp_path / "book.tif")
    for jobs in 1, 2:
        assert run(book, tmp_path / str(jobs), EVERY_FORMAT, jobs) == 0
    assert outputs(tmp_path / "1") == outputs(tmp_path / "2") and len(outputs(tmp_path / "1")) == 6
    assert layers(tmp_path / "1" / "book.pdf") == TEXTS
    writers.write(read(book, using="ppocr"), "json", tmp_path / "direct", source=book)
    assert (tmp_path / "direct").read_bytes() == outputs(tmp_path / "1")["book.json"]


def test_an_interrupted_file_goes_on_from_its_next_page(tmp_path, monkeypatch):
    book, asked, read_sheet = leaves(tmp_path / "book.pdf"), [], run_command.read_sheet

    def interrupted(sheet, *arguments):
        asked.append(sheet.number)
        if asked == [1, 2, 3]:
            raise KeyboardInterrupt
        return read_sheet(sheet, *arguments)

    monkeypatch.setattr(run_command, "read_sheet", interrupted)
    with pytest.raises(KeyboardInterrupt):
        run(book, tmp_path / "out")
    assert outputs(tmp_path / "out") == {}
    assert (run(book, tmp_path / "out", report=tmp_path / "report.html"), asked) == (0, [1, 2, 3, 3])
    assert (tmp_path / "out" / "book.txt").read_text() == "\f".join(TEXTS) + "\n"
    assert (tmp_path / "report.html").read_text("utf-8").count("<svg") == 3


def spoil(path, fault):
    with pikepdf.open(io.BytesIO(path.read_bytes())) as pdf:
        page = pdf.pages[1]
        image = page.Resources.XObject.image
        match fault:
            case "cut JPEG":
                image.write(image.read_raw_bytes()[:700], filter=image.Filter)
            case "cut deflate":
                image.write(zlib.compress(bytes(range(240)) * 64)[:200], filter=pikepdf.Name.FlateDecode)
            case "no JPEG 2000":
                image.write(b"rot" * 99, filter=pikepdf.Name.JPXDecode)
            case "no scan":
                del page.Resources.XObject.image
            case "no content":
                page.Contents.write(b"rot" * 99, filter=pikepdf.Name.FlateDecode)
            case "blank":
                page.Contents.write(b"")
            case "huge":
                image.Width = image.Height = 60_000
        pdf.save(path, stream_decode_level=pikepdf.StreamDecodeLevel.none)
    return path


@pytest.mark.parametrize(
    "fault", ["cut JPEG", "cut deflate", "no JPEG 2000", "no scan", "no content", "blank"]
)
def test_damage_in_a_pdf_is_told_from_a_blank_page(tmp_path, fault):
    book = spoil(leaves(tmp_path / "book.pdf"), fault)
    assert [bool(sheet.damage) for sheet in sources.sheets(book)] == [False, fault != "blank", False]


@pytest.mark.parametrize("fault", ["cut JPEG", "huge"])
def test_a_damaged_page_costs_no_other_and_nothing_passes_for_whole(tmp_path, capsys, fault):
    book, out = spoil(leaves(tmp_path / "book.pdf"), fault), tmp_path / "out"
    assert run(book, out, EVERY_FORMAT) == run(book, out, EVERY_FORMAT) == 1
    assert "1 of 3 pages could not be read in full (page 2)" in capsys.readouterr().err
    assert [name.startswith("book.partial.") for name in outputs(out)] == [True] * 6
    pages = json.loads((out / "book.partial.json").read_bytes())["pages"]
    assert [page["damage"] is None and page["text"] for page in pages] == [TEXTS[0], False, TEXTS[2]]


def test_the_python_call_warns_of_a_damaged_page(tmp_path):
    with pytest.warns(UserWarning, match="page 2: its scan is damaged"):
        read(spoil(leaves(tmp_path / "book.pdf"), "cut JPEG"), pages="2", using="ppocr")


def test_a_tiff_that_is_cut_anywhere_never_passes_for_a_shorter_one(tmp_path):
    whole = leaves(tmp_path / "whole.tif", "1", compression="group4").read_bytes()
    for length in range(9, len(whole) * 3 // 4, 13):
        (cut := tmp_path / f"{length}.tif").write_bytes(whole[:length])
        with pytest.raises(InputError, match=f"{length}.tif"):
            list(sources.sheets(cut))


def test_a_cut_tiff_gives_the_pages_before_the_cut(tmp_path):
    book = leaves(tmp_path / "book.tif")
    book.write_bytes(book.read_bytes()[:-9000])
    assert run(book, tmp_path / "out", "pdf") == 1
    assert layers(tmp_path / "out" / "book.partial.pdf") == [*TEXTS[:2], ""]


def test_empty_and_cut_files_are_named_and_the_rest_is_read(tmp_path, capsys):
    (folder := tmp_path / "in").mkdir()
    noise = Image.fromarray(np.random.default_rng(0).integers(256, size=(64, 64), dtype=np.uint8))
    for suffix in "png", "jpg", "tif", "pdf", "webp", "jp2", "bmp", "gif":
        noise.save(cut := folder / f"cut.{suffix}")
        cut.write_bytes(cut.read_bytes()[: cut.stat().st_size // 2])
        (folder / f"empty.{suffix}").touch()
    leaves(folder / "book.tif")
    assert run(folder, tmp_path / "out") == 1
    lines = capsys.readouterr().err.splitlines()
    assert len(lines) == 16 and all(str(folder) in line and "; " in line for line in lines)
    assert {file.name for file in (tmp_path / "out").glob("*.*")} - {".metalgo"} == {
        "book.txt",
        "summary.csv",
    }


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
def test_hostile_names_stay_text(tmp_path):
    name = os.fsdecode(b"-=1+1 \"'<script>\n\xff")
    book, out = leaves(tmp_path / "book.tif").rename(tmp_path / f"{name}.tif"), tmp_path / f"{name}.out"
    assert run(book, out, EVERY_FORMAT, report=tmp_path / "report.html") == 0
    assert "'<script>" not in (tmp_path / "report.html").read_text("utf-8")
    for suffix in ".hocr", ".alto.xml":
        assert not ElementTree.parse(out / (name + suffix)).findall(".//{*}script")
    with (out / "summary.csv").open(encoding="utf-8", newline="") as file:
        assert next(csv.DictReader(file))["name"].startswith("'-=1+1")


def test_files_past_the_limits_are_refused_from_their_headers(tmp_path, capped):
    Image.new("1", (8, 8)).save(huge := tmp_path / "huge.bmp")
    huge.write_bytes(huge.read_bytes().replace(struct.pack("<ii", 8, 8), struct.pack("<ii", 60_000, 60_000)))
    with pikepdf.new() as pdf:
        kids = [pdf.make_indirect(pikepdf.Dictionary(Type=pikepdf.Name.Page)) for _ in range(10_001)]
        pdf.Root.Pages.Kids, pdf.Root.Pages.Count = kids, len(kids)
        pdf.save(tmp_path / "long.pdf", fix_metadata_version=False)
    done = capped("ocr", "run", tmp_path, "-o", tmp_path / "out", "--jobs", 1, megabytes=600, seconds=10)
    assert done.returncode == 1
    assert "limit is 500 megapixels" in done.stderr and "limit is 10,000" in done.stderr


@pytest.mark.parametrize("format", ["txt", "json", "hocr", "alto", "review"])
def test_writing_takes_no_more_memory_for_more_pages(tmp_path, format):
    words = [Word("w" * 2000, 0.5, np.ones((4, 2)))] * 5
    save_page(Page([[Line(words)]], size=(9, 9)), [], tmp_path / "page")

    def peak(count):
        document = Document(SpooledPages([tmp_path / "page"] * count))
        tracemalloc.start()
        try:
            if format == "review":
                review.write_review(document, tmp_path / "out")
            else:
                writers.write(document, format, tmp_path / "out", source=Path("a.png"))
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    assert peak(4) + 200_000 > peak(40)
