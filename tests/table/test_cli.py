import json
import subprocess
import sys
import warnings
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from metalgo_kit.command import main
from metalgo_kit.options import Common
from metalgo_kit.report import render_blocks
from metalgo_table import TableModel, cli, fitting, run_command

LABELS = ["-1", "007", "=<b>1"]
FIT = "fit known.csv --target kind --using logistic -o a.profile"
RUN = "run new.csv --profile a.profile -o out"


@pytest.fixture
def table(tmp_path, monkeypatch, capsys):
    """Run a table command beside known.csv, where the size tells two kinds apart and the code a third."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(run_command, "ROWS_AT_ONCE", 2)
    noise = np.random.default_rng(0).normal(size=60)
    sizes, codes = noise + [0, 10, 0] * 20, ["A", "A", "01"]
    rows = [f"P{row},s{row // 6},{sizes[row]:.2f},{codes[row % 3]},{LABELS[row % 3]}" for row in range(60)]
    Path("known.csv").write_text("\n".join(["name,site,size,code,Kind", *rows]))
    Path("new.csv").write_text("CODE;Size;site\na;0,1;s1\nA;9,5;s2\n01;n/a;s3\n")

    def run(line):
        with warnings.catch_warnings():
            status = main(["table", *line.split(), "--jobs", "1"])
        return SimpleNamespace(status=status, **capsys.readouterr()._asdict())

    return run


def predictions(name="new"):
    header, *rows = Path(f"out/{name}.predictions.csv").read_text().splitlines()
    assert header == "prediction,confidence"
    assert all(0.5 < float(row.split(",")[1]) <= 1 for row in rows)
    return [row.split(",")[0] for row in rows]


def test_labels_come_back_as_typed_and_in_order(table):
    assert table(FIT).status == 0
    Path("one.csv").write_text("site,size,code\ns1,0,01\n")
    assert table(f"{RUN} one.csv --report run.html").status == 0
    assert predictions() == ["-1", "007", "'=<b>1"]
    assert predictions("one") == ["'=<b>1"]
    assert "<b>1" not in Path("run.html").read_text()
    assert TableModel.load("a.profile").predict("new.csv").labels.tolist() == LABELS


@pytest.mark.parametrize("site", ["s1", '"s\n1"'])
def test_empty_rows_change_no_prediction_and_are_named(table, site):
    table(FIT)
    Path("new.csv").write_text(f"Export\nsite,size,code\n{site},0,A\n\n,,\ns2,10,A\ns3,0,\n")
    Path("clean.csv").write_text(f"site,size,code\n{site},0,A\ns2,10,A\ns3,0,\n")
    assert table(f"{RUN} clean.csv").err.count("row 4 holds no data") == 1
    assert len(predictions()) == 3
    assert Path("out/new.predictions.csv").read_text() == Path("out/clean.predictions.csv").read_text()


def test_compare_reports_errors_confusions_and_columns(table):
    result = table("compare known.csv --target KIND --groups Site --json --report a.html")
    rows = json.loads(result.out)["rows"]
    assert {"engine", "pattern"} <= {row["kind"] for row in rows}
    assert min(row["error"] for row in rows) == 0
    page = Path("a.html").read_text()
    assert all(text in page for text in ["confuses", "left out: no two rows", "groups", "=&lt;b&gt;1"])


def test_compare_measures_a_profile_on_new_rows(table):
    table(FIT)
    Path("test.csv").write_text("size,code,site,kind\n0,A,s1,-1\n10,A,s1,007\n10,A,s2,-1\n0,A,s2,-1\n")
    assert json.loads(table("compare test.csv --profile a.profile --json").out)["rows"][0]["error"] == 0.25


def test_a_bad_input_fails_alone_and_a_second_run_skips_the_rest(table):
    table(FIT)
    Path("bad.csv").write_text("site,size,code\ns1,big,A\n")
    result = table(f"{RUN} bad.csv")
    assert result.status == 1
    assert "bad.csv: line 2 has 'big'" in result.err
    assert [row["status"] for row in json.loads(table(f"{RUN} bad.csv --json").out)] == ["skipped", "failed"]
    assert "--force" in table(f"{RUN} --decimal comma").err


def test_a_profile_remembers_what_stands_for_missing(table):
    table(f"{FIT} --missing=999")
    Path("new.csv").write_text("site,size,code\ns1,999,01\n")
    table(RUN)
    assert predictions() == ["'=<b>1"]


def test_categories_that_were_coded_anew_are_reported(table):
    table(FIT)
    Path("new.csv").write_text("site,size,code\ns1,0,B\n")
    assert "a category in 'code' that the profile does not know" in table(RUN).err


def test_outside_engines_are_compared_and_run(table):
    Path("table_rule.py").write_text("def guess(row):\n    return '007' if row['size'] > 5 else '-1'\n")
    Path("tool").mkdir()
    Path("tool/known.predictions.csv").write_text("\n".join(["prediction", *LABELS * 20]))
    Path("tool/new.csv").write_text("prediction\n007\n007\n-1\n")
    result = table("compare known.csv --target kind --engine rule=table_rule:guess --using rule --json")
    assert json.loads(result.out)["rows"][0]["error"] == pytest.approx(1 / 3)
    assert table("fit known.csv --target kind --outputs tool=tool --using tool -o a.profile").status == 0
    assert table(RUN).status == 2
    assert table(f"{RUN} --outputs tool=tool").status == 0
    assert predictions() == ["007", "007", "-1"]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("compare known.csv --target sort", "choose from 'name', 'site', 'size', 'code', 'Kind'"),
        ("compare known.csv", "--target; choose from 'name'"),
        ("compare known.csv --target kind --using magic", "magic"),
        ("compare absent.csv --target kind", "absent.csv"),
        ("fit known.csv --target kind -o known.csv --force", "is an input"),
        ("fit known.csv --target kind -o new.csv", "--force"),
        ("run new.csv -o out", "needs --profile"),
    ],
)
def test_wrong_usage_is_explained(table, line, message):
    result = table(line)
    assert (result.status, result.out) == (2, "")
    assert message in result.err


def test_help_imports_nothing_heavy():
    code = "import sys, metalgo_table.cli; sys.exit(bool({'numpy', 'pandas'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_the_demo_fits_and_predicts(tmp_path, monkeypatch):
    for sample in cli.sample_folder("table").iterdir():  # their first rows are enough
        (tmp_path / sample.name).write_text("\n".join(sample.read_text().splitlines()[:60]))
    monkeypatch.setattr(cli, "sample_folder", lambda app: tmp_path)
    page = render_blocks(cli.demo(tmp_path, Common(jobs=1, quiet=True)))
    assert all(engine.name in page for engine in cli.list_engines())
    assert len((tmp_path / "new-pumps.predictions.csv").read_text().splitlines()) == 13


def test_json_has_the_warnings_of_reading_and_of_fitting(table):
    Path("known.csv").write_text(Path("known.csv").read_text() + "\nP60,s9,inf,A,-1")
    warned = " ".join(json.loads(table(f"{FIT} --json").out)["warnings"])
    assert "infinite values" in warned
    assert "Left out 'name'" in warned


def test_python_warns_of_unknown_categories_too(table):
    table(FIT)
    Path("new.csv").write_text("site,size,code\ns1,0,B\ns1,0,B\ns1,0,A\n")
    (warning,) = TableModel.load("a.profile").predict("new.csv").warnings
    assert warning.startswith("2 of 3 rows have a category in 'code'")


def test_fit_says_why_it_passes_over_an_engine_that_errs_no_more(table, monkeypatch):
    monkeypatch.setattr(fitting, "LEARNERS", {name: fitting.LEARNERS[name] for name in ("logistic", "svm")})
    said = table("fit known.csv --target kind -o a.profile").out
    assert "combining gains nothing" in said
    assert "answers with log-pool, since the fewest errors are often luck" in said
