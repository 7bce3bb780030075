"""NumPy and MATLAB files: named arrays, among which are the signal and perhaps its rate."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from metalgo.errors import InputError
from metalgo_ecg.io.arrays import split_leads
from metalgo_ecg.io.assembly import assemble
from metalgo_ecg.io.channels import Leads, as_keys, is_ecg, named
from metalgo_ecg.io.columns import Column
from metalgo_ecg.io.rates import RATE_NAME, only_rate
from metalgo_ecg.io.recording import Recording
from metalgo_kit.failures import parsing

_LEAD_NAMES = re.compile(
    r"leads?|labels?|channels?|columns|(lead|channel|ch|sig|signal)?_?names?", re.IGNORECASE
)

_Variables = Mapping[str, NDArray[Any]]


def open_numpy(path: Path, fs: float | None, leads: Leads) -> Recording:
    with parsing("NumPy file of plain numbers"):
        loaded = np.load(path, mmap_mode="r", allow_pickle=False)
        if isinstance(loaded, np.ndarray):
            return assemble(path, split_leads(np.asarray(loaded)), fs, leads)
        with loaded:
            variables = {name: loaded[name] for name in loaded}
    return _from_variables(path, variables, fs, leads)


def open_matlab(path: Path, fs: float | None, leads: Leads) -> Recording:
    from scipy.io import loadmat

    with parsing("MATLAB file"), path.open("rb") as file:
        try:
            loaded = loadmat(file, simplify_cells=True)
        except NotImplementedError:
            raise InputError("MATLAB files are read up to version 7, not 7.3; save it with '-v7'") from None
    return _from_variables(path, dict(_flatten(loaded)), fs, leads)


def _flatten(struct: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, NDArray[Any]]]:
    for name, value in struct.items():
        if isinstance(value, dict):
            yield from _flatten(value, f"{prefix}{name}.")
        elif not name.startswith("__") and not isinstance(value, list):
            yield prefix + name, np.asarray(value)


def _from_variables(path: Path, variables: _Variables, fs: float | None, leads: Leads) -> Recording:
    rates: list[float] = []
    lead_names: list[str] = []
    arrays = {}
    for name, value in variables.items():
        field, is_numeric = name.rpartition(".")[2], value.dtype.kind in "iuf"
        if is_numeric and RATE_NAME.fullmatch(field):
            rates += np.unique(value).tolist()
        elif not is_numeric and _LEAD_NAMES.fullmatch(field):
            lead_names = [
                (cell.decode() if isinstance(cell, bytes) else str(cell)).strip() for cell in value.flat
            ]
        elif (is_numeric or value.dtype.names) and value.size > 1:
            arrays[name] = value
    if not arrays:
        raise InputError(
            f"no variable is an array of numbers (found: {', '.join(variables)}); save the ECG itself"
        )

    # Other arrays, such as beat positions, are told from the signal by their length.
    labels = [*arrays, *lead_names]
    asked = {labels[i] for key in as_keys(leads) if isinstance(key, str) for i in named(key, labels)}
    likely = asked & set(arrays) or [name for name in arrays if is_ecg(name.rpartition(".")[2])] or arrays
    length = max(max(arrays[name].shape) for name in likely)
    columns = [
        column
        for name, array in arrays.items()
        if max(array.shape) == length
        for column in _named_columns(name, array, lead_names)
    ]
    return assemble(path, columns, fs, leads, stated_rate=only_rate(rates))


def _named_columns(name: str, array: NDArray[Any], lead_names: list[str]) -> list[Column]:
    field = name.rpartition(".")[2]
    columns = split_leads(array, lead_names if array.size > max(array.shape) else ())
    # The field of a struct goes by its own name, or the `t` of `ecg.t` would pass for an ECG.
    return [
        replace(column, name=column.name or (field if len(columns) == 1 else f"{field} {index}"))
        for index, column in enumerate(columns)
    ]
