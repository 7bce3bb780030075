"""Rate-distortion quantisation for an encoder that only knows how to round.

libjpeg rounds every DCT coefficient to the nearest step. Rounding towards zero often saves more bits than it
costs in error, so we choose the values here (Crouse and Ramchandran's trellis) and nudge the pixels just far
enough for libjpeg's rounding to arrive at them.
"""

from typing import cast

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from metalgo.compiled import vectorised

Floats = NDArray[np.float32]
Integers = NDArray[np.int32]

_YCBCR = np.array(
    [[0.299, 0.587, 0.114, 0], [-0.168736, -0.331264, 0.5, 128], [0.5, -0.418688, -0.081312, 128]]
)
_U, _V = np.mgrid[:8, :8]
_DCT = (np.cos((2 * _V + 1) * _U * np.pi / 16) * np.where(_U, 0.5, 0.125**0.5)).astype(np.float32)
_INVERSE_DCT = _DCT.T.copy()
_ZIGZAG = np.lexsort((np.where((_U + _V) % 2, _U, _V).ravel(), (_U + _V).ravel()))

# A typical Huffman code, as the bits for a run of zeros and then a value of a given bit length. A code
# fitted to each image would make the size of the file jump between levels.
_RUN, _LENGTH = np.mgrid[:64, :13]
_BITS = _LENGTH + np.minimum(1.4 + 0.6 * _LENGTH + (0.9 + 0.7 * _LENGTH) * np.log2(1 + _RUN), 16)
_LOOK_BACK = 8  # values that may precede another; dropping more than this in a row hardly ever pays

# The squared error, in steps, that a bit is worth in a block of middling contrast and brightness.
_PRICE = 0.095
# An error of one step matters more at high frequencies, where the steps are larger.
_ERROR_WEIGHTS = ((1 + np.hypot(_U, _V)) ** 0.46).ravel()[_ZIGZAG].astype(np.float32)
# Decoders blur halved chroma as they enlarge it, so it is sharpened beforehand.
_SHARPENED = (1 + 0.45 * (np.sin(_U * np.pi / 16) ** 2 + np.sin(_V * np.pi / 16) ** 2)).astype(np.float32)
_UNCHANGED = np.ones((8, 8), np.float32)

_STRIP_PIXELS = 1_000_000


def requantise(image: Image.Image, tables: NDArray[np.int_], *, subsample: bool) -> Image.Image:
    """Turn an L or RGB image into L or YCbCr pixels that libjpeg will code cheaply.

    `tables` holds the 8 × 8 steps for luma and for chroma; the encoder must get the same ones.
    """
    result = Image.new("L" if image.mode == "L" else "YCbCr", image.size)
    luma_steps, chroma_steps = tables.reshape(2, 64).astype(np.float32)
    height = (_STRIP_PIXELS // image.width // 16 + 1) * 16
    for top in range(0, image.height, height):
        strip = np.asarray(image.crop((0, top, image.width, min(top + height, image.height))))
        padded = cv2.copyMakeBorder(strip, 0, -len(strip) % 16, 0, -image.width % 16, cv2.BORDER_REPLICATE)
        pixels = padded.astype(np.float32)
        luma, *chroma = cv2.split(pixels if image.mode == "L" else cv2.transform(pixels, _YCBCR))
        planes = [_nudge(cast(Floats, luma), luma_steps, _UNCHANGED, is_luma=True)]
        planes += [_nudge_chroma(cast(Floats, plane), chroma_steps, subsample) for plane in chroma]
        result.paste(Image.merge(result.mode, [Image.fromarray(plane) for plane in planes]), (0, top))
    return result


def _nudge_chroma(plane: Floats, steps: Floats, subsample: bool) -> NDArray[np.uint8]:
    if not subsample:
        return _nudge(plane, steps, _UNCHANGED, is_luma=False)
    halved = cv2.resize(plane, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    nudged = _nudge(cast(Floats, halved), steps, _SHARPENED, is_luma=False)
    # libjpeg averages squares of four, which gives these very values back.
    return cast(NDArray[np.uint8], cv2.resize(nudged, None, fx=2, fy=2, interpolation=cv2.INTER_NEAREST))


@vectorised
def _nudge(plane: Floats, steps: Floats, gain: Floats, is_luma: bool) -> NDArray[np.uint8]:
    """Scale each block's coefficients by `gain`, then move them to where they round as the trellis chose."""
    nudged = np.empty(plane.shape, np.uint8)
    block, scratch = np.empty((8, 8), np.float32), np.empty((8, 8), np.float32)
    coefficients = block.reshape(64)
    wanted, chosen = np.empty(64, np.float32), np.empty(64, np.int32)
    costs, links = np.empty(64, np.float32), np.empty((3, 64), np.int32)
    for top in range(0, plane.shape[0], 8):
        for left in range(0, plane.shape[1], 8):
            for y in range(8):
                for x in range(8):
                    block[y, x] = plane[top + y, left + x]
            _transform(block, _DCT, scratch)
            block *= gain
            for k, at in enumerate(_ZIGZAG):
                wanted[k] = abs(coefficients[at]) / steps[at]
            _choose(wanted, _price(coefficients, is_luma), chosen, costs, links)
            for k in range(1, 64):
                at = _ZIGZAG[k]
                # Rounding the pixels moves a coefficient by up to about 1, so finer steps cannot be steered.
                slack = steps[at] / 2 - 1
                if slack >= 0:
                    centre = np.copysign(chosen[k] * steps[at], coefficients[at])
                    coefficients[at] = min(max(coefficients[at], centre - slack), centre + slack)
            _transform(block, _INVERSE_DCT, scratch)
            for y in range(8):
                for x in range(8):
                    nudged[top + y, left + x] = min(max(block[y, x] + 0.5, 0), 255)
    return nudged


@vectorised
def _price(coefficients: Floats, is_luma: bool) -> float:
    """The error that a bit is worth in this block: texture and brightness both hide errors."""
    variance = 0.0
    for k in range(1, 64):
        variance += coefficients[k] ** 2 / 63
    brightness = (coefficients[0] / 8 + 30) / 140 if is_luma else 1.0
    return float(_PRICE * np.sqrt((variance + 10) / 100) * brightness**0.35)


@vectorised
def _transform(block: Floats, basis: Floats, scratch: Floats) -> None:
    """Replace `block` by basis @ block @ basis.T."""
    for source, target in ((block, scratch), (scratch, block)):
        for u in range(8):
            for y in range(8):
                total = np.float32(0)
                for x in range(8):
                    total += basis[u, x] * source[y, x]
                target[u, y] = total


@vectorised
def _choose(wanted: Floats, price: float, chosen: Integers, costs: Floats, links: Integers) -> None:
    """Fill `chosen[1:]` with the whole numbers of least weighted squared error from `wanted` + price × bits.

    Both are magnitudes in steps, in zigzag order. Each coefficient that could be non-zero is a node, which
    keeps the cheapest way to end the block with it. `costs` and `links` are working space.
    """
    position, value, previous = links[0], links[1], links[2]
    position[0], costs[0] = 0, 0
    nodes, last = 1, 0
    for k in range(1, 64):
        chosen[k] = 0
        nearest = int(wanted[k] + 0.5)
        if not nearest:
            continue
        position[nodes], costs[nodes] = k, 1e30
        for candidate in range(max(nearest - 1, 1), nearest + 1):
            error = candidate * (candidate - 2 * wanted[k]) * _ERROR_WEIGHTS[k]  # relative to a zero
            length = 1
            while candidate >> length:
                length += 1
            for node in range(max(0, nodes - _LOOK_BACK), nodes):
                cost = costs[node] + error + price * _BITS[k - position[node] - 1, length]
                if cost < costs[nodes]:
                    costs[nodes], value[nodes], previous[nodes] = cost, candidate, node
        if costs[nodes] < costs[last]:
            last = nodes
        nodes += 1
    while last:
        chosen[position[last]] = value[last]
        last = previous[last]
