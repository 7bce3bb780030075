"""ONNX Runtime, behind one call."""

from functools import lru_cache
from pathlib import Path
from typing import Any


@lru_cache(maxsize=32)
def session(model: bytes | Path) -> Any:
    """Return a one-thread session: batches are spread over processes, and cores do not affect results."""
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = 3
    return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
