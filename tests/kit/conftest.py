import os
import subprocess
import sys
import warnings
from pathlib import Path
from types import SimpleNamespace

import pytest

from metalgo_kit.command import main

TOY_SITE = Path(__file__).parent / "site"


@pytest.fixture
def write(tmp_path, monkeypatch):
    """Work in an empty folder, and write files there from a mapping of names to texts."""
    (tmp_path / "work").mkdir()
    monkeypatch.chdir(tmp_path / "work")

    def write(files):
        for name, text in files.items():
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).write_text(text)

    return write


@pytest.fixture
def distribution(tmp_path, monkeypatch, write):
    """Metadata that stands before the installed metalgo's, with the toy as its only app."""
    folder = tmp_path / "site" / "metalgo-1.dist-info"
    write(
        {
            folder / "METADATA": "Name: metalgo\nVersion: 1.2.3\n",
            folder / "entry_points.txt": "[metalgo.apps]\ntoy = toy_app.cli:app\n",
        }
    )
    for site in TOY_SITE, folder.parent:
        monkeypatch.syspath_prepend(site)
        monkeypatch.setenv("PYTHONPATH", str(site), prepend=os.pathsep)
    return folder


@pytest.fixture
def metalgo(distribution, capsys):
    """Run a command line in this process."""

    def run(line):
        with warnings.catch_warnings():
            status = main(line.split())
        out, err = capsys.readouterr()
        return SimpleNamespace(status=status, out=out, err=err)

    return run


@pytest.fixture
def start(distribution):
    """Start a command line in a process group of its own."""
    started = []

    def start(line, *, python_options=(), stdout=subprocess.PIPE):
        command = [sys.executable, *python_options, "-m", "metalgo_kit", *line.split()]
        started.append(
            subprocess.Popen(
                command, stdout=stdout, stderr=subprocess.PIPE, text=True, start_new_session=True
            )
        )
        return started[-1]

    yield start
    for process in started:
        with process:
            process.kill()
