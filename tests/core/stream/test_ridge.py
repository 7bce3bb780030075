import numpy as np
from sklearn.linear_model import Ridge
from sklearn.utils.estimator_checks import check_estimator

from metalgo.stream import RunningRidge


def test_scikit_learn_conventions():
    check_estimator(RunningRidge(), on_skip=None)


def test_batches_add_up_to_one_plain_regression():
    random = np.random.default_rng(0)
    X = random.normal([0, 1e6, 0], [1e-3, 50, 1], (200, 3))
    y = np.where(np.arange(200) < 100, 1 + (X[:, 0] > 0), random.integers(3, size=200))
    X[150, 2] = np.nan
    model = RunningRidge(n_waves=8, random_state=0).fit(X[:100], y[:100]).partial_fit(X[100:], y[100:])

    scores = np.nan_to_num((X - X[:100].mean(axis=0)) / X[:100].std(axis=0))
    terms = scores / (1 + scores**2 / 4) ** 0.25 @ model.projection_
    turns = (terms[:, :8] + model.phases_ + 0.5) % 1 - 0.5
    terms[:, :8], terms[:, -1] = (1 - 4 * turns**2) ** 2 - 0.5, 1
    ages = np.repeat([0.999, 1], 100)
    fitted = Ridge(0.2, fit_intercept=False).fit(terms, np.eye(3)[y], ages).predict(terms).clip(1e-3)
    np.testing.assert_allclose(model.predict_proba(X), fitted / fitted.sum(axis=1, keepdims=True), atol=1e-5)


def test_a_column_counts_once_it_varies():
    model = RunningRidge(random_state=0).fit(np.tile([0.1, np.nan], (7, 1)), np.zeros(7, int))
    X = np.random.default_rng(0).normal(size=(300, 2))
    y = (X.sum(axis=1) > 0).astype(int)
    assert model.partial_fit(X, y).score(X, y) > 0.93


def test_a_wide_table_takes_bounded_sums():
    y = np.arange(40) % 2
    X = np.random.default_rng(0).normal(y[:, None], size=(40, 2000))
    model = RunningRidge(random_state=0).fit(X[:30], y[:30])
    assert model.products_.shape == (321, 321)
    assert model.score(X[30:], y[30:]) == 1
