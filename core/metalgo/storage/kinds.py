"""The classes that a profile may hold. Their names, and those of their fields, are part of the format."""

from importlib import import_module
from typing import Any

from metalgo.architect.search import GeneralizedHybridization
from metalgo.evaluate.regression import Average
from metalgo.models import BoostedTrees, Logistic
from metalgo.patterns.cascade import Cascade
from metalgo.patterns.combination import Combination
from metalgo.patterns.confidence import AbsoluteConfidence, DifferentialConfidence
from metalgo.patterns.confusion import ConfusionMatrix, WeightedConfusionMatrix
from metalgo.patterns.confusion_feedback import ConfusionMatrixFeedback
from metalgo.patterns.corrected import Corrected
from metalgo.patterns.decisioner import Decisioner, ExpertDecisioner
from metalgo.patterns.expert_feedback import ExpertFeedback
from metalgo.patterns.feedback import Feedback
from metalgo.patterns.majority import MajorityOrBestEngine, MajorityOrConfusionMatrix
from metalgo.patterns.pool import LogPool
from metalgo.patterns.precision import RequiredPrecision
from metalgo.patterns.regional import RegionalOptimization
from metalgo.patterns.secondary import SelectionWithSecondaryEngines
from metalgo.patterns.selection import PredictiveSelection
from metalgo.patterns.sensitivity import SensitivityAnalysis
from metalgo.patterns.sequential_try import SequentialTry
from metalgo.patterns.substitute import ConstrainedSubstitute
from metalgo.patterns.task_completion import ProofByTaskCompletion
from metalgo.patterns.tessellation import TessellationRecombination, TessellationWithExpert
from metalgo.patterns.tiers import RiskTiers
from metalgo.patterns.transformation import OutputSpaceTransformation
from metalgo.patterns.voting import Voting, WeightedVoting
from metalgo.tasks.labels import Labels
from metalgo.tasks.rankings import Rankings
from metalgo.tasks.scores import Scores

_KINDS = {
    kind.__name__: kind
    for kind in (
        *(BoostedTrees, Logistic),
        *(Labels, Rankings, Scores),
        AbsoluteConfidence,
        Average,
        Cascade,
        Combination,
        ConfusionMatrix,
        ConfusionMatrixFeedback,
        ConstrainedSubstitute,
        Corrected,
        Decisioner,
        DifferentialConfidence,
        ExpertDecisioner,
        ExpertFeedback,
        Feedback,
        GeneralizedHybridization,
        LogPool,
        MajorityOrBestEngine,
        MajorityOrConfusionMatrix,
        OutputSpaceTransformation,
        PredictiveSelection,
        ProofByTaskCompletion,
        RegionalOptimization,
        RequiredPrecision,
        RiskTiers,
        SelectionWithSecondaryEngines,
        SensitivityAnalysis,
        SequentialTry,
        TessellationRecombination,
        TessellationWithExpert,
        Voting,
        WeightedConfusionMatrix,
        WeightedVoting,
    )
}
# These are imported only by a profile that holds them: some bring in numba.
_LAZY_KINDS = {
    "Discriminant": "metalgo.classifiers.discriminant",
    "KernelMachine": "metalgo.classifiers.kernels",
    "Imputation": "metalgo.ensemble.portable_parts",
    "LocalPlanes": "metalgo.classifiers.planes",
    "OnnxClassifier": "metalgo.ensemble.portable_parts",
    "OnnxTransformer": "metalgo.ensemble.portable_parts",
    "PortableEngine": "metalgo.ensemble.portable",
    "PortableModel": "metalgo.ensemble.portable",
    "Trees": "metalgo.ensemble.trees",
}


def is_storable(kind: type) -> bool:
    return _KINDS.get(kind.__name__) is kind or _LAZY_KINDS.get(kind.__name__) == kind.__module__


def kind_named(name: str) -> Any:
    if name not in _KINDS and name not in _LAZY_KINDS:
        raise ValueError(f"this version of metalgo knows no {name!r:.80}")
    return _KINDS.get(name) or getattr(import_module(_LAZY_KINDS[name]), name)
