"""The architect on a data frame, with fitted scikit-learn models."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression, Ridge, RidgeClassifier

from metalgo import Architect, Cases, Objective, Profile, Run, Scores, UsageError
from metalgo.evaluate.sources import as_engines

X = pd.DataFrame(np.random.default_rng(0).normal(size=(120, 3)), columns=["a", "b", "c"])
Y = np.where(X.a > 0, "high", "low")
CASES = Cases(X, Y, np.arange(120) // 6)
NEW = pd.DataFrame({"a": [3.0, -3.0], "b": [0.0, 0.0], "c": [-3.0, 3.0]})


@pytest.mark.filterwarnings("ignore:X does not have valid feature names")
@pytest.mark.parametrize(
    "kinds", [(LogisticRegression, RidgeClassifier), (RidgeClassifier, LogisticRegression)]
)
def test_predict_takes_frames_in_any_column_order_and_arrays(kinds):
    architect = Architect(CASES)
    for kind in kinds:
        architect.ingest([kind().fit(X[:20], Y[:20])])
    for items in (NEW, NEW[["c", "b", "a"]], NEW.to_numpy()):
        assert architect.predict(items) == ["high", "low"]
    with pytest.raises(UsageError, match="3 columns"):
        architect.predict(np.zeros((1, 2)))


@pytest.mark.parametrize("goal", [{}, {"robust": True}, {"tolerance": 0.1}, {"time_limit": 1}])
def test_a_regressor_under_each_objective(goal):
    architect = Architect(Cases(X, X.a, CASES.groups), objective=Objective(**goal))
    architect.ingest([Ridge().fit(X, X.a)])
    assert architect.predict(NEW) == pytest.approx([3, -3], abs=0.2)


def test_a_saved_profile_runs_on_a_frame(tmp_path):
    architect, models = Architect(CASES), {"model": LogisticRegression().fit(X, Y)}
    architect.ingest(models)
    architect.profile.save(tmp_path / "p")
    system = Profile.load(tmp_path / "p", as_engines(models, CASES)).systems["default"]
    assert np.argmax(Run(NEW, Scores(["high", "low"])).result(system), axis=1).tolist() == [0, 1]


def test_stored_predictions_are_not_repeated_for_new_items():
    architect = Architect(CASES)
    architect.ingest({"stored": Y})
    with pytest.raises(UsageError, match="cannot answer new items"):
        architect.predict(-X)


def test_cases_may_come_from_a_generator():
    architect = Architect((n, n) for n in range(50))
    architect.ingest([abs])
    assert architect.predict(n for n in [-1]) == [1]
