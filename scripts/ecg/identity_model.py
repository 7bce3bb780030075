"""Build the shipped identity model from ECG-ID: `python -m scripts.ecg.identity_model`."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
from sklearn.linear_model import LogisticRegression

from metalgo import Combination, Profile, RegionalOptimization, Scores, fit
from metalgo.arrays import Floats
from metalgo_ecg.identity.matchers import CORRELATIONS, MATCHERS, OUTSIDE, REGION, Probe
from metalgo_ecg.identity.recognition import APP, MODEL
from metalgo_ecg.identity.templates import Template, template_of
from metalgo_ecg.io import open_recording

SHRINKAGE = 0.5  # of the mean variance within people
REJECTED = 0.06  # the share of true matches that a matcher scores below "unknown"
RECORDS_EACH = 6  # so that two people with 20 records do not dominate


class Visit(NamedTuple):
    template: Template
    date: str


People = Mapping[int, Sequence[Visit]]


def read_people() -> People:
    folder = Path(os.environ.get("METALGO_DATA", "../shared/data")) / "ecg" / "identity"
    return {
        person: [
            Visit(template_of(open_recording(path)), path.read_text().split("ECG date:")[1].split()[0])
            for path in sorted(own.glob("*.hea"), key=lambda path: int(path.stem.removeprefix("rec_")))
        ]
        for person, own in enumerate(sorted(folder.glob("Person_*")))
    }


def learn_metric(people: People) -> Floats:
    """Whiten what varies between a person's records and, less so, between the beats of one."""
    averages = [np.array([visit.template.average for visit in own]) for own in people.values()]
    between_records = [np.cov(own.T) * min(len(own) - 1, RECORDS_EACH) for own in averages if len(own) > 1]
    between_beats = [np.cov(own[0].template.beats.T) for own in people.values()]
    values, vectors = np.linalg.eigh(np.mean(between_records, axis=0) + 0.5 * np.mean(between_beats, axis=0))
    whitening = vectors / np.sqrt(values + SHRINKAGE * values.mean()) @ vectors.T
    return np.vstack([np.mean([own.mean(axis=0) for own in averages], axis=0), whitening])


def held_out_probes(people: People) -> list[tuple[Probe, int]]:
    """Match later records against first ones, by a metric that never saw the probe's person."""
    gallery = [[own[0].template] for own in people.values()]
    metrics = [learn_metric(dict(p for i, p in enumerate(people.items()) if i % 5 != k)) for k in range(5)]
    return [
        (Probe(visit.template, gallery, metrics[index % 5], {}), index)
        for index, own in enumerate(people.values())
        for visit in own[1:RECORDS_EACH]
    ]


def learn_scale(name: str, probes: Sequence[tuple[Probe, int]]) -> tuple[float, float]:
    closeness = np.array([probe.closeness[name] for probe, _ in probes])
    true = np.eye(closeness.shape[1], dtype=bool)[[person for _, person in probes]]
    slope = LogisticRegression().fit(closeness.reshape(-1, 1), true.ravel()).coef_.item()
    return slope, float(np.quantile(closeness[true], REJECTED))


def build(people: People) -> Profile:
    probes, random = held_out_probes(people), np.random.default_rng(0)
    scales = {name: learn_scale(name, probes) for name in CORRELATIONS}
    cases = []
    for unscaled, person in probes:
        probe = replace(unscaled, scales=scales)
        short = replace(probe, template=replace(probe.template, beats=probe.template.beats[:4]))
        # ECG-ID has no second biometric, so one is simulated: likelihood ratios at d' = 2.
        other = np.exp(2 * (random.normal(size=len(people)) + 2 * (np.arange(len(people)) == person)))
        cases += [(item, person, person) for item in (probe, short, replace(probe, outside=other))]
    weightings: dict[str, list[float]] = {
        "even": [0.25] * 4,
        "metric-led": [0.1, 0.1, 0.1, 0.7],
        "metric-only": [0, 0, 0, 1],
    }
    members = [
        Combination([*MATCHERS, OUTSIDE], rule="product", weights=[*weights, 1], name=name)
        for name, weights in weightings.items()
    ]
    pattern = RegionalOptimization([*members, Combination([*MATCHERS, OUTSIDE], rule="sum")], region=REGION)
    system = fit(pattern, cases, task=Scores(range(len(people) + 1)))
    return Profile({"default": system}, APP, {"metric": learn_metric(people), "scales": scales})


if __name__ == "__main__":
    build(read_people()).save(MODEL)
