"""Measure the regions preset and region fusion: `python -m scripts.seg.regions_benchmark`."""

import time
from collections.abc import Sequence

import cv2
import numpy as np
from scripts.public_data import DATA

import metalgo_seg
from metalgo import Run
from metalgo_seg import regions
from metalgo_seg.io import find_truth, read_image, read_maps, read_truth
from metalgo_seg.measures import region_scores
from metalgo_seg.regions.engines import CLASSICAL
from metalgo_seg.scene import LabelMap, Truth

PHOTOS = DATA / "seg" / "bsds" / "val"


def photographs() -> None:
    table = metalgo_seg.compare(PHOTOS)
    for row in table.rows:
        covering, (low, high) = row.counts["covering"] / row.counts["raters"], row.interval
        pri, seconds = row.counts["pri"] / row.out_of, row.seconds / row.out_of
        print(f"{row.name:20} VI {row.error:.3f} ({low:.2f}-{high:.2f})", end=" ")
        print(f"covering {covering:.3f} PRI {pri:.3f} {seconds:.2f} s")


def variations() -> None:
    """On a third of the photographs: time, enlargement, and fusing with and without the image."""
    scores: dict[str, list[float]] = {}
    for path in sorted((PHOTOS / "images").glob("*"))[::3]:
        pixels = read_image(path).pixels
        truth = read_truth(find_truth(path) or [], pixels.shape[:2])
        started = time.process_time()
        plain = metalgo_seg.segment(pixels).labels
        figures = {"CPU seconds": time.process_time() - started, "as it is": _vi(plain, truth.maps)}
        enlarged = metalgo_seg.segment(
            cv2.resize(pixels, None, fx=4, fy=4, interpolation=cv2.INTER_CUBIC)
        ).labels
        figures["enlarged 4x"] = _vi(enlarged[2::4, 2::4], truth.maps)
        run = Run([regions.prepare(pixels)])
        machines = [run.result(engine)[0] for engine in CLASSICAL[::2]]
        for who, maps, rest in (
            ("engines", machines, truth.maps),
            ("people", truth.maps[:3], truth.maps[3:]),
        ):
            figures[f"{who}, one"] = float(np.mean([_vi(labels, rest) for labels in maps]))
            figures[f"{who}, vote"] = _vi(metalgo_seg.fuse(maps, kind="regions").labels, rest)
            figures[f"{who}, with image"] = _vi(
                metalgo_seg.fuse(maps, kind="regions", image=pixels).labels, rest
            )
        for name, value in figures.items():
            scores.setdefault(name, []).append(value)
    print({name: round(float(np.mean(values)), 3) for name, values in scores.items()})


def volume() -> None:
    paths = sorted((DATA / "seg" / "volume").glob("*"), key=lambda path: "truth" not in path.name)
    truth, *maps = (each.labels for each in read_maps(paths))
    cells = Truth([truth], ignore=truth == 0)  # 0 marks the membranes
    print(truth.shape, [round(region_scores(labels, cells)["vi"], 3) for labels in maps])
    for using in ("voting", "weighted-voting"):
        started = time.process_time()
        fused = metalgo_seg.fuse(maps, kind="regions", using=using).labels
        print(f"{using}: {time.process_time() - started:.2f} s, VI {region_scores(fused, cells)['vi']:.3f}")


def _vi(labels: LabelMap, raters: Sequence[LabelMap]) -> float:
    return region_scores(labels, Truth(raters))["vi"]


if __name__ == "__main__":
    cv2.setNumThreads(1)
    volume()
    variations()
    photographs()
