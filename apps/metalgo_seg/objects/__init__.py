"""Separate objects on a background: the `nuclei` and `stained` presets, and fusing maps of objects."""

from metalgo_seg.objects.engines import ENGINES
from metalgo_seg.objects.preparation import prepare, prepare_tiles
from metalgo_seg.objects.systems import designs
from metalgo_seg.objects.task import ObjectTask

__all__ = ["ENGINES", "ObjectTask", "designs", "prepare", "prepare_tiles"]
