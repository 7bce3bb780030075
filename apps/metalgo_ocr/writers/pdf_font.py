"""A PDF font for any script, which has widths and meanings but no shapes."""

import io
from collections.abc import Iterable
from functools import cached_property

from fontTools.fontBuilder import FontBuilder
from fontTools.pens.ttGlyphPen import TTGlyphPen
from pikepdf import Array, Dictionary, Name, Object, Pdf

EM, ADVANCE, ASCENT, DESCENT = 1000, 500, 800, -200
"""Every character fills a cell that is one em high."""

_NAME = "MetalgoGlyphless"
_MAPPINGS_PER_BLOCK = 100


class GlyphlessFont:
    """Gives a two-byte code to each of the `characters`, and to the space."""

    def __init__(self, pdf: Pdf, characters: Iterable[str]) -> None:
        self._pdf = pdf
        self._codes = {character: code for code, character in enumerate(sorted({" ", *characters}), 1)}

    def encode(self, text: str) -> str:
        """`text` as a string operand."""
        return "<{}>".format("".join(f"{self._codes[character]:04x}" for character in text))

    @cached_property
    def resource(self) -> Object:
        pdf, name = self._pdf, Name(f"/{_NAME}")
        outlines = _truetype()
        descriptor = Dictionary(
            Type=Name.FontDescriptor,
            FontName=name,
            Flags=5,  # fixed pitch, symbolic
            FontBBox=[0, DESCENT, ADVANCE, ASCENT],
            ItalicAngle=0,
            Ascent=ASCENT,
            Descent=DESCENT,
            CapHeight=ASCENT,
            StemV=80,
            FontFile2=pdf.make_stream(outlines, Length1=len(outlines)),
        )
        glyphs = Dictionary(
            Type=Name.Font,
            Subtype=Name.CIDFontType2,
            BaseFont=name,
            CIDSystemInfo=Dictionary(Registry="Adobe", Ordering="Identity", Supplement=0),
            FontDescriptor=pdf.make_indirect(descriptor),
            DW=ADVANCE,
            CIDToGIDMap=pdf.make_stream(b"\0\1" * (len(self._codes) + 1)),
        )
        font = Dictionary(
            Type=Name.Font,
            Subtype=Name.Type0,
            BaseFont=name,
            Encoding=Name("/Identity-H"),
            DescendantFonts=Array([pdf.make_indirect(glyphs)]),
            ToUnicode=pdf.make_stream(self._to_unicode().encode()),
        )
        return pdf.make_indirect(font)

    def _to_unicode(self) -> str:
        pairs = [f"{self.encode(each)} <{each.encode('utf-16-be', 'replace').hex()}>" for each in self._codes]
        lines = [
            "/CIDInit /ProcSet findresource begin 12 dict begin begincmap",
            "/CIDSystemInfo << /Registry (Adobe) /Ordering (UCS) /Supplement 0 >> def",
            "/CMapName /Adobe-Identity-UCS def /CMapType 2 def",
            "1 begincodespacerange <0000> <ffff> endcodespacerange",
        ]
        for start in range(0, len(pairs), _MAPPINGS_PER_BLOCK):
            block = pairs[start : start + _MAPPINGS_PER_BLOCK]
            lines += [f"{len(block)} beginbfchar", *block, "endbfchar"]
        return "\n".join([*lines, "endcmap CMapName currentdict /CMap defineresource pop end end"])


def _truetype() -> bytes:
    """The one glyph is its cell's diagonal: it encloses no ink, yet gives viewers a box to select."""
    pen = TTGlyphPen(None)
    pen.moveTo((0, DESCENT))
    pen.lineTo((ADVANCE, ASCENT))
    pen.closePath()
    glyphs = dict.fromkeys([".notdef", "cell"], pen.glyph())
    builder = FontBuilder(EM, isTTF=True)
    builder.updateHead(created=0, modified=0)  # the same input gives the same bytes
    builder.setupGlyphOrder(list(glyphs))
    builder.setupCharacterMap({})
    builder.setupGlyf(glyphs)
    builder.setupHorizontalMetrics(dict.fromkeys(glyphs, (ADVANCE, 0)))
    builder.setupHorizontalHeader(ascent=ASCENT, descent=DESCENT)
    builder.setupNameTable({"familyName": _NAME, "styleName": "Regular", "psName": _NAME})
    builder.setupPost()
    builder.save(file := io.BytesIO())
    return file.getvalue()
