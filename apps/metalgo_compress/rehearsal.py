"""Finding the level at which a large JPEG has a given size, for a fraction of the cost of encoding it."""

import math
from dataclasses import replace

import numpy as np
from PIL import Image

from metalgo_compress.codecs import JPEG, JPEG_444, Codec
from metalgo_compress.picture import Picture

_BAND = 16  # rows that JPEG codes together, at the same cost wherever they stand
_BANDS = 24
_TRIES, _CLOSE = 4, 0.003
_GROWTH = 0.025  # of the log size with each level, until two tries show better
_START_OF_SCAN = b"\xff\xda"


def can_rehearse(codec: Codec | None, height: float) -> bool:
    return codec in (JPEG, JPEG_444) and height >= 3 * _BANDS * _BAND


def rehearse(picture: Picture, codec: Codec, level: float, size: float) -> float:
    """A secant search from `level`, on evenly spaced bands of the picture at `fast` effort."""
    frame = picture.frames[0]
    bands = Image.new(frame.mode, (frame.width, _BANDS * _BAND))
    for place in range(_BANDS):
        top = int((place + 0.5) * (frame.height // _BAND) / _BANDS) * _BAND
        bands.paste(frame.crop((0, top, frame.width, top + _BAND)), (0, place * _BAND))
    sample, tried = replace(picture, frames=(bands,), source=None), dict[float, float]()
    for _ in range(_TRIES):
        data = codec.encode(sample, level, "fast")
        head = data.rindex(_START_OF_SCAN)
        miss = math.log((head + (len(data) - head) * frame.height / bands.height) / size)
        growth = next(((miss - tried[last]) / (level - last) for last in reversed(tried)), _GROWTH)
        tried[level] = miss
        level = round(float(np.clip(level - miss / max(growth, _GROWTH / 5), 0, 100)), 2)
        if abs(miss) < _CLOSE or level in tried:
            break
    return min(tried, key=lambda each: abs(tried[each]))
