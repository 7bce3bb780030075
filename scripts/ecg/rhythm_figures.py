"""Print the rhythm figures: python -m scripts.ecg.rhythm_figures."""

import numpy as np
from scripts.ecg.rhythm_beats import ECG, detected
from scripts.ecg.rhythm_models import in_af
from scripts.timing import timed

from metalgo_ecg.marks import within
from metalgo_ecg.rhythm import classify
from metalgo_ecg.rhythm.profiles import shipped_profile


def main() -> None:
    profile = shipped_profile()
    print(
        f"Five-fold F1 of N, A and O, as measured when fitting. Default: {profile.settings['default'].name}"
    )
    for name, scores in profile.figures["f1"].items():
        print(f"{name:20} {np.round(scores, 3)} mean {np.mean(scores):.3f}")
    totals, seconds, hours = np.zeros(3), 0.0, 0.0
    for path in [*sorted((ECG / "mitdb/ds2").glob("*.hea")), ECG / "mitdb/ds1/207.hea"]:
        recording, beats = detected(path)
        rhythm, spent = timed(classify, recording, beats)
        seconds, hours = seconds + spent, hours + recording.duration_s / 3600
        if len(rhythm.ventricular):
            print(
                f"{path.stem}: ventricular flutter or fibrillation at {rhythm.ventricular.round().tolist()}"
            )
        if path.parent.name == "ds2":
            times = np.arange(0, recording.duration_s, 0.25)
            true, said = in_af(path, times), within(times, rhythm.af)
            totals += true @ said, true.sum(), said.sum()
    print(f"AF time in DS2: sensitivity {totals[0] / totals[1]:.3f}, precision {totals[0] / totals[2]:.3f}")
    print(f"CPU seconds a signal hour, with reading: {seconds / hours:.3f}")


if __name__ == "__main__":
    main()
