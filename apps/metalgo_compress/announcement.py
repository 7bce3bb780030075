"""Telling the user what became of a set."""

from pathlib import Path

from metalgo_compress import summary
from metalgo_compress.packing import Destination, Packed
from metalgo_kit.exits import explain
from metalgo_kit.options import Common
from metalgo_kit.streams import complain, say, say_json, warn
from metalgo_kit.terminal import show_table

_MOST_ROWS_PRINTED = 50


def try_report(packed: Packed, path: Path) -> bool:
    """False if it cannot be written, which is no reason to keep silent about the images."""
    from metalgo_compress.report import report_blocks
    from metalgo_kit.report import write_report

    try:
        write_report(path, "Compression", report_blocks(packed))
    except OSError as error:
        complain(f"cannot write the report: {explain(error)}")
        return False
    return True


def announce(packed: Packed, written: Destination | None, common: Common) -> None:
    """Whatever the options, no resized image and no missing file goes unmentioned."""
    for path, cause in packed.plan.failures.items():
        complain(cause if str(path) in cause else f"{path}: {cause}")
    is_terse = common.json or (common.quiet and written is not None)
    if not is_terse and (written is None or 0 < len(packed.images) <= _MOST_ROWS_PRINTED):
        show_table(summary.image_table(packed))
    else:
        for image in packed.plan.images:
            if change := summary.resizing(image):
                warn(f"{image.source}: {change}")
    if common.json:
        say_json(summary.for_programs(packed, written))
    if not is_terse:
        place = f"see {written.archive or written.folder}" if written and packed.images else "nothing written"
        say(f"{summary.outcome(packed)}; {place}\n{summary.left_out(packed)}")
    elif packed.intake.left_out or packed.plan.failures:
        warn(summary.left_out(packed))
