"""What users of the peers would write, with default settings, on one thread.

`python -m scripts.speed.recipes NAME FILE` is one of them as a whole program, which reads, works and saves.
"""

import subprocess
import sys
from functools import partial, reduce
from importlib import import_module
from typing import Any

from scripts.speed.jobs import Job, following, members, trees
from scripts.speed.loading import FS, lead, maps, pixels, size


def xqrs() -> Job:
    from wfdb.processing import xqrs_detect

    return partial(xqrs_detect, lead(), FS, verbose=False)


def ecg_process() -> Job:
    neurokit2, signal = import_module("neurokit2"), lead()
    return lambda: neurokit2.ecg_process(signal, FS)[1]["ECG_R_Peaks"]


def watershed() -> Job:
    """Otsu's threshold, then a watershed from the peaks of the distance to the background."""
    import numpy as np
    from scipy import ndimage
    from skimage import feature, filters, segmentation

    def split(image: Any) -> Any:
        smooth = filters.gaussian(image, 1)
        mask = smooth > filters.threshold_otsu(smooth)
        distance, markers = ndimage.distance_transform_edt(mask), np.zeros(mask.shape, int)
        peaks = feature.peak_local_max(distance, min_distance=5)
        markers[tuple(peaks.T)] = 1 + np.arange(len(peaks))
        return segmentation.watershed(-distance, markers, mask=mask)

    return partial(split, pixels("nuclei.png"))


def felzenszwalb() -> Job:
    from skimage import segmentation

    return partial(segmentation.felzenszwalb, pixels("view.png"), scale=300)


def join() -> Job:
    """The joined labels are split into connected pieces, as a tessellation's are."""
    from skimage import measure, segmentation

    given = maps()
    return lambda: measure.label(reduce(segmentation.join_segmentations, given), -1, connectivity=1)


def rapidocr() -> Job:
    reader = import_module("rapidocr").RapidOCR(params={"EngineConfig.onnxruntime.intra_op_num_threads": 1})
    return lambda: reader("page.png").txts


def tesseract() -> Job:
    return partial(import_module("pytesseract").image_to_string, "page.png")


def imagemagick() -> Job:
    extent = f"jpeg:extent={size().photo_bytes}"
    return partial(subprocess.check_output, ["convert", "photo.jpg", "-define", extent, "jpeg:-"])


def voting() -> Any:
    return import_module("sklearn.ensemble").VotingClassifier(members())


def stacking() -> Any:
    return import_module("sklearn.ensemble").StackingClassifier(members())


def deslib(rule: str) -> Any:
    return getattr(import_module("deslib.des"), rule)(trees(), n_jobs=1)


class AdaptiveForest:
    """River's, with its default settings, given the same batches."""

    def __init__(self, seed: int = 0) -> None:
        self.forest = import_module("river.forest").ARFClassifier(seed=seed)

    def partial_fit(self, X: Any, y: Any) -> None:
        for row, label in zip(X.tolist(), y.tolist(), strict=True):
            self.forest.learn_one(dict(enumerate(row)), label)

    def predict(self, X: Any) -> list[int]:
        return [self.forest.predict_one(dict(enumerate(row))) for row in X.tolist()]


def river() -> Job:
    return following(AdaptiveForest)


if __name__ == "__main__":
    result = globals()[sys.argv[1]]()()
    import_module("numpy").save(sys.argv[2], result)
