"""Simulate the bundled ECG samples: `python -m scripts.ecg.samples`. No real person is behind them."""

import numpy as np
import wfdb
from numpy.random import Generator
from scipy.signal import butter, sosfiltfilt
from scripts.public_data import ROOT

from metalgo.arrays import Floats
from metalgo_ecg.io import write_qrs

FOLDER, FS = ROOT / "sample_data" / "ecg", 250
# Each wave of a beat: seconds from the R peak, width in seconds, and millivolts in two leads.
WAVES = {
    "N": [
        (-0.16, 0.022, 0.12, 0.06), (-0.025, 0.008, -0.1, 0.15), (0, 0.01, 1.1, -0.7),
        (0.027, 0.009, -0.25, -0.1), (0.25, 0.05, 0.28, 0.15),
    ],
    "V": [(0, 0.028, -1.3, 0.9), (0.06, 0.03, -0.3, 0.3), (0.27, 0.065, 0.5, -0.4)],
}  # fmt: skip


def heartbeats(
    seconds: int, rate_bpm: float, ectopic_share: float, rng: Generator
) -> tuple[Floats, list[str]]:
    """Sinus rhythm that sways with breathing. An ectopic beat comes early, and the next one on time."""
    count = np.arange(int(seconds * rate_bpm / 50))
    intervals = 60 / rate_bpm * (1 + 0.04 * np.sin(count * 1.4) + rng.normal(0, 0.015, len(count)))
    ectopic = rng.random(len(count)) < ectopic_share
    times = np.cumsum(intervals) - 0.3 - 0.35 * intervals * ectopic
    kept = times < seconds - 0.3
    return times[kept], np.where(ectopic, "V", "N")[kept].tolist()


def leads(seconds: int, times: Floats, symbols: list[str], rng: Generator) -> Floats:
    time = np.arange(seconds * FS) / FS
    signal = rng.normal(0, 0.008, (2, len(time))) + 0.08 * np.sin(2 * np.pi * 0.24 * time)
    for beat, symbol in zip(times, symbols, strict=True):
        for delay, width, *heights in WAVES[symbol]:
            signal += np.outer(heights, np.exp(-0.5 * ((time - beat - delay) / width) ** 2))
    return signal


def band_noise(shape: tuple[int, ...], low: float, high: float, rng: Generator) -> Floats:
    noise = sosfiltfilt(butter(2, (low, high), "bandpass", fs=FS, output="sos"), rng.standard_normal(shape))
    return noise / noise.std()


def save(name: str, signal: Floats, times: Floats, symbols: list[str]) -> None:
    count = len(signal)
    wfdb.write_signals(
        FOLDER / name,
        signal.T,
        fs=FS,
        kind="physical",
        formats="212",
        adc_gain=[200.0] * count,
        baseline=[0] * count,
        channel_names=["II", "V1"][:count],
        units=["mV"] * count,
        comments=["Simulated by scripts/ecg/samples.py"],
    )
    write_qrs(FOLDER / f"{name}.atr", np.rint(times * FS), FS, symbols)


def main() -> None:
    FOLDER.mkdir(parents=True, exist_ok=True)
    rng = np.random.default_rng(0)
    times, symbols = heartbeats(60, 64, 0, rng)
    save("resting", leads(60, times, symbols, rng), times, symbols)

    times, symbols = heartbeats(180, 92, 0.06, rng)
    signal = leads(180, times, symbols, rng)[:1]
    effort = np.interp(np.arange(signal.shape[1]) / FS, [20, 70, 130, 160], [0, 0.7, 1, 0])
    signal += effort * (
        0.5 * band_noise(signal.shape, 1, 12, rng) + 0.15 * band_noise(signal.shape, 15, 90, rng)
    )
    save("exercise", signal, times, symbols)

    times, symbols = heartbeats(90, 75, 0.03, rng)
    signal = leads(90, times, symbols, rng)
    signal[0, 15 * FS : 35 * FS] = 0.6 * band_noise((20 * FS,), 1, 20, rng)
    signal[:, 55 * FS : 72 * FS] = 0.05 * rng.standard_normal((2, 17 * FS))
    recorded = (times < 55) | (times > 72)
    save("loose_electrodes", signal, times[recorded], np.array(symbols)[recorded].tolist())


if __name__ == "__main__":
    main()
