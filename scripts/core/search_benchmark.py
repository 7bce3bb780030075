"""Time the architect over 8 engines and 100,000 stored outputs: `python -m scripts.core.search_benchmark`."""

import numpy as np
from scripts.timing import timed

from metalgo import Architect, Cases

CLASSES, ITEMS = 10, 100_000


def main() -> None:
    rng = np.random.default_rng(0)
    truths, difficulty = rng.integers(CLASSES, size=ITEMS), rng.exponential(size=ITEMS)
    outputs = {
        f"engine {number}": np.where(
            rng.random(ITEMS) < rate * difficulty, rng.integers(CLASSES, size=ITEMS), truths
        )
        for number, rate in enumerate(np.linspace(0.1, 0.4, 8))
    }
    Architect(Cases(None, truths[:500])).ingest(
        {name: said[:500] for name, said in outputs.items()}
    )  # imports
    decision, seconds = timed(Architect(Cases(None, truths)).ingest, outputs)
    best = np.mean(outputs["engine 0"] != truths)
    print(f"{decision}\nThe best engine has {best:.4g}. The search took {seconds:.1f} s.")


if __name__ == "__main__":
    main()
