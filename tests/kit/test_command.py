import json
import os
from pathlib import Path

import pytest


def test_help_names_the_apps_and_loads_none(start):
    out, imports = start("--help", python_options=["-X", "importtime"]).communicate()
    assert "toy        Count the words of text files." in out
    assert "metalgo_kit.command" in imports
    loaded = {line.rpartition("|")[2].strip().partition(".")[0] for line in imports.splitlines()}
    assert not loaded & {"toy_app", "cyclopts", "rich", "numpy", "joblib"}


def test_version(metalgo):
    assert metalgo("--version").out == "1.2.3\n"


def test_an_apps_help_shows_the_shared_options(metalgo):
    result = metalgo("toy run --help")
    assert result.status == 0
    assert "metalgo toy run" in result.out
    for option in [
        "--jobs",
        "--report",
        "--json",
        "--force",
        "--using",
        "--profile",
        "--engine",
        "--outputs",
    ]:
        assert f" {option}" in result.out
    assert "--no-" not in result.out


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("tyo", "no command 'tyo'; choose from toy, demo, engines"),
        ("toy run a.txt", "--out"),
        ("toy run a.txt -o out --colour", "--colour"),
        ("toy run a.txt -o out --jobs 0", "--jobs must be at least 1, not 0"),
        ("toy run a.txt -o out --using lower", "--using lower is no engine or pattern; choose from upper"),
        ("toy run a.txt -o out --profile none", "--profile must be a file, and none is not"),
        ("toy run a.txt -o out --engine mine", "--engine takes NAME=module:function, not 'mine'"),
        ("toy run a.txt -o out --engine mine=nowhere:f", "No module named 'nowhere'"),
        ("toy run a.txt -o out --engine mine=os:sep", "must be a function"),
        ("toy run a.txt -o out --engine upper=os:getcwd", "upper is taken"),
        ("toy run a.txt -o out --engine x=os:getcwd --outputs x=.", "x is taken"),
        ("toy run a.txt -o out --outputs tool=none", "needs a folder, and none is not one"),
        ("toy run a.txt b.txt -o out", "b.txt is neither"),
        ("toy run a.txt -o a.txt/out", "a.txt is not one"),
    ],
)
def test_wrong_usage_is_refused_before_any_work(metalgo, write, line, message):
    write({"a.txt": "one"})
    result = metalgo(line)
    assert (result.status, result.out) == (2, "")
    assert message in result.err
    assert not Path("out").exists()


def test_engines_says_how_to_get_what_is_missing(metalgo):
    assert "To get loud for toy: install a loudspeaker" in metalgo("engines").out
    listed = json.loads(metalgo("engines --json").out)
    assert {engine["name"]: engine["available"] for engine in listed} == {"upper": True, "loud": False}


def test_demo_writes_one_report_and_can_be_repeated(metalgo, write):
    write({"in/a.txt": "sample words"})
    for _ in range(2):
        assert metalgo("demo -o shown").status == 0
        assert "It says: sample words" in Path("shown/report.html").read_text(encoding="utf-8")
    assert Path("shown/toy/a.upper").read_text() == "SAMPLE WORDS"


def test_demo_reports_an_app_that_fails(metalgo, write):
    write({"in/a.txt": "broken"})
    assert metalgo("demo").status == 1
    assert "1 of 1 samples failed" in Path("metalgo-demo/report.html").read_text(encoding="utf-8")


def test_a_console_that_lacks_the_characters_gets_escapes(start, write, monkeypatch):
    write({"心.txt": "one"})
    monkeypatch.setenv("PYTHONIOENCODING", "ascii")
    process = start("toy run 心.txt -o out")
    out, err = process.communicate()
    assert (process.returncode, err) == (0, "")
    assert "\\u5fc3.txt" in out


@pytest.mark.parametrize("line", ["--help", "toy run a.txt -o out"])
def test_a_closed_pipe_is_no_error(start, write, line):
    write({"a.txt": "one"})
    reader, writer = os.pipe()
    os.close(reader)
    process = start(line, stdout=writer)
    os.close(writer)
    assert process.communicate()[1] == ""
    assert process.returncode == 0
