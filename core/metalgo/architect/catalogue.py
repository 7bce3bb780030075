"""The architectures that apply to some engines, to depth two."""

from collections.abc import Sequence

import numpy as np

from metalgo.arrays import Objects
from metalgo.engines import Engine, failed
from metalgo.errors import UsageError
from metalgo.evaluate.evidence import Evidence
from metalgo.evaluate.regression import Average, Numbers
from metalgo.patterns.base import Pattern
from metalgo.patterns.cascade import Cascade
from metalgo.patterns.combination import Combination
from metalgo.patterns.confusion import WeightedConfusionMatrix
from metalgo.patterns.decisioner import Decisioner
from metalgo.patterns.pool import LogPool
from metalgo.patterns.selection import PredictiveSelection
from metalgo.patterns.sequential_try import SequentialTry
from metalgo.patterns.transformation import OutputSpaceTransformation
from metalgo.patterns.voting import Voting, WeightedVoting
from metalgo.tasks.classification import Classification
from metalgo.tasks.labels import Labels, encode
from metalgo.tasks.rankings import Rankings
from metalgo.tasks.scores import Scores

NO_GAIN = "no system with it did better on the objective, beyond noise"
_RULES: dict[type, Sequence[str]] = {Scores: ("sum", "product", "median"), Rankings: ("borda",)}
_DOUBTED = (0.05, 0.1, 0.2, 0.35, 0.5)  # the shares of items that a cascade passes on


def applicable(
    engines: Sequence[Engine], evidence: Evidence, category: Engine | None = None
) -> list[Pattern]:
    """Return the unfitted patterns over all of `engines` that suit the task and the outputs."""
    if len(engines) < 2 or len(evidence) < 2:
        return []
    patterns = _fusions(engines, evidence)
    if category:
        patterns.append(PredictiveSelection([*engines, *patterns], category=category))
    return patterns


def shortcuts(engines: Sequence[Engine], thorough: Engine, evidence: Evidence) -> list[Pattern]:
    """Return patterns that ask cheap engines first, and the `thorough` system only where those are unsure."""
    cheap = sorted(engines, key=lambda engine: evidence.trial(engine).seconds.sum())[:3]
    patterns: list[Pattern] = []
    votable = isinstance(evidence.run.task, Classification) and not isinstance(evidence.run.task, Numbers)
    if len(engines) > 2 and votable and _fusions(engines[:2], evidence):
        for team in {tuple(map(id, team)): team for team in (cheap[:2], cheap, engines[:2])}.values():
            agreed = Voting(team, name="agreement", quorum=1, accuracy_=np.ones(len(team)))
            name = f"agreement of {' and '.join(engine.name for engine in team)}, else {thorough.name}"
            patterns.append(SequentialTry([agreed, thorough], name=name, keep_order=True))
    if confidence := getattr(evidence.run.task, "confidence", None):
        for first in (
            engine
            for engine in {id(each): each for each in (cheap[0], engines[0])}.values()
            if engine is not thorough
        ):
            said = evidence.trial(first).outputs
            sureness = confidence(said[~failed(said)])
            cuts = np.quantile(sureness, _DOUBTED).tolist() if len(sureness) and np.ptp(sureness) else []
            for least, doubted in dict(zip(cuts, _DOUBTED, strict=False)).items():
                name = f"{first.name}, or {thorough.name} for the least sure {doubted:.0%}"
                patterns.append(Cascade([first, thorough], name=name, least=float(least)))
    return patterns


def _fusions(engines: Sequence[Engine], evidence: Evidence) -> list[Pattern]:
    task = evidence.run.task
    if isinstance(task, Numbers):
        return [Average(engines), Average(engines, name="median", median=True)]
    if not isinstance(task, Classification):
        return [Voting(engines), WeightedVoting(engines), Decisioner(engines)]
    if isinstance(task, Labels) and any(
        _label_count(evidence.trial(engine).outputs) is None for engine in engines
    ):
        return []
    votes = [Voting(engines), WeightedVoting(engines, classes=_label_count(evidence.truths) or 2)]
    rules = _RULES.get(type(task), ())
    learned = [
        WeightedConfusionMatrix(engines),
        *([OutputSpaceTransformation(engines), LogPool(engines)] if isinstance(task, Scores) else []),
    ]
    return [*votes, *(Combination(engines, rule=rule) for rule in rules), *learned, Decisioner(engines)]


def unfitness(engine: Engine, evidence: Evidence) -> str | None:
    """Say why an engine can be of no use, if that is plain."""
    trial = evidence.trial(engine)
    if (lost := failed(trial.outputs)).all():
        return f"it failed on every case ({trial.outputs[0].cause})"
    if (decisions := getattr(evidence.run.task, "decisions", None)) and (
        classes := _label_count(evidence.truths)
    ):
        said, truths = decisions(trial.outputs[~lost]), evidence.truths[~lost]
        if 1 < classes < len(truths) / 25 and _label_count(said) and not _are_related(said, truths):
            return "its outputs say nothing about the truth"
    return None


def _are_related(said: Objects, truths: Objects) -> bool:
    """A chi-squared test. An engine that is wrong in a steady way passes: a confusion matrix can use it."""
    from scipy.stats import chi2_contingency, contingency

    table = contingency.crosstab(encode(said)[0], encode(truths)[0]).count
    return bool(min(table.shape) > 1 and chi2_contingency(table).pvalue < 0.01)


def _label_count(values: Objects) -> int | None:
    """The number of distinct labels, or None for values, such as arrays, that cannot be voted on."""
    try:
        return len(encode(values)[1])
    except UsageError:
        return None
