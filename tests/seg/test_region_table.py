import numpy as np
import pytest
from skimage.measure import regionprops

from metalgo_seg.io import Geometry
from metalgo_seg.region_table import region_table


@pytest.mark.parametrize("shape", [(12, 15), (5, 6, 7)])
def test_measures_match_scikit_image(shape):
    rng = np.random.default_rng(0)
    labels = rng.integers(0, 40, shape).repeat(2, axis=-1)
    image = rng.integers(0, 65536, (*labels.shape, 2), np.uint16)
    geometry = Geometry((0.5,) * len(shape), "mm")
    table = region_table(labels, image=image, geometry=geometry, agreement=np.arange(40) / 40)
    for row, region in zip(table.rows, regionprops(labels, image), strict=True):
        edge = any(box.start == 0 or box.stop == n for box, n in zip(region.slice, labels.shape, strict=True))
        sizes = [region.label, region.area, region.area / 2 ** len(shape), *region.centroid[::-1]]
        assert row[:-1] == pytest.approx([*sizes, *region.intensity_mean, region.label / 40], 1e-6, 1e-3)
        assert row[-1] is edge


def test_any_ids_and_none():
    assert [row[:2] for row in region_table(np.array([[-3, 0, 2**60 + 1]])).rows] == [(-3, 1), (2**60 + 1, 1)]
    assert region_table(np.zeros((2, 2), int)).rows == []
