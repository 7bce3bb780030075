"""Tables, reports and JSON."""

import json
import pickle
import re

import numpy as np
import pytest
from markupsafe import Markup
from matplotlib.figure import Figure

from metalgo_kit.report import (
    Bar,
    Bars,
    Details,
    KeyFigures,
    Paragraph,
    Picture,
    Section,
    render_blocks,
    write_report,
)
from metalgo_kit.streams import prepare_streams, say_json
from metalgo_kit.tables import Table
from metalgo_kit.terminal import show_table


def test_cells_are_formatted_by_column():
    rows = [["a", 0.123456, np.float32(0.5), "1.0 (0.5–2.0)"], ["b", 123456.7, float("nan"), None]]
    table = Table(["name", "plain", "share", "interval"], rows, formats={"share": ".1%"})
    assert table.texts == [["a", "0.1235", "50.0%", "1.0 (0.5–2.0)"], ["b", "123457", "", ""]]
    assert table.numeric == [False, True, True, True]


@pytest.mark.parametrize(("terminal", "count"), [("0", 12), ("1", 12), ("1", 4)])
def test_no_number_is_cut_in_80_columns(capsys, monkeypatch, terminal, count):
    monkeypatch.setenv("COLUMNS", "80")
    monkeypatch.setenv("TTY_COMPATIBLE", terminal)
    numbers = [123456780 + n for n in range(count)]
    show_table(Table(["name", *["long heading"] * count], [["[red]" + "x" * 90, *numbers]]))
    out = re.sub("\x1b.*?m", "", capsys.readouterr().out)
    assert re.findall(r"\d+", out) == list(map(str, numbers))
    assert "[red]" in out
    assert out.count("x") == 90
    assert ("x" * 90 in out) == (terminal == "0")
    assert (max(map(len, out.splitlines())) <= 80) == (count == 4)


def test_json_is_strict(capsys):
    prepare_streams()
    say_json({"score": np.float32("nan"), "beats": np.arange(2)})
    assert json.loads(capsys.readouterr().out) == {"score": None, "beats": [0, 1], "warnings": []}


def test_a_report_shows_all_text_as_text_and_needs_no_other_file(tmp_path):
    text = '"><script>'
    figure = Figure(figsize=(1, 1))
    inner = [
        Paragraph(text),
        KeyFigures({text: text}),
        Table([text], [[text]], title=text),
        Picture.from_figure(figure, text),
        Markup("<mark>{}</mark>").format(text),
    ]
    blocks = pickle.loads(pickle.dumps([Section(text, [Details(text, inner)])]))
    write_report(tmp_path / "r.html", text, blocks)
    html = (tmp_path / "r.html").read_text(encoding="utf-8")
    assert "<script" not in html
    assert html.count("&lt;script&gt;") == 13
    assert "<mark>" in html
    assert re.findall(r'(?:src|href)="(.{15})', html) == ["data:image/png;"]


def test_rows_can_be_highlighted():
    html = render_blocks([Table(["engine"], [["plain"], ["best"]], highlight=[1])])
    assert re.findall(r'class="highlight">\s*<td>(\w+)', html) == ["best"]


def test_bars_share_an_axis_that_one_wide_interval_cannot_stretch():
    bars = [Bar("<a>", "engine", 2, "2", (1, 90)), Bar("b", "pattern", 0.3, "0.3", (np.nan, np.nan))]
    html = render_blocks([Bars("error", bars)])
    assert re.findall(r"width: ([\d.]+)%", html) == ["66.7", "10.0"]
    assert re.findall(r"left: ([\d.]+)%; right: ([\d.]+)%", html) == [("33.3", "0"), ("0", "100")]
    assert "<a>" not in html
    assert "width: 0%" in render_blocks([Bars("error", [Bar("flawless", "engine", 0, "0", (0, 0))])])
