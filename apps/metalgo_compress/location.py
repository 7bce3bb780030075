"""Removing where a picture was taken from a file, and leaving its pixels alone.

Location is overwritten where it lies, so the offsets by which TIFF, HEIF and multi-picture JPEG files hold
together stay true. Metadata is found by its signature, which reaches embedded and appended images too.
"""

import re
import struct
from collections.abc import Iterator

from PIL.ExifTags import IFD, Base

from metalgo_compress.containers import jpeg_end, png_chunk, png_chunks

_TYPE_SIZES = dict(enumerate((1, 1, 2, 4, 8, 1, 1, 2, 4, 8, 4, 8, 4), start=1))
_PLACE = (
    rb"[\w.-]+:(?:Gps\w*|\w*(?:Latitude|Longitude|Longtitude|Altitude)\w*|Location\w*|Sublocation"
    rb"|City|State|ProvinceState|Country\w*)"
)
_XMP_ATTRIBUTE = re.compile(rb"(?<=\s)%s\s*=\s*(?:\"[^\"]*\"|'[^']*')" % _PLACE, re.I)
_XMP_ELEMENT = re.compile(rb"<(%s)(?:\s[^<>]*?)?(?:/>|(?<!/)>.*?</\1\s*>)" % _PLACE, re.I | re.S)
_IPTC_PLACES = (26, 27, 90, 92, 95, 100, 101)
_PNG_TEXTS = (b"tEXt", b"zTXt", b"iTXt")
_PNG_PLACE_KEYS = re.compile(rb"raw profile|gps|location|latitude|longitude", re.I)


class _UnsafeError(Exception):
    """There may be a location that cannot be reached without harm to the file."""


def without_location(data: bytes, format: str) -> bytes | None:
    """The file without position or place names in EXIF, XMP and IPTC; None if that cannot be assured."""
    try:
        if format == "PNG":
            return data[:8] + b"".join(_png_chunks(data))
        if format == "JPEG" and re.search(rb"\0\0.ftyp", data[jpeg_end(data) :], re.S):
            return None  # the video in a motion photo has a position of its own
        if format == "TIFF" and b"+" in data[2:4]:
            return None  # BigTIFF
        if format in ("HEIF", "AVIF") and b"rdf+xml\0deflate" in data:
            return None
        return _blanked(data)
    except _UnsafeError:
        return None


def _blanked(data: bytes) -> bytes:
    result = bytearray(data)
    for magic, order in ((b"II*\0", "<"), (b"MM\0*", ">")):
        for start in _occurrences(data, magic):
            end = len(data)
            if data[start - 10 : start - 8] == b"\xff\xe1":  # in a JPEG, stay within the segment
                end = start - 8 + int.from_bytes(data[start - 8 : start - 6])
            _blank_exif(memoryview(result)[start:end], order)
    for start in _occurrences(data, b"<rdf:RDF"):
        if (end := data.find(b"</rdf:RDF>", start)) < 0:
            raise _UnsafeError
        result[start:end] = _blanked_xmp(bytes(result[start:end]))
    for start in _occurrences(data, b"8BIM\4\4\0\0"):
        _blank_iptc(memoryview(result)[start + 12 :])
    if b"GPSLatitude" in result or b"GImage:Data" in result:  # content credentials, or an image in base 64
        raise _UnsafeError
    return bytes(result)


def _occurrences(data: bytes, signature: bytes) -> Iterator[int]:
    return (match.start() for match in re.finditer(re.escape(signature), data))


def _blank_exif(tiff: memoryview, order: str) -> None:
    """`tiff` may be a chance match among pixels, so nothing is written without a pointer to a position."""
    visited = set()
    directory = _number(tiff, 4, order)
    while directory not in visited and (entries := _entries(tiff, directory, order)):
        visited.add(directory)
        if IFD.GPSInfo in entries:
            _blank_position(tiff, _number(tiff, entries[IFD.GPSInfo] + 8, order), order)
            if IFD.Exif in entries:
                _blank_maker_note(tiff, _number(tiff, entries[IFD.Exif] + 8, order), order)
        if Base.IPTCNAA in entries:
            _blank_iptc(_value(tiff, entries[Base.IPTCNAA], order))
        directory = _number(tiff, max(entries.values()) + 12, order)


def _blank_position(tiff: memoryview, directory: int, order: str) -> None:
    entries = _entries(tiff, directory, order)
    if entries is None or any(tag > 31 for tag in entries):
        raise _UnsafeError
    for entry in entries.values():
        _zero(_value(tiff, entry, order))
    _zero(tiff[directory : max(entries.values(), default=directory - 10) + 12])


def _blank_maker_note(tiff: memoryview, directory: int, order: str) -> None:
    """Some cameras name the place there. Apple's do not, and need the note to show HDR."""
    if entry := (_entries(tiff, directory, order) or {}).get(Base.MakerNote):
        note = _value(tiff, entry, order)
        if bytes(note[:5]) != b"Apple":
            _zero(note)


def _entries(tiff: memoryview, directory: int, order: str) -> dict[int, int] | None:
    """The offset of each tag's entry, or None if no directory can be there."""
    if not 8 <= directory <= len(tiff) - 2:
        return None
    end = directory + 2 + 12 * struct.unpack_from(f"{order}H", tiff, directory)[0]
    if end > len(tiff):
        return None
    return {struct.unpack_from(f"{order}H", tiff, at)[0]: at for at in range(directory + 2, end, 12)}


def _value(tiff: memoryview, entry: int, order: str) -> memoryview:
    kind, count, offset = struct.unpack_from(f"{order}HII", tiff, entry + 2)
    size = _TYPE_SIZES.get(kind, 0) * count
    start = offset if size > 4 else entry + 8
    if (count and not size) or start + size > len(tiff):
        raise _UnsafeError
    return tiff[start : start + size]


def _number(tiff: memoryview, at: int, order: str) -> int:
    return int.from_bytes(tiff[at : at + 4], "little" if order == "<" else "big")


def _zero(view: memoryview) -> None:
    view[:] = bytes(len(view))


def _blanked_xmp(packet: bytes) -> bytes:
    def spaces(match: re.Match[bytes]) -> bytes:
        if b"\xff" in match[0]:  # it straddles two JPEG segments
            raise _UnsafeError
        return b" " * len(match[0])

    return _XMP_ATTRIBUTE.sub(spaces, _XMP_ELEMENT.sub(spaces, packet))


def _blank_iptc(records: memoryview) -> None:
    at = 0
    while at + 5 <= len(records) and records[at] == 0x1C:
        value = records[at + 5 : at + 5 + int.from_bytes(records[at + 3 : at + 5])]
        if records[at + 1] == 2 and records[at + 2] in _IPTC_PLACES:
            value[:] = b" " * len(value)
        at += 5 + len(value)


def _png_chunks(data: bytes) -> Iterator[bytes]:
    """A PNG has checksums and may compress its text, but has no offsets, so it is rebuilt."""
    for kind, content in png_chunks(data):
        if kind == b"eXIf":
            content = _blanked(content)
        elif kind in _PNG_TEXTS:
            key, _, text = content.partition(b"\0")
            if key.lower() in (b"raw profile type exif", b"raw profile type app1"):
                raise _UnsafeError  # dropping it would lose the orientation and the date
            if _PNG_PLACE_KEYS.search(key):
                continue
            if key == b"XML:com.adobe.xmp":
                if kind == b"zTXt" or (kind == b"iTXt" and text.startswith(b"\1")):
                    raise _UnsafeError
                content = _blanked(content)
        yield png_chunk(kind, content)
