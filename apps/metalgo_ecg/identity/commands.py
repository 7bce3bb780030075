"""`metalgo ecg enroll` and `metalgo ecg identify`."""

import json
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from metalgo import UsageError
from metalgo.errors import MetalgoError
from metalgo_ecg.options import SIGNAL, Signal
from metalgo_kit.exits import ExitStatus, explain
from metalgo_kit.guards import check_outputs
from metalgo_kit.options import ForceFlag, JsonFlag, OutputFile, QuietFlag
from metalgo_kit.streams import complain, say, say_json


def enroll(
    folder: Path,
    /,
    *,
    out: OutputFile,
    signal: Signal = SIGNAL,
    json: JsonFlag = False,
    force: ForceFlag = False,
    quiet: QuietFlag = False,
) -> ExitStatus:
    """Write a profile of people's heartbeats, for `identify`.

    Parameters
    ----------
    folder
        Holds a subfolder of recordings for each person.
    """
    from metalgo_ecg.identity import recognition  # SciPy's filters are slow to import
    from metalgo_ecg.io import recording_files

    people = recognition.records_by_person(folder)
    records = [record for own in people.values() for record in own]
    check_outputs(out, inputs=[*records, *(f for r in records for f in recording_files(r))], force=force)
    recognition.enroll(people, fs=signal.fs, leads=signal.lead).save(out)
    if json:
        say_json({"output": out, "people": list(people), "records": len(records)})
    elif not quiet:
        say(f"People enrolled: {len(people)}. Use them with --profile {out}")
    return ExitStatus.DONE


def identify(
    *records: Path,
    profile: Annotated[Path, Parameter(metavar="FILE")],
    scores: Annotated[Path | None, Parameter(metavar="FILE")] = None,
    signal: Signal = SIGNAL,
    json: JsonFlag = False,
    quiet: QuietFlag = False,
) -> ExitStatus:
    """Say which enrolled person each recording is from, or "unknown". Not fit for security.

    Parameters
    ----------
    records
        Recordings.
    profile
        A profile made by `enroll`.
    scores
        Another biometric's scores, as JSON: {record: {person: score}}.
    """
    from metalgo_ecg.identity import recognition  # SciPy's filters are slow to import

    if not records:
        raise UsageError("Give at least one recording to identify.")
    people = recognition.enrolled(profile)
    outside = _read_scores(scores, records) if scores else {}
    for row in filter(None, outside.values()):
        recognition.outside_scores(row, list(people.settings["people"]))
    answers = []
    for record in records:
        try:
            answer = recognition.identify(
                record, people, scores=outside.get(record.resolve()), fs=signal.fs, leads=signal.lead
            )
        except (MetalgoError, OSError) as error:
            cause = explain(error)
            complain(cause if str(record) in cause else f"{record}: {cause}")
            continue
        answers.append(answer)
        if not (json or quiet):
            say(f"{record}: {answer.person} ({answer.confidence:.2f})")
    if json:
        say_json(answers)
    return ExitStatus.DONE if len(answers) == len(records) else ExitStatus.FAILED


def _read_scores(path: Path, records: tuple[Path, ...]) -> dict[Path, dict[str, float]]:
    try:
        scores = {
            Path(record).resolve(): {person: float(score) for person, score in row.items()}
            for record, row in json.loads(path.read_bytes()).items()
        }
    except (OSError, ValueError, TypeError, AttributeError) as error:
        raise UsageError(f"{path} must be JSON like {{record: {{person: score}}}} ({error}).") from error
    if not any(record.resolve() in scores for record in records):
        raise UsageError(f"{path} names none of these records; name them by path, as on the command line.")
    return scores
