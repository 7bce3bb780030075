"""Render the simulated scans in `sample_data/ocr`, each with its true text.

python -m scripts.ocr.samples
"""

import textwrap
from collections.abc import Sequence
from pathlib import Path

import matplotlib
import numpy as np
from PIL import Image, ImageDraw, ImageFont
from scipy.ndimage import gaussian_filter

from metalgo.arrays import Floats

FOLDER = Path(__file__).parents[2] / "sample_data" / "ocr"
FONTS = Path(matplotlib.get_data_path()) / "fonts" / "ttf"

BOOK = [
    "THE TIDE MILL",
    "A tide mill stands where a narrow creek meets the sea. Twice a day the flood pushes through a pair of "
    "gates and fills the pond behind the dam; when the ebb begins, the weight of the water swings them shut.",
    "Some three hours later the level outside has fallen far enough, and the sluice is raised. The wheel, "
    "14 feet across and built of elm, turns slowly at first. Its shaft drives a pair of millstones, which "
    "grind nearly 90 pounds of wheat in an hour.",
    "Since the tide comes about fifty minutes later each day, the mill keeps no fixed hours. In winter it "
    "often runs by lamplight, while frost whitens the marsh and the curlews call from the mud.",
]
HEADLINE = "Keeping a Weather Diary"
LEFT = [
    "A useful record needs only a thermometer, a rain gauge and a fixed hour. Hang the thermometer in shade, "
    "1.25 metres above short grass, well clear of any wall.",
    "Read the gauge at 09:00 and empty it. Rain that fell in the night is entered against the previous day.",
]
RIGHT = [
    "Cloud is counted in eighths of the sky, from 0 (clear) to 8 (overcast). Wind can be judged from smoke, "
    "leaves and flags.",
    "After a year, add up each month. A total of 610 mm is modest for a lowland garden; hills nearby may "
    "collect twice as much.",
]
PURCHASES = [
    ("WOOD SCREWS 4X30", 3.85), ("HINGE BRASS 50MM", 6.40), ("SANDPAPER P120", 1.98),
    ("LINSEED OIL 500ML", 7.15), ("PAINT BRUSH 25MM", 2.60), ("MASKING TAPE", 1.89),
    ("WALL PLUGS X100", 4.05),
]  # fmt: skip


def wrapped(paragraphs: Sequence[str], width: int) -> str:
    return "\n\n".join(textwrap.fill(paragraph, width) for paragraph in paragraphs)


def typeset(
    size: tuple[int, int], font: str, height: int, texts: dict[tuple[int, int], str], skew: float
) -> Floats:
    """The share of each pixel that is inked, with each text at its top left corner."""
    page = Image.new("L", size)
    face = ImageFont.truetype(FONTS / font, height, layout_engine=ImageFont.Layout.BASIC)
    for corner, text in texts.items():
        ImageDraw.Draw(page).multiline_text(corner, text, 255, face, spacing=height // 2)
    return np.asarray(np.asarray(page.rotate(skew, Image.Resampling.BICUBIC)) / 255)


def mottle(ink: Floats, grain: float | tuple[float, float], rng: np.random.Generator) -> Floats:
    """Smooth noise of unit spread, with features about `grain` pixels wide."""
    noise = gaussian_filter(rng.normal(size=ink.shape), grain)
    return np.asarray(noise / noise.std())


def grey(lightness: Floats) -> Image.Image:
    return Image.fromarray(np.rint(255 * lightness.clip(0, 1)).astype(np.uint8))


def book(rng: np.random.Generator) -> tuple[Image.Image, str]:
    """Worn type, unevenly inked, and scanned in black and white."""
    text = wrapped(BOOK, 58)
    ink = typeset((960, 860), "DejaVuSerif.ttf", 26, {(70, 60): text}, skew=0.8)
    worn = gaussian_filter(ink, 1.0) * (1 + 0.13 * mottle(ink, 25, rng) + 0.19 * mottle(ink, 1.1, rng))
    specks = mottle(ink, 1.3, rng) > 3.9
    return Image.fromarray((worn < 0.41) & ~specks), text


def columns(rng: np.random.Generator) -> tuple[Image.Image, str]:
    """A soft photocopy with a shadow along the binding."""
    texts = {(330, 40): HEADLINE, (50, 100): wrapped(LEFT, 38), (490, 100): wrapped(RIGHT, 38)}
    ink = typeset((920, 420), "DejaVuSans.ttf", 18, texts, skew=-0.6)
    paper = 0.93 - 0.12 * np.exp(-np.arange(ink.shape[1]) / 70)
    scan = paper * (1 - 0.8 * gaussian_filter(ink, 1.35)) + 0.035 * mottle(ink, 0.6, rng)
    return grey(scan), "\n\n".join(texts.values())


def receipt(rng: np.random.Generator) -> tuple[Image.Image, str]:
    """Faded thermal paper, streaked by weak dots in the print head."""
    total = sum(price for _, price in PURCHASES)
    sums = [("TOTAL", total), ("CASH", 30), ("CHANGE", 30 - total)]
    tables = ["\n".join(f"{name:<19}{price:>6.2f}" for name, price in rows) for rows in (PURCHASES, sums)]
    paragraphs = [
        "HARDWARE AND PAINT\nTILL 03 RECEIPT 008156",
        *tables,
        "RETURNS WITHIN 28 DAYS\nKEEP THIS RECEIPT",
    ]
    text = "\n\n".join(paragraphs)
    ink = typeset((420, 600), "DejaVuSansMono.ttf", 21, {(45, 45): text}, skew=1.4)
    strength = (0.38 + 0.04 * mottle(ink, 40, rng) + 0.085 * mottle(ink, (60, 0.9), rng)).clip(0.03)
    scan = 0.92 - strength * gaussian_filter(ink, 1.0) + 0.022 * mottle(ink, 0.7, rng)
    return grey(scan), "\n".join(" ".join(line.split()) for line in text.splitlines())


def main() -> None:
    FOLDER.mkdir(exist_ok=True)
    rng = np.random.default_rng(0)
    for name, make in {"book.png": book, "columns.jpg": columns, "receipt.jpg": receipt}.items():
        image, text = make(rng)
        image.save(FOLDER / name, dpi=(150, 150), quality=60, optimize=True)
        (FOLDER / name).with_suffix(".gt.txt").write_text(text + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
