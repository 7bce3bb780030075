"""`metalgo ecg fuse`."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from metalgo import UsageError
from metalgo.files import atomic_path
from metalgo_ecg import fusion
from metalgo_ecg.fusion import Fused
from metalgo_ecg.io import write_qrs
from metalgo_kit.exits import ExitStatus
from metalgo_kit.guards import check_outputs
from metalgo_kit.options import Common
from metalgo_kit.report import Paragraph, write_report
from metalgo_kit.streams import say, say_json
from metalgo_kit.tables import Table, write_csv
from metalgo_kit.terminal import show_table


def fuse(
    outputs: Sequence[Path], out: Path, fs: float | None, weight: Sequence[float], common: Common
) -> ExitStatus:
    check_outputs(out, common.report, inputs=outputs, force=common.force)
    fused = fusion.fuse(outputs, fs=fs, weights=weight or None)
    _write(fused, out)
    rows = [
        (str(path), count, float(1000 * lag))
        for path, count, lag in zip(outputs, fused.counts, fused.lags_s, strict=True)
    ]
    table = Table(["file", "beats", "lag_ms"], rows, formats={"lag_ms": ".0f"})
    outcome = f"{len(fused.times_s)} beats, {np.sum(fused.support < 1)} of them disputed; see {out}"
    if common.report:
        write_report(common.report, "ECG beats: vote", [Paragraph(outcome), table])
    if common.json:
        say_json({"output": out, "beats": len(fused.times_s), "inputs": table.to_records()})
    elif not common.quiet:
        show_table(table)
        say(outcome)
    return ExitStatus.DONE


def _write(fused: Fused, path: Path) -> None:
    """Write CSV or, for any other extension, WFDB annotations. Without a rate, CSV has times only."""
    samples = None if fused.fs is None else np.rint(fused.times_s * fused.fs).astype(int)
    if path.suffix.lower() in (".csv", ".txt"):
        columns = {"sample": samples, "time_s": fused.times_s.round(6), "confidence": fused.support}
        known = {name: column.tolist() for name, column in columns.items() if column is not None}
        with atomic_path(path) as draft:
            write_csv(draft, list(known), zip(*known.values(), strict=True))
    elif samples is None or fused.fs is None:
        raise UsageError(
            "WFDB annotations count samples, and no input tells the rate; give --fs HZ, or write .csv"
        )
    else:
        write_qrs(path, samples, fused.fs, fused.symbols)
