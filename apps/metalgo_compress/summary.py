"""A packed set in words and figures, for the terminal, for programs and for the report."""

from pathlib import Path

from metalgo_compress.intake import file_size
from metalgo_compress.packing import Destination, Packed
from metalgo_compress.plan import Planned
from metalgo_compress.results import Try
from metalgo_compress.sizes import format_size
from metalgo_kit.tables import Table

_MOST_NAMED = 3


def dimensions(size: tuple[int, int]) -> str:
    return "{}×{}".format(*size)


def resizing(image: Planned) -> str:
    """How the image was resized, or nothing if it was not."""
    before, after = image.dimensions, image.chosen.dimensions
    return f"resized from {dimensions(before)} to {dimensions(after)}" if before != after else ""


def score_name(packed: Packed) -> str:
    return "estimated score" if packed.settings.effort == "fast" else "score"


def image_table(packed: Packed) -> Table:
    columns = ["output", "bytes before", "bytes after", score_name(packed), "pixels", "how"]
    rows = [
        (
            name,
            image.size,
            image.chosen.size,
            image.chosen.score,
            dimensions(image.chosen.dimensions),
            _how(image),
        )
        for name, image in packed.images.items()
    ]
    return Table(columns, rows, formats={"bytes before": ",", "bytes after": ",", score_name(packed): ".1f"})


def outcome(packed: Packed) -> str:
    images, goal = packed.plan.images, packed.goal
    resized = sum(bool(resizing(image)) for image in images)
    return (
        f"{_counted(len(images), 'image')}, from {format_size(sum(image.size for image in images))} "
        f"to {format_size(packed.plan.size)}, {resized or 'none'} resized: "
        f"{'up to ' * goal.each}{packed.charge / goal.limit:.1%} of {format_size(goal.limit)}{goal.terms}"
    )


def left_out(packed: Packed) -> str:
    """The files that are not in the set: those that failed, and those that are no images."""
    sizes = {path: file_size(path) for path in packed.plan.failures} | dict(packed.intake.left_out)
    if not sizes:
        return "0 files left out (0 B)"
    largest = sorted(sizes, key=lambda path: -sizes[path])[:_MOST_NAMED]
    names = ", ".join(path.name for path in largest) + ", ..." * (len(sizes) > _MOST_NAMED)
    return f"{_counted(len(sizes), 'file')} left out ({format_size(sum(sizes.values()))}): {names}"


def for_programs(packed: Packed, written: Destination | None) -> list[dict[str, object]]:
    """A record for each input in order, and then for each file that is no image."""
    records = {path: _record(path, "failed", [cause]) for path, cause in packed.plan.failures.items()}
    for name, image in packed.images.items():
        message = resizing(image)
        records[image.source] = _record(image.source, "done", [message] if message else []) | {
            "outputs": [written.archive or written.folder / name] if written else [],
            "name": name,
            "size": image.chosen.size,
            "score": image.chosen.score,
            "dimensions": image.chosen.dimensions,
            "original_dimensions": image.dimensions,
            "resized": bool(message),
            "tries": [Try.of(attempt, image) for attempt in image.attempts],
        }
    others = [_record(path, "skipped", ["left out: not an image"]) for path in packed.intake.left_out]
    return [*(records[path] for path in packed.intake.names), *others]


def _record(path: Path, status: str, messages: list[str]) -> dict[str, object]:
    return {
        "input": path,
        "status": status,
        "original_size": file_size(path),
        "outputs": [],
        "messages": messages,
    }


def _how(image: Planned) -> str:
    return resizing(image).partition(" to ")[0] or image.chosen.step


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
