"""Running engines on labelled items once, so that every pattern can be tried on their outputs."""

import pickle
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import joblib

from metalgo.arrays import Objects, objects
from metalgo.engines import Engine, failed
from metalgo.errors import UsageError
from metalgo.evaluate import cache
from metalgo.patterns.base import leaves
from metalgo.run import Run
from metalgo.trace import Record


@dataclass(frozen=True, eq=False)
class Observation:
    """Labelled items, and what the engines said about them."""

    items: Any
    truths: Objects
    groups: Sequence[Hashable]
    records: dict[str, Record]

    def after(self, step: str, seconds: float) -> "Observation":
        """Charge every engine, once, for a `step` that was taken beforehand to make the items."""
        records = {
            name: replace(record, steps=record.steps | {step}) for name, record in self.records.items()
        }
        return replace(self, records={step: Record.of_step(seconds, len(self.truths))} | records)


def observe(
    engines: Iterable[Engine],
    items: Iterable[Any],
    truths: Iterable[Any],
    groups: Sequence[Hashable],
    *,
    fingerprint: str | None = None,
) -> Observation:
    """Run every plain engine inside `engines` on all the items.

    The outputs of engines that have a `version` come from the disk cache when they can. `fingerprint` stands
    for the items' content and settings there; by default the items are hashed. Failures are never cached.
    """
    run, known = Run(items), objects(truths)
    if not len(run.items) == len(known) == len(groups):
        raise UsageError(
            f"Got {len(run.items)} items, {len(known)} truths and {len(groups)} groups; they must match."
        )
    for engine in {id(leaf): leaf for system in engines for leaf in leaves(system)}.values():
        version = getattr(engine, "version", None)
        if version is not None and len(known) and (fingerprint := fingerprint or _hash(run.items.source)):
            _ask_through_cache(run, engine, joblib.hash((fingerprint, engine.name, version)))
        else:
            run.ask(engine)
    return Observation(run.items.source, known, groups, run.records)


def _hash(items: Any) -> str | None:
    try:
        return str(joblib.hash(items))
    except (pickle.PicklingError, AttributeError, TypeError):  # such items go uncached
        return None


def _ask_through_cache(run: Run, engine: Engine, key: str) -> None:
    if (stored := cache.load(key)) is not None:
        run.records.update(stored | run.records | {engine.name: stored[engine.name]})
    alone = run.replay()
    alone.ask(engine)
    # An answer that was made without a step, because the step failed, is no more lasting than the failure.
    if stored is None and not any(failed(part.outputs[part.ran]).any() for part in alone.trace.values()):
        # Shared steps keep their time but not their outputs, which can be large.
        steps = {name: _time_only(record) for name, record in alone.trace.items()}
        cache.store(key, steps | {engine.name: run.records[engine.name]})


def _time_only(record: Record) -> Record:
    return replace(Record.blank(len(record.ran)), seconds=record.seconds, steps=record.steps)
