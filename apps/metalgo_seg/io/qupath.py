"""GeoJSON as QuPath exports and imports it, in pixel coordinates."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from metalgo_seg.io.polygons import Outline, Polygon

Json = dict[str, Any]


def read_geojson(path: Path) -> list[Outline]:
    """Where there are detections, annotations only mark where they were sought, and are left out."""
    content = json.loads(path.read_bytes())
    features = content if isinstance(content, list) else content.get("features", [content])
    detections = [each for each in features if _property(each, "objectType") in ("detection", "cell")]
    return [_outline(feature) for feature in detections or features]


def write_geojson(path: Path, outlines: Sequence[Outline]) -> None:
    content = {"type": "FeatureCollection", "features": [_feature(outline) for outline in outlines]}
    path.write_text(json.dumps(content, separators=(",", ":")), encoding="utf-8")


def _property(feature: Json, name: str) -> str:
    return str((feature.get("properties") or {}).get(name, ""))


def _outline(feature: Json) -> Outline:
    geometry = feature.get("geometry", feature) or {"type": None}
    return Outline(_property(feature, "name"), geometry.get("plane", {}).get("z", 0), _polygons(geometry))


def _polygons(geometry: Json) -> list[Polygon]:
    match geometry["type"]:
        case "Polygon":
            polygons = [geometry["coordinates"]]
        case "MultiPolygon":
            polygons = geometry["coordinates"]
        case "GeometryCollection":
            return [polygon for part in geometry["geometries"] for polygon in _polygons(part)]
        case _:
            return []
    return [[np.array(ring, float)[:, :2] for ring in rings] for rings in polygons if rings]


def _feature(outline: Outline) -> Json:
    polygons = [[[*ring.tolist(), ring[0].tolist()] for ring in rings] for rings in outline.polygons]
    kind, coordinates = ("Polygon", polygons[0]) if len(polygons) == 1 else ("MultiPolygon", polygons)
    plane = {"plane": {"c": -1, "z": outline.plane, "t": 0}} if outline.plane else {}
    return {
        "type": "Feature",
        "geometry": {"type": kind, "coordinates": coordinates, **plane},
        "properties": {"objectType": "annotation", "name": outline.name},
    }
