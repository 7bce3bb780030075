"""Train the U-Net of the `nuclei` and `stained` presets: `python -m scripts.seg.objects_train`.

The fold network comes first, without the held-out cases. The shipped one continues from it on all cases.
"""

import copy
import warnings
from collections.abc import Sequence
from functools import partial
from itertools import pairwise
from pathlib import Path

import numpy as np
import torch
from scripts.public_data import ROOT
from scripts.seg.objects_augment import Source, batch
from scripts.seg.objects_corpus import FOLD_NETWORK, PRESETS, cases
from scripts.training import Trainer
from torch import Tensor, nn
from torch.nn import functional

SHIPPED = ROOT / "apps" / "metalgo_seg" / "models" / "objects.onnx"
FOLD_STEPS, FINAL_STEPS, BATCH = 9000, 45000, 6


def _layer(inputs: int, outputs: int, *, kernel: int = 3, stride: int = 1) -> nn.Module:
    convolution = nn.Conv2d(inputs, outputs, kernel, stride, (kernel - 1) // 2, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


class UNet(nn.Module):
    """Gives each pixel: inside (a logit), depth in its object, heading to the centre (2), log diameter.

    It works from half resolution down, and recovers single pixels by shuffling channels into space.
    """

    def __init__(self, widths: Sequence[int] = (32, 48, 64, 64)) -> None:
        super().__init__()
        self.down = nn.ModuleList(
            nn.Sequential(_layer(a, b, kernel=4 if a == 3 else 3, stride=2), _layer(b, b))
            for a, b in pairwise((3, *widths))
        )
        self.narrow = nn.ModuleList(nn.Conv2d(b, a, 1) for a, b in pairwise(widths))
        self.up = nn.ModuleList(_layer(width, width) for width in widths[:-1])
        self.head = nn.Conv2d(widths[0], 5 * 4, 1)

    def forward(self, image: Tensor) -> Tensor:
        levels = [image]
        for down in self.down:
            levels.append(down(levels[-1]))
        state = levels.pop()
        for narrow, up in zip(reversed(self.narrow), reversed(self.up), strict=True):
            state = up(levels.pop() + functional.interpolate(narrow(state), scale_factor=2.0))
        return functional.pixel_shuffle(self.head(state), 2)


def loss(sources: Sequence[Source], rng: np.random.Generator, network: nn.Module) -> Tensor:
    images, targets = (torch.from_numpy(part).permute(0, 3, 1, 2) for part in batch(sources, BATCH, rng))
    with torch.autocast("cpu", torch.bfloat16):
        said = network(images).float().contiguous()
    targets = targets.contiguous()
    inside = targets[:, :1]
    weights = torch.cat([3 + 3 * inside, inside, inside, 0.5 * inside], dim=1)
    rest = weights * functional.smooth_l1_loss(said[:, 1:], targets[:, 1:], reduction="none", beta=0.5)
    return functional.binary_cross_entropy_with_logits(said[:, :1], inside) + 4 * rest.mean()


def export(network: nn.Module, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with warnings.catch_warnings(action="ignore"):  # the older exporter needs no further packages
        torch.onnx.export(
            copy.deepcopy(network).eval(),
            (torch.zeros(1, 3, 64, 64),),
            path,
            input_names=["image"],
            output_names=["maps"],
            dynamic_axes={"image": {2: "rows", 3: "columns"}},
            opset_version=17,
            dynamo=False,
        )


def main() -> None:
    torch.manual_seed(0)
    torch.set_num_threads(1)
    rng, network = np.random.default_rng(0), UNet()
    network.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
    sources = {case: Source(case) for preset in PRESETS for case in cases(preset, "train")}
    fold = [source for case, source in sources.items() if not case.held_out]
    Trainer(network).run(partial(loss, fold, rng), FOLD_STEPS, anneal=True)
    export(network, FOLD_NETWORK)
    Trainer(network, rate=0.007).run(partial(loss, list(sources.values()), rng), FINAL_STEPS, anneal=True)
    export(network, SHIPPED)


if __name__ == "__main__":
    main()
