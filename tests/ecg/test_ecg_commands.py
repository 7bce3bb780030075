import csv
import json
import re
import shutil
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from metalgo import Objective, Profile
from metalgo.errors import GoalError, InputError, UsageError
from metalgo_ecg import analyze, fit, fuse, read_annotations
from metalgo_ecg.io import write_qrs
from metalgo_ecg.profiles import shipped_profile
from metalgo_kit.command import main


@pytest.fixture
def metalgo(capsys, monkeypatch):
    """The command, in this process: importing the classical engines afresh would take seconds each time."""

    def run(*arguments, cwd="."):
        with monkeypatch.context() as patch:
            patch.chdir(cwd)
            patch.setattr(sys, "path", [*sys.path])
            status = main(["ecg", *map(str, arguments), "--jobs", "1"])
        return subprocess.CompletedProcess(arguments, status, *capsys.readouterr())

    return run


def test_run_writes_matching_files_and_names_the_input_that_failed(metalgo, samples, tmp_path):
    (tmp_path / "no rate.txt").write_text("0\n1\n" * 500)
    done = metalgo(
        "run", samples, tmp_path / "no rate.txt", "-o", tmp_path / "out", "--report", tmp_path / "r.html"
    )
    assert done.returncode == 1
    assert "no rate.txt" in done.stderr and "--fs" in done.stderr
    with (tmp_path / "out" / "resting.beats.csv").open() as file:
        rows = list(csv.DictReader(file))
    true = read_annotations(samples / "resting.atr").times_s
    np.testing.assert_allclose([float(row["time_s"]) for row in rows], true, atol=0.009)
    stored = read_annotations(tmp_path / "out" / "resting.qrs").times_s
    assert np.rint(stored * 250).tolist() == [int(row["sample"]) for row in rows]
    (gap,) = json.loads((tmp_path / "out" / "loose_electrodes.json").read_text())["unusable"]
    assert (gap["start_s"], gap["end_s"]) == pytest.approx((55, 72), abs=2)
    assert "each engine" in (tmp_path / "r.html").read_text()


def test_compare_takes_in_a_function_and_reports_one_that_crashes(metalgo, samples, tmp_path):
    (tmp_path / "crashing_detector.py").write_text(
        "def crash(signal, fs):\n    raise OSError('no licence')\n"
    )
    done = metalgo("compare", samples, "--engine", "broken=crashing_detector:crash", "--json", cwd=tmp_path)
    rows = {row["name"]: row for row in json.loads(done.stdout)["rows"]}
    assert rows["broken"]["error"] == 1 and "no licence" in done.stderr
    assert rows["tiered-selection+broken"]["error"] < rows["xqrs"]["error"]


@pytest.fixture
def half_labelled(samples, tmp_path):
    """The samples with every other label gone, and another tool's files that agree with what is left."""
    shutil.copytree(samples, tmp_path / "data")
    for labels in (tmp_path / "data").glob("*.atr"):
        kept = np.rint(read_annotations(labels).times_s[::2] * 250)
        write_qrs(labels, kept, 250)
        write_qrs(tmp_path / "theirs" / f"{labels.stem}.qrs", kept, 250)
    return tmp_path


def test_a_fitted_profile_routes_to_a_better_outside_engine_and_asks_for_it(metalgo, half_labelled):
    assert metalgo("fit", "data", "--outputs", "theirs=theirs", "-o", "p", cwd=half_labelled).returncode == 0
    run = ["run", "data/resting.hea", "--profile", "p", "-o", "out", "--json"]
    refused = metalgo(*run, cwd=half_labelled)
    assert refused.returncode == 2 and "--outputs theirs=" in refused.stderr
    assert json.loads(metalgo(*run, "--outputs", "theirs=theirs", cwd=half_labelled).stdout)[0]["beats"] == 32


def test_a_useless_engine_is_left_out_of_the_profile(samples, tmp_path):
    fit(samples, engines={"metronome": lambda signal, fs: np.arange(0, len(signal), 77)}).save(tmp_path / "p")
    assert len(analyze(samples / "resting.hea", profile=tmp_path / "p").beats) == 63


def test_fuse_reads_mixed_formats(metalgo, tmp_path):
    write_qrs(tmp_path / "a.qrs", [100, 200, 300], 100)
    (tmp_path / "b.csv").write_text("time_s\n1.0\n2.0\n4.0\n")
    (tmp_path / "c.txt").write_text("100\n300\n400\n")
    assert (
        metalgo("fuse", "a.qrs", "b.csv", "c.txt", "--fs", 100, "-o", "vote.csv", cwd=tmp_path).returncode
        == 0
    )
    assert read_annotations(tmp_path / "vote.csv").times_s.tolist() == [1, 2, 3, 4]


def test_a_run_folder_serves_as_outputs_and_the_tables_fit_80_columns(
    metalgo, samples, tmp_path, monkeypatch
):
    metalgo("run", samples, "-o", tmp_path)
    for name, value in {"TTY_COMPATIBLE": "1", "COLUMNS": "80", "TERM": "xterm"}.items():
        monkeypatch.setenv(name, value)
    done = metalgo("compare", samples, "--outputs", f"earlier={tmp_path}", "--quiet")
    *tables, _verdict = re.sub(r"\x1b\[[\d;]*m", "", done.stdout).splitlines()
    assert max(map(len, tables)) <= 80
    errors = {
        cells[0]: cells[2]
        for line in tables
        if " engine " in line or " pattern " in line
        if len(cells := line.split()) == 5
    }
    assert errors["earlier"] == errors["tiered-selection"] and "classical-weighted-voting" in errors
    assert "unusable" not in done.stdout  # the samples have no beat there


def test_bare_milliseconds_show_against_the_recording_or_other_files(metalgo, samples, resting, tmp_path):
    _, times = resting
    np.savetxt(tmp_path / "resting.txt", times * 1000, fmt="%d")
    write_qrs(tmp_path / "other.qrs", np.rint(times * 500), 500)
    with pytest.raises(InputError, match=r"resting\.txt: .*time_ms"):
        fuse([tmp_path / "other.qrs", tmp_path / "resting.txt"], fs=500)
    np.savetxt(tmp_path / "resting.txt", times * 400, fmt="%d")
    done = metalgo(
        "run", samples / "resting.hea", "--outputs", "v=.", "--using", "v", "-o", "out", cwd=tmp_path
    )
    assert done.returncode == 1 and "ends at 60 s" in done.stderr


def test_a_time_limit_is_met_or_refused_in_its_own_unit(samples):
    with pytest.raises(GoalError, match=r"0\.001 s for an hour of signal: quick alone takes"):
        fit(samples / "resting.hea", objective=Objective(time_limit=0.001))
    with pytest.raises(UsageError, match="not voting"):
        fit(samples, objective=Objective(time_limit=1), using="voting")


def test_a_default_with_a_pattern_and_its_forerunner_can_be_refitted(samples):
    shipped = shipped_profile()
    default = shipped.settings["default"]
    routes = default.routes_ | {"medium": replace(default.routes_["high"], name="present-decisioner")}
    mixed = replace(default, members=list({m.name: m for m in routes.values()}.values()), routes_=routes)
    profile = Profile(
        {**shipped.systems, mixed.name: mixed}, "ecg", {**shipped.settings, "default": mixed}, {}
    )
    refitted = fit(samples / "resting.hea", profile=profile, using="tiered-selection")
    assert len(analyze(samples / "resting.hea", profile=refitted).beats) == 63


def test_a_stretch_keeps_the_recordings_own_times_and_gets_types_and_variability(metalgo, samples, tmp_path):
    assert (
        metalgo("run", samples / "resting.hea", "--start", 20.3, "--end", 50, "-o", tmp_path).returncode == 0
    )
    with (tmp_path / "resting.beats.csv").open() as file:
        rows = list(csv.DictReader(file))
    true = read_annotations(samples / "resting.atr").times_s
    true = true[(true >= 20.3) & (true < 50)]
    np.testing.assert_allclose([float(row["time_s"]) for row in rows], true, atol=0.009)
    assert {row["type"] for row in rows} == {"N"}
    found = json.loads((tmp_path / "resting.json").read_text())
    assert found["rmssd_ms"] == pytest.approx(1000 * np.sqrt(np.mean(np.diff(true, 2) ** 2)), rel=0.05)
    assert found["episodes"] == []


def test_damaged_files_spare_the_batch_and_names_stay_text(metalgo, resting, tmp_path):
    (inputs := tmp_path / "in").mkdir()
    heading, good = "ECG <script>x</script> $\\frac$", inputs / "=1+1 'a' & b.csv"
    np.savetxt(good, resting[0][:2500], header=heading, comments="")
    damaged = [inputs / f"cut{suffix}" for suffix in (".hea", ".edf", ".npy", ".npz", ".mat", ".txt")]
    for path in damaged:
        path.write_bytes(b"\x93NUMPY\1\0")
    done = metalgo("run", inputs, "--fs", 250, "-o", tmp_path / "out", "--report", tmp_path / "r.html")
    assert done.returncode == 1 and all(path.name in done.stderr for path in damaged)
    assert (tmp_path / "out" / f"{good.stem}.beats.csv").is_file()
    assert "<script>x" not in (tmp_path / "r.html").read_text()
    with (tmp_path / "out" / "summary.csv").open() as file:
        assert not any(cell.startswith("=") for row in csv.reader(file) for cell in row)


def test_help_imports_nothing_heavy():
    check = "import sys, metalgo_ecg.cli; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", check]).returncode == 0


@pytest.mark.parametrize(("task", "pattern"), [("types", "weighted-voting"), ("rhythm", "sum-rule")])
def test_each_task_is_fitted_and_compared_with_its_own_profile(metalgo, samples, tmp_path, task, pattern):
    (tmp_path / "labels.csv").write_text(f"record,rhythm\n{samples / 'resting.hea'},N\n")
    data, profile = tmp_path if task == "rhythm" else samples / "resting.hea", tmp_path / "own.profile"
    assert metalgo("fit", data, "--task", task, "--using", pattern, "-o", profile).returncode == 0
    done = metalgo("compare", data, "--task", task, "--using", pattern, "--profile", profile, "--json")
    assert [row["name"] for row in json.loads(done.stdout)["rows"]] == [pattern]
    refused = metalgo("compare", samples, "--profile", profile)
    assert refused.returncode == 2 and f"ecg-{task}" in refused.stderr
