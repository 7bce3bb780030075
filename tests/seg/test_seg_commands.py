import csv
import json
import shutil
import subprocess
import sys

import numpy as np
import pytest

from metalgo_kit.apps import sample_folder
from metalgo_seg import Rule, segment
from metalgo_seg.io import read_image, read_map, write_map

NUCLEI = sample_folder("seg") / "nuclei"


def metalgo(*arguments, cwd=None):
    command = [sys.executable, "-m", "metalgo_kit", "seg", *map(str, arguments), "--jobs", "1"]
    return subprocess.run(command, capture_output=True, text=True, cwd=cwd)


def test_run_writes_a_row_for_each_label_and_names_the_input_that_failed(tmp_path):
    (tmp_path / "empty.png").touch()
    done = metalgo(
        "run", NUCLEI / "images", tmp_path / "empty.png", "--preset", "nuclei", "-o", tmp_path / "out"
    )
    assert done.returncode == 1 and "empty.png" in done.stderr
    for truth in (NUCLEI / "truth").iterdir():
        labels = read_map(tmp_path / "out" / f"{truth.stem}.labels.tif").labels
        with (tmp_path / "out" / f"{truth.stem}.regions.csv").open() as file:
            rows = list(csv.DictReader(file))
        assert [int(row["label"]) for row in rows] == np.unique(labels)[1:].tolist()
        assert len(rows) == pytest.approx(len(np.unique(read_map(truth).labels)) - 1, rel=0.2)


def test_a_perfect_outside_engine_is_taken_in(tmp_path):
    shutil.copytree(NUCLEI / "truth", tmp_path / "theirs")
    done = metalgo("fit", NUCLEI, "--preset", "nuclei", "--outputs", "theirs=theirs", "-o", "p", cwd=tmp_path)
    assert "It uses theirs" in done.stdout
    options = ["--profile", "p", "--outputs", "theirs=theirs", "--json"]
    assert metalgo("run", NUCLEI / "images", "-o", "out", *options, cwd=tmp_path).returncode == 0
    for truth in (NUCLEI / "truth").iterdir():
        found = read_map(tmp_path / "out" / f"{truth.stem}.labels.tif").labels
        np.testing.assert_array_equal(found > 0, read_map(truth).labels > 0)


def test_fuse_pairs_folders_and_names_the_image_with_one_map(tmp_path):
    square = np.zeros((20, 20), np.uint8)
    square[5:12, 5:12] = 9
    for path in ("a/x_cp_masks.png", "b/x.tif", "c/x.npy", "c/alone.npy"):
        write_map(tmp_path / path, square)
    done = metalgo("fuse", "a", "b", "c", "--kind", "objects", "-o", "out", "--json", cwd=tmp_path)
    assert done.returncode == 1 and "alone" in done.stderr
    assert [record["status"] for record in json.loads(done.stdout)] == ["failed", "done"]
    np.testing.assert_array_equal(read_map(tmp_path / "out" / "x.labels.tif").labels, square)


def test_planes_of_a_stack_get_labels_of_their_own():
    plane = read_image(min((NUCLEI / "images").iterdir())).pixels
    result = segment(np.stack([plane, plane]), preset="nuclei")
    first, second = result.labels
    np.testing.assert_array_equal(second, np.where(first, first + result.count // 2, 0))


def test_a_rule_bounds_the_size_of_objects():
    image = min((NUCLEI / "images").iterdir())
    limit = np.median(np.bincount(segment(image, preset="nuclei").labels.ravel())[1:])
    areas = np.bincount(segment(image, preset="nuclei", rule=Rule(max_area=limit)).labels.ravel())[1:]
    assert len(areas) and areas.max() <= limit
