"""The mark by which an output is known again: eight bytes that tie its content to that of its input."""

import hashlib
from collections.abc import Callable
from pathlib import Path

from metalgo_compress.containers import jpeg_segment, png_chunk

_LENGTH = 8
_WEBP_HEAD = 8  # holds the file's length, which the mark changes

# For each format, a wrapper that readers pass over, and the number of closing bytes that must follow it.
_PLACES: dict[str, tuple[Callable[[bytes], bytes], int]] = {
    ".jpg": (lambda mark: jpeg_segment(0xFE, mark), 2),
    ".png": (lambda mark: png_chunk(b"mgMK", mark), 12),
    ".gif": (lambda mark: b"!\xfe" + bytes([_LENGTH]) + mark + b"\0", 1),
    ".webp": (lambda mark: b"mgMK" + _LENGTH.to_bytes(4, "little") + mark, 0),
    ".avif": (lambda mark: (8 + _LENGTH).to_bytes(4) + b"free" + mark, 0),
    ".tif": (lambda mark: mark, 0),
}


def marked(data: bytes, suffix: str, source: Path) -> bytes:
    """An encode of `source`, with its mark."""
    wrap, closing = _PLACES[suffix]
    with source.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256")
    digest.update(data[_WEBP_HEAD:])
    # Letters alone, since some viewers show a comment as text.
    mark = bytes(ord("a") + byte % 26 for byte in digest.digest()[:_LENGTH])
    end = len(data) - closing
    data = data[:end] + wrap(mark) + data[end:]
    return data[:4] + (len(data) - 8).to_bytes(4, "little") + data[8:] if suffix == ".webp" else data


def is_marked(data: bytes, suffix: str, source: Path) -> bool:
    """Whether `data` is an encode of `source`, and neither has changed since."""
    if suffix not in _PLACES:
        return False
    wrap, closing = _PLACES[suffix]
    end = len(data) - closing
    start = end - len(wrap(bytes(_LENGTH)))
    return start > _WEBP_HEAD and marked(data[:start] + data[end:], suffix, source) == data
