"""The core's patterns by short name."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

import metalgo
from metalgo.engines import Engine
from metalgo.errors import UsageError
from metalgo.patterns.base import Pattern
from metalgo.patterns.pool import LogPool

Maker = Callable[..., Pattern]


def _equal_vote(members: Sequence[Engine], **options: Any) -> Pattern:
    """Ties go to class order, so that nothing has to be cross-fitted."""
    return metalgo.Voting(members, accuracy_=np.ones(len(members)), **options)


_ANY_OUTPUT: dict[str, Maker] = {
    "auto": metalgo.GeneralizedHybridization,
    "constrained-substitute": metalgo.ConstrainedSubstitute,
    "predictive-selection": metalgo.PredictiveSelection,
    "proof-by-task-completion": metalgo.ProofByTaskCompletion,
    "regional-optimization": metalgo.RegionalOptimization,
    "sequential-try": metalgo.SequentialTry,
}
FOR_NUMBERS: dict[str, Maker] = _ANY_OUTPUT | {
    "mean": metalgo.Average,
    "median": partial(metalgo.Average, name="median", median=True),
}
FOR_CLASSES: dict[str, Maker] = _ANY_OUTPUT | {
    "voting": _equal_vote,
    "soft-voting": partial(_equal_vote, name="soft-voting", soft=True),
    "borda": partial(metalgo.Combination, rule="borda"),
    **{
        f"{rule}-rule": partial(metalgo.Combination, rule=rule)
        for rule in ("sum", "product", "min", "max", "median")
    },
    **{
        kind.name: kind
        for kind in (
            metalgo.AbsoluteConfidence,
            metalgo.Cascade,
            metalgo.ConfusionMatrix,
            metalgo.ConfusionMatrixFeedback,
            metalgo.Decisioner,
            metalgo.DifferentialConfidence,
            metalgo.ExpertDecisioner,
            metalgo.ExpertFeedback,
            metalgo.Feedback,
            LogPool,
            metalgo.MajorityOrBestEngine,
            metalgo.MajorityOrConfusionMatrix,
            metalgo.OutputSpaceTransformation,
            metalgo.RequiredPrecision,
            metalgo.SelectionWithSecondaryEngines,
            metalgo.SensitivityAnalysis,
            metalgo.TessellationRecombination,
            metalgo.TessellationWithExpert,
            metalgo.WeightedConfusionMatrix,
            metalgo.WeightedVoting,
        )
    },
}


def maker(pattern: Any, named: Mapping[str, Maker]) -> Maker:
    """Return the function that makes the `pattern` from members and options."""
    if isinstance(pattern, str) and pattern in named:
        return named[pattern]
    if not callable(pattern) or isinstance(pattern, Pattern):
        raise UsageError(
            f"A pattern is a name, a pattern's class or a function of the members; got {pattern!r:.80}. "
            f"The names are {', '.join(sorted(named))}."
        )
    make: Maker = pattern
    return make
