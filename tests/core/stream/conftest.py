import pytest
from sklearn import config_context


@pytest.fixture(autouse=True)
def quick_fits():
    """These tests fit thousands of tiny members, whose parameters are known to be valid."""
    with config_context(skip_parameter_validation=True):
        yield
