import json
import warnings
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from metalgo_kit.apps import sample_folder
from metalgo_kit.command import main
from metalgo_table import io
from metalgo_table.stream_rows import StreamRows

KILN = sample_folder("table") / "kiln.csv"


@pytest.fixture(scope="module")
def kiln():
    return io.read_table(KILN, text=["tile"])


@pytest.fixture
def stream(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def run(line, path=KILN):
        with warnings.catch_warnings():
            status = main(["table", "stream", str(path), "--target", "tile", *line.split()])
        return SimpleNamespace(status=status, **capsys.readouterr()._asdict())

    return run


def test_it_writes_a_report_and_overwrites_nothing(stream):
    Path("kiln.stream.html").write_text("mine")
    result = json.loads(stream("--json").out)
    accuracy = {row["name"]: row["accuracy"] for row in result["rows"]}
    assert accuracy["nse"] > 0.8 > 0.6 > accuracy["last-label"]
    assert (result["alarms"], result["minority"], result["warnings"]) == ([1200], "warped", [])
    assert "newest-member" in Path(result["report"]).read_text(encoding="utf-8")
    assert stream("-o kiln.stream.html").status == 2
    assert Path("kiln.stream.html").read_text() == "mine"


@pytest.mark.parametrize("options", ["--using nc --member tree", "--withhold-labels --using fast-compose"])
def test_labels_stay_text_and_may_be_missing(stream, options):
    rows = [f"{row % 2 * 9 + row % 3},{['<b>', 'ok'][row % 2] if row % 7 else ''}" for row in range(140)]
    Path("a.csv").write_text("\n".join(["size,tile", *rows]))
    result = stream(f"{options} --batch-size 30 --report a.html", "a.csv")
    assert "20 of 140 rows have no 'tile'" in result.err
    assert "(100.0%)" in result.out
    assert "<b>" not in Path("a.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("--using forest", "choose from nse"),
        ("--using compose", "add --withhold-labels"),
        ("--batch-size 1", "at least 2"),
        ("--batch-size 2000", "smaller batches"),
        ("-o a.html --report b.html", "one of them"),
    ],
)
def test_refusals(stream, options, words):
    result = stream(options)
    assert result.status
    assert words in result.err
    assert not list(Path().iterdir())


def test_no_row_is_encoded_with_later_rows(kiln):
    changed = kiln.copy()
    changed.loc[450:, ["heat C", "moisture %"]] *= 50
    changed.loc[450:, "clay"] = "stoneware"
    before, after = (StreamRows.read(frame, "tile", 100).features for frame in (kiln, changed))
    assert np.array_equal(before[:450], after[:450])
    assert not np.array_equal(before[450], after[450])


def test_the_clock_is_left_out(kiln):
    used = StreamRows.read(kiln, "tile", 100).used
    assert used["fired"].startswith("left out")
    assert (used["clay"], used["heat C"]) == ("categories", "numbers")


@pytest.mark.parametrize(
    ("reorder", "words"),
    [
        (lambda frame: frame[::-1], "'fired' tells the time, the rows are in reverse order"),
        (lambda frame: frame.sample(frac=1, random_state=0), "out of order"),
        (lambda frame: frame.sort_values("tile"), "sorted by 'tile'"),
    ],
)
def test_rows_out_of_time_order_get_a_remark(kiln, reorder, words):
    assert words in " ".join(StreamRows.read(reorder(kiln), "tile", 100).warnings)
