"""What `stream` does with a table: the learners, their members, and the test-then-train run."""

from collections.abc import Callable
from functools import partial
from typing import Any

from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.tree import DecisionTreeClassifier

from metalgo import stream
from metalgo.errors import UsageError
from metalgo.stream.history import History
from metalgo_kit.options import Common
from metalgo_kit.parallel import parallel_map
from metalgo_table.options import Streaming
from metalgo_table.stream_rows import StreamRows

MEMBERS: dict[str, Callable[[], Any]] = {
    "logistic": partial(LogisticRegression, max_iter=300),
    "naive-bayes": partial(GaussianNB, var_smoothing=1e-3),  # a flag is often constant in a class
    "tree": partial(DecisionTreeClassifier, max_depth=5, random_state=0),
}
WITH_LABELS = {
    "nse": "LearnNSE",
    "cds": "LearnCDS",
    "nie": "LearnNIE",
    "learn++": "LearnPP",
    "nc": "LearnNC",
    "udnc": "LearnUDNC",
}
WITHOUT_LABELS = {"fast-compose": "FastCompose", "compose": "Compose", "level-iw": "LevelIW"}

_USUAL = ["nse", "cds"]
_WORTH_WORKERS = 5000  # rows; fewer are learned before a second process has started


def usual_batch_size(rows: int) -> int:
    """About a hundredth of the table, but 100 to 1,000 rows, and never more than a fifth of it."""
    return max(2, min(max(100, round(rows // 100, -1)), 1000, rows // 5))


def learners_for(plan: Streaming) -> dict[str, Any]:
    known, usual = (WITHOUT_LABELS, list(WITHOUT_LABELS)) if plan.withhold_labels else (WITH_LABELS, _USUAL)
    for name in plan.using:
        if name in WITHOUT_LABELS and not plan.withhold_labels:
            raise UsageError(f"--using {name} learns without labels; add --withhold-labels")
        if name not in known:
            kind = "learner that does without labels" if plan.withhold_labels else "learner"
            raise UsageError(f"--using {name} is no {kind}; choose from {', '.join(known)}")
    member = {"estimator": MEMBERS[plan.member]()} if plan.member else {}
    return {name: getattr(stream, known[name])(random_state=0, **member) for name in plan.using or usual}


def follow(rows: StreamRows, learners: dict[str, Any], plan: Streaming, common: Common) -> History:
    assert plan.batch_size is not None
    jobs = 1 if len(rows.labels) < _WORTH_WORKERS else common.jobs
    return stream.prequential(
        learners,
        rows.features,
        rows.labels,
        batch_size=plan.batch_size,
        withhold_labels=plan.withhold_labels,
        mapper=partial(parallel_map, jobs=jobs, label="Learning", quiet=common.quiet),
    )
