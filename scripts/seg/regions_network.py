"""The boundary network: a frozen MobileNetV3, pretrained on ImageNet, under a small decoder of our own."""

import warnings
from pathlib import Path

import numpy as np
import onnx
import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional

BACKBONE = "timm/mobilenetv3_large_100.ra_in1k"
_STAGES = ((1, 1), (2, 2), (3, 2), (4, 2), (2, 1), (3, 2))  # blocks, and the first one's stride


class Backbone(nn.Module):
    """Maps RGB from 0 to 1 to features at strides 2, 4, 8, 16 and 32."""

    def __init__(self) -> None:
        super().__init__()
        weights = load_file(hf_hub_download(BACKBONE, "model.safetensors"))
        self.stem = _convolution(weights, "conv_stem", "bn1", stride=2)
        self.stages = nn.ModuleList(
            nn.Sequential(*(_Block(weights, stage, block, 1 if block else stride) for block in range(blocks)))
            for stage, (blocks, stride) in enumerate(_STAGES)
        )

    def forward(self, image: Tensor) -> list[Tensor]:
        image = (image - torch.tensor([0.485, 0.456, 0.406])[:, None, None]) / 0.226
        features = [functional.hardswish(self.stem(image))]
        for stage in self.stages:
            features.append(stage(features[-1]))
        return [
            torch.cat([features[1], functional.avg_pool2d(image, 2)], 1),
            *(features[n] for n in (2, 3, 5, 6)),
        ]


class _Block(nn.Module):
    def __init__(self, weights: dict[str, Tensor], stage: int, block: int, stride: int) -> None:
        super().__init__()
        at, activation = f"blocks.{stage}.{block}.", nn.ReLU() if stage < 3 else nn.Hardswish()
        names = ["conv_pw", "conv_dw", "conv_pwl"] if stage else ["conv_dw", "conv_pw"]
        *inner, self.project = (
            _convolution(weights, at + name, f"{at}bn{number}", stride=stride if name == "conv_dw" else 1)
            for number, name in enumerate(names, 1)
        )
        self.inner = nn.Sequential(*(layer for convolution in inner for layer in (convolution, activation)))
        self.excite = None
        if f"{at}se.conv_reduce.weight" in weights:
            reduce, expand = (_convolution(weights, f"{at}se.conv_{name}") for name in ("reduce", "expand"))
            self.excite = nn.Sequential(nn.AdaptiveAvgPool2d(1), reduce, nn.ReLU(), expand, nn.Hardsigmoid())
        self.is_residual = bool(block) or not stage

    def forward(self, x: Tensor) -> Tensor:
        inner = self.inner(x)
        out = self.project(inner * self.excite(inner) if self.excite else inner)
        return out + x if self.is_residual else out


def _convolution(
    weights: dict[str, Tensor], name: str, norm: str | None = None, *, stride: int = 1
) -> nn.Conv2d:
    kernel, bias = weights[f"{name}.weight"], weights.get(f"{name}.bias")
    if norm:
        scale = weights[f"{norm}.weight"] / (weights[f"{norm}.running_var"] + 1e-5).sqrt()
        kernel, bias = (
            kernel * scale[:, None, None, None],
            weights[f"{norm}.bias"] - weights[f"{norm}.running_mean"] * scale,
        )
    outputs, inputs, size, _ = kernel.shape
    groups = outputs if name.endswith("dw") else 1
    layer = nn.Conv2d(inputs * groups, outputs, size, stride, size // 2, groups=groups)
    layer.load_state_dict({"weight": kernel, "bias": bias})
    return layer.requires_grad_(False)


class Decoder(nn.Module):
    """Gives logits of boundaries at stride 2, and at stride 8 an embedding that is alike within a region."""

    def __init__(self) -> None:
        super().__init__()
        inputs, widths = (160, 112, 40, 24, 19), (64, 64, 48, 32, 16)
        self.laterals = nn.ModuleList(
            nn.Sequential(
                nn.BatchNorm2d(count), nn.Dropout2d(0.15 if count > 50 else 0), nn.Conv2d(count, width, 1)
            )
            for count, width in zip(inputs, widths, strict=True)
        )
        self.mixers = nn.ModuleList(
            nn.Sequential(_mixer(width, width), _mixer(width, following))
            for width, following in zip(widths, (*widths[1:], 16), strict=True)
        )
        self.boundary, self.embedding = nn.Conv2d(16, 1, 1), nn.Conv2d(32, 16, 1)

    def forward(self, features: list[Tensor]) -> tuple[Tensor, Tensor]:
        levels: list[Tensor] = []
        for feature, lateral, mixer in zip(features[::-1], self.laterals, self.mixers, strict=True):
            x = lateral(feature)
            if levels:
                x = x + functional.interpolate(levels[-1], scale_factor=2, mode="bilinear")
            levels.append(mixer(x))
        return self.boundary(levels[-1]) - 2, self.embedding(levels[2])


def _mixer(inputs: int, outputs: int) -> nn.Module:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, 3, padding=1, bias=False), nn.BatchNorm2d(outputs), nn.ReLU(True)
    )


class _Whole(nn.Module):
    def __init__(self, backbone: Backbone, decoder: Decoder) -> None:
        super().__init__()
        self.backbone, self.decoder = backbone, decoder

    def forward(self, image: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        features = self.backbone(image)
        boundary, embedding = self.decoder(features)
        return boundary.sigmoid(), embedding, features[3]


def export(backbone: Backbone, decoder: Decoder, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            _Whole(backbone, decoder).eval(),
            (torch.zeros(1, 3, 64, 96),),
            path,
            input_names=["image"],
            output_names=["boundary", "embedding", "semantics"],
            dynamic_axes={"image": {2: "rows", 3: "columns"}},
            opset_version=17,
            dynamo=False,
        )
    onnx.save(_with_half_weights(onnx.load(path)), path)


def _with_half_weights(model: onnx.ModelProto) -> onnx.ModelProto:
    """Halve the file. The runtime casts the weights back once, on loading."""
    for tensor in model.graph.initializer:
        if (values := onnx.numpy_helper.to_array(tensor)).dtype == np.float32 and values.size > 2000:
            name = tensor.name
            tensor.CopyFrom(onnx.numpy_helper.from_array(values.astype(np.float16), f"{name}.half"))
            model.graph.node.insert(
                0, onnx.helper.make_node("Cast", [tensor.name], [name], to=onnx.TensorProto.FLOAT)
            )
    return model
