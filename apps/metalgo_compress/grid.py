"""A large AVIF as a grid of bands (ISO/IEC 23008-12, 6.6.2.3), so that the encoder never holds all of it."""

import struct
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from PIL import Image

from metalgo_compress.picture import Picture

_BAND_PIXELS = 2_000_000
_BLOCK = 64  # the least side of a cell, and the size of the encoder's blocks
_ALPHA = b"urn:mpeg:mpegB:cicp:systems:auxiliary:alpha\0"
_ESSENTIAL = 0x80


@dataclass
class _Item:
    """`links` has the numbers, from 1, of the items that this one refers to, by kind of reference."""

    kind: bytes
    data: bytes
    properties: list[bytes] = field(default_factory=list)
    links: dict[bytes, list[int]] = field(default_factory=dict)


def avif_grid(picture: Picture, encode: Callable[[Image.Image], bytes]) -> bytes:
    """A still picture, at least 64 pixels wide. `encode` makes a bare AVIF of one band, in L or RGB."""
    frame, items = picture.frames[0], list[_Item]()
    colour = _add_grid(items, frame, lambda band: encode(band.convert(Image.getmodebase(band.mode))))
    if picture.icc:
        items[colour - 1].properties.append(_box(b"colr", b"prof", picture.icc))
    if picture.has_alpha:
        alpha = items[_add_grid(items, frame, lambda band: encode(band.getchannel("A"))) - 1]
        alpha.properties = [each for each in alpha.properties if each[4:8] != b"colr"]
        alpha.properties.append(_box(b"auxC", bytes(4), _ALPHA))
        alpha.links[b"auxl"] = [colour]
    if picture.exif:
        exif = bytes(4) + picture.exif.removeprefix(b"Exif\0\0")
        items.append(_Item(b"Exif", exif, links={b"cdsc": [colour]}))
    brands = _box(b"ftyp", b"avif", bytes(4), b"avifmif1miaf")
    start = len(brands) + len(_meta(items, colour, 0)) + 8
    return brands + _meta(items, colour, start) + _box(b"mdat", *(item.data for item in items))


def _add_grid(items: list[_Item], frame: Image.Image, encode: Callable[[Image.Image], bytes]) -> int:
    """Add the bands and then the grid of them, and return the grid's number."""
    count = -(-frame.width * frame.height // _BAND_PIXELS)
    height = -(-frame.height // (count * _BLOCK)) * _BLOCK
    first = len(items) + 1
    for top in range(0, frame.height, height):
        band = frame.crop((0, top, frame.width, top + height))
        # Cells are all of one size. Repeating the last row costs less than an edge to black.
        for row in range(frame.height - top, height):
            band.paste(band.crop((0, row - 1, band.width, row)), (0, row))
        items.append(_cell(encode(band)))
    cells = list(range(first, len(items) + 1))
    properties = [_box(b"ispe", bytes(4), struct.pack(">II", *frame.size))]
    properties += [each for each in items[-1].properties if each[4:8] in (b"pixi", b"colr")]
    layout = struct.pack(">4B2H", 0, 0, len(cells) - 1, 0, *frame.size)
    items.append(_Item(b"grid", layout, properties, {b"dimg": cells}))
    return len(items)


def _cell(avif: bytes) -> _Item:
    meta = _content(avif, b"meta")[4:]
    return _Item(b"av01", _content(avif, b"mdat"), list(_boxes(_content(_content(meta, b"iprp"), b"ipco"))))


def _meta(items: list[_Item], primary: int, offset: int) -> bytes:
    """The table of contents, for items whose data follow each other from `offset` on."""
    properties = list(dict.fromkeys(each for item in items for each in item.properties))
    places, names, links, uses = [], [], [], []
    for number, item in enumerate(items, 1):
        places.append(struct.pack(">3H2I", number, 0, 1, offset, len(item.data)))
        offset += len(item.data)
        is_hidden = item.kind == b"av01"
        names.append(_box(b"infe", struct.pack(">BxxB2H", 2, is_hidden, number, 0), item.kind, b"\0"))
        for kind, others in item.links.items():
            links.append(_box(kind, struct.pack(f">{2 + len(others)}H", number, len(others), *others)))
        if item.properties:
            indices = [properties.index(p) + 1 + _ESSENTIAL * (p[4:8] == b"av1C") for p in item.properties]
            uses.append(struct.pack(">HB", number, len(indices)) + bytes(indices))
    version, count = bytes(4), len(items).to_bytes(2)
    return _box(
        b"meta",
        version,
        _box(b"hdlr", version, bytes(4), b"pict", bytes(13)),
        _box(b"pitm", version, primary.to_bytes(2)),
        _box(b"iloc", version, b"\x44\0", count, *places),  # offsets and lengths take four bytes each
        _box(b"iinf", version, count, *names),
        _box(b"iref", version, *links),
        _box(b"iprp", _box(b"ipco", *properties), _box(b"ipma", version, len(uses).to_bytes(4), *uses)),
    )


def _box(kind: bytes, *parts: bytes) -> bytes:
    return b"".join([(8 + sum(map(len, parts))).to_bytes(4), kind, *parts])


def _boxes(data: bytes) -> Iterator[bytes]:
    at = 0
    while at < len(data):
        yield data[at : (at := at + int.from_bytes(data[at : at + 4]))]


def _content(data: bytes, kind: bytes) -> bytes:
    return next(box[8:] for box in _boxes(data) if box[4:8] == kind)
