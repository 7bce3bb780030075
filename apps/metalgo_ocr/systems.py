"""The patterns that the OCR app offers, before they are fitted."""

from collections.abc import Sequence

from metalgo import Cascade, ConfusionMatrix, Decisioner, Engine, Pattern, Voting, WeightedVoting
from metalgo_ocr.engines import EMBEDDED, ENGINES, TESSERACT


def designs(outside: Sequence[Engine] = ()) -> list[Pattern]:
    """Return every pattern, the default last."""
    engines = [*ENGINES, *outside]
    first_look = Decisioner(EMBEDDED[:1], name="first-look", trees=80)
    second_look = Decisioner([*EMBEDDED[:2], TESSERACT[0], *outside], name="second-look")
    return [
        Voting(engines),
        WeightedVoting(engines, scheme="accuracy", soft=True),
        ConfusionMatrix(engines),
        Voting(TESSERACT, name="tesseract-voting", soft=True),
        Decisioner(EMBEDDED, name="embedded-decisioner"),
        Cascade([first_look, second_look], least=0.8),
        Decisioner([*EMBEDDED[:2], *TESSERACT, *outside], trees=200),
    ]
