import numpy as np
import pytest

from metalgo.errors import UsageError
from metalgo_seg.io import find_maps, find_truth, is_image, pair_folders, read_truth, write_map


def files(folder, names):
    paths = [folder / name for name in names.split()]
    for path in paths:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()
    return paths


def test_results_are_not_images():
    images = ["x.TIF", "face_mask.jpg", "x.nii.gz", "mask.png"]
    others = ["x.labels.tif", "x.overlay.png", "x_cp_masks.png", "x_seg.npy", "x.zip", "x.csv"]
    assert list(filter(is_image, images + others)) == images


def test_folders_pair_by_name(tmp_path):
    x, y, *_ = files(tmp_path / "a", "x_cp_masks.png p/y_mask.tif x.tif x_seg.npy")
    ours, *_ = files(tmp_path / "b", "x.labels.tif x.overlay.png x.regions.csv summary.csv")
    assert pair_folders([tmp_path / "a", tmp_path / "b"]) == {"p/y": [y, None], "x": [x, ours]}
    files(tmp_path / "b", "x.png")
    with pytest.raises(UsageError, match=r"x\.labels\.tif and .*x\.png"):
        pair_folders([tmp_path / "a", tmp_path / "b"])


def test_images_in_a_cellpose_folder_do_not_pass_for_maps(tmp_path):
    x, y, z, *_ = files(tmp_path, "x_cp_masks.png y_rois.zip z_seg.npy y_seg.npy x.tif y.tif z.tif blank.tif")
    assert pair_folders([tmp_path]) == {"x": [x], "y": [y], "z": [z]}


def test_maps_are_found_in_mirrors_and_beside_images(tmp_path):
    images = files(tmp_path / "in", "p/x.tif q/x.tif y.tif")
    maps = files(tmp_path / "tool", "p/x_masks.png q/x.zip")
    assert find_maps(tmp_path / "tool", images) == dict(zip(images, maps, strict=False))
    (beside,) = files(tmp_path / "in", "y_mask.png")
    assert find_maps(tmp_path / "in", images) == {images[2]: beside}
    files(tmp_path / "flat", "x.png")
    with pytest.raises(UsageError, match="fits both"):
        find_maps(tmp_path / "flat", images)


def test_truth_has_raters_in_order_and_pixels_to_ignore(tmp_path):
    image, _, unlabelled = files(tmp_path / "images", "p/a[1].jpg p/a[1].3.jpg p/b.jpg")
    for name, value in {"10.png": 10, "2.zip": 2, "3.png": 3, "ignore.png": 255}.items():
        write_map(tmp_path / "truth" / "p" / f"a[1].{name}", np.array([[value, 0]]))
    truth = read_truth(find_truth(image), (1, 2))
    assert [labels[0, 0] for labels in truth.maps] == [2, 10]
    assert truth.ignore.tolist() == [[True, False]]
    assert find_truth(unlabelled) is None
