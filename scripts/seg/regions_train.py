"""Train the boundary network: `python -m scripts.seg.regions_train`, with the `train` extra.

It learns three times: without each half of BSDS500's training images, and with all. The last one ships; the
others give held-out outputs for fitting the profile.
"""

from functools import partial
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
import torch
from PIL import Image
from scripts.public_data import BUILD, DATA
from scripts.seg.regions_network import Backbone, Decoder, export
from scripts.training import Trainer
from skimage.segmentation import find_boundaries
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy

IMAGES = sorted((DATA / "seg" / "bsds" / "train" / "images").glob("*.jpg"))
NETWORKS = BUILD / "seg" / "regions"
SCALES, CROP, BATCH, POINTS = (0.8, 1.0, 1.2), 256, 6, 256


class Example(NamedTuple):
    features: list[Tensor]  # the backbone is frozen, so they are worked out once
    boundary: Tensor  # the share of raters who drew one, at stride 2
    raters: Tensor  # their maps at stride 8


@torch.no_grad()
def examples(path: Path, backbone: Backbone) -> list[Example]:
    image = np.asarray(Image.open(path), np.float32) / 255
    maps = [
        np.asarray(Image.open(file)) for file in sorted((path.parents[1] / "truth").glob(f"{path.stem}.*"))
    ]
    drawn = np.mean([find_boundaries(rater, mode="thick") for rater in maps], axis=0, dtype=np.float32)
    made = []
    for scale in SCALES:
        size = np.rint(np.array(image.shape[1::-1]) * scale / 32).astype(int) * 32
        for side in (1, -1):
            pixels = torch.from_numpy(cv2.resize(image[:, ::side], size, interpolation=cv2.INTER_AREA))
            features = [feature[0].bfloat16() for feature in backbone(pixels[None].permute(0, 3, 1, 2))]
            boundary = np.minimum(
                1.6 * cv2.resize(drawn[:, ::side], size // 2, interpolation=cv2.INTER_AREA), 1
            )
            raters = [
                cv2.resize(rater[:, ::side], size // 8, interpolation=cv2.INTER_NEAREST_EXACT)
                for rater in maps
            ]
            made.append(
                Example(features, torch.from_numpy(boundary), torch.from_numpy(np.array(raters, np.int16)))
            )
    return made


def loss(pool: list[Example], rng: np.random.Generator, decoder: torch.nn.Module) -> Tensor:
    crops = [_crop(pool[index], rng) for index in rng.integers(len(pool), size=BATCH)]
    levels = zip(*(crop.features for crop in crops), strict=True)
    features = [torch.stack(level).contiguous(memory_format=torch.channels_last) for level in levels]
    with torch.autocast("cpu"):
        logits, embedding = decoder(features)
    drawn = torch.stack([crop.boundary for crop in crops])
    boundary_loss = cross_entropy(logits[:, 0].float(), drawn, pos_weight=torch.tensor(2.0))

    # Pairs of points, near ones above all, should be close in the embedding if the raters keep them together.
    rows, columns = torch.from_numpy(rng.integers(CROP // 8, size=(2, POINTS)))
    points = embedding.float()[:, :, rows, columns].transpose(1, 2)
    squares = points.square().sum(dim=2)
    closeness = 3 - squares[:, :, None] - squares[:, None] + 2 * points @ points.transpose(1, 2)
    said = [crop.raters[:, rows, columns] for crop in crops]
    together = torch.stack([(ids[:, :, None] == ids[:, None]).float().mean(dim=0) for ids in said])
    nearness = torch.exp(
        -torch.hypot((rows - rows[:, None]).float(), (columns - columns[:, None]).float()) / 10
    )
    return 4 * boundary_loss + cross_entropy(closeness, together, nearness / nearness.mean())


def _crop(example: Example, rng: np.random.Generator) -> Example:
    top, left = (32 * rng.integers((2 * side - CROP) // 32 + 1) for side in example.boundary.shape)

    def cut(array: Tensor, stride: int) -> Tensor:
        return array[..., top // stride : (top + CROP) // stride, left // stride : (left + CROP) // stride]

    features = [cut(feature, 2 << level) for level, feature in enumerate(example.features)]
    return Example(features, cut(example.boundary, 2), cut(example.raters, 8))


def main() -> None:
    torch.set_num_threads(1)
    cv2.setNumThreads(1)
    backbone = Backbone().to(memory_format=torch.channels_last)
    by_image = [examples(path, backbone) for path in IMAGES]
    for name, images, steps in (
        ("fold0", by_image[1::2], 1500),
        ("fold1", by_image[::2], 1500),
        ("final", by_image, 3000),
    ):
        torch.manual_seed(0)
        decoder = Decoder().to(memory_format=torch.channels_last)
        pool = [example for variants in images for example in variants]
        Trainer(decoder, decay=0.1).run(partial(loss, pool, np.random.default_rng(0)), steps, anneal=True)
        export(backbone, decoder, NETWORKS / f"{name}.onnx")


if __name__ == "__main__":
    main()
