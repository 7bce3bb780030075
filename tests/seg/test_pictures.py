import numpy as np
import pytest
from PIL import Image

from metalgo_kit.report import render_blocks
from metalgo_seg.pictures import gallery, overlay, write_overlay

LABELS = np.zeros((40, 60), np.uint8)
LABELS[10:30, 10:30], LABELS[10:30, 30:50] = 1, 2


@pytest.mark.parametrize("channels", [1, 2, 3, 5])
def test_dim_images_are_stretched_and_neighbours_differ(tmp_path, channels):
    image = np.dstack([np.where(LABELS, 130, 100).astype(np.uint16)] * channels)
    image[0, 0] = 65535
    write_overlay(tmp_path / "a.png", image, LABELS)
    with Image.open(tmp_path / "a.png") as file:
        picture = np.asarray(file)
    assert picture[20, 20].min() > 250
    assert picture[5, 5].max() == 0
    assert len({tuple(picture[20, column]) for column in (20, 29, 30)}) == 3


def test_a_volume_shows_its_middle_plane_shrunk():
    picture = overlay(None, np.stack([LABELS * 0, LABELS, LABELS * 0]), longest_side=30)
    assert picture.shape == (20, 30, 3)
    assert picture[10, 10].any()


def test_gallery_is_small_and_escapes_titles():
    html = render_blocks([gallery(LABELS / 2, {"<a>": LABELS, "half size": LABELS[::2, ::2]})])
    assert html.count("<img") == 2
    assert "&lt;a&gt;" in html
    assert len(html) < 30_000
