"""The estimators beside scikit-learn's: `python -m scripts.ensemble.estimators_benchmark`.

Times are CPU time on one thread, the median of five turns, on generated rows of 20 columns and 4 classes.
Errors are on up to 2,000 complete rows of each static table, half to fit and half to test, with five members.
They are means over five draws of the rows.
"""

import numpy as np
import pandas as pd
from scripts.public_data import DATA
from scripts.timing import timed
from sklearn import ensemble
from sklearn.base import clone
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier
from threadpoolctl import threadpool_limits

from metalgo.ensemble import CascadeClassifier, MixtureOfExperts, PatternClassifier, StackingClassifier


def speed() -> None:
    X, y = make_classification(51_000, 20, n_informative=8, n_classes=4, random_state=0)
    pools = {
        "3 mixed": [LogisticRegression(), GaussianNB(), DecisionTreeClassifier(max_depth=8, random_state=0)],
        "50 trees": [DecisionTreeClassifier(max_features=4, random_state=seed) for seed in range(50)],
    }
    for title, members in pools.items():
        pool = [(str(place), member) for place, member in enumerate(members)]
        for method, pair in {
            "hard voting": (PatternClassifier(pool, "voting"), ensemble.VotingClassifier(pool)),
            "soft voting": (
                PatternClassifier(pool, "soft-voting"),
                ensemble.VotingClassifier(pool, voting="soft"),
            ),
            "stacking": (StackingClassifier(pool), ensemble.StackingClassifier(pool)),
        }.items():
            models = [model.fit(X[:1000], y[:1000]) for model in pair]
            for rows in (1, 50_000):
                turns = [[1000 * timed(model.predict, X[-rows:])[1] for model in models] for _ in range(5)]
                ours, theirs = np.median(turns, axis=0)
                print(f"{method}, {title}, {rows} rows: {ours:.2f} ms, scikit-learn {theirs:.2f} ms")


def errors(table: pd.DataFrame, seed: int) -> dict[str, float]:
    table = table.sample(min(len(table), 2000), random_state=seed)
    y, half = table.pop("class").to_numpy(str), len(table) // 2
    X = pd.get_dummies(table).to_numpy(float)
    pool = [
        ("line", make_pipeline(StandardScaler(), LogisticRegression())),
        ("bayes", GaussianNB()),
        ("near", make_pipeline(StandardScaler(), KNeighborsClassifier())),
        ("kernel", make_pipeline(StandardScaler(), SVC())),
        ("forest", ensemble.ExtraTreesClassifier(40, random_state=0)),
    ]
    models = {
        "forest alone": clone(pool[-1][1]),
        "scikit-learn's stacking": ensemble.StackingClassifier(pool),
        "stacking": StackingClassifier(pool),
        "cascade": CascadeClassifier(pool, costs=[1, 1, 10, 20, 20]),
        "mixture": MixtureOfExperts(pool),
    }
    tested = {name: model.fit(X[:half], y[:half]).score(X[half:], y[half:]) for name, model in models.items()}
    return {name: 100 * (1 - score) for name, score in tested.items()}


def accuracy() -> None:
    means = {}
    for path in sorted((DATA / "tables" / "static").glob("*.csv.gz")):
        draws = [errors(pd.read_csv(path).dropna(), seed) for seed in range(11, 16)]
        means[path.name.split(".")[0]] = pd.DataFrame(draws).mean()
    table = pd.DataFrame(means)
    print("\nError, %", table.assign(mean=table.mean(axis=1)).T.round(2).to_string(), sep="\n")


if __name__ == "__main__":
    with threadpool_limits(1):
        speed()
        accuracy()
