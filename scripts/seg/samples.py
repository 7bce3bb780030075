"""Make the bundled segmentation samples: `python -m scripts.seg.samples`. No specimen is behind them."""

import numpy as np
from numpy.random import Generator
from PIL import Image
from scipy import ndimage
from scripts.public_data import ROOT
from skimage import data, measure

from metalgo.arrays import Floats
from metalgo_seg.io import Geometry, write_map
from metalgo_seg.io.tiff import write_tiff
from metalgo_seg.scene import LabelMap

FOLDER, SHAPE = ROOT / "sample_data" / "seg", (208, 256)
ROWS, COLUMNS = np.indices(SHAPE)
HAEMATOXYLIN, EOSIN = np.array([0.65, 0.70, 0.29]), np.array([0.07, 0.99, 0.11])  # optical density in RGB
SKY, HILLS, WATER, GRASS = (0.55, 0.72, 0.93), (0.33, 0.42, 0.45), (0.2, 0.4, 0.55), (0.36, 0.52, 0.22)
STONE, BRICK, CLAY, SAND = (0.58, 0.55, 0.5), (0.66, 0.36, 0.27), (0.85, 0.5, 0.2), (0.82, 0.72, 0.52)


def grain(scale: float | tuple[float, float], rng: Generator) -> Floats:
    """Smooth noise with a standard deviation of 1, whose features are about `scale` pixels across."""
    field = ndimage.gaussian_filter(rng.standard_normal(SHAPE), scale)
    return np.asarray((field - field.mean()) / field.std())


def nuclei(count: int, radius: float, rng: Generator) -> LabelMap:
    """Uneven ellipses, many of them in clumps. Where two overlap, each pixel goes to the nearer."""
    centres: list[Floats] = []
    while len(centres) < count:
        centre: Floats = rng.uniform((0, 0), SHAPE)
        if centres and rng.random() < 0.45:
            direction = rng.normal(size=2)
            centre = centres[-1] + 1.9 * radius * direction / np.linalg.norm(direction)
        apart = all(np.linalg.norm(centre - other) > 1.8 * radius for other in centres)
        if apart and (centre >= 0).all() and (centre < SHAPE).all():
            centres.append(centre)
    rows, columns = (
        ROWS + 0.06 * radius * grain(radius / 2, rng),
        COLUMNS + 0.06 * radius * grain(radius / 2, rng),
    )
    distances = [np.ones(SHAPE)]  # the background is nearest from a nucleus's rim outwards
    for row, column in centres:
        offsets = (columns - column + 1j * (rows - row)) * np.exp(1j * rng.uniform(0, np.pi))
        size, stretch = radius * rng.uniform(0.8, 1.2), rng.uniform(1.03, 1.3)
        distances.append(np.hypot(offsets.real / stretch, offsets.imag * stretch) / size)
    return np.asarray(np.argmin(distances, axis=0))


def chromatin(labels: LabelMap, rng: Generator) -> Floats:
    """The amount of DNA in each pixel: it differs between nuclei, is mottled, and thins towards a rim."""
    inner = ndimage.minimum_filter(labels, 3) == ndimage.maximum_filter(labels, 3)
    dome = 1 - 0.5 * np.exp(-ndimage.distance_transform_edt(inner) / 2)
    amount = rng.uniform(0.5, 1, labels.max() + 1)[labels] * (labels > 0)
    return np.asarray(amount * dome * (1 + 0.12 * grain(1, rng) + 0.1 * grain(2.5, rng)))


def fluorescence(labels: LabelMap, photons: float, rng: Generator) -> Floats:
    """Photon counts, about `photons` in a bright nucleus, with blur, haze and uneven light."""
    dye = chromatin(labels, rng)
    light = 1 - 0.5 * (np.hypot(ROWS - rng.uniform(0, 200), COLUMNS - rng.uniform(0, 250)) / 250) ** 2
    glow = ndimage.gaussian_filter(dye, 1) + 0.25 * ndimage.gaussian_filter(dye, 9) + 0.08
    return np.asarray(rng.poisson(photons * glow * light), float)


def stained(labels: LabelMap, eosin: float, rng: Generator) -> Floats:
    """Light through a section: haematoxylin in the nuclei, and eosin in fibrous tissue with gaps."""
    near_nucleus = ndimage.gaussian_filter((labels > 0) * 1.0, 5)
    tissue = np.clip(2 * grain(12, rng) + 2 + 8 * near_nucleus, 0, 1)
    fibres = tissue * (1 + 0.2 * grain((1, 4), rng) + 0.15 * grain(6, rng))
    density = np.multiply.outer(1.9 * chromatin(labels, rng) + 0.16 * fibres, HAEMATOXYLIN)
    density += np.multiply.outer(eosin * fibres * np.where(labels > 0, 0.6, 1), EOSIN)
    return photographed(0.95 * np.exp(-density), rng)


def landscape(bands: list[tuple[float, float, float]], wall: bool, rng: Generator) -> tuple[Floats, LabelMap]:
    """Bands of ground under a sky, with a brick wall or none, and two shaded boulders in front."""
    labels = np.ones(SHAPE, int)
    for top in np.linspace(0, SHAPE[0], len(bands) + 1)[1:-1]:
        labels[top + 9 * grain(22, rng)[0] + grain(3, rng)[0] < ROWS] = labels.max() + 1
    colours = [*bands]
    if wall:
        left = rng.integers(20, 140)
        labels[60:155, left : left + 95] = labels.max() + 1
        colours.append(BRICK)
    shade = 1 + 0.04 * grain(30, rng) + 0.25 * (labels == 1) * ROWS / 60
    for colour, column in ((CLAY, rng.uniform(40, 90)), (STONE, rng.uniform(160, 220))):
        across, down = (COLUMNS - column) / rng.uniform(26, 36), (ROWS - rng.uniform(135, 165)) / 25
        boulder = np.hypot(across, down) + 0.06 * grain(8, rng) < 1
        labels[boulder], shade[boulder] = labels.max() + 1, (1 - 0.15 * (across + down))[boulder]
        colours.append(colour)

    photos = {GRASS: data.grass(), STONE: data.gravel(), BRICK: data.brick().T}
    textures = {colour: photo[::2, ::2][: SHAPE[0]] / photo.mean() - 1 for colour, photo in photos.items()}
    textures |= {SKY: 0.02 * grain((6, 20), rng), WATER: 0.15 * grain((0.7, 5), rng)}
    picture = np.zeros((*SHAPE, 3))
    for label, surface in enumerate(colours, start=1):
        texture = textures.get(surface, 0.1 * grain(1.2, rng))
        picture[labels == label] = np.outer((shade * (1 + 0.7 * texture))[labels == label], surface)
    return photographed(picture, rng), measure.label(labels, connectivity=1)


def photographed(colours: Floats, rng: Generator) -> Floats:
    """Colours from 0 to 1 as a camera records them: a little blurred and noisy, from 0 to 255."""
    return np.asarray(255 * ndimage.gaussian_filter(colours, (0.6, 0.6, 0)) + rng.normal(0, 2, colours.shape))


def save(preset: str, name: str, pixels: Floats, labels: LabelMap) -> None:
    path = FOLDER / preset / "images" / name
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.suffix == ".tif":
        write_tiff(path, pixels.astype(np.uint16), Geometry((0.65, 0.65), "um"))
    else:
        Image.fromarray(pixels.clip(0, 255).astype(np.uint8)).save(path, quality=92, optimize=True)
    write_map(FOLDER / preset / "truth" / f"{path.stem}.png", labels)


def main() -> None:
    rng = np.random.default_rng(0)
    for name, count, radius, photons in [
        ("clumps.png", 45, 10, 150), ("crowded.png", 120, 6.5, 90), ("dim_16_bit.tif", 26, 13, 400),
    ]:  # fmt: skip
        labels = nuclei(count, radius, rng)
        save("nuclei", name, fluorescence(labels, photons, rng), labels)
    for name, count, radius, eosin in [
        ("dense.jpg", 100, 6.5, 0.4), ("pale.jpg", 40, 9, 0.22), ("stroma.jpg", 50, 7.5, 0.6),
    ]:  # fmt: skip
        labels = nuclei(count, radius, rng)
        save("stained", name, stained(labels, eosin, rng), labels)
    save("regions", "garden.jpg", *landscape([SKY, HILLS, GRASS], True, rng))
    save("regions", "shore.jpg", *landscape([SKY, HILLS, WATER, SAND], False, rng))
    save("regions", "yard.jpg", *landscape([SKY, GRASS, SAND], True, rng))


if __name__ == "__main__":
    main()
