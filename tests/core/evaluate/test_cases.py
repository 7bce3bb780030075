import numpy as np
import pytest
from sklearn.datasets import load_wine
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.tree import DecisionTreeClassifier
from threadpoolctl import threadpool_limits

from metalgo import InputError, UsageError, Voting, compare


def test_figures(make, cases):
    engines = [
        make("a", wrong=range(10)),
        make("b", wrong=range(5, 25), cost=2),
        make("c", crashes=range(30)),
    ]
    table = compare([*engines, Voting(engines, name="decisioner")], cases)
    names = list(table)
    assert (names[:5], names[-1]) == (["a", "b", "c", "decisioner", "voting"], "oracle")
    assert names.count("decisioner") == 1
    assert [table[name].errors for name in ("a", "b", "c", "voting", "oracle")] == [10, 20, 30, 10, 5]
    assert [table[name].seconds for name in ("a", "b", "voting")] == [100, 200, 400]
    assert (table.best().name, table["a"].difference) == ("a", (0, 0))
    assert (table["c"].failures, table.failures) == (30, {"c: RuntimeError: boom": 30})


def test_failures_inside_a_pattern_are_reported(make, cases):
    table = compare([Voting([make("a"), make("b", crashes=[1])])], cases)
    assert table.failures == {"b: RuntimeError: boom": 1}


def test_a_metric_with_counts_is_pooled_and_a_failure_loses_all():
    def letters(output, truth):
        return sum(a != b for a, b in zip(output, truth, strict=True)), len(truth)

    row = compare([str.lower], [("AB", "ax"), (None, "abc"), ("HELLO", "hello")], metric=letters)["lower"]
    assert (row.errors, row.out_of) == (4, 10)


def test_categories_may_be_tuples(make, cases):
    table = compare([make("a", wrong=range(10))], cases, category=lambda n: (n // 50, "x"))
    assert {name: part["a"].error for name, part in table.categories.items()} == {
        "(0, 'x')": 0.2,
        "(1, 'x')": 0,
    }


def test_array_outputs_are_compared_but_not_voted_on():
    cases = [(np.array([n, -1]), np.array([n, 1])) for n in range(4)]
    table = compare([np.abs, np.square], cases, category=len)
    assert list(table) == ["absolute", "square", "predictive-selection", "oracle"]
    assert (table["absolute"].errors, table["square"].errors) == (0, 2)


def test_the_table_prints_names_whole(make):
    text = str(compare([make("banana")], [(1, 1)]))
    assert text.splitlines()[1].split() == ["banana", "engine", "0.00", "-", "1.000"]


def test_bad_requests(make, cases):
    with pytest.raises(UsageError, match="named 'voting'"):
        compare([Voting([make("a")]), Voting([make("b")])], cases)
    with pytest.raises(UsageError, match="A case is"):
        compare([make("a")], [1, 2])
    with pytest.raises(InputError, match="no labelled cases"):
        compare([make("a", version="1")], [])


def test_scikit_learn_estimators():
    features, classes = load_wine(return_X_y=True)
    labels = np.array(["x", "y", "z"])[classes]
    models = [GaussianNB(), KNeighborsClassifier(), DecisionTreeClassifier(random_state=0)]
    with threadpool_limits(1):
        for model in models:
            model.fit(features[::2], labels[::2])
        table = compare(models, zip(features[1::2], labels[1::2], strict=True))
    wrong = np.array([model.predict(features[1::2]) != labels[1::2] for model in models])
    assert [table[type(model).__name__].errors for model in models] == wrong.sum(axis=1).tolist()
    assert table["oracle"].errors == wrong.all(axis=0).sum()
    for name in ("voting", "weighted-voting", "decisioner"):
        assert table["oracle"].error <= table[name].error < 0.15
