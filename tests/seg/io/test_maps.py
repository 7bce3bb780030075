import json

import nibabel
import numpy as np
import pytest
import roifile
import tifffile
from PIL import Image
from skimage.measure import label

from metalgo.errors import InputError, UsageError
from metalgo_seg.io import Geometry, read_image, read_map, read_maps, write_map, write_values

NOISE = np.random.default_rng(0).choice([0, 1, 1, 1, 1, 2], (3, 14, 17))  # holes, pieces and diagonal touches
FORMATS = [".tif", ".npy", ".nii", ".nii.gz", ".zip", ".geojson"]


@pytest.mark.parametrize("suffix", FORMATS)
@pytest.mark.parametrize(
    "labels",
    [
        NOISE,
        NOISE[0] * 70_000,
        -NOISE[0],
        NOISE[0] * (2**60 + 1),
        NOISE[0] * 0,
        np.eye(4, dtype=int) * [1, 2, 3, 4],
    ],
)
def test_maps_come_back_exactly(tmp_path, suffix, labels):
    write_map(tmp_path / f"a{suffix}", labels)
    assert read_map(tmp_path / f"a{suffix}", shape=labels.shape).labels.tolist() == labels.tolist()


@pytest.mark.parametrize(("name", "labels"), [("a.png", NOISE[0] * 300), ("a.roi", NOISE[0] // 2 * 9)])
def test_narrow_formats_hold_what_fits(tmp_path, name, labels):
    write_map(tmp_path / name, labels)
    assert read_map(tmp_path / name, shape=labels.shape).labels.tolist() == labels.tolist()


@pytest.mark.parametrize(
    ("name", "labels", "error"),
    [
        ("a.png", NOISE, InputError),
        ("a.png", NOISE[0] * 70_000, InputError),
        ("a.roi", NOISE[0], InputError),
        ("a.jpg", NOISE[0], UsageError),
    ],
)
def test_what_would_be_lost_is_refused(tmp_path, name, labels, error):
    with pytest.raises(error, match=name):
        write_map(tmp_path / name, labels)
    assert not list(tmp_path.iterdir())


def test_a_32_bit_tiff_is_a_calibrated_imagej_stack(tmp_path):
    geometry = Geometry((2.0, 0.25, 0.5), "um")
    write_map(tmp_path / "a.tif", NOISE * 70_000, geometry)
    with tifffile.TiffFile(tmp_path / "a.tif") as file:
        assert (file.imagej_metadata["slices"], file.pages.first.resolution) == (3, (2, 4))
    assert read_map(tmp_path / "a.tif").geometry == geometry


@pytest.mark.parametrize("suffix", [".tif", ".npy", ".nii.gz"])
def test_values_are_floats_and_no_labels(tmp_path, suffix):
    write_values(tmp_path / f"a{suffix}", NOISE[0] / 4)
    assert read_image(tmp_path / f"a{suffix}").pixels[..., 0].tolist() == (NOISE[0] / 4).tolist()
    with pytest.raises(InputError, match="whole numbers"):
        read_map(tmp_path / f"a{suffix}")


@pytest.mark.parametrize("volume", [NOISE, NOISE[:1]])
def test_nifti_is_aligned_and_keeps_its_affine(tmp_path, volume):
    affine = np.array([[2, 0, 0, 5], [0, 0.5, 0, -7], [0, 0, 1, 3], [0, 0, 0, 1]])
    first = nibabel.Nifti1Image(volume.astype(np.uint8), affine)
    first.to_filename(tmp_path / "a.nii")
    first.as_reoriented(np.array([[2, -1], [0, 1], [1, -1]])).to_filename(tmp_path / "b.nii")
    _, turned = read_maps([tmp_path / "a.nii", tmp_path / "b.nii"])
    write_map(tmp_path / "c.nii.gz", turned.labels, turned.geometry)
    written = nibabel.load(tmp_path / "c.nii.gz")
    assert (written.get_fdata().tolist(), written.affine.tolist()) == (volume.tolist(), affine.tolist())

    nibabel.Nifti1Image(first.dataobj, affine + np.eye(4, k=3)).to_filename(tmp_path / "moved.nii")
    with pytest.raises(InputError, match=r"a\.nii and .*moved\.nii lie on different grids"):
        read_maps([tmp_path / "a.nii", tmp_path / "moved.nii"])


def test_maps_must_share_shape_and_spacing(tmp_path):
    a, b, c, d = (tmp_path / name for name in ("a.tif", "b.tif", "c.png", "d.zip"))
    write_map(a, NOISE[0], Geometry((1, 1), "um"))
    write_map(b, NOISE[0], Geometry((1, 1), "mm"))
    write_map(c, NOISE[0].T)
    write_map(d, NOISE[0])
    assert read_maps([d, a])[0].labels.shape == (14, 17)
    for paths, cause in [
        ([a, b], "1000"),
        ([a, c], "a.tif is 14 × 17 and .*c.png is 17 × 14"),
        ([d], "--image"),
    ]:
        with pytest.raises(InputError, match=cause):
            read_maps(paths)


def test_imagej_shapes_are_filled_with_the_smaller_on_top(tmp_path):
    kinds = roifile.ROI_TYPE
    oval = roifile.ImagejRoi(roitype=kinds.OVAL, left=2, top=2, right=7, bottom=7, name="o")
    box = roifile.ImagejRoi(roitype=kinds.RECT, left=1, top=0, right=9, bottom=30, name="r")
    roifile.roiwrite(tmp_path / "a.zip", [oval, box, roifile.ImagejRoi(roitype=kinds.LINE, name="l")])
    assert np.bincount(read_map(tmp_path / "a.zip", shape=(10, 10)).labels.ravel()).tolist() == [20, 21, 59]
    with pytest.raises(InputError, match="outside the image"):
        read_map(tmp_path / "a.zip", shape=(2, 2))


def test_qupath_detections_are_read_without_their_annotation(tmp_path):
    features = [
        {"geometry": {"type": "Polygon", "coordinates": [ring]}, "properties": {"objectType": kind}}
        for kind, ring in [("annotation", [[0, 0], [9, 0], [9, 9]]), ("cell", [[0, 0], [2.2, 0], [0, 2.2]])]
    ]
    (tmp_path / "a.geojson").write_text(json.dumps(features))
    assert read_map(tmp_path / "a.geojson", shape=(2, 3)).labels.tolist() == [[1, 1, 0], [1, 0, 0]]


def test_no_written_ring_touches_itself(tmp_path):
    write_map(tmp_path / "a.geojson", label(NOISE[0], connectivity=1))
    features = json.loads((tmp_path / "a.geojson").read_text())["features"]
    rings = [ring for feature in features for ring in feature["geometry"]["coordinates"]]
    assert len(rings) > len(features)
    assert all(len(set(map(tuple, ring))) == len(ring) - 1 for ring in rings)


@pytest.mark.parametrize("name", ["a.jpg", "a.tif"])
def test_a_lossy_map_is_refused(tmp_path, name):
    Image.fromarray(NOISE[0].astype(np.uint8)).save(tmp_path / name, compression="jpeg")
    with pytest.raises(InputError, match="lossy format"):
        read_map(tmp_path / name)


def test_a_pickle_is_refused_with_the_remedy(tmp_path):
    np.save(tmp_path / "a_seg.npy", {"masks": NOISE})
    with pytest.raises(InputError, match=r"pickled.*--save_png"):
        read_map(tmp_path / "a_seg.npy")


@pytest.mark.parametrize("suffix", FORMATS)
def test_a_truncated_map_is_named(tmp_path, suffix):
    write_map(path := tmp_path / f"a{suffix}", NOISE)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    with pytest.raises(InputError, match=f"a{suffix} is cut short"):
        read_map(path, shape=NOISE.shape)


def test_awkward_maps_get_their_expected_outcome(data):
    folder = data / "seg" / "awkward"
    for name, case in json.loads((folder / "expected.json").read_text()).items():
        paths = [folder / file for file in case["files"]]
        if case["outcome"] != "read":
            with pytest.raises(InputError, match=r"lossy format|48 × 64.*50 × 60"):
                read_maps(paths)
            continue
        a, b = (np.unique(found.labels, return_inverse=True)[1] for found in read_maps(paths))
        assert label(1 + a * (b.max() + 1) + b, connectivity=1).max() == case["primitives"], name
