"""How much there is in a small and in a large input."""

from typing import NamedTuple


class Size(NamedTuple):
    ecg_seconds: int  # of one lead at 250 Hz
    tiles: int  # along each side of an image to segment or a map to fuse; a tile has 208 × 256 pixels
    photo_tiles: int
    photo_bytes: int  # the budget, at about one bit a pixel
    lines: int  # on a page to read
    words: int  # in each text to fuse
    labelled: int  # minutes of ECG, tiles or three-line pages to compare and fit on; people to enroll
    labelled_rows: int
    new_rows: int
    stream_rows: int


SIZES = {
    "small": Size(60, 1, 2, 25_000, 3, 200, 3, 200, 1, 400),
    "large": Size(1800, 4, 12, 1_000_000, 40, 10_000, 9, 2000, 10_000, 4000),
}
