"""The patterns that combine the engines."""

from collections.abc import Sequence

from metalgo import Decisioner, Engine, Pattern, Voting, WeightedVoting
from metalgo_seg.objects.engines import ENGINES
from metalgo_seg.objects.preparation import require_preset

_SPARED = ("li-peaks", "edge-watershed")  # they add under 0.005 to the decisioner's AP


def designs(preset: str, outside: Sequence[Engine] = ()) -> list[Pattern]:
    """Return the unfitted patterns over the preset's engines and any `outside` ones, the default last."""
    require_preset(preset)
    pool = [*ENGINES[preset], *outside]
    chosen = [*(engine for engine in ENGINES[preset] if engine.name not in _SPARED), *outside]
    return [
        Voting(pool),
        # Log-odds would give no weight to an AP under a half, which on hard images is every engine's.
        WeightedVoting(pool, scheme="inverse-squared-error"),
        # A bare match is worth about 0.5 to the trees, and F1 gains by one that is as likely as not.
        Decisioner(chosen, trees=150, threshold=0.25),
    ]
