import numpy as np

from metalgo_seg import fuse

ROWS, COLUMNS = np.indices((80, 120))
NUCLEI = (np.hypot(ROWS % 40 - 20, COLUMNS % 40 - 20) < 10) * (1 + ROWS // 40 * 3 + COLUMNS // 40)
IMAGE = np.random.default_rng(0).poisson(20 + 200 * (NUCLEI > 0))
GHOST = 9 * (np.hypot(ROWS - 40, COLUMNS - 40) < 8)


def found(result):
    """Which of the nuclei, and of the ghost, are there."""
    return set((NUCLEI + GHOST)[result.labels > 0].tolist()) - {0}


def without(number):
    return NUCLEI * (number != NUCLEI)


def test_the_image_settles_what_two_tools_dispute():
    maps = [without(1), without(2) + GHOST]
    assert found(fuse(maps, kind="objects")) == {3, 4, 5, 6}
    assert found(fuse(maps, kind="objects", image=IMAGE, using="voting")) == {3, 4, 5, 6}
    result = fuse(maps, kind="objects", image=IMAGE)
    assert (result.using, found(result)) == ("refereed-voting", {1, 2, 3, 4, 5, 6})


def test_the_image_overturns_no_majority():
    maps = [without(1) + GHOST, without(1) + GHOST, NUCLEI]
    assert found(fuse(maps, kind="objects", image=IMAGE)) == {2, 3, 4, 5, 6, 9}
    assert np.array_equal(fuse(maps[:2], kind="objects", image=IMAGE).labels, maps[0])


def test_maps_of_something_other_than_the_nuclei_get_no_referee():
    maps = [np.roll(labels, 15, axis=0) for labels in (without(1), without(2))]
    assert fuse(maps, kind="objects", image=IMAGE).using == "voting"
