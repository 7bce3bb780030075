import warnings

import pytest
from sklearn.exceptions import SkipTestWarning
from sklearn.utils.estimator_checks import check_estimator


@pytest.fixture
def conforms():
    """Run scikit-learn's checks on an estimator, which should have a small pool, and list every failure.

    Keywords name the checks that cannot apply, each with its reason.
    """

    def run(estimator, **expected_failures):
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", SkipTestWarning)
            results = check_estimator(estimator, expected_failed_checks=expected_failures, on_fail=None)
        failed = {each["check_name"]: each["exception"] for each in results if each["status"] == "failed"}
        assert not failed

    return run
