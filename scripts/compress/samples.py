"""Make the compression samples: `python -m scripts.compress.samples`."""

from pathlib import Path

import numpy as np
from PIL import ExifTags, Image, ImageDraw, ImageFont
from skimage import data

FOLDER = Path(__file__).parents[2] / "sample_data" / "compress"
_ROTATE_CLOCKWISE = 6


def chart() -> Image.Image:
    """Flat colours and small text, as in a screenshot."""
    image = Image.new("RGB", (800, 480), "white")
    draw, font = ImageDraw.Draw(image), ImageFont.load_default(14)
    draw.rectangle((0, 0, 800, 44), "#0b6e75")
    draw.text((20, 14), "Photos taken each week (simulated)", "white", font)
    for week, count in enumerate(np.random.default_rng(0).integers(40, 360, 18).tolist()):
        left = 26 + 42 * week
        draw.rectangle((left, 440 - count, left + 30, 440), "#c2571a" if count > 280 else "#1f6fb2")
        draw.text((left + 15, 434 - count), str(count), "black", font, anchor="ms")
        draw.text((left + 15, 460), str(week + 1), "#5b6877", font, anchor="ms")
    return image


def badge() -> Image.Image:
    """A shaded disc on a transparent ground."""
    y, x = np.mgrid[-1:1:192j, -1:1:192j]
    channels = [(x + 1) / 2, (y + 1) / 2, np.full_like(x, 0.7), np.clip(20 * (0.95 - np.hypot(x, y)), 0, 1)]
    return Image.fromarray(np.rint(255 * np.dstack(channels)).astype(np.uint8))


def main() -> None:
    FOLDER.mkdir(exist_ok=True)
    Image.fromarray(data.astronaut()).save(FOLDER / "astronaut.jpg", quality=95)
    Image.fromarray(data.coffee()).save(FOLDER / "coffee.jpg", quality=95)
    sideways = Image.Exif()
    sideways[ExifTags.Base.Orientation] = _ROTATE_CLOCKWISE
    Image.fromarray(np.rot90(data.chelsea())).save(FOLDER / "cat.jpg", quality=95, exif=sideways)
    chart().save(FOLDER / "chart.png")
    badge().save(FOLDER / "badge.png")


if __name__ == "__main__":
    main()
