"""`metalgo ecg triage`."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from metalgo import MetalgoError
from metalgo_ecg.options import SIGNAL, Signal
from metalgo_kit.exits import ExitStatus, explain
from metalgo_kit.guards import check_outputs
from metalgo_kit.inputs import find_inputs
from metalgo_kit.options import ReportFile
from metalgo_kit.streams import complain, say_json
from metalgo_kit.tables import Table
from metalgo_kit.terminal import show_table

if TYPE_CHECKING:
    from metalgo_ecg.triage import Triage

_COLUMNS = ["file", "beating", "beating_pct", "rate_bpm"]


def triage(
    *inputs: Path,
    signal: Signal = SIGNAL,
    report: ReportFile = None,
    json: Annotated[bool, Parameter(negative="")] = False,
    force: Annotated[bool, Parameter(negative="")] = False,
) -> ExitStatus:
    """Say quickly whether the heart is beating, and how fast.

    Parameters
    ----------
    inputs
        Recordings, or folders to search.
    json
        Print JSON, with the rate of each ten-second window.
    force
        Replace a report that is in the way.
    """
    from metalgo_ecg.io import is_recording, recording_files
    from metalgo_ecg.triage import triage as triage_recording

    paths = [source.path for source in find_inputs(inputs, is_recording)]
    if report:
        files = [file for path in paths for file in (path, *recording_files(path))]
        check_outputs(report, inputs=files, force=force)
    found, failures = {}, []
    for path in paths:
        try:
            found[str(path)] = triage_recording(signal.reading.open(path))
        except (MetalgoError, OSError) as error:
            cause = explain(error)
            failures.append(cause if str(path) in cause else f"{path}: {cause}")
            complain(failures[-1])
    if json:
        records = [
            dict(zip(_COLUMNS, (path, one.beating, 100 * one.beating_share, one.rate_bpm), strict=True))
            | {"window_edges_s": one.edges_s.tolist(), "window_rates_bpm": one.rates_bpm.tolist()}
            for path, one in found.items()
        ]
        say_json({"recordings": records})
    else:
        show_table(_table(found))
    if report:
        _write_report(report, found, failures)
    return ExitStatus.FAILED if failures else ExitStatus.DONE


def _table(found: Mapping[str, "Triage"]) -> Table:
    rows = [
        (path, "yes" if one.beating else "not seen", 100 * one.beating_share, one.rate_bpm)
        for path, one in found.items()
    ]
    return Table(_COLUMNS, rows, formats={"beating_pct": ".0f", "rate_bpm": ".0f"})


def _write_report(path: Path, found: Mapping[str, "Triage"], failures: list[str]) -> None:
    from metalgo_ecg.plots import triage_rates  # Matplotlib is slow to import
    from metalgo_kit.report import Paragraph, Picture, write_report

    warnings = [Paragraph(failure, warning=True) for failure in failures]
    pictures = [
        Picture.from_figure(triage_rates(one), f"{name}: the rate in each window; grey where none was seen.")
        for name, one in found.items()
        if len(one.rates_bpm) > 1
    ]
    notice = Paragraph("This is research software, not a medical device.")
    write_report(path, "ECG triage", [notice, *warnings, _table(found), *pictures])
