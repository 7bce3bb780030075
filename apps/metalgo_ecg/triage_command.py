"""`metalgo ecg triage`."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from metalgo import MetalgoError
from metalgo_ecg.options import SIGNAL, Signal
from metalgo_kit.exits import ExitStatus, explain
from metalgo_kit.inputs import find_inputs
from metalgo_kit.streams import complain, say_json
from metalgo_kit.tables import Table
from metalgo_kit.terminal import show_table


def triage(
    *inputs: Path, signal: Signal = SIGNAL, json: Annotated[bool, Parameter(negative="")] = False
) -> ExitStatus:
    """Say quickly whether the heart is beating, and how fast.

    Parameters
    ----------
    inputs
        Recordings, or folders to search.
    json
        Print JSON, with the rate of each ten-second window.
    """
    from metalgo_ecg.io import is_recording
    from metalgo_ecg.triage import triage as triage_recording

    found, status = {}, ExitStatus.DONE
    for source in find_inputs(inputs, is_recording):
        try:
            found[str(source.path)] = triage_recording(signal.reading.open(source.path))
        except (MetalgoError, OSError) as error:
            cause = explain(error)
            complain(cause if str(source.path) in cause else f"{source.path}: {cause}")
            status = ExitStatus.FAILED
    columns = ["file", "beating", "beating_pct", "rate_bpm"]
    if json:
        records = [
            dict(zip(columns, (path, one.beating, 100 * one.beating_share, one.rate_bpm), strict=True))
            | {"window_edges_s": one.edges_s.tolist(), "window_rates_bpm": one.rates_bpm.tolist()}
            for path, one in found.items()
        ]
        say_json({"recordings": records})
    else:
        rows = [
            (path, "yes" if one.beating else "not seen", 100 * one.beating_share, one.rate_bpm)
            for path, one in found.items()
        ]
        show_table(Table(columns, rows, formats={"beating_pct": ".0f", "rate_bpm": ".0f"}))
    return status
