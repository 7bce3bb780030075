"""The inputs in the working folder, as arrays. Nothing is imported before it is needed."""

from pathlib import Path
from typing import Any

from scripts.speed.sizes import SIZES, Size

FS = 250


def size() -> Size:
    return SIZES[Path.cwd().name]


def lead() -> Any:
    import wfdb

    return wfdb.read_record("record.hea", layout="expanded").signals.values[0]


def pixels(name: str) -> Any:
    import numpy as np
    from PIL import Image

    return np.asarray(Image.open(name))


def maps() -> list[Any]:
    import numpy as np

    return [np.load(path) for path in sorted(Path().glob("?.npy"))]


def rows(name: str) -> tuple[Any, Any]:
    import numpy as np

    with np.load(f"{name}.npz") as arrays:
        return arrays["X"], arrays["y"]


def labelled(part: int = 0) -> tuple[Any, Any]:
    """Part 0 is to train on, and part 1 to validate on."""
    X, y = rows("pumps")
    chosen = slice(part * size().labelled_rows, (part + 1) * size().labelled_rows)
    return X[chosen], y[chosen]


def new_rows() -> Any:
    return rows("pumps")[0][-size().new_rows :]
