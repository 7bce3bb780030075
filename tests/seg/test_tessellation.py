import json

import numpy as np
import pytest
from skimage.measure import label

from metalgo.errors import InputError
from metalgo_seg import tessellation
from metalgo_seg.tessellation import tessellate

INTEGERS = [np.dtype(f"{kind}{size}") for kind in "iu" for size in (1, 2, 4, 8)]


def reference(maps):
    _, joined = np.unique(np.stack([each.ravel() for each in maps]), axis=1, return_inverse=True)
    pieces = label(joined.reshape(maps[0].shape) + 1, connectivity=1)
    _, firsts = np.unique(pieces, return_index=True)  # it leaves scan order where an axis has length 1
    return firsts.argsort().argsort()[pieces - 1] + 1


def random_maps(seed):
    random = np.random.default_rng(seed)
    shape = random.integers(1, 14, 2 + seed % 2)
    return [random.choice([0, -2, 5], shape, p=[0.7, 0.25, 0.05]) for _ in range(random.integers(1, 4))]


def test_simskes_example_has_an_emergent_piece_and_five_recombinations():
    pieces = tessellate([[[1, 1, 2]], [[1, 2, 2]]])
    a, b, c = pieces.labels[0].tolist()
    assert sorted(pieces.recombinations()) == sorted(
        [((a, b, c),), ((a, b), (c,)), ((a,), (b, c)), ((a, c), (b,)), ((a,), (b,), (c,))]
    )


@pytest.mark.parametrize("seed", range(60))
def test_pieces_match_scikit_image_and_refine_every_map(seed, monkeypatch):
    monkeypatch.setattr(tessellation, "_BLOCK", 50)
    maps = random_maps(seed)
    pieces = tessellate(maps)
    assert pieces.labels.dtype == np.int32
    assert np.array_equal(pieces.labels, reference(maps))
    assert np.array_equal(pieces.sizes, np.bincount(pieces.labels.ravel())[1:])
    assert np.array_equal(pieces.foreground[pieces.labels - 1], np.any(maps, axis=0))
    for original, ids, codes in zip(maps, pieces.ids, pieces.values.T, strict=True):
        assert np.array_equal(ids, np.unique(original))
        assert np.array_equal(ids[codes][pieces.labels - 1], original)


@pytest.mark.parametrize("axes", [2, 3])
@pytest.mark.parametrize("dtype", [*INTEGERS, np.dtype(bool), *map(np.dtype, ["f2", "f4", "f8"])], ids=str)
def test_tessellation_refines_every_input(dtype, axes):
    def some_map(dtype):
        if dtype.kind in "iu":
            limits = np.iinfo(dtype)
            return random.choice(np.array([limits.min, 0, limits.max - 1, limits.max], dtype), shape)
        return random.choice([0, -1, 2048], shape).astype(dtype)

    random = np.random.default_rng([dtype.num, axes])
    for _ in range(5):
        shape = random.integers(1, 8, axes)
        maps = [some_map(dtype), *map(some_map, random.choice(INTEGERS, random.integers(3)))]
        pieces = tessellate(maps).labels
        for each in maps:
            assert len(set(zip(pieces.flat, each.flat, strict=True))) == pieces.max()
        assert np.array_equal(pieces, reference([np.unique(each, return_inverse=True)[1] for each in maps]))
        assert np.array_equal(tessellate(maps[::-1]).labels, pieces)


def test_the_extremes_of_every_type_stay_apart_with_one_compiled_signature():
    ids = [[np.iinfo(each).min, np.iinfo(each).max - 1, np.iinfo(each).max] for each in INTEGERS]
    maps = [np.array([row], each) for row, each in zip(ids, INTEGERS, strict=True)]
    assert [tessellate([each]).count for each in maps] == [3] * 8
    mixed = tessellate([*maps, [[True, False, True]], np.array([[-0.0, 0, 3]], np.float16)])
    assert [each.tolist() for each in mixed.ids] == [*ids, [0, 1], [0, 3]]
    tessellate([np.zeros((2, 2, 2))])
    assert len(tessellation._label.signatures) == 1


def test_memory_layout_does_not_matter():
    maps = random_maps(5)
    for arrange in (np.asfortranarray, lambda each: each.astype(">i2"), lambda each: each.repeat(2, 0)[::2]):
        assert np.array_equal(tessellate(map(arrange, maps)).labels, reference(maps))


def test_more_pieces_than_the_type_holds():
    assert tessellate(np.indices((20, 20), np.uint8)).count == 400


def test_huge_ids_as_users_save_them(data):
    folder = data / "seg" / "awkward"
    expected = json.loads((folder / "expected.json").read_text())["huge_ids"]
    pieces = tessellate(np.load(folder / name) for name in expected["files"])
    assert pieces.count == expected["primitives"]
    assert pieces.foreground.sum() == expected["foreground_primitives"]


@pytest.mark.parametrize(
    ("maps", "message"),
    [
        ([], "no label maps"),
        ([np.zeros((2, 3)), np.zeros((3, 2))], r"\(2, 3\) and \(3, 2\)"),
        ([[1, 2]], "2-D or 3-D"),
        ([np.zeros((0, 3))], "not empty"),
        ([[["a"]]], "whole numbers"),
        ([[[1, 0.5]]], "not 0.5"),
        ([[[1, np.nan]]], "not nan"),
        ([[[1, np.inf]]], "not inf"),
        ([[[1, 1e30]]], "64 bits"),
        ([np.broadcast_to(0, (2**16, 2**16))], "crop it"),
    ],
)
def test_refusals(maps, message):
    with pytest.raises(InputError, match=message):
        tessellate(maps)
