"""The app's own beats of the public records, kept under build/. Run it to fill the cache."""

from dataclasses import replace
from pathlib import Path

import joblib
from scripts.public_data import DATA

from metalgo import Trace
from metalgo_ecg.detection import Beats, find_beats
from metalgo_ecg.io import Recording, open_recording
from metalgo_ecg.profiles import Setup

ECG = DATA / "ecg"
CACHE = Path(__file__).parents[2] / "build" / "rhythm"


def detected(path: Path) -> tuple[Recording, Beats]:
    recording, kept = open_recording(path), CACHE / f"{path.stem}.beats"
    if kept.exists():
        return recording, joblib.load(kept)
    beats = replace(find_beats(recording, Setup.of(), None), trace=Trace.join([], []))
    CACHE.mkdir(parents=True, exist_ok=True)
    joblib.dump(beats, kept)
    return recording, beats


if __name__ == "__main__":
    for header in sorted((ECG / "rhythm").glob("*.hea")):
        detected(header)
