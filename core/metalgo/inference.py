"""ONNX Runtime, behind one call."""

import os
from functools import lru_cache
from pathlib import Path
from typing import Any

from metalgo.errors import UsageError


@lru_cache(maxsize=32)
def session(model: bytes | Path) -> Any:
    """Return a one-thread session: batches are spread over processes, and cores do not affect results."""
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # else it reports its use to its maker
    import onnxruntime

    onnxruntime.disable_telemetry_events()  # for Windows, and for a program that imported it earlier
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = 4  # errors come as exceptions
    try:
        return onnxruntime.InferenceSession(
            model, options, providers=["CPUExecutionProvider"], enable_fallback=False
        )
    except Exception as error:  # its errors have no base class of their own
        if isinstance(model, Path) or isinstance(error, MemoryError):
            raise
        raise UsageError("A stored model is damaged: ONNX Runtime cannot load it; fit it again.") from error
