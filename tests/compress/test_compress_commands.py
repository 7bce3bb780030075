import io
import json
import re
import shutil
import subprocess
import sys
import warnings
import zipfile
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from skimage import data

from metalgo_compress import compress
from metalgo_kit.apps import sample_folder
from metalgo_kit.command import main

FAST = "--effort fast"


@pytest.fixture(autouse=True)
def photos(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("in/trip").mkdir(parents=True)
    Image.fromarray(data.astronaut()[:192, 128:320]).save("in/a.png")
    Image.fromarray(data.coffee()[::2, ::2]).save("in/a.jpg", quality=95)
    Image.fromarray(data.chelsea()[::2, ::2]).save("in/trip/b.png")
    Path("in/film.mp4").write_bytes(bytes(5000))


@pytest.fixture
def metalgo(capsys):
    def run(line):
        with warnings.catch_warnings():
            return main(["compress", *line.split(), "--jobs", "1"]), *capsys.readouterr()

    return run


def files(folder):
    return {
        path.relative_to(folder).as_posix(): path.read_bytes()
        for path in Path(folder).rglob("*")
        if path.is_file()
    }


def test_run_mirrors_the_folders_and_reports(metalgo):
    status, out, _ = metalgo("run in -o out --budget 30KB --report report.html")
    assert status == 0
    assert files("out").keys() == {"a.jpg.jpg", "a.png.jpg", "trip/b.jpg"}
    assert 27_000 < sum(map(len, files("out").values())) <= 30_000
    assert out.splitlines()[-1] == "1 file left out (5 KB): film.mp4"
    assert Path("report.html").read_text().count("<img") == 6


def test_the_smallest_budget_named_can_be_met(metalgo):
    line = f"run in -o new/set.zip --zip --for email {FAST} --budget"
    status, _, err = metalgo(f"{line} 100")
    assert status == 3
    assert [path.name for path in Path().iterdir()] == ["in"]
    assert metalgo(f"{line} {re.search(r'([0-9]+) bytes', err)[1]}")[0] == 0
    with zipfile.ZipFile("new/set.zip") as archive:
        assert len(archive.namelist()) == 3


def test_force_replaces_only_earlier_outputs(metalgo):
    line = f"run in/trip -o out {FAST} --each"
    assert metalgo(f"{line} 1MB")[0] == 0
    Path("out/notes.txt").write_text("mine")
    status, _, err = metalgo(f"{line} 8KB")
    assert status == 2 and "--force" in err
    assert metalgo(f"{line} 8KB --force")[0] == 0
    assert files("out").keys() == {"b.jpg", "notes.txt"}
    shutil.copy("in/a.jpg", "out/b.jpg")
    assert metalgo(f"{line} 8KB --force")[0] == 2
    assert files("out")["b.jpg"] == files("in")["a.jpg"]


def test_force_knows_a_coarse_output_and_keeps_that_of_a_failed_input(metalgo):
    line = f"run {sample_folder('compress')} -o out {FAST} --force --budget"
    assert metalgo(f"{line} 50KB")[0] == 0
    badge = files("out")["badge.png"]
    assert metalgo(f"{line} 120KB --format jpeg")[0] == 1
    assert files("out")["badge.png"] == badge and "chart.png" not in files("out")


def test_originals_are_never_replaced(metalgo):
    before = files("in")
    assert metalgo(f"run in -o in --budget 30KB --force {FAST}")[0] == 2
    assert files("in") == before


def test_a_failed_input_leaves_the_others(metalgo):
    Path("in/bad.jpg").write_text("no image")
    status, out, err = metalgo(f"run in -o out --budget 30KB --json {FAST}")
    assert (status, len(files("out"))) == (1, 3) and "bad.jpg" in err
    assert [row["status"] for row in json.loads(out)] == ["done", "done", "failed", "done", "skipped"]


def test_resizing_is_reported_even_when_quiet(metalgo):
    Image.fromarray(data.astronaut()).save("big.png")
    status, out, err = metalgo(f"run big.png -o out --each 4KB --min-size 64 --quiet {FAST}")
    assert (status, out) == (0, "") and "resized from 512×512" in err


def test_a_dry_run_writes_nothing(metalgo):
    status, out, _ = metalgo(f"run in -o out --budget 30KB --dry-run {FAST}")
    assert status == 0 and "trip/b.jpg" in out and not Path("out").exists()


def test_images_in_memory():
    result = compress([data.camera() / 255, Image.open("in/a.png")], each="20KB", effort="fast")
    assert [Image.open(io.BytesIO(image.data)).size for image in result.images] == [(512, 512), (192, 192)]
    result.save("out")
    assert files("out") == {image.name: image.data for image in result.images}


def test_compare_sets_engines_beside_patterns_with_intervals(metalgo):
    Image.fromarray(data.astronaut()[:96, 200:296]).save("in/trip/c.png")
    Path("in/trip/bad.jpg").write_text("no image")
    status, out, err = metalgo(f"compare in/trip --budget 8KB --json {FAST}")
    rows = json.loads(out)["rows"]
    assert status == 1 and "bad.jpg" in err
    assert [row["kind"] for row in rows] == ["engine"] * 3 + ["pattern"] * 5
    for row in rows:
        low, high = row["interval"]
        assert row["counts"]["bytes"] <= 8000 and low < row["error"] < high
        assert 30 < row["counts"]["worst"] == pytest.approx(100 - high)  # of two images


def test_compare_names_the_ways_that_cannot_meet_the_budget(metalgo):
    Image.fromarray(data.astronaut()[:64, 200:264]).save("small.png")
    status, out, _ = metalgo(f"compare small.png --each 450 {FAST}")
    assert status == 0 and "jpeg needs" in out and "webp" in out
    assert metalgo(f"compare small.png --each 20 {FAST}")[0] == 3


@pytest.mark.parametrize("format", ["jpeg", "webp", "avif"])
def test_force_spares_lookalikes_and_files_it_cannot_read(metalgo, format):
    line = f"run in/trip -o out {FAST} --each 8KB --format {format} --force"
    assert metalgo(line)[0] == metalgo(line)[0] == 0
    (output,) = Path("out").iterdir()
    with Image.open(output) as image:
        image.copy().save(output, quality=20)
    for content in (output.read_bytes(), b"mine", b""):
        output.write_bytes(content)
        assert metalgo(line)[0] == 2 and output.read_bytes() == content


def test_force_spares_the_archive_of_other_inputs_and_what_is_no_archive(metalgo):
    line = f"-o out.zip --zip {FAST} --budget 30KB --force"
    assert metalgo(f"run in/trip {line}")[0] == metalgo(f"run in/trip {line}")[0] == 0
    assert metalgo(f"run in/a.jpg {line}")[0] == 2
    Path("out.zip").write_text("mine")
    assert metalgo(f"run in/trip {line}")[0] == 2


def test_a_large_photo_usually_takes_one_fast_encode():
    Image.fromarray(data.coffee()).resize((2400, 1600)).save("large.jpg", quality=95)
    budgets = range(150_000, 300_001, 50_000)
    images = [compress("large.jpg", budget=budget, effort="fast").images[0] for budget in budgets]
    assert all(0.98 <= image.size / budget <= 1 for image, budget in zip(images, budgets, strict=True))
    assert np.mean([len(image.tries) for image in images]) <= 1.5


def test_lossy_pages_are_written_in_silence(capfd):
    page = Image.fromarray(data.coffee()[::2, ::2])
    page.save("pages.tif", save_all=True, append_images=[page])
    assert compress("pages.tif", budget=30_000, effort="fast").size <= 30_000
    assert not capfd.readouterr().err


def test_the_command_starts_without_heavy_imports():
    code = "import sys, metalgo_compress.cli; assert not {'joblib', 'numpy', 'PIL'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize("suffix", ["jpg", "png", "gif", "tif", "bmp", "webp", "avif", "ppm"])
def test_cut_and_empty_files_are_named_with_a_remedy(metalgo, suffix):
    cut = Path(f"in/trip/cut.{suffix}")
    Image.fromarray(data.astronaut()[:96, :96]).save(cut)
    cut.write_bytes(cut.read_bytes()[: cut.stat().st_size // 2])
    Path(f"in/trip/empty.{suffix}").touch()
    status, _, err = metalgo(f"run in/trip -o out --budget 1MB {FAST}")
    assert (status, list(files("out"))) == (1, ["b.png"])
    assert re.search(rf"cut.{suffix} is .*; (copy|save)", err) and f"empty.{suffix} is empty; copy" in err


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
@pytest.mark.parametrize("zip", ["", "--zip"])
def test_hostile_names_stay_text(metalgo, zip):
    names = ["-rf", "<script>'\"", "=1+1", "two\nlines", "\udcff"]
    Path("odd").mkdir()
    for name in names:
        Image.radial_gradient("L").reduce(8).save(f"odd/{name}.png")
    status, out, _ = metalgo(f"run odd -o out --budget 1MB --json --report report.html {zip} {FAST}")
    assert (status, len(json.loads(out)), len(files("out"))) == (0, 5, 1 if zip else 5)
    assert "<script>'" not in Path("report.html").read_text("utf-8")


def test_an_image_past_the_limit_is_refused_from_its_header(capped):
    Path("in/trip/vast.ppm").write_bytes(b"P6 25000 25000 255 ")
    result = capped("compress", "run", "in/trip", "-o", "out", "--each", "1MB", "--jobs", 1, megabytes=400)
    assert result.returncode == 1 and "the limit is 500 megapixels" in result.stderr
    assert list(files("out")) == ["b.png"]
