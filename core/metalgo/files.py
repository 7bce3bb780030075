"""Safe writes: a file is either as it was, or whole, and text in a table stays text."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

StrPath = str | os.PathLike[str]

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n")


@contextmanager
def atomic_path(target: StrPath) -> Iterator[Path]:
    """Yield a hidden path beside `target`, with its suffix, and move it into place on success."""
    target = Path(target)
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_name(f".draft-{secrets.token_hex(6)}{target.suffix}")
    try:
        yield draft
        draft.replace(target)
    except OSError as error:
        if error.errno and error.filename in (None, str(draft)):  # a full disk, for one, names no file
            error.filename = str(target)
        raise
    finally:
        draft.unlink(missing_ok=True)


def is_formula(cell: object) -> bool:
    """Whether a spreadsheet might run this cell of a CSV file."""
    return isinstance(cell, str) and cell.lstrip(" ").startswith(_FORMULA_STARTS)
