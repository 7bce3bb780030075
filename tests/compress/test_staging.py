import errno
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from PIL import Image

from metalgo.errors import UsageError
from metalgo_compress import compress, packing
from metalgo_compress.delivery import deliver
from metalgo_compress.staging import scratch_folder

DIES_AFTER_ONE_MOVE = """
import os, pathlib, sys, tempfile
from metalgo_compress import compress
tempfile.tempdir, replace = "temporary", pathlib.Path.replace
pathlib.Path.replace = lambda source, target: (replace(source, target), os._exit(9))
compress("in", budget="9KB", out="out", effort="fast", zip=sys.argv[1] == "True")
"""


@pytest.fixture(autouse=True)
def images(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for folder in ("in", "temporary"):
        Path(folder).mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "temporary"))
    for name in ("a", "b"):
        Image.radial_gradient("L").reduce(8).save(f"in/{name}.png")


def names(folder):
    return sorted(path.name for path in Path(folder).iterdir())


def run(**options):
    return compress("in", budget="9KB", out="out", effort="fast", **options)


@pytest.mark.parametrize(("zip", "outputs"), [(False, ["a.png", "b.png"]), (True, ["images.zip"])])
def test_the_same_call_finishes_what_a_killed_one_began(zip, outputs):
    assert subprocess.run([sys.executable, "-c", DIES_AFTER_ONE_MOVE, str(zip)], check=False).returncode == 9
    assert outputs[0] in names("out") and names("temporary")
    first = Path("out", outputs[0])
    moved = first.read_bytes()
    first.write_text("mine")
    with pytest.raises(UsageError, match=r"earlier output|another program"):
        run(zip=zip)
    first.write_bytes(moved)
    run(zip=zip)
    assert (names("out"), names("temporary")) == (outputs, [])
    with pytest.raises(UsageError, match="--force"):
        run(zip=zip)


def test_the_tries_of_a_live_run_are_left_alone():
    with scratch_folder() as folder:
        run()
        assert folder.exists()
    assert not names("temporary")


def test_a_run_that_is_overtaken_leaves_the_other_set_whole(monkeypatch):
    def overtaken(*arguments, **options):
        monkeypatch.setattr(packing, "deliver", deliver)
        run(format="webp")
        deliver(*arguments, **options)

    monkeypatch.setattr(packing, "deliver", overtaken)
    with pytest.raises(UsageError, match="--force"):
        run()
    assert names("out") == ["a.webp", "b.webp"]


def test_deliveries_at_the_same_time_do_not_mix():
    def write(number):
        files = {Path("out", str(name)): bytes([number]) for name in range(30)}
        deliver(files, Path("out"), replacing=lambda: filter(Path.exists, files))

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(write, range(4)))
    assert len(names("out")) == 30 and len({path.read_bytes() for path in Path("out").iterdir()}) == 1


def test_a_full_temporary_disk_is_named_and_ends_the_run(monkeypatch):
    def full(path, content):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(Path, "write_bytes", full)
    with pytest.raises(OSError, match="temporary"):
        run()
    assert (names("."), names("temporary")) == (["in", "temporary"], [])
