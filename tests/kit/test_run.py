import csv
import json
import os
import sys
from pathlib import Path

import pytest

RUN = "toy run in -o out --jobs 1"


def summary():
    with Path("out/summary.csv").open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def statuses(result):
    return {Path(row["input"]).name: row["status"] for row in json.loads(result.out)}


def test_outputs_mirror_the_folders_and_have_a_summary(metalgo, write):
    write({"in/a.txt": "one odd", "in/deep/b.txt": "three"})
    result = metalgo(RUN)
    assert result.status == 0
    assert "2 done" in result.out
    assert result.err == f"warning: {Path('in/a.txt')}: it is odd\n"
    assert Path("out/deep/b.upper").read_text() == "THREE"
    assert [list(row.values())[1:] for row in summary()] == [
        ["a", "done", "2", "one", "it is odd"],
        ["deep/b", "done", "1", "three", ""],
    ]


def test_quiet_prints_nothing_when_all_is_well(metalgo, write):
    write({"in/a.txt": "one"})
    result = metalgo(f"{RUN} --quiet")
    assert (result.status, result.out, result.err) == (0, "", "")


@pytest.mark.parametrize(
    ("fault", "status", "cause"),
    [
        ("broken", 1, "the text is broken"),
        ("bug", 1, "KeyError: 'oops'"),
        ("full", 1, "free some space"),
        ("unreachable", 3, "out of reach"),
    ],
)
def test_a_failing_input_is_named_and_leaves_nothing(metalgo, write, fault, status, cause):
    write({"in/a.txt": fault, "in/b.txt": "fine", "in/c.txt": "broken"})
    result = metalgo(RUN)
    assert result.status == status
    assert "a.txt" in result.err.splitlines()[0]
    assert cause in result.err.splitlines()[0]
    assert {path.name for path in Path("out").iterdir()} == {".metalgo", "b.upper", "b.count", "summary.csv"}
    assert [row["status"] for row in summary()] == ["failed", "done", "failed"]
    assert cause in summary()[0]["message"]


def test_a_second_run_does_only_what_is_missing(metalgo, write):
    write({"in/a.txt": "one", "in/b.txt": "two"})
    metalgo(RUN)
    before = summary()
    Path("out/b.count").unlink()
    os.utime("in/a.txt", (0, 0))
    assert statuses(metalgo(f"{RUN} --json")) == {"a.txt": "skipped", "b.txt": "done"}
    assert Path("out/b.count").exists()
    assert summary() == before


@pytest.mark.parametrize("changed", ["in/a.txt", "in/a.ann", "profile", "out/a.upper", "out/summary.csv"])
def test_after_a_change_the_old_outputs_need_force(metalgo, write, changed):
    write({"in/a.txt": "one", "in/a.ann": "companion", "profile": "fitted"})
    line = f"{RUN} --profile profile --json"
    assert metalgo(line).status == 0
    write({changed: "changed"})
    refused = metalgo(line)
    assert refused.status == 2
    assert "--force" in refused.err
    assert Path(changed).read_text() == "changed"
    assert statuses(metalgo(f"{line} --force")) == {"a.txt": "done"}
    assert statuses(metalgo(line)) == {"a.txt": "skipped"}


def test_another_version_of_metalgo_does_not_skip(metalgo, write, distribution):
    write({"in/a.txt": "one"})
    metalgo(RUN)
    write({distribution / "METADATA": "Name: metalgo\nVersion: 2\n"})
    assert metalgo(RUN).status == 2


def test_a_damaged_record_protects_the_outputs(metalgo, write):
    write({"in/a.txt": "one"})
    metalgo(RUN)
    write(dict.fromkeys(Path("out/.metalgo").glob("*.json"), "{"))
    assert "--force" in metalgo(RUN).err
    assert metalgo(f"{RUN} --force").status == 0


def test_force_removes_earlier_outputs_that_are_no_longer_made(metalgo, write):
    write({"in/a.txt": "one"})
    metalgo(RUN)
    metalgo(f"{RUN} --suffix .loud --force")
    assert sorted(path.name for path in Path("out").glob("a.*")) == ["a.count", "a.loud"]


@pytest.mark.parametrize("option", ["--suffix .txt", "--suffix .ann", "--report in/a.txt"])
def test_not_even_force_overwrites_an_input(metalgo, write, option):
    write({"in/a.txt": "one", "in/a.ann": "one"})
    result = metalgo(f"toy run in -o in --force {option}")
    assert result.status == 2
    assert "is an input" in result.err
    assert Path("in/a.txt").read_text() == Path("in/a.ann").read_text() == "one"


@pytest.mark.parametrize("out", ["in", "in/out"])
def test_outputs_do_not_become_inputs(metalgo, write, out):
    write({"in/a.txt": "one"})
    metalgo(f"toy run in -o {out} --suffix .md")
    assert statuses(metalgo(f"toy run in -o {out} --suffix .md --json")) == {"a.txt": "skipped"}


def test_the_summary_keeps_the_rows_of_other_runs(metalgo, write):
    write({"a.txt": "one", "b.txt": "two", "c.txt": "three"})
    metalgo("toy run b.txt c.txt -o out --jobs 1")
    Path("out/c.upper").unlink()
    metalgo("toy run a.txt -o out")
    assert [row["first"] for row in summary()] == ["one", "two"]


def test_a_report_covers_skipped_and_failed_inputs(metalgo, write):
    write({"in/a.txt": "<b>bold</b>", "in/b.txt": "broken"})
    metalgo(RUN)
    written = Path("out/a.upper").stat().st_ino
    for _ in range(2):
        assert statuses(metalgo(f"{RUN} --report r.html --json")) == {"a.txt": "skipped", "b.txt": "failed"}
        report = Path("r.html").read_text(encoding="utf-8")
        assert "It says: &lt;b&gt;bold" in report
        assert "the text is broken" in report
    assert Path("out/a.upper").stat().st_ino == written


def test_a_report_does_not_replace_a_users_file(metalgo, write):
    write({"in/a.txt": "one", "r.html": "mine"})
    assert "--force" in metalgo(f"{RUN} --report r.html").err
    assert not Path("out/a.upper").exists()


@pytest.mark.skipif(sys.platform != "linux", reason="other systems forbid some of these names")
def test_any_file_name_works_and_stays_text(metalgo, write):
    names = ["=1+1", "[bold]<i>\x1b[2J\n", os.fsdecode(b"\xff"), "é" * 125]
    write({f"{name}.txt": "@word" for name in names})
    result = metalgo("toy run . -o out --jobs 1 --report r.html")
    assert result.status == 0
    assert len(list(Path("out").glob("*.upper"))) == len(names)
    assert "[bold]<i>\\x1b[2J\\n.txt" in result.out
    assert "<i>" not in Path("r.html").read_text()
    assert (summary()[0]["input"], summary()[0]["first"]) == ("'=1+1.txt", "'@word")
    assert set(statuses(metalgo("toy run . -o out --json")).values()) == {"skipped"}
