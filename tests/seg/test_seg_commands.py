import csv
import json
import os
import re
import shutil
import subprocess
import sys
import zlib

import nibabel
import numpy as np
import pytest
import tifffile
from PIL import Image

from metalgo import InputError
from metalgo_kit.apps import sample_folder
from metalgo_kit.command import main
from metalgo_seg import Rule, compare, fuse, segment
from metalgo_seg.io import read_image, read_map, write_map

NUCLEI = sample_folder("seg") / "nuclei"


@pytest.fixture
def metalgo(tmp_path, monkeypatch, capsys):
    """Run `metalgo seg` in `tmp_path`."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        status = main(["seg", *map(str, arguments), "--jobs", "1"])
        return subprocess.CompletedProcess(arguments, status, *capsys.readouterr())

    return run


def test_run_writes_a_row_for_each_label_and_names_the_input_that_failed(metalgo, tmp_path):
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


def test_a_perfect_outside_engine_is_taken_in(metalgo, tmp_path):
    shutil.copytree(NUCLEI / "truth", tmp_path / "theirs")
    done = metalgo("fit", NUCLEI, "--preset", "nuclei", "--outputs", "theirs=theirs", "-o", "p")
    assert "It uses theirs" in done.stdout
    options = ["--profile", "p", "--outputs", "theirs=theirs", "--json"]
    assert metalgo("run", NUCLEI / "images", "-o", "out", *options).returncode == 0
    for truth in (NUCLEI / "truth").iterdir():
        found = read_map(tmp_path / "out" / f"{truth.stem}.labels.tif").labels
        np.testing.assert_array_equal(found > 0, read_map(truth).labels > 0)


def test_fuse_pairs_folders_and_names_the_image_with_one_map(metalgo, tmp_path):
    square = np.zeros((20, 20), np.uint8)
    square[5:12, 5:12] = 9
    for path in ("a/x_cp_masks.png", "b/x.tif", "c/x.npy", "c/alone.npy"):
        write_map(tmp_path / path, square)
    done = metalgo("fuse", "a", "b", "c", "--kind", "objects", "-o", "out", "--json")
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


def test_a_stack_is_measured_plane_by_plane_and_shown_in_the_chosen_channel(metalgo, tmp_path):
    plane = read_image(NUCLEI / "images" / "clumps.png").pixels[..., 0]
    metadata = {"axes": "ZCYX", "unit": "um", "spacing": 3}
    stack = np.stack([[plane[::-1], plane]] * 2)
    tifffile.imwrite(tmp_path / "x.tif", stack, imagej=True, resolution=(2, 2), metadata=metadata)
    metalgo("run", "x.tif", "--preset", "nuclei", "--channel", "1", "-o", "out")
    with (tmp_path / "out" / "x.regions.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert {row["plane"] for row in rows} == {"0", "1"}
    assert all(float(row["area_um2"]) == int(row["area"]) / 4 for row in rows)
    assert any(row["touches_edge"] == "False" for row in rows)
    with Image.open(tmp_path / "out" / "x.overlay.png") as overlay:
        assert (np.ptp(np.asarray(overlay.convert("RGB")), axis=2) == 0).mean() > 0.6


def test_maps_are_turned_to_the_orientation_of_their_image(metalgo, tmp_path):
    labels = np.zeros((12, 11, 10), np.uint8)
    labels[1:4, 2:6, 3:7] = 1
    mirror = np.diag([-1.0, 1, 1, 1])
    mirror[0, 3] = 11
    nibabel.save(nibabel.Nifti1Image(labels * 90, np.eye(4)), tmp_path / "image.nii")
    nibabel.save(nibabel.Nifti1Image(labels[::-1], mirror), tmp_path / "a.nii")
    fused = fuse([tmp_path / "a.nii"] * 2, kind="classes", image=tmp_path / "image.nii")
    np.testing.assert_array_equal(fused.labels, labels)
    options = ["--kind", "classes", "--image", "image.nii", "-o", "out.nii", "--report", "r.html"]
    assert metalgo("fuse", "a.nii", "a.nii", *options).returncode == 0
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
def test_fuse_checks_its_options_before_writing(metalgo, tmp_path, options):
    truth = NUCLEI / "truth" / "clumps.png"
    done = metalgo("fuse", truth, truth, "--kind", "regions", "-o", "x.tif", *options.split())
    assert done.returncode == 2 and not any(tmp_path.iterdir())


def test_help_imports_nothing_heavy():
    script = "import sys, metalgo_seg.cli; print(*{'numpy', 'scipy', 'cv2', 'numba'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).split() == []


def test_images_past_the_limit_are_refused_from_their_headers(capped, tmp_path):
    shape = (40_000, 40_000)
    with (tmp_path / "a.npy").open("wb") as file:
        np.lib.format.write_array_header_1_0(file, {"descr": "<u2", "fortran_order": False, "shape": shape})
    blank = zlib.compress(bytes(4000 * 4000))
    options = {"shape": shape, "dtype": "u1", "tile": (4000, 4000), "compression": "zlib"}
    tifffile.imwrite(tmp_path / "b.tif", iter([blank] * 100), **options)
    done = capped("seg", "run", tmp_path, "--preset", "nuclei", "-o", tmp_path / "out", "--jobs", 1)
    assert done.returncode == 1 and done.stderr.count("1,600 megapixels, and the limit is 500") == 2


def test_damaged_maps_of_every_format_are_named_and_the_rest_are_fused(metalgo, tmp_path):
    labels, damaged = read_map(NUCLEI / "truth" / "clumps.png").labels, []
    for suffix in (".png", ".tif", ".npy", ".nii", ".nii.gz", ".zip", ".roi", ".geojson"):
        for name, share in (("whole", 1), ("half", 0.5), ("empty", 0)):
            stem = name + suffix.replace(".", "-")
            write_map(tmp_path / "a" / f"{stem}.png", labels)
            write_map(path := tmp_path / "b" / f"{stem}{suffix}", labels == 1 if suffix == ".roi" else labels)
            path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size)])
            damaged += [path.name] * (share < 1)
    done = metalgo("fuse", "a", "b", "--kind", "primitives", "-o", "out")
    assert done.returncode == 1 and len(list((tmp_path / "out").glob("*.labels.*"))) == 8
    for name in damaged:
        assert re.search(rf"{name} is (empty|cut short).*export it again", " ".join(done.stderr.split()))


def test_a_cellpose_pickle_is_refused_without_running(metalgo, tmp_path):
    class Marker:
        def __reduce__(self):
            return open, (str(tmp_path / "ran"), "w")

    write_map(tmp_path / "stardist" / "x.tif", np.eye(4, dtype=np.uint16))
    shutil.copytree("stardist", "cellpose")
    np.save("cellpose/x_seg.npy", {"masks": Marker()})
    done = metalgo("fuse", "cellpose", "stardist", "--kind", "objects", "-o", "out")
    assert done.returncode == 1 and "--save_png" in done.stderr and not (tmp_path / "ran").exists()


@pytest.mark.skipif(sys.platform != "linux", reason="other systems forbid such names")
def test_file_names_stay_text(metalgo, tmp_path):
    names = ["-x", "=1+1", "<script>'\"&", "a\nb", os.fsdecode(b"\xff"), "[a]*"]
    for name in names:
        for folder in ("images", "truth"):
            write_map(tmp_path / folder / f"{name}.png", np.pad(np.full((9, 9), 200), 9))
    for command in (
        "run images --preset nuclei --using otsu-watershed -o run",
        "compare . --preset nuclei --using theirs --outputs theirs=truth",
        "fuse images truth --kind classes -o fused",
    ):
        assert metalgo(*command.split(), "--report", "r.html", "--force").returncode == 0
        assert "<script>'" not in (tmp_path / "r.html").read_text("utf-8")
    assert all(
        (tmp_path / folder / f"{name}.labels.tif").exists() for name in names for folder in ("run", "fused")
    )
    with (tmp_path / "run" / "summary.csv").open(encoding="utf-8", newline="") as file:
        assert not any(cell.startswith(("=", "-")) for row in csv.reader(file) for cell in row)


def test_ome_metadata_loads_no_entities(metalgo, tmp_path):
    (secret := tmp_path / "secret.txt").write_text("0.25")
    tifffile.imwrite("x.ome.tif", np.eye(8, dtype=np.uint8))
    doctype = f'<!DOCTYPE OME [<!ENTITY size SYSTEM "{secret.as_uri()}">]><OME '
    text = tifffile.tiffcomment("x.ome.tif").replace("<OME ", doctype)
    tifffile.tiffcomment(
        "x.ome.tif", text.replace("<Channel", "<PhysicalSizeX>&size;</PhysicalSizeX><Channel")
    )
    with pytest.raises(InputError, match="undefined entity"):
        read_image("x.ome.tif")
