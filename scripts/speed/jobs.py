"""Jobs for estimators, ours or a peer's. Making a job is not timed; calling it is."""

from collections.abc import Callable
from functools import partial
from typing import Any

from scripts.speed.loading import labelled, new_rows, rows

Job = Callable[[], object]

BATCH_ROWS = 100


def members() -> list[tuple[str, Any]]:
    from sklearn.linear_model import LogisticRegression
    from sklearn.naive_bayes import GaussianNB
    from sklearn.tree import DecisionTreeClassifier

    tree = DecisionTreeClassifier(max_depth=8, random_state=0)
    return [("line", LogisticRegression()), ("bayes", GaussianNB()), ("tree", tree)]


def fitted_members() -> dict[str, Any]:
    return {name: member.fit(*labelled()) for name, member in members()}


def trees() -> Any:
    from sklearn.ensemble import BaggingClassifier

    return BaggingClassifier(n_estimators=30, random_state=0).fit(*labelled())


def fitting(model: Any) -> Job:
    return partial(model.fit, *labelled(1))


def predicting(model: Any) -> Job:
    return partial(model.fit(*labelled(1)).predict, new_rows())


def end_to_end(model: Any) -> Job:
    """Fit, then predict."""
    (X, y), new = labelled(1), new_rows()
    return lambda: model.fit(X, y).predict(new)


def following(make: Callable[[], Any], *, with_labels: bool = True) -> Job:
    """A new learner predicts each batch of the stream but the first, and then learns from it."""
    X, y = rows("kiln")

    def follow() -> None:
        learner = make()
        learner.partial_fit(X[:BATCH_ROWS], y[:BATCH_ROWS])
        for start in range(BATCH_ROWS, len(y), BATCH_ROWS):
            batch = slice(start, start + BATCH_ROWS)
            learner.predict(X[batch])
            learner.partial_fit(X[batch], y[batch] if with_labels else None)

    return follow
