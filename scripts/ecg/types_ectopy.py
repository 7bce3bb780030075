"""Rebuild the network that tells S beats from N: `python -m scripts.ecg.types_ectopy`.

With `--validate`, train on half of the people instead, and measure on the others and on simulations of them.
"""

import csv
import sys
import warnings
from collections.abc import Sequence
from io import BytesIO
from pathlib import Path

import numpy as np
import soxr
import torch
from numpy.typing import NDArray
from scipy.ndimage import uniform_filter1d
from scripts.ecg.corpus import ECG, records
from scripts.ecg.rhythm_beats import detected
from scripts.ecg.types_simulation import Strip, donors, simulate
from torch import Tensor, nn

from metalgo_ecg.beat_types.cases import AAMI
from metalgo_ecg.beat_types.features import LEADS, log_intervals
from metalgo_ecg.beat_types.prematurity import NETWORK, SIGNS, ectopy_odds, signs
from metalgo_ecg.conditioning import RATE, Signal, bridge_gaps, live_leads
from metalgo_ecg.io import read_annotations
from metalgo_ecg.marks import within
from metalgo_ecg.matching import match

Case = tuple[Signal, NDArray[np.str_]]
PATIENTS, STEPS, BEATS, WIDTH = 3000, 800, 192, 32
BATCH = {"simulated": 17, "arrhythmia": 4, "N": 2, "A": 1}  # stretches of `BEATS` from each source


class Network(nn.Module):
    """Reads each lead's signs, keeps the stronger of the two, then looks ever further along the beats."""

    def __init__(self) -> None:
        super().__init__()
        self.lead = nn.Sequential(nn.Linear(SIGNS, WIDTH), nn.ReLU(), nn.Linear(WIDTH, WIDTH))
        convolutions = [nn.Conv1d(WIDTH, WIDTH, 3, padding=d, dilation=d) for d in (1, 2, 4, 8, 16, 32, 3, 1)]
        self.blocks = nn.ModuleList(nn.Sequential(c, nn.BatchNorm1d(WIDTH), nn.ReLU()) for c in convolutions)
        self.odds = nn.Conv1d(WIDTH, 1, 1)
        self.odds.bias = nn.Parameter(torch.tensor([-2.5]))

    def forward(self, table: Tensor) -> Tensor:
        leads = self.lead(table)
        hidden = torch.maximum(leads[:, :, 0], leads[:, :, 1]).transpose(1, 2).contiguous()
        for block in self.blocks:
            hidden = hidden + block(hidden)
        odds: Tensor = self.odds(hidden)[:, 0]
        return odds


def real_strip(path: Path) -> Strip:
    """Beats are N unless they are labelled otherwise, and ? where they are not scored."""
    recording, beats = detected(path)
    classes = np.full(len(beats), "N")
    if path.with_suffix(".atr").exists():
        labels = read_annotations(path.with_suffix(".atr"))
        paired, found = match(beats.times_s, labels.times_s)
        classes[paired] = [AAMI.get(symbol, "N") for symbol in labels.symbols[found]]
        classes[within(beats.times_s, labels.unscored)] = "?"
    raw = [bridge_gaps(lead) for lead in live_leads(recording.read())[:LEADS]]
    leads = np.array([soxr.resample(lead - lead[0], recording.fs, RATE) for lead in raw])
    leads -= uniform_filter1d(uniform_filter1d(leads, 91), 91)
    return Strip(leads, np.rint(beats.times_s * RATE).astype(int), classes)


def case(strip: Strip, leads: slice = slice(None)) -> Case:
    logs, parts = log_intervals(np.diff(strip.samples) / RATE), []
    for part in np.array_split(np.arange(len(strip.samples)), np.ptp(strip.samples) // (600 * RATE) + 1):
        waves = strip.leads[leads].take(strip.samples[part, None] + np.arange(-36, 14), axis=1, mode="clip")
        waves -= np.median(waves[:, :, 12::3], axis=2, keepdims=True)
        parts.append(np.broadcast_to(signs(logs[part[0] : part[-1] + 2], waves), (len(part), LEADS, SIGNS)))
    return np.concatenate(parts), strip.classes


def sources(real: dict[str, list[Strip]], patients: int, seed: int) -> dict[str, list[Case]]:
    """The real cases, with both leads and with each alone, and simulations from the same people's beats."""
    random = np.random.default_rng(seed)
    holter, hand_held = ([d for strip in real[name] for d in donors(strip)] for name in ("arrhythmia", "N"))
    pool = holter * (len(hand_held) // len(holter) // 2) + hand_held
    choices = slice(None), slice(0, 1), slice(1, 2)
    return {
        "simulated": [
            case(simulate(random, pool, random.choice([40, 300, 300, 500]))) for _ in range(patients)
        ],
        "arrhythmia": [case(strip, leads) for strip in real["arrhythmia"] for leads in choices],
        **{name: [case(strip) for strip in real[name]] for name in "NA"},
    }


def train(cases: dict[str, list[Case]]) -> bytes:
    """Return the network as ONNX."""
    torch.manual_seed(0)
    network, pools = Network(), {name: _tensors(cases[name]) for name in BATCH}
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.05)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 8e-3, total_steps=STEPS, pct_start=0.15)
    for _ in range(STEPS):
        parts = []
        for name, pool in pools.items():
            chosen = torch.randint(len(pool[0]) - BEATS, (BATCH[name], 1)) + torch.arange(BEATS)
            parts.append([column[chosen] for column in pool])
        table, truths, scored = map(torch.cat, zip(*parts, strict=True))
        odds = network(table + 0.1 * torch.randn(len(table), 1, 1, SIGNS))
        optimiser.zero_grad()
        torch.autograd.backward(nn.functional.binary_cross_entropy_with_logits(odds, truths, scored))
        optimiser.step()
        schedule.step()
    with warnings.catch_warnings(action="ignore"):  # the older exporter, as for the beat networks
        torch.onnx.export(
            network.eval(),
            (torch.zeros(1, BEATS, LEADS, SIGNS),),
            model := BytesIO(),  # type: ignore[arg-type]
            input_names=["signs"],
            dynamic_axes={"signs": {1: "beats"}},
            opset_version=17,
            dynamo=False,
        )
    return model.getvalue()


def _tensors(cases: Sequence[Case]) -> list[Tensor]:
    table, classes = map(np.concatenate, zip(*cases, strict=True))
    return [torch.from_numpy(column).float() for column in (table, classes == "S", classes != "?")]


def validate(real: dict[str, list[Strip]]) -> None:
    halves = [
        sources({name: each[half::2] for name, each in real.items()}, PATIENTS, half) for half in (0, 1)
    ]
    networks = [train(half) for half in reversed(halves)]
    for name in BATCH:
        said = [
            (ectopy_odds(table, network) > 0, classes)
            for half, network in zip(halves, networks, strict=True)
            for table, classes in half[name]
        ]
        called, classes = map(np.concatenate, zip(*said, strict=True))
        true, false = called[classes == "S"], called[classes == "N"]
        f1 = 2 * true.sum() / (true.sum() + false.sum() + len(true))
        print(f"{name:12} F1 {f1:.3f}  N called S {false.mean():.2%}")


def main() -> None:
    torch.set_num_threads(1)
    paths = {"arrhythmia": records("mitdb/ds1") + records("mitdb/paced"), "N": [], "A": []}
    with (ECG / "rhythm" / "labels.csv").open() as table:
        for row in csv.DictReader(table):
            paths.get(row["rhythm"], []).append(ECG / "rhythm" / f"{row['record']}.hea")
    real = {name: [s for s in map(real_strip, each) if len(s.samples) > 8] for name, each in paths.items()}
    if "--validate" in sys.argv:
        validate(real)
    else:
        NETWORK.write_bytes(train(sources(real, PATIENTS, 0)))


if __name__ == "__main__":
    main()
