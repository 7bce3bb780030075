import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.calibration import CalibratedClassifierCV
from sklearn.datasets import make_classification
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis, QuadraticDiscriminantAnalysis
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import BaggingClassifier, HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression, LogisticRegression, Perceptron
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from metalgo import Run, Voting
from metalgo.architect.profile import Profile
from metalgo.ensemble.portable import portable
from metalgo.errors import InputError, UsageError
from metalgo.tasks.scores import Scores

X, CODES = make_classification(160, 5, n_informative=4, n_redundant=0, n_classes=3, random_state=0)
Y = np.array(["ant", "bee", "cat"])[CODES]
MODELS = [
    DecisionTreeClassifier(max_depth=3),
    RandomForestClassifier(5),
    BaggingClassifier(n_estimators=5, max_features=3),
    HistGradientBoostingClassifier(max_iter=3),
    make_pipeline(StandardScaler(), PCA(3), LogisticRegression()),
    SVC(),
    CalibratedClassifierCV(SVC(), cv=2, ensemble=False),
    MLPClassifier([4], tol=1),
    KNeighborsClassifier(),
    LinearDiscriminantAnalysis(),
    QuadraticDiscriminantAnalysis(),
    GaussianNB(),
    Perceptron(),
]


@pytest.mark.parametrize("y", [Y, CODES == 1], ids=["words", "booleans"])
@pytest.mark.parametrize("estimator", MODELS, ids=lambda model: type(model).__name__)
def test_predicts_new_rows_as_the_original_does(estimator, y):
    model = portable(estimator.fit(X[:100], y[:100]), X[:100])
    np.testing.assert_array_equal(model.predict(X[100:]), estimator.predict(X[100:]), strict=True)
    if hasattr(estimator, "predict_proba"):
        np.testing.assert_allclose(model.predict_proba(X[100:]), estimator.predict_proba(X[100:]), atol=1e-4)
    assert model.predict_proba(X[:0]).shape == (0, len(estimator.classes_))


def test_keeps_the_precision_of_timestamps_and_fills_holes():
    table = pd.DataFrame(np.where(X > 1.5, np.nan, X) + 1.7e9, columns=list("abcde"))
    pipeline = make_pipeline(SimpleImputer(add_indicator=True), StandardScaler(), LogisticRegression())
    model = portable(pipeline.fit(table, Y), table)
    np.testing.assert_allclose(model.predict_proba(table), pipeline.predict_proba(table), atol=1e-5)


class Homemade(GaussianNB):
    pass


@pytest.mark.parametrize(
    ("estimator", "message"),
    [
        (GaussianNB(), "fitted scikit-learn classifier"),
        (LinearRegression().fit(X, CODES), "fitted scikit-learn classifier"),
        (KNeighborsClassifier(weights=np.exp).fit(X, Y), "no working ONNX form"),
        (Homemade().fit(X, Y), "no working ONNX form"),
        (DummyClassifier(strategy="uniform").fit(X, Y), "Use another model"),
    ],
)
def test_refuses_what_it_cannot_convert(estimator, message):
    with pytest.raises(UsageError, match=message):
        portable(estimator, X)


def test_refuses_a_copy_that_predicts_otherwise():
    estimator = GaussianNB().fit(X, Y)
    estimator.predict = lambda rows: np.roll(GaussianNB.predict(estimator, rows), 1)
    with pytest.raises(UsageError, match=r"differs on \d+\.\d% of labels"):
        portable(estimator)


@pytest.mark.parametrize(
    ("rows", "message"), [(X[:, :4], "rows of 5 numbers"), (X * np.nan, "missing"), (X * np.inf, "infinity")]
)
def test_refuses_rows_that_the_original_would(rows, message):
    with pytest.raises(InputError, match=message):
        portable(GaussianNB().fit(X, Y)).predict(rows)


def test_a_profile_holds_its_engines_whole_and_runs_them_without_scikit_learn(tmp_path):
    classes = ["ant", "bee", "cat"]
    forest = portable(RandomForestClassifier(3).fit(X, Y)).engine("forest")
    bayes = portable(GaussianNB().fit(X[Y != "ant"], Y[Y != "ant"])).engine("bayes", classes)
    Profile({"vote": (vote := Voting([forest, bayes]))}).save(path := tmp_path / "profile")
    loaded = Profile.load(path).systems["vote"]
    np.testing.assert_array_equal(
        Run(X, Scores(classes)).result(loaded), Run(X, Scores(classes)).result(vote)
    )
    assert not np.array(Run(X).result(bayes))[:, 0].any()
    program = (
        "import sys, numpy; from metalgo import Run; from metalgo.architect.profile import Profile\n"
        "assert not {'numba', 'sklearn'} & set(sys.modules)\n"
        "vote = Profile.load(sys.argv[1]).systems['vote']\n"
        "for engine in vote.members: Run(numpy.ones((1, 5))).result(engine)\n"
        "assert 'sklearn' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", program, path], check=True)
