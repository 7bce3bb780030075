"""Reports: single offline HTML files, built from plain blocks."""

from metalgo_kit.report.blocks import (
    Bar,
    Bars,
    Block,
    Details,
    Gallery,
    KeyFigures,
    Paragraph,
    Picture,
    Section,
)
from metalgo_kit.report.page import render_blocks, write_report

__all__ = [
    "Bar",
    "Bars",
    "Block",
    "Details",
    "Gallery",
    "KeyFigures",
    "Paragraph",
    "Picture",
    "Section",
    "render_blocks",
    "write_report",
]
