"""Comparing engines and patterns on a labelled table, and fitting the best."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from os import PathLike
from typing import Any

import numpy as np

from metalgo.architect.catalogue import applicable, shortcuts
from metalgo.architect.objective import LEAST_ERROR, Objective
from metalgo.architect.profile import Profile
from metalgo.architect.proper_choice import choose_by_brier
from metalgo.arrays import objects
from metalgo.engines import Engine
from metalgo.errors import InputError, UsageError
from metalgo.evaluate.comparison import assess
from metalgo.evaluate.evidence import Evidence
from metalgo.evaluate.leakage import suspects
from metalgo.evaluate.results import Comparison
from metalgo.files import StrPath
from metalgo.patterns.combination import Combination
from metalgo.patterns.pool import LogPool
from metalgo.patterns.voting import WeightedVoting
from metalgo.tasks.scores import Scores
from metalgo_table import io
from metalgo_table.labelled import Data, Labelled, group_numbers, labelled_rows, left_out
from metalgo_table.learners import LEARNERS, Learner
from metalgo_table.learning import Learned, learn
from metalgo_table.model import APP, TableModel
from metalgo_table.outside import for_rows, is_unfitted, spelling

Engines = Mapping[str, Any] | None

PATTERNS = (
    *("voting", "weighted-voting", "sum-rule", "product-rule", "median-rule", "weighted-confusion-matrix"),
    *("output-space-transformation", "log-pool", "decisioner"),
)


def compare(
    data: Data,
    target: str,
    *,
    groups: str | None = None,
    engines: Engines = None,
    profile: StrPath | TableModel | None = None,
    using: str | None = None,
    jobs: int | None = None,
    seed: int = 0,
    quiet: bool = True,
) -> Comparison:
    """Measure each engine and pattern on rows that it has not learned from.

    The arguments are those of `fit`. With a `profile` nothing is trained: its systems are measured on the
    table, which should hold new rows. `using` keeps only that row of the comparison.
    """
    if profile is not None:
        model = profile if isinstance(profile, TableModel) else TableModel.load(profile, engines)
        return _measure(model.given(engines or {}), data, str(target), groups, using)
    table = Labelled.read(data, target, groups)
    learned = _learn(table, engines, using, keep=False, jobs=jobs, seed=seed, quiet=quiet)
    systems = [*learned.engines, *applicable(_trusted(learned), learned.evidence)]
    return _assess(table, learned, _only(systems, using))


def fit(
    data: Data,
    target: str,
    *,
    groups: str | None = None,
    engines: Engines = None,
    using: str | None = None,
    objective: Objective | None = None,
    jobs: int | None = None,
    seed: int = 0,
    quiet: bool = True,
) -> TableModel:
    """Train every engine on a table, and fit the pattern that combines them best.

    Parameters
    ----------
    data
        A data frame, or the path of a CSV or Excel file.
    target
        The column of classes. Rows without one are left out.
    groups
        A column, such as the patient, whose rows are never split between learning and testing.
    engines
        More engines, by name. An unfitted classifier is trained on the encoded columns and stored like ours;
        one with a `ColumnTransformer` is trained on the frame. That one, a fitted classifier, a function of a
        row and stored predictions are held by name alone.
    using
        The engine or pattern to fit, instead of the best.
    objective
        A limit on time, or the like. By default the log pool answers, unless it is clearly beaten.
    jobs
        The number of processes, by default one a core. It does not change the result.
    seed
        For the folds and the engines.
    quiet
        Whether to hide the progress bar.

    Examples
    --------
    >>> import pandas as pd
    >>> grams = [5, 6, 7, 8, 150, 160, 170, 180] * 3
    >>> fruit = pd.DataFrame({"grams": grams, "fruit": ["grape" if g < 50 else "apple" for g in grams]})
    >>> fit(fruit, "fruit").predict(pd.DataFrame({"grams": [4, 165]})).labels.tolist()
    ['grape', 'apple']
    """
    table = Labelled.read(data, target, groups)
    if objective and objective.robust and groups is None:
        raise UsageError("Robustness is the error in the worst group; name a column of groups.")
    learned = _learn(table, engines, using, keep=True, jobs=jobs, seed=seed, quiet=quiet)
    evidence = learned.evidence
    if using:
        systems = _only([*learned.engines, *applicable(_trusted(learned), evidence)], using)
        chosen = systems[0]
    else:
        systems, chosen = _search(_trusted(learned), evidence, objective or LEAST_ERROR, len(table.classes))
    calibrated = {system.name: evidence.fitted(_calibrating(system)) for system in systems}
    settings = {
        "calibrated": calibrated,
        "chosen": chosen.name,
        "target": table.target,
        "classes": table.classes,
        "tested": len(evidence),
        "seen": np.unique(learned.encoding.fingerprints(table.frame)),
        "encoding": learned.encoding.to_settings(),
    }
    comparison = _assess(table, learned, systems)
    fitted = {system.name: evidence.fitted(system) for system in systems}
    figures = {"errors": {row.name: row.error for row in comparison.rows}}
    model = TableModel(Profile(fitted, APP, settings, figures), comparison=comparison)
    return model.given({**learned.ready, **learned.pipelines})


def _calibrating(system: Engine) -> Engine:
    return system if isinstance(system, LogPool) else LogPool([system], name="calibration")


def _measure(model: TableModel, data: Data, target: str, groups: str | None, using: str | None) -> Comparison:
    """Compare a fitted model's systems on labelled rows, whose classes it need not all know."""
    table = data
    if isinstance(data, str | PathLike):
        table = io.read_for(model, data, target=target, text=[] if groups is None else [groups])
    frame, kept = labelled_rows(table, target, groups)
    known = {spelling(label): label for label in model.classes}
    truths = objects(
        label if label in model.classes else known.get(spelling(label), label)
        for label in frame[target].tolist()
    )
    if not set(truths) & set(model.classes):
        raise InputError(
            f"The model knows the classes {io.listed(model.classes)}, and {target!r} has none of them; got "
            f"{io.listed(dict.fromkeys(truths))}. Name the column that it was fitted on."
        )
    systems = _only(list(model.profile.systems.values()), using)
    model = model.given({name: for_rows(source, kept) for name, source in model.outside.items()})
    run = model.run(frame.drop(columns=target), systems, Scores(model.classes))
    units = np.arange(len(frame)) if groups is None else group_numbers(frame[str(groups)])
    comparison = assess(Evidence(run, run.items, truths, units), systems)
    warnings = left_out(data, frame, kept, target)
    if seen := np.isin(model.encoding.fingerprints(frame), model.profile.settings["seen"]).sum():
        warnings.append(
            f"The profile has learned from {seen:,} of these {len(frame):,} rows, or from equal ones. "
            "Unless new rows will repeat them as often, the errors come out too low."
        )
    return replace(comparison, warnings=warnings)


def _learn(table: Labelled, engines: Engines, using: str | None, **options: Any) -> Learned:
    if not isinstance(engines, Mapping | None):
        raise UsageError(f"Engines come in a dictionary, by name; got {type(engines).__name__}.")
    sources = dict(engines or {})
    if taken := [name for name in sources if name in {*LEARNERS, *PATTERNS, "oracle", "calibration"}]:
        raise UsageError(f"Each engine needs a name of its own, and {taken[0]} is taken.")
    names = [*LEARNERS, *sources]
    if using is not None and using not in (*names, *PATTERNS):
        raise UsageError(
            f"There is no engine or pattern {using!r}; choose from {', '.join([*names, *PATTERNS])}."
        )
    learners = LEARNERS | {
        name: Learner.of(name, each) for name, each in sources.items() if is_unfitted(each)
    }
    wanted = [using] if using in names else names
    ready = {name: for_rows(sources[name], table.kept) for name in wanted if name not in learners}
    return learn(table, [learners[name] for name in wanted if name in learners], ready, **options)


def _search(
    engines: Sequence[Engine], evidence: Evidence, objective: Objective, classes: int
) -> tuple[list[Engine], Engine]:
    """Return the systems that are quick to fit and have a chance to win, and the winner."""
    pool = LogPool(engines)
    systems = [*engines, WeightedVoting(engines, classes=classes), Combination(engines, rule="sum"), pool]
    if objective == LEAST_ERROR:
        return systems, choose_by_brier(systems, evidence, incumbent=pool)
    systems += shortcuts(engines, pool, evidence)
    return systems, objective.choose(systems, evidence, incumbent=pool)


def _only(systems: Sequence[Engine], using: str | None) -> list[Engine]:
    if using is None:
        return list(systems)
    if not (named := [system for system in systems if system.name == using]):
        names = ", ".join(system.name for system in systems)
        raise UsageError(f"There is no engine or pattern {using!r}; choose from {names}.")
    return named


def _leaking(learned: Learned) -> list[str]:
    """The user's models and stored predictions that look fitted on these rows. A function may be right."""
    wrong = {engine.name: learned.evidence.trial(engine).losses.errors > 0 for engine in learned.engines}
    return [name for name in suspects(wrong) if name in learned.ready and not callable(learned.ready[name])]


def _trusted(learned: Learned) -> list[Engine]:
    leaking = _leaking(learned)
    return [engine for engine in learned.engines if engine.name not in leaking]


def _assess(table: Labelled, learned: Learned, systems: Sequence[Engine]) -> Comparison:
    doubts = [
        f"No pattern uses {name!r}, which is so flawless that it looks fitted on these rows. "
        "Supply it unfitted, fit it on other rows, or use it alone, by name."
        for name in _leaking(learned)
    ]
    return replace(assess(learned.evidence, systems), warnings=[*table.remarks, *doubts])
