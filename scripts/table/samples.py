"""Simulate the bundled tables: `python -m scripts.table.samples`. No real pump or kiln is behind them."""

import numpy as np
import pandas as pd
from scripts.public_data import ROOT

FOLDER = ROOT / "sample_data" / "table"
LABELLED, NEW, FIRINGS = 900, 12, 2000
MODELS = {"K40": 0.0, "K55": 0.6, "M20": -0.5, "R8": 0.2}  # and how much each shakes when sound
FLUIDS = {"water": 0.0, "brine": 0.5, "slurry": 1.2}  # and how much each wears a seal


def simulate(count: int, seed: int) -> pd.DataFrame:
    """Inspections of pumps. The faults have causes of different shapes: a sum, a curve and thresholds."""
    rng = np.random.default_rng(seed)
    model, fluid = rng.choice(list(MODELS), count), rng.choice(list(FLUIDS), count, p=[0.5, 0.3, 0.2])
    age, load, suction, shake, heat, noise = rng.normal(size=(6, count))
    risks = {
        "sound": np.full(count, 1.0),
        "worn bearing": 1.1 * shake + 0.8 * heat + 0.5 * age - 0.3,
        "cavitation": 0.5 * (load - suction) ** 2 + 0.5 * noise - 0.8,
        "leaking seal": 1.6 * (age > 0.4) + np.vectorize(FLUIDS.get)(fluid) + 0.9 * (heat > 0.5) - 1.0,
    }
    drawn = np.column_stack(list(risks.values())) + 0.15 * rng.gumbel(size=(count, len(risks)))
    table = pd.DataFrame(
        {
            "pump": [f"P-{number:04}" for number in rng.permutation(9999)[:count]],
            "inspected": pd.Timestamp("2025-01-01") + pd.to_timedelta(rng.integers(0, 365, count), "D"),
            "model": model,
            "fluid": fluid,
            "hours": np.round(12_000 * np.exp(0.45 * age), -1).astype(int),
            "flow m3/h": np.round(80 + 14 * load, 1),
            "suction bar": np.round(1.6 + 0.3 * suction, 2),
            "vibration mm/s": np.round(4.5 + 0.9 * (shake + np.vectorize(MODELS.get)(model)), 2),
            "temperature C": np.round(58 + 7 * heat + 3 * load, 1),
            "noise dB": np.round(74 + 3 * noise + 1.5 * shake, 1),
            "current A": np.round(21 + 3 * load + rng.normal(size=count), 1),
            "state": np.array(list(risks))[drawn.argmax(axis=1)],
        }
    )
    for name in "fluid", "noise dB", "current A":
        table[name] = table[name].mask(rng.random(count) < 0.05)
    return table


def simulate_drift(count: int, seed: int) -> pd.DataFrame:
    """Hourly checks on a kiln. What cracks a tile changes slowly, and a new clay brings a new fault."""
    rng = np.random.default_rng(seed)
    age = np.linspace(0, 1, count)
    is_late = age > 0.6
    heat, damp, speed = rng.normal(size=(3, count))
    damp += 2 * is_late
    clay = np.where(is_late & (rng.random(count) < 0.5), "stoneware", rng.choice(["red", "white"], count))
    risks = {
        "sound": np.full(count, 1.0),
        "cracked": np.cos(2.5 * age) * heat + np.sin(2.5 * age) * speed + 0.5 * (clay == "white"),
        "warped": np.where(is_late, damp - 2.5 + (clay == "stoneware"), -np.inf),
    }
    drawn = np.column_stack(list(risks.values())) + 0.15 * rng.gumbel(size=(count, len(risks)))
    table = pd.DataFrame(
        {
            "fired": pd.date_range("2025-01-01", periods=count, freq="h").strftime("%Y-%m-%d %H:%M"),
            "clay": clay,
            "heat C": np.round(1050 + 20 * heat).astype(int),
            "moisture %": np.round(6 + 0.8 * damp, 1),
            "belt m/h": np.round(30 + 3 * speed, 1),
            "tile": np.array(list(risks))[drawn.argmax(axis=1)],
        }
    )
    table["moisture %"] = table["moisture %"].mask(rng.random(count) < 0.03)
    return table


def main() -> None:
    FOLDER.mkdir(parents=True, exist_ok=True)
    table = simulate(LABELLED + NEW, seed=0)
    table[:LABELLED].to_csv(FOLDER / "pumps.csv", index=False, lineterminator="\n")
    table[LABELLED:].drop(columns="state").to_csv(FOLDER / "new-pumps.csv", index=False, lineterminator="\n")
    simulate_drift(FIRINGS, seed=0).to_csv(FOLDER / "kiln.csv", index=False, lineterminator="\n")


if __name__ == "__main__":
    main()
