"""The report on a packed set: sizes, scores, every try, and crops of the images that lost most."""

import heapq
import io
from collections.abc import Mapping
from statistics import fmean

from PIL import Image

from metalgo_compress import summary
from metalgo_compress.fidelity import before_and_after, greatest_difference
from metalgo_compress.packing import Packed
from metalgo_compress.plan import Planned
from metalgo_compress.sizes import format_size
from metalgo_kit.report import Block, Details, Gallery, KeyFigures, Paragraph, Picture, Section
from metalgo_kit.tables import Table

_MOST_CROPS, _CROP_SIDE, _MOST_ROWS_OPEN = 6, 320, 30
_STEPS = {
    "original": "the originals as they are",
    "lossless": "lossless coding",
    "lossy": "lossy coding",
    "resized": "smaller dimensions",
}


def report_blocks(packed: Packed) -> list[Block]:
    """Call this while the set is still staged."""
    failures = [Paragraph(f"{path}: {cause}", warning=True) for path, cause in packed.plan.failures.items()]
    remarks = [Paragraph(f"{summary.outcome(packed)}. {summary.left_out(packed)}."), *failures]
    if not packed.images:
        return [*remarks]
    is_short = len(packed.images) <= _MOST_ROWS_OPEN
    return [
        _key_figures(packed),
        *remarks,
        Paragraph(
            "Scores are SSIMULACRA2 at each image's final size: "
            "100 is identical, 90 looks the same, 70 is high quality, 50 medium and 30 low."
        ),
        Details("Sizes and scores", [summary.image_table(packed)], open=is_short),
        *_crops(packed.images),
        Section(
            "Tries",
            [_stages(packed), Details("Every try at each image", [_tries(packed.images)])],
        ),
    ]


def _key_figures(packed: Packed) -> KeyFigures:
    scores, name = [image.chosen.score for image in packed.plan.images], summary.score_name(packed)
    return KeyFigures(
        {
            "before": format_size(sum(image.size for image in packed.plan.images)),
            "after": format_size(packed.plan.size),
            f"limit{packed.goal.terms}": format_size(packed.goal.limit),
            f"mean {name}": f"{fmean(scores):.1f}",
            f"worst {name}": f"{min(scores):.1f}",
        }
    )


def _stages(packed: Packed) -> Table:
    stages = packed.plan.stages
    rows = [
        (
            _STEPS[stage.step],
            stage.size,
            "fits" if stage.accepted else "too large" if stage.size else "ruled out",
        )
        for stage in stages
    ]
    accepted = {index for index, stage in enumerate(stages) if stage.accepted}
    return Table(["try", "bytes", "outcome"], rows, "The whole set", {"bytes": ","}, accepted)


def _tries(images: Mapping[str, Planned]) -> Table:
    tries = [(name, tried, image.chosen) for name, image in images.items() for tried in image.attempts]
    return Table(
        ["output", "try", "codec", "level", "pixels", "bytes", "score"],
        [
            (name, t.step, t.codec, t.level, summary.dimensions(t.dimensions), t.size, t.score)
            for name, t, _ in tries
        ],
        "In order, with the chosen one marked",
        {"bytes": ",", "score": ".1f"},
        {index for index, (_, tried, chosen) in enumerate(tries) if tried == chosen},
    )


def _crops(images: Mapping[str, Planned]) -> list[Block]:
    scores = {
        name: image.chosen.score if image.chosen.viewed is None else image.chosen.viewed
        for name, image in images.items()
        if image.chosen.step in ("lossy", "resized")
    }
    worst = heapq.nsmallest(_MOST_CROPS, scores, key=scores.__getitem__)
    if not worst:
        return []
    note = Paragraph("The images that lost most, worst first, cropped to where the difference is greatest.")
    return [Section("Before and after", [note, *(Section(name, [_pair(images[name])]) for name in worst)])]


def _pair(image: Planned) -> Gallery:
    before, after = before_and_after(image)
    box = greatest_difference(before, after, _CROP_SIDE)
    enlarged = ", enlarged to match" if summary.resizing(image) else ""
    result = f"After: {format_size(image.chosen.size)}, score {image.chosen.score:.0f}{enlarged}"
    return Gallery(
        [_figure(before.crop(box), f"Before: {format_size(image.size)}"), _figure(after.crop(box), result)]
    )


def _figure(crop: Image.Image, caption: str) -> Picture:
    buffer = io.BytesIO()
    crop.save(buffer, "PNG")
    return Picture(buffer.getvalue(), caption)
