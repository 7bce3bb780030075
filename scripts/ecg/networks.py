"""The three beat networks: one encoder a lead, leads mixed by local quality, then rhythm context."""

import warnings
from collections.abc import Sequence
from pathlib import Path

import torch
from torch import Tensor, nn


class Residual(nn.Module):
    def __init__(self, channels: int, dilation: int) -> None:
        super().__init__()
        # Two-dimensional convolutions, with leads as rows, get the fast kernels of ONNX Runtime.
        self.conv = nn.Conv2d(channels, channels, (1, 3), padding=(0, dilation), dilation=(1, dilation))

    def forward(self, x: Tensor) -> Tensor:
        return self.conv(x).add_(x).relu_()


class Recurrent(nn.Module):
    def __init__(self, channels: int, hidden: int) -> None:
        super().__init__()
        self.lstm = nn.LSTM(channels, hidden, bidirectional=True)
        self.merge = nn.Conv2d(2 * hidden, channels, 1)

    def forward(self, x: Tensor) -> Tensor:
        states, _ = self.lstm(x[:, :, 0].permute(2, 0, 1))
        states = states.permute(1, 2, 0)[:, :, None].contiguous(memory_format=torch.channels_last)
        return self.merge(states).add_(x).relu_()


class BeatNetwork(nn.Module):
    """Maps (batch, 1, leads, samples at 128 Hz) to logits of beats at 32 Hz and of ECG at 8 Hz."""

    def __init__(
        self, widths: Sequence[int], *, fine_blocks: int, gates: int, context: Sequence[nn.Module]
    ) -> None:
        super().__init__()
        stem, fine, coarse = widths
        self.encoder = nn.Sequential(
            *_downsample(1, stem, kernel=16, stride=4),
            *_downsample(stem, fine, kernel=4, stride=2),
            *[Residual(fine, 1) for _ in range(fine_blocks)],
            *_downsample(fine, coarse, kernel=4, stride=2),
            Residual(coarse, 1),
            Residual(coarse, 3),
        )
        self.quality = nn.Conv2d(coarse, gates, 1)
        self.dissent = nn.Conv2d(coarse, coarse, 1, bias=False)
        self.context = nn.Sequential(*context)
        self.head = nn.Conv2d(coarse, 5, 1)

    def forward(self, signal: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        features = self.encoder(signal)
        lead_weights = _share_among_leads(self.quality(features))
        if signal.shape[2] > 1:
            mixed = (features * lead_weights).sum(dim=2, keepdim=True)
            features = mixed + self.dissent(
                ((features - mixed).abs() * lead_weights).sum(dim=2, keepdim=True)
            )
        logits = self.head(self.context(features.contiguous(memory_format=torch.channels_last)))[:, :, 0]
        return logits[:, :4].transpose(1, 2).flatten(1) - 2, logits[:, 4], lead_weights.mean(dim=1)


def _share_among_leads(quality: Tensor) -> Tensor:
    """A softmax, spelled out: ONNX Runtime's own is slow along so short an axis."""
    odds = (quality - quality.amax(dim=2, keepdim=True)).exp()
    return odds / odds.sum(dim=2, keepdim=True)


def _downsample(inputs: int, outputs: int, *, kernel: int, stride: int) -> list[nn.Module]:
    conv = nn.Conv2d(inputs, outputs, (1, kernel), (1, stride), (0, (kernel - stride) // 2))
    nn.init.kaiming_normal_(conv.weight)
    return [conv, nn.ReLU(inplace=True)]


def build(name: str) -> BeatNetwork:
    if name == "quick":
        return BeatNetwork(
            (16, 24, 32), fine_blocks=0, gates=1, context=[Residual(32, d) for d in (6, 14, 2)]
        )
    if name == "deep":
        context = [Residual(64, d) for d in (2, 5, 9, 16, 7, 3, 1)]
        return BeatNetwork((24, 48, 64), fine_blocks=1, gates=64, context=context)
    context = [Recurrent(64, 48), Residual(64, 4), Recurrent(64, 32), Residual(64, 1)]
    return BeatNetwork((32, 48, 64), fine_blocks=1, gates=64, context=context)


class _Probabilities(nn.Module):
    def __init__(self, network: BeatNetwork) -> None:
        super().__init__()
        self.network = network

    def forward(self, signal: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        beats, presence, lead_weights = self.network(signal)
        return beats.sigmoid(), presence.sigmoid(), lead_weights


def export(network: BeatNetwork, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with warnings.catch_warnings(action="ignore"):  # the newer exporter fixes an LSTM's sequence length
        torch.onnx.export(
            _Probabilities(network),
            (torch.zeros(1, 1, 2, 1024),),
            path,
            input_names=["signal"],
            output_names=["beats", "presence", "lead_weights"],
            dynamic_axes={"signal": {0: "batch", 2: "leads", 3: "samples"}},
            opset_version=17,
            dynamo=False,
        )
