"""Recordings from arrays in memory."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from metalgo.errors import InputError
from metalgo_ecg.io.channels import Leads, choose_leads
from metalgo_ecg.io.columns import Column, lead_names, stack_rows
from metalgo_ecg.io.rates import check_given_rate
from metalgo_ecg.io.recording import MOST_LEADS, Recording


def as_recording(signal: ArrayLike, fs: float, *, leads: Leads = None) -> Recording:
    """Wrap `signal` without copying it: one lead, or a 2-D array whose longer axis is time.

    `leads` picks by index or, from a data frame or a structured array, by name. By default, columns named
    as something other than an ECG are left out.

    >>> as_recording([[1, 10], [2, 20], [3, 30]], 250, leads=[1]).read()
    array([[10., 20., 30.]], dtype=float32)
    """
    rate = check_given_rate(fs)
    columns = [column for column in _columns_of(signal) if column.is_numeric]
    if not columns:
        raise InputError(f"a signal must hold real numbers, and this {type(signal).__name__} has none")
    names = lead_names(columns)
    chosen = choose_leads(names, [""] * len(names), leads)
    return Recording(
        fs=rate,
        leads=tuple(names[index] for index in chosen),
        length=len(columns[0].values),
        source=partial(stack_rows, [columns[index] for index in chosen]),
    )


def split_leads(array: NDArray[Any], names: Sequence[str] = ()) -> list[Column]:
    """Return a view of each lead of `array`. `names` are used if there is one for each."""
    if array.dtype.names:
        return [Column(name, array[name].reshape(-1)) for name in array.dtype.names]
    leads = np.atleast_2d(array.squeeze())
    if array.ndim == 0 or leads.ndim > 2 or min(leads.shape) > MOST_LEADS or array.size == 0:
        raise InputError(
            f"a signal must have samples along one axis and up to {MOST_LEADS} leads along another, "
            f"not the shape {array.shape}; pass one recording at a time"
        )
    if len(leads) > leads.shape[1]:
        leads = leads.T
    return [Column(names[row] if len(names) == len(leads) else "", lead) for row, lead in enumerate(leads)]


def _columns_of(signal: Any) -> list[Column]:
    # Data frames are known by their looks, which spares importing pandas.
    if hasattr(signal, "columns") and any(isinstance(name, str) for name in signal.columns):
        return [Column(str(name), _numbers(cells)) for name, cells in signal.items()]
    return split_leads(_numbers(signal))


def _numbers(values: Any) -> NDArray[Any]:
    if isinstance(values, np.ma.MaskedArray):
        return np.where(np.ma.getmaskarray(values), np.nan, values.data)
    try:
        array = np.asarray(values)
    except ValueError as error:
        raise InputError(f"all leads must have the same length ({error}); pad them with NaN") from error
    try:
        return array.astype(np.float64) if array.dtype == object else array
    except (TypeError, ValueError):
        return array
