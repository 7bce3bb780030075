"""Measure `fuse --kind objects` with and without the image: `python -m scripts.seg.objects_fusion_benchmark`.

The set has no other tool's masks. Weak tools are our classical engines; good ones are the truth, spoiled.
"""

from collections import defaultdict

import cv2
import numpy as np
from scripts.seg.objects_corpus import Case, cases
from skimage.segmentation import expand_labels

from metalgo_seg import fuse, segment
from metalgo_seg.measures import object_scores
from metalgo_seg.scene import LabelMap, Truth

CLASSICAL = ("otsu-watershed", "local-threshold", "laplacian-blobs")


def spoiled(case: Case, rng: np.random.Generator) -> LabelMap:
    """The truth without one object in 12, with a quarter of touching pairs merged, and outlines warped."""
    ids = np.arange(int(case.labels.max()) + 1, dtype=np.uint16)
    grown = expand_labels(case.labels, 1)
    for left, right in np.unique([grown[:, :-1].ravel(), grown[:, 1:].ravel()], axis=1).T:
        if 0 < left < right and rng.random() < 0.25:
            ids[right] = ids[left]
    ids[rng.random(len(ids)) < 1 / 12] = 0
    y, x = (
        axis + cv2.resize(rng.normal(0, 0.04 * case.diameter, (40, 40)), axis.shape[::-1])
        for axis in np.indices(case.labels.shape)
    )
    return np.asarray(cv2.remap(ids[case.labels], x.astype("f4"), y.astype("f4"), cv2.INTER_NEAREST))


def main(part: str = "val") -> None:
    cv2.setNumThreads(1)
    rng, scores = np.random.default_rng(0), defaultdict(list)
    for case in cases("nuclei", part)[::3]:
        tools = {
            "classical": [segment(case.image, preset="nuclei", using=name).labels for name in CLASSICAL],
            "spoiled truths": [spoiled(case, rng) for _ in range(3)],
        }
        for name, maps in tools.items():
            for count in (2, 3):
                fused = (
                    fuse(maps[:count], kind="objects", image=image).labels for image in (None, case.image)
                )
                found = [object_scores(labels, Truth([case.labels])) for labels in (maps[0], *fused)]
                scores[f"{count} {name}"].append([(each["f1"], each["ap"]) for each in found])
    print(f"{'F1 / AP':18}first input    vote           with the image")
    for name, table in scores.items():
        print(f"{name:16}", *(f"{f1:.3f} / {ap:.3f}" for f1, ap in np.mean(table, axis=0)), sep="  ")


if __name__ == "__main__":
    main()
