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


@pytest.fixture(scope="session")
def standstill(resting):
    """That minute with only the P waves from 19 to 41 s."""
    signal, times = resting[0].copy(), resting[1]
    for time in times[(times > 19) & (times < 41)]:
        start, stop = round((time - 0.07) * 250), round((time + 0.45) * 250)
        signal[start:stop] = signal[start]
    return signal
