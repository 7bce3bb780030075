import pytest

from metalgo_ecg import open_recording, read_annotations
from metalgo_kit.apps import sample_folder


@pytest.fixture(scope="session")
def samples():
    return sample_folder("ecg")


@pytest.fixture(scope="session")
def resting(samples):
    """One simulated minute at 250 Hz: the first lead, and the times of its beats."""
    return open_recording(samples / "resting.hea").read()[0], read_annotations(
        samples / "resting.atr"
    ).times_s
