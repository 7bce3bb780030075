"""The patterns that the ECG app offers, before they are fitted."""

from collections.abc import Sequence

from metalgo import Decisioner, Engine, Pattern, PredictiveSelection, RiskTiers, Voting, WeightedVoting
from metalgo.models import Logistic
from metalgo_ecg.engines import CLASSICAL, ENGINES, NETWORKS, QUALITY
from metalgo_ecg.quality import TIERS
from metalgo_ecg.strips import WINDOW_S

DEFAULT = "tiered-selection"


def noise_tiers(prior: Logistic | None = None) -> RiskTiers:
    """Tiers by the chance that the quick network gets a window wrong."""
    return RiskTiers(
        [ENGINES["quick"]],
        features=QUALITY,
        tiers=TIERS[:-1],
        limits=(0.07, 0.5),
        unrated=TIERS[-1],
        prior=prior,
    )


def designs(
    tiers: Engine,
    *,
    outside: Sequence[Engine] = (),
    rivals: Sequence[Engine] = (),
    time_limit: float | None = None,
) -> list[Pattern]:
    """Return every pattern, the default last. It may route to any other, or to one of the `rivals`.

    `time_limit` is in seconds for an hour of signal.
    """
    engines = [*NETWORKS, *outside, *CLASSICAL]
    classical = [
        Voting(CLASSICAL, name="classical-voting"),
        WeightedVoting(CLASSICAL, name="classical-weighted-voting", scheme="inverse-error"),
        PredictiveSelection(CLASSICAL, name="classical-selection", category=tiers),
    ]
    fusions = [
        Voting(engines),
        WeightedVoting(engines, scheme="inverse-squared-error", soft=True),
        Voting(NETWORKS, name="network-voting", soft=True),
        Decisioner([ENGINES["recurrent"], ENGINES["quick"]], name="light-decisioner"),
        Decisioner([*NETWORKS, *outside]),
    ]
    limit = None if time_limit is None else time_limit * WINDOW_S / 3600
    default = PredictiveSelection(
        [*engines, *fusions, *rivals], name=DEFAULT, category=tiers, time_limit=limit
    )
    return [*classical, *fusions, default]
