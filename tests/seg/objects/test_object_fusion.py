import numpy as np
import pytest

from metalgo import ExpertDecisioner, Run, Voting, engine
from metalgo.arrays import objects
from metalgo_seg.objects import ObjectTask
from metalgo_seg.objects.candidates import gather
from metalgo_seg.objects.packing import pack
from metalgo_seg.scene import Scene, Truth


def row(text):
    return np.array([[0 if mark == "." else int(mark) for mark in text]] * 2)


def members(maps):
    return [engine(lambda _, labels=labels: labels, name=str(n)) for n, labels in enumerate(maps)]


def fuse(maps, pattern=Voting, **options):
    return Run([Scene(maps[0].shape)], ObjectTask()).result(pattern(members(maps), **options))[0]


def assert_same_objects(found, wanted):
    assert np.array_equal(found != 0, wanted != 0)
    assert (
        len(set(zip(found.flat, wanted.flat, strict=True))) == len(set(found.flat)) == len(set(wanted.flat))
    )


@pytest.mark.parametrize(
    ("maps", "wanted"),
    [
        pytest.param(["111222.", "555333.", "444444."], "111222.", id="a merge is outvoted"),
        pytest.param(["111222.", "555555.", "444444."], "111111.", id="a split is outvoted"),
        pytest.param(["11..22", "11...."], "11....", id="a tie invents nothing"),
        pytest.param(["112233", "444444"], "112233", id="agreed foreground is kept"),
        pytest.param(["1111111..", "..2222222", ".3333333."], ".1111111.", id="outlines are averaged"),
        pytest.param(["...", "..."], "...", id="nothing"),
    ],
)
def test_votes(maps, wanted):
    assert_same_objects(fuse([row(text) for text in maps]), row(wanted))


def test_the_consensus_may_be_a_shape_that_no_map_has():
    maps = [np.pad(np.ones((6, 6), int), 1) for _ in range(3)]
    wanted = maps[0].copy()
    maps[0][0, 1:7] = maps[1][7, 1:7] = maps[2][1:7, 0] = 1
    assert_same_objects(fuse(maps), wanted)


def test_binary_masks_vote_on_foreground_only():
    mask = row("111111.11") * 255
    assert_same_objects(fuse([mask, mask, row("111222...")]), row("111222.33"))
    assert_same_objects(
        fuse([row("111.11..") > 0, row(".11.11.1") > 0, row(".11..1..") > 0]), row(".11.22..")
    )


@pytest.mark.parametrize("ids", [[0, -3, 9], [0, 2**62, 2**62 + 1], [0, 255, 255], [4, 5, 6]])
@pytest.mark.parametrize("shape", [(9, 8), (4, 5, 6)])
def test_identical_maps_come_back_unchanged(ids, shape):
    labels = np.random.default_rng(0).choice(ids, shape)
    assert np.array_equal(fuse([labels] * 3), labels)


def test_an_expert_sees_each_candidates_mask():
    def small(slots):
        return np.array([mask.sum() <= 6 for _, mask in slots.candidates.masks()], float)

    maps = [row("111222."), row("555555."), row("444444.")]
    assert_same_objects(fuse(maps, ExpertDecisioner, expert=small), row("111222."))


def test_an_object_takes_the_mean_outline_of_the_best_candidates_like_it():
    pool = gather([row("11111111.."), row(".11111111."), row(".111111111"), row("1111111111")])
    assert len(pool) == 4
    assert_same_objects(pack(pool, np.array([0.81, 0.8, 0.8, 0.4])), row(".11111111."))
    assert_same_objects(pack(pool, np.array([0.95, 0.8, 0.8, 0.4])), row("11111111.."))


def test_a_failed_engine_abstains():
    run = Run([Scene((2, 5))], ObjectTask())
    (fused,) = run.result(Voting([engine(lambda _: 1 / 0, name="broken"), *members([row("11.22")])]))
    assert_same_objects(fused, row("11.22"))


@pytest.mark.parametrize("shape", [(8, 8), (8, 8, 8)])
def test_features_of_a_box(shape):
    labels = np.pad(np.ones((4,) * len(shape), int), 2)
    run = Run([Scene(shape, labels[..., None].astype(np.float32))], ObjectTask())
    area, _, roundness, _, outline, on_edge, *_ = run.task.align(run.items, [objects([labels])]).features()[0]
    assert (area, roundness, outline, on_edge) == pytest.approx((4 ** len(shape), 1, 2 * len(shape), 0))


def test_targets_and_loss():
    run, said = Run([Scene((2, 10))], ObjectTask()), objects([row("111..22.33")])
    truths = objects([Truth([row("1111......")], ignore=row("........11") > 0)])
    targets = run.task.targets(run.items, run.task.align(run.items, [said]), truths)
    assert targets == pytest.approx([0.65, 0, np.nan], nan_ok=True)
    losses = run.task.loss(
        run.items, said, truths
    )  # an IoU of 0.75 passes five thresholds, beside a false one
    assert (losses.errors[0], losses.counts["f1"][0]) == pytest.approx((0.75, 2 / 3))
