"""Standard JPEG at a continuous quality level, in fewer bytes than libjpeg's defaults need."""

import io
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageFile

from metalgo_compress.settings import Effort

_FREQUENCY = np.hypot(*np.mgrid[:8, :8]) / 4


def _shape(*, mean: float, base: float, rise: float, power: float) -> NDArray[np.float64]:
    """Relative steps that grow with spatial frequency, and a step of its own for the block's mean."""
    return np.where(_FREQUENCY, base + rise * _FREQUENCY**power, mean)


# Luma and chroma, fitted on photographs to a blend of SSIMULACRA2, MS-SSIM and PSNR so as to flatter no one
# measure. The trellis drops fine detail where it is not missed, so its tables can be flatter.
_ROUNDED_SHAPES = np.stack(
    [_shape(mean=1.36, base=1, rise=8.05, power=1.22), _shape(mean=1.29, base=1.58, rise=5.49, power=1.08)]
)
_TRELLIS_SHAPES = np.stack(
    [_shape(mean=1.66, base=0.9, rise=6.32, power=0.73), _shape(mean=1.7, base=1.92, rise=4.13, power=0.65)]
)
# What multiplies the shapes at each level, chosen to give about the score that libjpeg's quality does.
_LEVELS = [0, 10, 25, 50, 75, 90, 96, 97, 98, 99, 100]
_SCALES = [80, 21, 8.9, 4.6, 2.4, 1.05, 0.42, 0.3, 0.19, 0.11, 0.04]
# Each step rounds up at a threshold of its own, so that they change one at a time and size moves gently.
_THRESHOLDS = (np.arange(1, 129) * (5**0.5 - 1) / 2 % 1).reshape(2, 8, 8)


def encode(
    image: Image.Image,
    level: float,
    effort: Effort,
    *,
    subsample: bool = True,
    icc: bytes | None = None,
    exif: bytes | None = None,
    dpi: tuple[float, float] | None = None,
) -> bytes:
    """Encode an image in mode L or RGB, with no metadata but what is passed in.

    `level` runs from 0 to 100 like JPEG quality, but size follows its fractions too. `subsample` halves the
    resolution of colour (4:2:0). Effort "fast" is one baseline pass of libjpeg, "normal" adds trellis
    quantisation and progressive scans, and "max" has MozJPEG search for the best scans for the same pixels.

    >>> image = Image.radial_gradient("L")
    >>> len(encode(image, 50, "fast")) < len(encode(image, 82.5, "fast"))
    True
    """
    if image.mode not in ("L", "RGB"):
        raise ValueError(f"JPEG needs an image in mode L or RGB, got {image.mode}. Convert it first.")
    subsample = subsample and image.mode == "RGB"
    tables = _tables(level, _ROUNDED_SHAPES if effort == "fast" else _TRELLIS_SHAPES)
    if effort != "fast":
        from metalgo_compress.trellis import requantise  # loading numba takes longer than a fast encode

        image = requantise(image, tables, subsample=subsample)
    options = _options(tables, subsample, icc, exif, dpi)
    if effort == "max":
        baseline = _save(image, **options)
        del image  # makes room for MozJPEG's copy of the coefficients
        return _search_scans(baseline)
    return _optimised(image, progressive=effort == "normal", **options)


def encode_rgb(
    image: Image.Image,
    level: float,
    *,
    icc: bytes | None,
    exif: bytes | None,
    dpi: tuple[float, float] | None,
) -> bytes:
    """Encode red, green and blue as they are, in steps from 3 at level 0 to 1 at level 100.

    At the top of the usual range most of the error comes from rounding to luma and chroma, which this avoids.
    """
    table = np.array(3 ** (1 - level / 100) + _THRESHOLDS[:1], int)
    return _optimised(image, progressive=False, keep_rgb=True, **_options(table, False, icc, exif, dpi))


def _options(
    tables: NDArray[np.int_],
    subsample: bool,
    icc: bytes | None,
    exif: bytes | None,
    dpi: tuple[float, float] | None,
) -> dict[str, Any]:
    return {
        "qtables": tables.reshape(-1, 64).tolist(),
        "subsampling": "4:2:0" if subsample else "4:4:4",
        "icc_profile": icc,
        "exif": exif or b"",
        "dpi": dpi or (0, 0),
        "comment": b"",
    }


def _optimised(image: Image.Image, *, progressive: bool, **options: Any) -> bytes:
    # Such a file must fit in Pillow's buffer, whose usual two bytes a pixel the highest levels exceed.
    usual = ImageFile.MAXBLOCK
    ImageFile.MAXBLOCK += 5 * (image.width + 16) * (image.height + 16) + len(options["icc_profile"] or b"")
    try:
        return _save(image, optimize=True, progressive=progressive, **options)
    finally:
        ImageFile.MAXBLOCK = usual


def _tables(level: float, shapes: NDArray[np.float64]) -> NDArray[np.int_]:
    scale = np.exp(np.interp(level, _LEVELS, np.log(_SCALES)))
    return np.array(np.clip(scale * shapes + _THRESHOLDS, 1, 255), int)


def _save(image: Image.Image, **options: Any) -> bytes:
    file = io.BytesIO()
    image.save(file, "JPEG", **options)
    return file.getvalue()


def _search_scans(jpeg: bytes) -> bytes:
    from mozjpeg_lossless_optimization import COPY_MARKERS, optimize

    return bytes(optimize(jpeg, copy=COPY_MARKERS.ALL))
