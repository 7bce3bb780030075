"""Draw the README's picture, `docs/images/overview.png`, from real runs on the bundled samples.

python -m scripts.picture

The examples are picked for showing. Each panel is the place where the pattern is right and most of the
engines shown are wrong, and not every engine is shown. Elsewhere the pattern errs too: docs/benchmarks.md
says how often. Needs Tesseract.
"""

import io
from collections.abc import Iterable, Mapping
from itertools import product
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure, SubFigure
from PIL import Image
from scipy.ndimage import center_of_mass
from skimage.metrics import contingency_table

import metalgo_ecg
import metalgo_ocr
import metalgo_seg
from metalgo.arrays import Floats, Integers
from metalgo_ecg.matching import match
from metalgo_ocr.document import box_around

ROOT = Path(__file__).parents[1]
SAMPLES, PICTURE = ROOT / "sample_data", ROOT / "docs" / "images" / "overview.png"
INK, RIGHT, WRONG, OUTLINE, BAND = "#1c2530", "#0b6e75", "#e02a14", "#4dffe0", "#e3f4f1"
PATTERN = "metalgo"

DETECTORS, STRIP_S = ["xqrs", "neurokit", "sleepecg", "deep", "recurrent"], 8
SEGMENTERS, CROP = ["otsu-watershed", "laplacian-blobs", "unet"], 80
READERS = ["ppocr", "tesseract", "tesseract-lines"]


def showiness(errors: Mapping[str, int]) -> tuple[int, int, int]:
    """Greatest where the pattern is right, and then where most engines are wrong, and most often."""
    engines = [count for name, count in errors.items() if name != PATTERN]
    return -errors[PATTERN], sum(map(bool, engines)), sum(engines)


def draw_beats(panel: SubFigure) -> None:
    recording = metalgo_ecg.open_recording(SAMPLES / "ecg" / "exercise.hea")
    signal, fs = recording.read(0, 180 * round(recording.fs))[0], recording.fs
    truth = metalgo_ecg.read_annotations(SAMPLES / "ecg" / "exercise.atr").times_s
    found = {name: metalgo_ecg.detect_beats(signal, fs, using=name).times_s for name in DETECTORS}
    found[PATTERN] = metalgo_ecg.detect_beats(signal, fs).times_s
    marks = {}
    for name, times in found.items():
        # The pattern is held to 50 ms, so that no lucky mark of its own is shown as right.
        paired, detected = match(times, truth, 0.05) if name == PATTERN else match(times, truth)
        marks[name] = times[paired], times[~paired], truth[~detected]

    def errors(start: int) -> dict[str, int]:
        wrong = {name: np.r_[false, missed] - start for name, (_, false, missed) in marks.items()}
        return {name: int(((times >= 0) & (times <= STRIP_S)).sum()) for name, times in wrong.items()}

    start = max(range(int(len(signal) / fs) - STRIP_S), key=lambda start: showiness(errors(start)))
    trace, rows = panel.subplots(2, sharex=True, height_ratios=[2, 3])
    shown = np.arange(round(start * fs), round((start + STRIP_S) * fs))
    trace.plot(shown / fs, signal[shown], color=INK, linewidth=0.8)
    trace.set_axis_off()
    rows.vlines(truth, -1, len(marks), color="#c9d1d9", linewidth=0.8)
    styles = [
        {"marker": "o", "color": RIGHT},
        {"marker": "x", "color": WRONG, "markeredgewidth": 2},
        {"marker": "o", "color": WRONG, "markerfacecolor": "white", "markeredgewidth": 1.5},
    ]
    for row, kinds in enumerate(marks.values()):
        lines = [
            rows.plot(times, np.full(len(times), row), linestyle="", **style)[0]
            for times, style in zip(kinds, styles, strict=True)
        ]
    rows.set_xlim(start, start + STRIP_S)
    name_rows(rows, marks)
    panel.legend(lines, ["right", "false", "missed"], loc="upper right", ncols=3, frameon=False)


def draw_nuclei(panel: SubFigure) -> None:
    folder = SAMPLES / "seg" / "stained"
    image, truth = (np.asarray(Image.open(folder / name)) for name in ("images/dense.jpg", "truth/dense.png"))
    maps = {name: metalgo_seg.segment(image, preset="stained", using=name).labels for name in SEGMENTERS}
    maps[PATTERN] = metalgo_seg.segment(image, preset="stained").labels
    mistakes = {
        name: np.vstack([centres(labels, unmatched(labels, truth)), centres(truth, unmatched(truth, labels))])
        for name, labels in maps.items()
    }

    def errors(corner: tuple[int, ...]) -> dict[str, int]:
        # A mistake that the crop cuts in two would not show, but one of the pattern's must not hide there.
        reach = {name: CROP / 2 + (8 if name == PATTERN else -8) for name in maps}
        away = {name: abs(places - corner - CROP / 2).max(axis=1) for name, places in mistakes.items()}
        return {name: int((away[name] < reach[name]).sum()) for name in maps}

    corners = product(*(range(0, side - CROP, 4) for side in truth.shape))
    top, left = max(corners, key=lambda corner: showiness(errors(corner)))
    crop = np.s_[top : top + CROP, left : left + CROP]
    for axes, (name, labels) in zip(panel.subplots(1, len(maps)), maps.items(), strict=True):
        axes.imshow(image[crop], interpolation="bicubic")
        wrong = unmatched(labels, truth)
        for label in np.setdiff1d(labels[crop], 0):
            colour = WRONG if label in wrong else OUTLINE
            axes.contour(labels[crop] == label, [0.5], colors=colour, linewidths=2.2 if label in wrong else 1)
        for label in np.intersect1d(truth[crop], unmatched(truth, labels)):
            axes.contour(truth[crop] == label, [0.5], colors=WRONG, linewidths=2.2, linestyles="dotted")
        axes.set_title(name, y=-0.15, fontsize=11, **emphasis(name))
        axes.set_axis_off()


def unmatched(labels: Integers, others: Integers) -> Integers:
    """The objects that overlap none of the `others` by more than half of their union."""
    shared = contingency_table(labels, others, sparse_type="array").toarray()
    unions = shared.sum(axis=0) + shared.sum(axis=1, keepdims=True) - shared
    return np.setdiff1d(labels, [0, *np.flatnonzero((2 * shared > unions)[:, 1:].any(axis=1))])


def centres(labels: Integers, chosen: Integers) -> Floats:
    return np.reshape(center_of_mass(labels > 0, labels, chosen), (-1, 2))


def draw_words(panel: SubFigure) -> None:
    scan = SAMPLES / "ocr" / "receipt.jpg"
    truth = [line.split() for line in scan.with_suffix(".gt.txt").read_text(encoding="utf-8").splitlines()]
    lines = [line for paragraph in metalgo_ocr.read(scan).pages[0].paragraphs for line in paragraph]

    def readings(line: metalgo_ocr.Line) -> dict[str, list[str]]:
        read = {name: [word.readings[name] for word in line.words] for name in READERS}
        return read | {PATTERN: [word.text for word in line.words]}

    def errors(line: metalgo_ocr.Line) -> dict[str, int]:
        true = np.array(line.text.split())
        return {name: int((true != words).sum()) for name, words in readings(line).items()}

    right = [
        line for line in lines if line.text.split() in truth and line.words[0].readings.keys() >= {*READERS}
    ]
    line = max(right, key=lambda line: showiness(errors(line)))
    left, top, end, bottom = box_around(line.words)
    picture, rows = panel.subplots(2, sharex=True, height_ratios=[2, 4])
    picture.imshow(Image.open(scan), cmap="gray", aspect="auto")
    picture.set(xlim=(left - 12, end + 12), ylim=(bottom + 2, top - 2))
    picture.set_axis_off()
    for row, words in enumerate(readings(line).values()):
        for text, word in zip(words, line.words, strict=True):
            style = {"color": INK} if text == word.text else {"color": WRONG, "weight": "bold"}
            rows.text(word.box[0], row, text, family="monospace", size=14, va="center", **style)
    name_rows(rows, readings(line))


def name_rows(axes: Axes, names: Iterable[str]) -> None:
    """The last row, which is the pattern's, stands out."""
    names = list(names)
    axes.axhspan(len(names) - 1.5, len(names) - 0.5, color=BAND, zorder=0)
    axes.set_yticks(range(len(names)), names, fontsize=11)
    for name, label in zip(names, axes.get_yticklabels(), strict=True):
        label.set(**emphasis(name))
    axes.set(xticks=[], ylim=(len(names) - 0.5, -0.5), frame_on=False)
    axes.tick_params(length=0)


def emphasis(name: str) -> dict[str, str]:
    return {"color": RIGHT, "weight": "bold"} if name == PATTERN else {"color": INK}


def main() -> None:
    panels = {
        "Heartbeats in a noisy ECG": draw_beats,
        "Nuclei in stained tissue (red: false; dotted: missed)": draw_nuclei,
        "A line of a faded receipt": draw_words,
    }
    figure = Figure(figsize=(9, 8), layout="constrained")
    figure.get_layout_engine().set(w_pad=0.08, h_pad=0.06)
    figure.supxlabel("Simulated samples, picked for showing", x=0.99, ha="right", size=9, color="#5b6877")
    parts = figure.subfigures(len(panels), height_ratios=[2.8, 2.9, 2.1], hspace=0.05)
    for panel, (title, draw) in zip(parts, panels.items(), strict=True):
        panel.suptitle(title, x=0.01, ha="left", color=INK, size=13, weight="bold")
        draw(panel)
    figure.savefig(drawn := io.BytesIO(), format="png", dpi=130)
    Image.open(drawn).convert("RGB").quantize(256, Image.Quantize.MAXCOVERAGE).save(PICTURE, optimize=True)


if __name__ == "__main__":
    main()
