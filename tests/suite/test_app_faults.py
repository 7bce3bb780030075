"""Faults in every app: inputs stay unharmed, no output is partial, and the same command again finishes."""

import os
import shutil
import signal
import sys
from pathlib import Path

import pytest

from metalgo.evaluate import cache

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="uses Linux's signals and limits")

APPS = ["ecg", "seg", "ocr", "compress", "table"]
FITTING = ["ecg", "seg", "ocr", "table"]


def for_apps(*always, among=APPS):
    cases = [pytest.param(name, marks=() if name in always else pytest.mark.thorough) for name in among]
    return pytest.mark.parametrize("app", cases, indirect=True)


def ending(process):
    err = process.communicate()[1]
    assert "Traceback" not in err
    assert "METALGO_DEBUG" not in err, "an error that nobody foresaw"
    return process.returncode, err


def stems(outputs):
    return {name.partition(".")[0] for name in outputs}


def limited_to(size):
    """A launcher under which writing stops, as on a full disk, when a file reaches `size` bytes."""
    if not shutil.which("prlimit"):
        pytest.skip("needs prlimit")
    return ["env", "PYTHONDONTWRITEBYTECODE=1", "prlimit", f"--fsize={size}"]


@pytest.fixture
def finishes(app, metalgo, files):
    def check():
        assert files("in") == files(app.folder)
        assert metalgo(f"{app.run} -o out --jobs 1").status == 0
        assert files("out") == app.expected

    return check


@for_apps(*APPS)
@pytest.mark.parametrize("size", [0, 40])
def test_an_empty_or_truncated_file_fails_alone(app, metalgo, files, size):
    os.truncate(damaged := Path("in", app.middle), size)
    result = metalgo(f"{app.run} -o out --jobs 1")
    assert result.status == 1
    (line,) = [line for line in result.err.splitlines() if line.startswith("error")]
    assert str(damaged) in line
    assert "; " in line, "a remedy follows the cause"
    assert "METALGO_DEBUG" not in line
    assert stems(files("out")) == {"a", "c"}


@for_apps("table")
def test_a_full_disk(app, start, files, finishes):
    size = max(map(len, app.expected.values())) // 2
    status, err = ending(start(f"{app.run} -o out --jobs 1", launcher=limited_to(size)))
    assert status == 1
    assert "raise the limit" in err
    assert files("out").items() <= app.expected.items()
    finishes()


@for_apps("compress")
def test_an_unwritable_folder(app, start, finishes):
    # Root may write anywhere, unless it gives that right up.
    launcher = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    if launcher and not shutil.which("setpriv"):
        pytest.skip("needs setpriv")
    Path("out").mkdir(mode=0o555)
    status, err = ending(start(f"{app.run} -o out --jobs 1", launcher=launcher))
    assert status == 2
    assert "cannot write in out; change its permissions" in err
    Path("out").chmod(0o755)
    finishes()


@for_apps()
@pytest.mark.parametrize(("name", "status"), [("SIGINT", 130), ("SIGTERM", 143), ("SIGKILL", -9)])
def test_a_signal_between_two_outputs(app, start, files, finishes, name, status):
    process = start(f"{app.run} -o out --jobs 1", pause_at="b.*")
    os.killpg(process.pid, signal.Signals[name])
    assert ending(process)[0] == status
    assert files("out").items() <= app.expected.items()
    finishes()


@for_apps()
def test_two_runs_into_one_folder(app, start, files):
    first = start(f"{app.run} -o out --jobs 1", pause_at="b.*")
    second = start(f"{app.run} -o out --jobs 1")
    assert any("Waiting for another run to finish in out." in line for line in second.stderr)
    Path("paused").unlink()
    assert ending(first)[0] == 0
    assert ending(second)[0] == (2 if app.name == "compress" else 0)  # it refuses what the others skip
    assert files("out") == app.expected


@for_apps()
def test_a_worker_that_dies(app, start, files, finishes):
    Path("crash").touch()
    status, err = ending(start(f"{app.run} -o out --jobs 2"))
    assert status == 1
    assert f"in/{app.middle}: its worker process died" in err
    assert stems(files("out")) == {"a", "c"}
    Path("crash").unlink()
    if app.name != "compress":  # the others shared the budget, so their files are now in the way
        finishes()


@for_apps()
def test_results_do_not_depend_on_jobs(app, metalgo, files):
    assert metalgo(f"{app.run} -o out --jobs 2").status == 0
    assert files("out") == app.expected


@for_apps(among=FITTING)
@pytest.mark.parametrize("fault", ["full disk", "SIGTERM", "SIGKILL"])
def test_fit_replaces_a_profile_whole_or_not_at_all(app, start, metalgo, fault):
    Path("mine.profile").write_text("the old one")
    line = f"{app.labelled.format('fit')} -o mine.profile --force --jobs 1"
    if fault == "full disk":
        status, err = ending(start(line, launcher=limited_to(200)))
        assert status == 1
        assert "mine.profile; raise the limit" in err
    else:
        (process := start(line, pause_at="mine.profile")).send_signal(signal.Signals[fault])
        ending(process)
    assert Path("mine.profile").read_text() == "the old one"
    assert fault == "SIGKILL" or not list(Path().glob(".draft*"))
    assert metalgo(line).status == 0
    assert metalgo(f"{app.run.partition(' --profile')[0]} -o out --profile mine.profile --jobs 1").status == 0


@for_apps("ecg", among=["ecg", "seg", "ocr"])
def test_a_damaged_or_unusable_cache_changes_no_result(app, error_counts, monkeypatch, tmp_path):
    monkeypatch.setenv("METALGO_CACHE", str(tmp_path / "cache"))
    line = f"{app.labelled.format('compare')} --jobs 1"
    expected = error_counts(line)
    entries = list(cache.folder().iterdir())
    assert entries
    for entry in entries:
        os.truncate(entry, entry.stat().st_size // 2)
    assert error_counts(line) == expected
    monkeypatch.setenv("METALGO_CACHE", str(entries[0] / "under a file"))
    assert error_counts(line) == expected
