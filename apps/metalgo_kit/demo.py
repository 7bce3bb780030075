"""`metalgo demo`."""

from pathlib import Path

from metalgo_kit.apps import hooks, installed_apps, summary
from metalgo_kit.exits import ExitStatus, explain
from metalgo_kit.options import Common, ForceFlag, Jobs, OutputFolder, QuietFlag
from metalgo_kit.record import Record
from metalgo_kit.report import Block, Paragraph, Section, write_report
from metalgo_kit.streams import complain, say


def demo(
    *,
    out: OutputFolder = Path("metalgo-demo"),
    jobs: Jobs = None,
    force: ForceFlag = False,
    quiet: QuietFlag = False,
) -> ExitStatus:
    """Run every app on the bundled samples, with one HTML report."""
    common = Common(jobs=jobs, force=force, quiet=quiet)
    report = out / "report.html"
    status = ExitStatus.DONE
    sections: list[Block] = []
    with Record.open(out) as record:
        record.check_overview(report, force=force)
        for name, app in installed_apps().items():
            try:
                blocks = hooks(app).demo(out / name, common)
            except Exception as error:  # the other apps still have something to show
                complain(f"{name}: {explain(error)}")
                status = max(status, ExitStatus.of(error))
                blocks = [Paragraph(explain(error), warning=True)]
            sections.append(Section(f"metalgo {name}", [Paragraph(summary(app)), *blocks]))
        with record.writing_overview(report) as draft:
            write_report(draft, "Every app on its bundled samples", sections)
    if not quiet:
        say(f"Open {report} to see the results.")
    return status
