"""Training crops at every magnification, contrast, focus, noise level and stain."""

from collections.abc import Sequence

import cv2
import numpy as np
from scipy import ndimage
from scripts.seg.objects_corpus import Case

from metalgo_seg.objects.contrast import Contrast, Image, grey

CROP = 80


class Source:
    """A case with what the network is to say about each of its objects."""

    def __init__(self, case: Case) -> None:
        self.stained, self.diameter = case.preset == "stained", case.diameter
        self.image = Contrast.of(case.image, stained=self.stained).normalised()
        self.labels = case.labels.astype(np.uint16)
        self.planes = np.zeros((*self.labels.shape, 2), np.float32)  # inside, depth
        self.objects = np.ones((int(self.labels.max()) + 1, 3), np.float32)  # x, y, diameter
        for number, box in enumerate(ndimage.find_objects(self.labels), 1):
            if box is None:
                continue
            mask = self.labels[box] == number
            depth = ndimage.distance_transform_edt(np.pad(mask, 1))[1:-1, 1:-1][mask]
            self.planes[box][mask] = np.column_stack([np.ones_like(depth), depth / depth.max()])
            y, x = np.argwhere(mask).mean(axis=0)
            self.objects[number] = x + box[1].start, y + box[0].start, 2 * np.sqrt(len(depth) / np.pi)
        self.present = np.unique(self.labels)[1:]


def batch(sources: Sequence[Source], size: int, rng: np.random.Generator) -> tuple[Image, Image]:
    """Return images and targets, channels last. Stained and crowded images are drawn more often."""
    odds = np.array([(2.2 if s.stained else 1) * (len(s.present) + 10) ** 0.4 for s in sources])
    crops = [_crop(sources[n], rng) for n in rng.choice(len(sources), size, p=odds / odds.sum())]
    return np.stack([image for image, _ in crops]), np.stack([target for _, target in crops])


def _crop(source: Source, rng: np.random.Generator) -> tuple[Image, Image]:
    warp, scale = _placement(source, rng)
    size = (CROP, CROP)
    if scale < 0.6:  # sample finely and average, as resizing does
        fine = cv2.warpAffine(source.image, warp * 2 + [0, 0, 0.5], (2 * CROP, 2 * CROP))
        image = cv2.resize(fine, size, interpolation=cv2.INTER_AREA)
    else:
        image = cv2.warpAffine(source.image, warp, size)
    planes = cv2.warpAffine(source.planes, warp, size)
    objects = source.objects.copy()
    objects[:, :2], objects[:, 2] = objects[:, :2] @ warp[:, :2].T + warp[:, 2], objects[:, 2] * scale
    owner = objects[cv2.warpAffine(source.labels, warp, size, flags=cv2.INTER_NEAREST).astype(np.uint16)]
    offset = owner[..., 1::-1] - np.indices(size, np.float32).transpose(1, 2, 0)
    heading = offset / (np.hypot(offset[..., :1], offset[..., 1:]) + 0.1 * owner[..., 2:])
    target = np.concatenate([planes, heading, np.log2(owner[..., 2:] / 20)], axis=2, dtype=np.float32)
    return _degrade(np.atleast_3d(image).astype(np.float32), rng), target


def _placement(source: Source, rng: np.random.Generator) -> tuple[Image, float]:
    """Mostly the sizes that engines work at; sometimes far from them, so that the network can tell size."""
    wanted = np.exp(rng.uniform(*np.log((13, 32) if rng.random() < 0.8 else (4, 90))))
    native = 10 < source.diameter < 34 and rng.random() < 0.4
    scale = 1.0 if native else wanted / source.diameter
    angle = rng.integers(4) * np.pi / 2 if native or rng.random() < 0.5 else rng.uniform(0, 2 * np.pi)
    stretch = 1.0 if native else np.exp(rng.normal(0, 0.1))
    turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    linear = scale * turn * [stretch * rng.choice([-1, 1]), 1 / stretch]
    extent, reach = np.array(source.labels.shape[::-1]), CROP / 2 / scale
    centre = rng.uniform(0, extent)
    if rng.random() < 0.7:
        centre = source.objects[rng.choice(source.present), :2] + rng.uniform(-reach, reach, 2) * 0.7
    margin = np.minimum(0.9 * reach, extent / 2)
    centre = np.clip(centre, margin, extent - margin).round()
    return np.column_stack([linear, CROP // 2 - linear @ centre]), float(scale)


def _degrade(image: Image, rng: np.random.Generator) -> Image:
    if image.shape[2] == 3:
        mixed = image @ (np.eye(3) + rng.normal(0, 0.07, (3, 3))).astype(np.float32)
        image = grey(image)[..., None] if rng.random() < 0.1 else mixed
    gamma, gain = np.exp(rng.normal([0, -0.05], [0.15, 0.25])).tolist()
    image = gain * np.maximum(image, 0) ** gamma
    if rng.random() < 0.2:
        image = np.atleast_3d(cv2.GaussianBlur(image, (0, 0), rng.uniform(0.4, 1.4)))
    if rng.random() < 0.3:  # uneven light
        image = image + cv2.resize(rng.random((2, 2), np.float32), (CROP, CROP))[..., None] * 0.25
    if rng.random() < 0.25:
        image = image + rng.standard_normal(image.shape, np.float32) * rng.uniform(0, 0.08)
    return np.broadcast_to(np.clip(image, 0, 1), (CROP, CROP, 3)).astype(np.float32)
