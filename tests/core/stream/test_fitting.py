import numpy as np
import pytest
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from metalgo.stream import DataFusion, FastCompose, LearnCDS, LearnMF, LearnNIE, LearnNSE, LearnPP

NEIGHBOURS = make_pipeline(StandardScaler(), KNeighborsClassifier(9))


@pytest.mark.parametrize(
    "model",
    [
        *(kind(NEIGHBOURS) for kind in (LearnNSE, LearnCDS, LearnNIE, FastCompose)),
        *(kind(NEIGHBOURS, members_per_batch=2) for kind in (LearnPP, LearnMF, DataFusion)),
    ],
    ids=lambda model: type(model).__name__,
)
def test_a_batch_may_have_fewer_rows_than_a_member_has_neighbours(model):
    X, y = np.array([[0.0], [1], [9]]), ["low", "low", "high"]
    assert model.fit(X, y).predict(X).tolist() == y
