import numpy as np
import pytest
from scipy.stats import multivariate_t
from sklearn.kernel_ridge import KernelRidge
from sklearn.svm import SVC

from metalgo.classifiers import kernels, projections
from metalgo.classifiers.base import sample
from metalgo.classifiers.discriminant import Discriminant
from metalgo.classifiers.kernels import KernelMachine, ridge, support_vectors
from metalgo.classifiers.planes import LocalPlanes

ROWS, NEW = np.random.default_rng(0).normal(size=(2, 300, 6))
PLAIN = np.eye(6)


def quadrant(rows):
    return (rows[:, 0] * rows[:, 1] > 0).astype(int)


def error(model):
    return np.mean(model.predict_proba(NEW).argmax(axis=1) != quadrant(NEW))


def test_ridge_agrees_with_scikit_learn():
    codes = quadrant(ROWS)
    ours = KernelMachine.fit("k", ROWS, codes, PLAIN, solver=ridge(0.1), power=2)
    theirs = KernelRidge(alpha=0.1, kernel="rbf", gamma=ours.decay).fit(ROWS, codes - codes.mean())
    assert np.allclose(ours.logits(NEW)[:, 1] / 6, theirs.predict(NEW) + codes.mean(), atol=1e-3)


def test_support_vectors_agree_with_scikit_learn():
    ours = KernelMachine.fit("k", ROWS, quadrant(ROWS), PLAIN, solver=support_vectors(5), power=2)
    theirs = SVC(C=5, gamma=ours.decay).fit(ROWS, quadrant(ROWS))
    assert np.allclose(np.diff(ours.logits(NEW)).ravel() / 3, theirs.decision_function(NEW), atol=0.01)


def test_a_learned_metric_ignores_noise():
    first = KernelMachine.fit("k", ROWS, quadrant(ROWS), PLAIN, solver=ridge(0.02))
    second = KernelMachine.fit("k", ROWS, quadrant(ROWS), first.telling_projection(), solver=ridge(0.02))
    assert error(second) < 0.7 * error(first)


def test_many_rows_are_solved_in_parts_and_capped(monkeypatch):
    monkeypatch.setattr(kernels, "_MOST_ROWS", 50)
    machine = KernelMachine.fit("k", ROWS, quadrant(ROWS), PLAIN[:, :2], solver=ridge(0.02))
    assert len(machine.centres) <= 200
    assert error(machine) < 0.1


def test_a_sample_keeps_a_class_of_one_row():
    codes = np.repeat([0, 1, 2], [500, 1, 500])
    assert np.bincount(codes[sample(codes, 23)]).tolist() == pytest.approx([10, 1, 11], abs=1)


def test_the_discriminant_is_a_students_distribution_for_each_class():
    codes = quadrant(ROWS)
    parts = [ROWS[codes == code] for code in (0, 1)]
    pooled = sum(np.cov(part.T, bias=True) * len(part) for part in parts) / len(ROWS)
    scatters = [0.9 * np.cov(part.T, bias=True) + 0.1 * pooled + 0.003 * PLAIN for part in parts]
    first, second = (
        len(part) * multivariate_t(part.mean(axis=0), scatter, df=8).pdf(NEW)
        for part, scatter in zip(parts, scatters, strict=True)
    )
    assert np.allclose(Discriminant.fit("d", ROWS, codes).predict_proba(NEW)[:, 0], first / (first + second))


def test_a_row_between_two_of_a_class_belongs_to_it_though_another_is_nearer():
    planes = LocalPlanes.fit("p", np.array([[-3.0], [3], [2]]), np.array([0, 0, 1]), np.eye(1))
    # The penalty is 0.3 * 4; the even blend costs half of it, and the lone row 4 and all of it.
    assert np.exp(np.diff(planes.logits(np.zeros((1, 1)))) / 4).item() == pytest.approx(0.6 / 5.2, rel=1e-4)


def test_wide_rows_keep_their_main_directions():
    wide = ROWS[:, :2] @ np.random.default_rng(0).normal(size=(2, 50))
    assert np.allclose(
        np.linalg.norm(wide @ projections.plain(wide, 3), axis=1), np.linalg.norm(wide, axis=1)
    )
