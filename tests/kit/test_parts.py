import os
from functools import partial
from pathlib import Path

import pytest

from metalgo import InputError
from metalgo_kit import parts
from metalgo_kit.batch import Batch, Result
from metalgo_kit.inputs import find_inputs
from metalgo_kit.options import Common
from metalgo_kit.run import run_batch


@pytest.fixture
def shout(write):
    """Run a batch whose parts are a file's words. A file named for a word and a fault makes it fail."""

    def numbers(path):
        return range(1, len(path.read_text().split()) + 1)

    def make(folder, path, number, target):
        word = path.read_text().split()[number - 1]
        with (folder / "log").open("a") as log:
            log.write(f"{word} ")
        if (folder / f"{word}.stop").exists():
            raise KeyboardInterrupt
        if (folder / f"{word}.die").exists():
            os._exit(1)
        if (folder / f"{word}.bad").exists():
            raise InputError(f"{word} is smudged")
        target.write_text(word.upper())

    def process(job):
        text = " ".join(file.read_text() for file in job.parts.files.values())
        job.output(".some" if job.parts.lost else ".all").write_text(text)
        return Result({}, shortfall="; ".join(f"{n}: {cause}" for n, cause in job.parts.lost.items()))

    def run(*names, jobs=1):
        Path("log").write_text("")
        split = parts.Split("Words", numbers, partial(make, Path.cwd()))
        batch = Batch(title="Shout", process=process, suffixes=[".all", ".some"], split=split)
        inputs = find_inputs([Path(name).absolute() for name in names], lambda path: True)
        return run_batch(batch, inputs, Path("out").absolute(), Common(jobs=jobs))

    return run


def outputs():
    return {path.name: path.read_text() for path in Path("out").glob("?.*")}


def test_parts_outlast_an_interruption_and_go_when_the_input_is_done(shout, write):
    write({"a": "one two three four", "three.stop": ""})
    with pytest.raises(KeyboardInterrupt):
        shout("a")
    assert outputs() == {}
    Path("three.stop").unlink()
    assert shout("a") == 0
    assert (Path("log").read_text(), outputs()) == ("three four ", {"a.all": "ONE TWO THREE FOUR"})
    assert not list(Path("out/.metalgo").glob("*.parts"))


def test_the_parts_of_an_input_that_has_changed_are_not_used(shout, write):
    write({"a": "one two", "two.stop": ""})
    with pytest.raises(KeyboardInterrupt):
        shout("a")
    write({"a": "six ten"})
    assert (shout("a"), outputs()) == (0, {"a.all": "SIX TEN"})


def test_a_lost_part_fails_its_input_until_it_is_made(shout, write, capsys):
    write({"a": "one two three", "b": "four", "c": "two", "two.bad": ""})
    assert shout("a", "c") == shout("a", "c") == 1
    assert (Path("log").read_text(), outputs()) == ("two two ", {"a.some": "ONE THREE"})
    assert "2: two is smudged" in capsys.readouterr().err
    assert shout("b") == 0 and "failed,2: two is smudged" in Path("out/summary.csv").read_text()
    Path("two.bad").unlink()
    assert (shout("a"), outputs()) == (0, {"a.all": "ONE TWO THREE", "b.all": "FOUR"})


def test_inputs_are_finished_round_by_round(shout, write, monkeypatch):
    monkeypatch.setattr(parts, "_PARTS_A_ROUND", 2)
    write({"a": "one two", "b": "three four", "four.stop": ""})
    with pytest.raises(KeyboardInterrupt):
        shout("a", "b")
    assert outputs() == {"a.all": "ONE TWO"}


def test_a_part_that_kills_its_worker_loses_only_itself(shout, write, capsys):
    write({"a": "one two three", "two.die": ""})
    assert (shout("a", jobs=2), outputs()) == (1, {"a.some": "ONE THREE"})
    assert "2: its worker process died" in capsys.readouterr().err
