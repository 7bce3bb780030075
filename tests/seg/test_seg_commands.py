import csv
import json
import shutil
import subprocess
import sys

import nibabel
import numpy as np
import pytest
import tifffile
from PIL import Image

from metalgo_kit.apps import sample_folder
from metalgo_seg import Rule, compare, fuse, segment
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


def test_limits_hold_for_objects_that_were_resampled_or_trimmed():
    rule = Rule(min_area=300, max_area=380)
    labels = segment(NUCLEI / "images" / "clumps.png", preset="nuclei", diameter=50, rule=rule).labels
    areas = np.bincount(labels.ravel())[1:]
    assert len(areas) and areas.min() >= 300 and areas.max() <= 380


@pytest.mark.parametrize(("preset", "diameter"), [("nuclei", 70), ("nuclei", 7), ("regions", None)])
def test_an_outside_map_loses_nothing_to_resampling(tmp_path, preset, diameter):
    truth = np.kron(read_map(NUCLEI / "truth" / "clumps.png").labels, np.ones((3, 3), np.uint8))[:500, :700]
    for folder in ("images", "truth"):
        write_map(tmp_path / folder / "x.png", truth)
    options = {"preset": preset, "diameter": diameter, "engines": {"mine": lambda _: truth}, "using": "mine"}
    assert compare(tmp_path, **options)["mine"].error == pytest.approx(0, abs=1e-9)
    result = segment(truth, **options)
    np.testing.assert_array_equal(
        result.labels, np.unique(truth, return_inverse=True)[1] + (preset == "regions")
    )
    assert len(result.agreement) == result.count + 1


def test_a_stack_is_measured_plane_by_plane_and_shown_in_the_chosen_channel(tmp_path):
    plane = read_image(NUCLEI / "images" / "clumps.png").pixels[..., 0]
    metadata = {"axes": "ZCYX", "unit": "um", "spacing": 3}
    stack = np.stack([[plane[::-1], plane]] * 2)
    tifffile.imwrite(tmp_path / "x.tif", stack, imagej=True, resolution=(2, 2), metadata=metadata)
    metalgo("run", "x.tif", "--preset", "nuclei", "--channel", "1", "-o", "out", cwd=tmp_path)
    with (tmp_path / "out" / "x.regions.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert {row["plane"] for row in rows} == {"0", "1"}
    assert all(float(row["area_um2"]) == int(row["area"]) / 4 for row in rows)
    assert any(row["touches_edge"] == "False" for row in rows)
    with Image.open(tmp_path / "out" / "x.overlay.png") as overlay:
        assert (np.ptp(np.asarray(overlay.convert("RGB")), axis=2) == 0).mean() > 0.6


def test_maps_are_turned_to_the_orientation_of_their_image(tmp_path):
    labels = np.zeros((12, 11, 10), np.uint8)
    labels[1:4, 2:6, 3:7] = 1
    mirror = np.diag([-1.0, 1, 1, 1])
    mirror[0, 3] = 11
    nibabel.save(nibabel.Nifti1Image(labels * 90, np.eye(4)), tmp_path / "image.nii")
    nibabel.save(nibabel.Nifti1Image(labels[::-1], mirror), tmp_path / "a.nii")
    fused = fuse([tmp_path / "a.nii"] * 2, kind="classes", image=tmp_path / "image.nii")
    np.testing.assert_array_equal(fused.labels, labels)
    options = ["--kind", "classes", "--image", "image.nii", "-o", "out.nii", "--report", "r.html"]
    assert metalgo("fuse", "a.nii", "a.nii", *options, cwd=tmp_path).returncode == 0
    np.testing.assert_array_equal(read_map(tmp_path / "out.nii").labels, labels)


def test_outlines_take_their_size_from_an_array_or_the_image(tmp_path):
    labels = np.pad(np.full((4, 5), 3, np.uint8), 6)
    write_map(outlines := tmp_path / "x.geojson", labels)
    for result in (
        fuse([outlines, labels], kind="objects"),
        fuse([outlines] * 2, kind="objects", image=labels),
    ):
        np.testing.assert_array_equal(result.labels > 0, labels > 0)


@pytest.mark.parametrize("options", ["--using decisioner", "--weight 1 --weight -1", "--disagreement d.zip"])
def test_fuse_checks_its_options_before_writing(tmp_path, options):
    truth = NUCLEI / "truth" / "clumps.png"
    done = metalgo("fuse", truth, truth, "--kind", "regions", "-o", "x.tif", *options.split(), cwd=tmp_path)
    assert done.returncode == 2 and not any(tmp_path.iterdir())
