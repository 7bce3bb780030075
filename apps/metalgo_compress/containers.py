"""Walking the structure of image files without decoding pixels."""

import zlib
from collections.abc import Iterator

_JPEG_SCAN, _JPEG_END = 0xDA, b"\xff\xd9"


def png_chunks(data: bytes) -> Iterator[tuple[bytes, bytes]]:
    """Each chunk's type and content. Raises `EOFError` unless the closing chunk is reached."""
    at, kind = 8, b""
    while kind != b"IEND":
        end = at + 12 + int.from_bytes(data[at : at + 4])
        if end > len(data):
            raise EOFError("the last chunk is missing")
        kind = data[at + 4 : at + 8]
        yield kind, data[at + 8 : end - 4]
        at = end


def png_chunk(kind: bytes, content: bytes) -> bytes:
    return len(content).to_bytes(4) + kind + content + zlib.crc32(kind + content).to_bytes(4)


def jpeg_end(data: bytes) -> int:
    """Where the main image ends. Headers are stepped over, since a thumbnail in them has an end too."""
    at = 2
    while 0 <= (at := data.find(b"\xff", at)) < len(data) - 1 and data[at + 1] != _JPEG_SCAN:
        at += 1 if data[at + 1] in (0, 0xFF) else 2 + int.from_bytes(data[at + 2 : at + 4])
    if at < 0 or (end := data.find(_JPEG_END, at)) < 0:
        raise EOFError("the end of the image is missing")
    return end + 2


def jpeg_segment(marker: int, content: bytes) -> bytes:
    return bytes((0xFF, marker)) + (len(content) + 2).to_bytes(2) + content


def webp_is_lossy(data: bytes) -> bool:
    """Whether any frame is coded with loss."""
    at = 12
    while (kind := data[at : at + 4]) not in (b"VP8 ", b""):
        size = int.from_bytes(data[at + 4 : at + 8], "little")
        at += 24 if kind == b"ANMF" else 8 + size + size % 2  # a frame's chunks follow its header
    return bool(kind)
