"""What is worked out once about a photograph: colours, gradient and the boundary network's outputs."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from metalgo.inference import session
from metalgo_seg.scene import Scene

Pixels = NDArray[np.float32]

NETWORK = Path(__file__).parents[1] / "models" / "regions.onnx"
WORKING_PIXELS = 481 * 321  # the size of the photographs that everything was fitted on


@dataclass(frozen=True, eq=False)
class View:
    rgb: Pixels
    network: Path = NETWORK

    @cached_property
    def half(self) -> "View":
        size = [(side + 1) // 2 for side in self.rgb.shape[1::-1]]
        return View(np.asarray(cv2.resize(self.rgb, size, interpolation=cv2.INTER_AREA), np.float32))

    @cached_property
    def lab(self) -> Pixels:
        return np.asarray(cv2.cvtColor(self.rgb, cv2.COLOR_RGB2Lab), np.float32)

    @cached_property
    def gradient(self) -> Pixels:
        """The change of colour, in Lab units a pixel."""
        smooth = cv2.GaussianBlur(self.lab, (0, 0), 1)
        across, down = (cv2.Sobel(smooth, cv2.CV_32F, x, 1 - x, scale=1 / 8) for x in (1, 0))
        return np.asarray(np.sqrt((across**2 + down**2) @ np.ones(3, np.float32)), np.float32)

    @cached_property
    def boundary(self) -> Pixels:
        """The chance that a person would draw a boundary through each pixel."""
        return np.asarray(
            cv2.resize(self._outputs[0], self.rgb.shape[1::-1], interpolation=cv2.INTER_CUBIC), np.float32
        ).clip(0, 1)

    @cached_property
    def descriptors(self) -> Pixels:
        """On a coarse grid: the learned embedding, then the pretrained network's features."""
        _, embedding, semantics = self._outputs
        return np.dstack([embedding, cv2.resize(semantics, embedding.shape[1::-1])])

    @cached_property
    def _outputs(self) -> list[Pixels]:
        scale = np.sqrt(WORKING_PIXELS / self.rgb[:, :, 0].size)
        size = (
            np.clip(np.rint(np.array(self.rgb.shape[1::-1]) * scale / 32), 1, 128).astype(int) * 32
        ).tolist()
        image = cv2.resize(self.rgb, size, interpolation=cv2.INTER_AREA).transpose(2, 0, 1)[None]
        return [
            np.ascontiguousarray(output[0].transpose(1, 2, 0))
            for output in session(self.network).run(None, {"image": image})
        ]


def view(scene: Scene) -> View:
    if "view" not in scene.notes:
        assert scene.image is not None
        scene.notes["view"] = View(scene.image, scene.notes.get("network", NETWORK))
    seen: View = scene.notes["view"]
    return seen
