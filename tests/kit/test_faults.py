"""Real processes that die, are interrupted, and meet each other."""

import json
import os
import signal
import time
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(os.name != "posix", reason="sends POSIX signals")


def wait_for(process, *names):
    while not all(Path(name).exists() for name in names):
        assert process.poll() is None, process.communicate()
        time.sleep(0.02)


def statuses(out):
    return [row["status"] for row in json.loads(out)]


def test_a_worker_that_dies_takes_only_its_own_input(start, write):
    write({"in/a.txt": "one", "in/b.txt": "die", "in/c.txt": "three", "in/d.txt": "four"})
    process = start("toy run in -o out --jobs 2 --json")
    out, err = process.communicate()
    assert process.returncode == 1
    assert statuses(out) == ["done", "failed", "done", "done"]
    assert err.startswith("error: in/b.txt: its worker process died")
    assert not Path("out/b.upper").exists()


@pytest.mark.parametrize("jobs", [1, 2])
def test_after_ctrl_c_the_same_command_finishes(start, metalgo, write, jobs):
    write({"in/a.txt": "one", "in/b.txt": "wait"})
    process = start(f"toy run in -o out --jobs {jobs}")
    wait_for(process, "waiting", "out/a.upper", "out/a.count")
    os.killpg(process.pid, signal.SIGINT)
    assert process.communicate()[1] == "error: interrupted; run the same command again to finish\n"
    assert process.returncode == 130
    assert not list(Path("out").rglob("*b.upper")) + list(Path("out").rglob("output.*"))
    write({"go": ""})
    assert statuses(metalgo("toy run in -o out --json").out) == ["skipped", "done"]


def test_after_kill_the_workers_leave_and_the_same_command_finishes(start, metalgo, write):
    write({"in/a.txt": "one", "in/b.txt": "wait"})
    process = start("toy run in -o out --jobs 2")
    wait_for(process, "waiting", "out/a.upper", "out/a.count")
    process.kill()
    process.communicate(timeout=60)  # the pipes close when the last worker has gone
    assert not Path("out/b.upper").exists()
    write({"go": ""})
    assert statuses(metalgo("toy run in -o out --json").out) == ["skipped", "done"]
    assert not Path("out/.metalgo/drafts").exists()


def test_a_second_run_into_a_folder_waits_for_the_first(start, write):
    write({"in/a.txt": "wait"})
    first = start("toy run in -o out --json")
    wait_for(first, "waiting")
    second = start("toy run in -o out --json")
    assert "Waiting for another run" in second.stderr.readline()
    write({"go": ""})
    assert statuses(first.communicate()[0]) == ["done"]
    assert statuses(second.communicate()[0]) == ["skipped"]


def test_a_users_engine_runs_in_workers_and_cannot_spoil_the_json(start, metalgo, write, monkeypatch):
    monkeypatch.setenv("PYTHONSAFEPATH", "1")  # as for an installed command, the folder is not on the path
    engine = "print('hello')\ndef flip(text):\n    print('chatter')\n    return text[::-1]\n"
    write({"in/a.txt": "one", "in/b.txt": "two", "my_engine.py": engine})
    line = "toy run in -o out --jobs 2 --json --engine mine=my_engine:flip --using mine"
    assert statuses(start(line).communicate()[0]) == ["done", "done"]
    assert Path("out/b.upper").read_text() == "owt"
    write({"my_engine.py": engine + "# edited\n"})
    assert "--force" in metalgo(line).err
