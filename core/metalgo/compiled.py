"""Compiling the few hot loops."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])


def compiled(function: Function) -> Function:
    """Compile on first call, and keep the machine code beside the source or else in the user's cache."""
    return _compile(function)


def vectorised(function: Function) -> Function:
    """Like `compiled`, but free to use SIMD: sums may be reordered, and every value must be finite."""
    return _compile(function, fastmath=True, error_model="numpy")


def _compile(function: Function, **options: Any) -> Function:
    try:
        return cast(Function, numba.njit(cache=True, nogil=True, **options)(function))
    except RuntimeError:  # neither place is writable, so each process compiles for itself
        return cast(Function, numba.njit(nogil=True, **options)(function))
