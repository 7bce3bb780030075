"""Choose the triage engine on the fit records: `python -m scripts.ecg.triage_profile`."""

from collections.abc import Iterator

import numpy as np
from scripts.ecg import corpus

from metalgo import Batch, ConstrainedSubstitute, Labels, Losses, Profile, Run, SequentialTry
from metalgo.arrays import Objects, objects
from metalgo.engines import failed
from metalgo.evaluate.evidence import Evidence
from metalgo_ecg import triage
from metalgo_ecg.io import Recording, as_recording, open_recording
from metalgo_ecg.rate_engines import FULL, QUICK, SLOPE

CANDIDATES = (FULL, QUICK, SLOPE, SequentialTry([SLOPE, QUICK], name="slope-then-quick", keep_order=True))


class Rates(Labels):
    """A usable window is wrong if its rate is off. One in doubt is right: the reference answers it."""

    def loss(self, items: Batch, outputs: Objects, truths: Objects) -> Losses:
        true = truths.astype(float)
        rates = np.where(failed(outputs), true, outputs).astype(float)
        usable = ~np.isnan(true)
        return Losses(1.0 * (usable & ~(np.abs(rates - true) <= triage.TOLERANCE_BPM)), 1.0 * usable)


def recordings() -> Iterator[Recording]:
    """Five minutes of each DS1 record, and the next minute with electrode-motion noise as strong as it."""
    noise = open_recording(corpus.ECG / "noise" / "em.hea", leads=range(2)).read()
    for number, path in enumerate(corpus.records("mitdb/ds1")):
        recording = open_recording(path)
        minute = round(60 * recording.fs)
        clean, rest = np.split(recording.read(0, 6 * minute), [5 * minute], axis=1)
        added = noise[:, number * minute // 2 :][:, :minute]
        yield as_recording(clean, recording.fs)
        yield as_recording(rest + added * rest.std() / added.std(), recording.fs)


def main() -> None:
    parts = [triage.windows(one, triage.window_edges(one.duration_s)) for one in recordings()]
    for engine in CANDIDATES:  # so that loading is not timed
        Run(objects(parts[0])).ask(engine)
    run = Run(objects([window for part in parts for window in part]), Rates())
    groups = np.repeat(np.arange(len(parts)) // 2, [len(part) for part in parts])
    evidence = Evidence(run, run.items, run.ask(FULL), groups)
    figures = {
        engine.name: {
            "error": (trial := evidence.trial(engine)).losses.rate,
            "in doubt": float(failed(trial.outputs).mean()),
            "seconds": float(trial.seconds.sum()),
        }
        for engine in CANDIDATES
    }
    fitted = ConstrainedSubstitute(CANDIDATES, tolerance=0.01).fit(evidence)
    settings = {"chosen": fitted.members[-1].name}
    Profile({"triage": fitted}, app="ecg triage", settings=settings, figures=figures).save(triage.PROFILE)
    print(figures, settings)


if __name__ == "__main__":
    main()
