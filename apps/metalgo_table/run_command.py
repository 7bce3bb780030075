"""`metalgo table run`."""

from collections.abc import Mapping, Sequence
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from metalgo.arrays import Floats, Objects
from metalgo.errors import UsageError
from metalgo_kit.batch import Batch, Job, Result
from metalgo_kit.options import Choice
from metalgo_kit.outside import Outside
from metalgo_table import io, report
from metalgo_table.model import TableModel
from metalgo_table.options import Files, Sources

ROWS_AT_ONCE = 20_000  # what every engine says of each row takes far more memory than the row


def batch_of(paths: Sequence[Path], files: Files, choice: Choice, outside: Outside) -> Batch:
    if choice.profile is None:
        raise UsageError("run needs --profile FILE; make one with `metalgo table fit`")
    sources = Sources.of(outside, paths)
    model = TableModel.load(choice.profile, sources.names)
    choice.check_using(model.profile.systems)
    if unused := [name for name in sources.names if name not in model.outside]:
        raise UsageError(f"the profile has no engine {unused[0]}; give it to `fit` too, or leave it out")
    return Batch(
        title="Table",
        process=partial(_process, choice.profile, choice.using, files, sources),
        suffixes=[io.PREDICTIONS],
        settings={"choice": choice, "files": files, "outside": outside.settings},
        companions=sources.files,
    )


def _process(profile: Path, using: str | None, files: Files, sources: Sources, job: Job) -> Result:
    model = TableModel.load(profile, sources.names)
    frame = io.read_for(model, job.path, sheet=files.sheet, dialect=files)
    labels, scores, failures = _predict(model, frame, sources.engines(job.path, len(frame)), using)
    confidence, rows = scores.max(axis=1), frame.index.tolist()
    io.write_predictions(job.output(io.PREDICTIONS), labels, confidence.round(4).tolist())
    return Result(
        {"rows": len(labels), "confidence": round(float(confidence.mean()), 3)},
        report.prediction_blocks(labels, scores, rows, model) if job.wants_report else [],
        [*frame.attrs["notes"], *_gaps(rows), *model.unseen_categories(frame), *failures],
    )


def _predict(
    model: TableModel, frame: Any, engines: Mapping[str, Any], using: str | None
) -> tuple[Objects, Floats, list[str]]:
    """Return the labels, the scores of the classes, and why any engines failed."""
    labels, scores, failures = [], [], dict[str, None]()
    for start in range(0, len(frame), ROWS_AT_ONCE):
        rows = slice(start, start + ROWS_AT_ONCE)
        own = {name: engine if callable(engine) else engine[rows] for name, engine in engines.items()}
        part = model.given(own).predict(frame.iloc[rows], using)
        labels.append(part.labels)
        scores.append(part.scores)
        failures |= dict.fromkeys(map(str, part.trace.failures))
    return np.concatenate(labels), np.concatenate(scores), list(failures)


def _gaps(rows: Sequence[int]) -> list[str]:
    """Warn that predictions pasted beside the table would not line up with it."""
    gap = next((row + 1 for row, following in pairwise(rows) if following > row + 1), None)
    if gap is None:
        return []
    return [f"row {gap} holds no data; delete such rows before you paste the predictions beside the table"]
