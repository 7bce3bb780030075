"""Each app on tiny inputs. Cases marked `thorough` run only where METALGO_THOROUGH is set."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time
import warnings
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image

from metalgo_kit.apps import sample_folder
from metalgo_kit.command import main

TRAPS = Path(__file__).parent / "site"
PATIENCE = 300  # seconds, for tests that take a few


def pytest_runtest_setup(item):
    if item.get_closest_marker("thorough") and not os.environ.get("METALGO_THOROUGH"):
        pytest.skip("set METALGO_THOROUGH=1 to try every app with every fault")


@pytest.fixture(autouse=True)
def deadline():
    """Whatever a test waits for, it fails rather than hangs."""
    if os.name != "posix":
        yield
        return
    handler = signal.signal(signal.SIGALRM, lambda *_: pytest.fail(f"still waiting after {PATIENCE} s"))
    signal.alarm(PATIENCE)
    yield
    signal.alarm(0)
    signal.signal(signal.SIGALRM, handler)


def make_ecg(folder):
    times = np.arange(5000) / 250
    for name, interval in zip("abc", (0.7, 0.8, 0.9), strict=True):
        beats = np.arange(0.5, 19.5, interval)
        np.save(folder / f"{name}.npy", np.exp(-(((times[:, None] - beats) / 0.015) ** 2)).sum(axis=1))
        np.savetxt(folder / f"{name}.truth.csv", beats, "%.3f", header="time_s", comments="")
    return App(folder, "ecg run in --fs 250", "ecg {} in --fs 250", "b.npy")


def make_seg(folder):
    for kind in "images", "truth":
        (folder / kind).mkdir()
        with Image.open(sample_folder("seg") / "nuclei" / kind / "crowded.png") as image:
            for name, left in zip("abc", (0, 64, 128), strict=True):
                image.crop((left, 0, left + 64, 64)).save(folder / kind / f"{name}.png")
    return App(folder, "seg run in/images --preset nuclei", "seg {} in --preset nuclei", "images/b.png")


def make_ocr(folder):
    from PIL import ImageDraw, ImageFont

    for name, text in zip("abc", ("The tide mill", "stands by a creek", "near the sea"), strict=True):
        page = Image.new("L", (320, 64), "white")
        ImageDraw.Draw(page).text((16, 14), text, font=ImageFont.load_default(30))
        page.save(folder / f"{name}.png")
        (folder / f"{name}.gt.txt").write_text(text)
    return App(folder, "ocr run in", "ocr {} in", "b.png")


def make_compress(folder):
    with Image.open(sample_folder("compress") / "cat.jpg") as image:
        for name, left in zip("abc", (0, 96, 192), strict=True):
            image.crop((left, 64, left + 96, 160)).save(folder / f"{name}.jpg", quality=98)
    return App(folder, "compress run in --budget 9kB", "compress {} in --budget 9kB", "b.jpg")


def make_table(folder):
    header, *rows = (sample_folder("table") / "pumps.csv").read_text().splitlines()
    (folder / "new").mkdir()
    for name, part in {
        "all": rows[:90],
        "new/a": rows[90:99],
        "new/b": rows[99:110],
        "new/c": rows[110:120],
    }.items():
        (folder / f"{name}.csv").write_text("\n".join([header, *part, ""]))
    assert main(["table", "fit", f"{folder}/all.csv", "--target", "state", "-o", f"{folder}/p.profile"]) == 0
    return App(
        folder, "table run in/new --profile in/p.profile", "table {} in/all.csv --target state", "new/b.csv"
    )


@dataclass
class App:
    """Three inputs in `folder`, the command lines that use them once copied to `in`, and the middle one."""

    folder: Path
    run: str
    labelled: str
    middle: str
    expected: dict[str, bytes] | None = None

    @property
    def name(self):
        return self.run.split()[0]


MAKERS = {"ecg": make_ecg, "seg": make_seg, "ocr": make_ocr, "compress": make_compress, "table": make_table}


@pytest.fixture(scope="session")
def made_apps():
    return {}


@pytest.fixture
def app(request, made_apps, tmp_path_factory, tmp_path, monkeypatch, metalgo, files):
    """The named app's inputs in an empty working folder, with what a sound run makes of them."""
    if request.param not in made_apps:
        made_apps[request.param] = MAKERS[request.param](tmp_path_factory.mktemp(request.param))
    app = made_apps[request.param]
    monkeypatch.chdir(tmp_path)
    shutil.copytree(app.folder, "in")
    if app.expected is None:
        assert metalgo(f"{app.run} -o sound --jobs 1").status == 0
        app.expected = files("sound")
    return app


@pytest.fixture
def files():
    """The content of the visible files under a folder, but for a summary, which may hold times."""

    def files(folder):
        found = {
            path.relative_to(folder).as_posix(): path for path in Path(folder).rglob("*") if path.is_file()
        }
        return {
            name: path.read_bytes()
            for name, path in found.items()
            if "/." not in f"/{name}" and name != "summary.csv"
        }

    return files


@pytest.fixture
def metalgo(capsys):
    """Run a command line in this process."""

    def run(line):
        capsys.readouterr()
        with warnings.catch_warnings():
            status = main(line.split())
        out, err = capsys.readouterr()
        return SimpleNamespace(status=status, out=out, err=err)

    return run


@pytest.fixture(scope="session")
def trapped():
    """The environment of a process that springs the traps of site/sitecustomize.py."""
    return {"PYTHONPATH": os.pathsep.join(filter(None, [str(TRAPS), os.environ.get("PYTHONPATH")]))}


@pytest.fixture
def start(trapped):
    """Start a command line in a process group of its own, and wait if it is to `pause_at` a path."""
    started = []

    def start(line, *, pause_at=None, launcher=()):
        if pause_at:
            Path("pause-at").write_text(pause_at)
        process = subprocess.Popen(
            [*launcher, sys.executable, "-m", "metalgo_kit", *line.split()],
            env=os.environ | trapped,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            start_new_session=True,
        )
        started.append(process)
        while pause_at and not Path("paused").exists():
            assert process.poll() is None, process.communicate()
            time.sleep(0.02)
        return process

    yield start
    for process in started:
        with process:
            process.kill()


@pytest.fixture
def error_counts(metalgo):
    """What `compare` or `fit` finds for each engine, or each strategy's size: the figures free of timing."""

    def error_counts(line):
        result = metalgo(f"{line} --json")
        assert result.status == 0, result.err
        rows = json.loads(result.out)["rows"]
        counts = [row.get("errors", row.get("size")) for row in rows if row.get("kind") != "pattern"]
        assert any(count is not None for count in counts)
        return counts

    return error_counts
