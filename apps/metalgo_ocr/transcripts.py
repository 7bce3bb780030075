"""Pages whose whole true text is in a file beside them."""

from collections.abc import Sequence
from pathlib import Path

from metalgo import Engine, InputError
from metalgo.evaluate.observation import Observation
from metalgo_ocr.foreign import read_foreign
from metalgo_ocr.observing import observe_scan
from metalgo_ocr.recognition import scanned
from metalgo_ocr.sources import sheets


def transcript(path: Path) -> Path | None:
    return next(
        filter(Path.is_file, (path.with_suffix(".gt.txt"), path.with_name(f"{path.name}.gt.txt"))), None
    )


def observe_transcribed(
    languages: tuple[str, ...], systems: Sequence[Engine], path: Path, truth: Path
) -> list[Observation]:
    pages, observations = read_foreign(truth).pages, []
    for sheet in sheets(path, redo=True):
        if sheet.number > len(pages):
            raise InputError(f"{truth} has no text for page {sheet.number}; part pages by form feeds")
        scan = scanned(sheet, path, languages)
        name = f"{path}, page {sheet.number}"
        observations.append(observe_scan(scan, pages[sheet.number - 1].text, systems, name))
    return observations
