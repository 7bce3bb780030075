"""`metalgo ocr fuse`."""

from collections.abc import Sequence
from pathlib import Path

from metalgo import UsageError
from metalgo.files import atomic_path
from metalgo_kit.exits import ExitStatus
from metalgo_kit.guards import check_outputs
from metalgo_kit.options import Common
from metalgo_kit.report import Paragraph, write_report
from metalgo_kit.streams import say, say_json
from metalgo_kit.tables import Cell, Table
from metalgo_ocr import fusion, writers

_FORMATS = {".txt": "txt", ".json": "json", ".hocr": "hocr", ".html": "hocr", ".xml": "alto"}


def fuse(
    outputs: Sequence[Path], out: Path, lang: str, using: str | None, weight: Sequence[float], common: Common
) -> ExitStatus:
    if out.suffix.lower() not in _FORMATS:
        raise UsageError(f"-o must end in one of {', '.join(_FORMATS)}, and {out} does not")
    check_outputs(out, common.report, inputs=outputs, force=common.force)
    document = fusion.fuse(outputs, lang=lang, using=using, weights=weight or None)
    with atomic_path(out) as draft:
        writers.write(document, _FORMATS[out.suffix.lower()], draft, source=None)
    words = [word for page in document.pages for word in page.words]
    disputed: list[Sequence[Cell]] = [
        (word.text, word.confidence, *word.readings.values()) for word in words if word.is_disputed
    ]
    outcome = f"{len(words)} words, {len(disputed)} of them disputed; see {out}"
    if common.report:
        write_report(
            common.report,
            "OCR: vote",
            [Paragraph(outcome), Table(["chosen", "confidence", *map(str, outputs)], disputed)],
        )
    if common.json:
        say_json({"output": out, "using": document.using, "words": len(words), "disputed": len(disputed)})
    elif not common.quiet:
        say(outcome)
    return ExitStatus.DONE
