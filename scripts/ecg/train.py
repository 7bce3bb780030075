"""Train the beat networks: `python -m scripts.ecg.train [NAME...]`, with the `train` extra.

Each network learns first from the arrhythmia, twelve-lead and rhythm records. It is then finished three
times: without one half of the bedside and dry-electrode records, without the other, and with everything.
The last one ships. The first two give held-out outputs for fitting the profile and for reporting.
"""

import copy
import sys
from dataclasses import dataclass

import numpy as np
import torch
from scripts.ecg import corpus, networks
from scripts.ecg.augment import SOURCE_RATE, Source, Times, make_strip
from scripts.public_data import BUILD
from scripts.training import Trainer
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy

from metalgo_ecg.conditioning import RATE, Signal, condition, normalise
from metalgo_ecg.networks import FRAME_RATE, PEAK_WIDTH, curve_peaks

STEPS = {
    "quick": (24_000, 5_000, 10_000),
    "deep": (18_000, 5_000, 9_000),
    "recurrent": (20_000, 4_500, 9_000),
}
STRIP_S, CROP_S, BATCH = 40, 16, 24


@dataclass
class Lessons:
    """Batches cut from a rolling stock of strips, since making a strip costs as much as learning from it."""

    pools: list[tuple[float, list[Source]]]
    noises: list[list[Signal]]
    rng: np.random.Generator

    def __post_init__(self) -> None:
        self.stock = {
            leads: [self._example(leads) for _ in range(size)] for leads, size in ((1, 500), (2, 200))
        }

    def loss(self, network: nn.Module) -> Tensor:
        leads = 2 if self.rng.random() < 0.35 else 1
        stock = self.stock[leads]
        for index in self.rng.integers(len(stock), size=4 // leads):
            stock[index] = self._example(leads)
        signals, targets = [], []
        for index in self.rng.integers(len(stock), size=BATCH * 2 // (leads + 1)):
            start = self.rng.integers((STRIP_S - CROP_S) * FRAME_RATE + 1)
            signal, target = stock[index]
            signals.append(
                signal[:, start * RATE // FRAME_RATE :][:, : CROP_S * RATE] * (self.rng.integers(2) * 2.0 - 1)
            )
            targets.append(target[:, start : start + CROP_S * FRAME_RATE])
        batch = torch.from_numpy(np.stack(signals, dtype=np.float32))[:, None]
        bells, bell_weight, present, present_weight = torch.from_numpy(np.stack(targets)).unbind(1)
        beats, presence, _ = network(batch.contiguous(memory_format=torch.channels_last))
        return 10 * cross_entropy(beats, bells, bell_weight) + 0.6 * cross_entropy(
            presence, present[:, 2::4], present_weight[:, 2::4]
        )

    def _example(self, leads: int) -> tuple[Signal, Signal]:
        # A lead copied under other noise teaches less than a real second lead.
        shares = np.array(
            [share * (4 if len(pool[0].signal) >= leads > 1 else 1) for share, pool in self.pools]
        )
        pool = self.pools[self.rng.choice(len(shares), p=shares / shares.sum())][1]
        strip = make_strip(pool[self.rng.integers(len(pool))], self.noises, leads, STRIP_S, self.rng)
        to_beat, to_doubt = (
            _frames_to_nearest(times) for times in (strip.beats, strip.beats[strip.doubtful])
        )
        bells = np.exp(-0.5 * np.minimum(to_beat / PEAK_WIDTH, 8) ** 2)
        target = [bells, to_doubt > 5, strip.present[:: RATE // FRAME_RATE], to_doubt > FRAME_RATE]
        return normalise(strip.signal), np.stack(target, dtype=np.float32)


def _frames_to_nearest(times: Times) -> Times:
    marks = np.concatenate([[-1e3], times * FRAME_RATE, [1e6]])
    frames = np.arange(STRIP_S * FRAME_RATE)
    return np.abs(frames - marks[np.searchsorted((marks[1:] + marks[:-1]) / 2, frames)])


def _trainer(name: str) -> Trainer:
    torch.manual_seed(len(name))
    return Trainer(networks.build(name).to(memory_format=torch.channels_last))


def _first_model(pools: list[tuple[float, list[Source]]]) -> corpus.Detector:
    """A briefly trained network, to realign jittery labels and to label the rhythm records."""
    trainer, saved = _trainer("quick"), BUILD / "ecg" / "first.pt"
    if not saved.exists():
        lessons = Lessons(pools, [*corpus.recorded_noises(0, 0.75)], np.random.default_rng(0))
        trainer.run(lessons.loss, 4_000, anneal=True)
        saved.parent.mkdir(parents=True, exist_ok=True)
        torch.save(trainer.network.state_dict(), saved)
    trainer.network.load_state_dict(torch.load(saved))

    @torch.no_grad()
    def detect(signal: Signal) -> tuple[Times, Times]:
        logits = trainer.network(torch.from_numpy(condition(signal, SOURCE_RATE))[None, None])[0]
        return curve_peaks(logits[0].sigmoid().numpy(), floor=0.1)

    return detect


def main(names: list[str]) -> None:
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    arrhythmia = corpus.labelled(corpus.arrhythmia_records(validation=False))
    validation = corpus.labelled(corpus.arrhythmia_records(validation=True))
    arrhythmia, validation = ([s for s in pool if len(s.beats) > 100] for pool in (arrhythmia, validation))
    detect = _first_model([(0.85, arrhythmia), (0.15, corpus.labelled(corpus.records("twelve_lead")))])
    hand_held, hand_held_noise = corpus.model_labelled(detect)
    common = [(0.08, corpus.labelled(corpus.records("twelve_lead"), detect)), (0.3, hand_held)]
    devices = {
        folder: [corpus.labelled(corpus.fold(folder, number), detect) for number in corpus.FOLDS]
        for folder in ("icu", "dry")
    }
    print(f"{len(hand_held)} model-labelled records", flush=True)

    for name in names:
        shared_steps, fold_steps, final_steps = STEPS[name]
        rng, trainer = np.random.default_rng(len(name)), _trainer(name)
        noises = [*corpus.recorded_noises(0, 0.75), hand_held_noise]
        trainer.run(Lessons([(0.45, arrhythmia), *common], noises, rng).loss, shared_steps, anneal=False)
        for held_out in corpus.FOLDS:
            branch = copy.deepcopy(trainer)
            pools = [(0.4, arrhythmia), *common, *[(0.15, folds[1 - held_out]) for folds in devices.values()]]
            branch.run(Lessons(pools, noises, rng).loss, fold_steps, anneal=True)
            networks.export(branch.network, BUILD / "ecg" / f"fold{held_out}" / f"{name}.onnx")
        pools = [(0.5, arrhythmia + validation), *common, *[(0.18, a + b) for a, b in devices.values()]]
        noises = [*corpus.recorded_noises(0, 1), hand_held_noise]
        trainer.run(Lessons(pools, noises, rng).loss, final_steps, anneal=True)
        networks.export(trainer.network, BUILD / "ecg" / "final" / f"{name}.onnx")


if __name__ == "__main__":
    main(sys.argv[1:] or list(STEPS))
