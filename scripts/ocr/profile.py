"""Build the shipped OCR profile: `python -m scripts.ocr.profile`."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby

import numpy as np
from scripts.ocr.corpus import observations

from metalgo import Decisioner, Engine, Failure, Profile
from metalgo.engines import reciting
from metalgo.evaluate.evidence import Evidence
from metalgo.evaluate.observation import observe
from metalgo_ocr.document import Word
from metalgo_ocr.engines import ENGINES, as_tokens
from metalgo_ocr.profiles import SHIPPED_PROFILE
from metalgo_ocr.reading import Reading
from metalgo_ocr.systems import designs
from metalgo_ocr.task import TextTask, Unseen, UnseenLine


def fusion_decisioner(evidence: Evidence) -> Decisioner:
    """For other tools' files: it learns from the bare text of a random few of the engines on each page."""
    rng, said = np.random.default_rng(0), np.array([evidence.trial(member).outputs for member in ENGINES])
    lines, first = [], 0
    for scan, members in groupby(evidence.items, lambda line: line.scan):
        unseen, count = Unseen(scan.languages), len(list(members))
        lines += [UnseenLine(unseen, number) for number in range(count)]
        said[rng.permutation(len(ENGINES))[rng.choice([2, 2, 3, 3, 4, 5]) :], first : first + count] = None
        first += count
    voters = [_bare(str(number), outputs) for number, outputs in enumerate(said)]
    lessons = Evidence.gather([observe(voters, lines, evidence.truths, evidence.groups.tolist())], TextTask())
    return replace(
        Decisioner(voters, anonymous=True).fit(lessons), members=ENGINES[:1]
    )  # a stand-in for the files to come


def _bare(name: str, outputs: Sequence[Reading | None]) -> Engine:
    readings = [
        Reading(name, as_tokens([Word(token.text, np.nan) for token in reading.tokens], None))
        if reading
        else Failure(name, "left out")
        for reading in outputs
    ]
    return reciting(name, readings)


def build(evidence: Evidence) -> Profile:
    systems = {pattern.name: evidence.fitted(pattern) for pattern in designs()}
    return Profile(systems, "ocr", {"default": systems["decisioner"], "fusion": fusion_decisioner(evidence)})


if __name__ == "__main__":
    build(Evidence.gather(observations(), TextTask())).save(SHIPPED_PROFILE)
