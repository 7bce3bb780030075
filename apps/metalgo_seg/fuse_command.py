"""`metalgo seg fuse`, for files or for one folder a tool."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from metalgo import InputError, UsageError
from metalgo.combine.codes import encode
from metalgo_kit.exits import ExitStatus, explain
from metalgo_kit.guards import check_outputs
from metalgo_kit.inputs import files_under
from metalgo_kit.options import Common
from metalgo_kit.parallel import as_completed
from metalgo_kit.report import Block, Details, Paragraph, write_report
from metalgo_kit.streams import complain, say_json, warn
from metalgo_kit.tables import Cell, Table
from metalgo_kit.terminal import show_table
from metalgo_seg import fusion
from metalgo_seg.choices import Kind
from metalgo_seg.io import (
    check_map_suffix,
    is_image,
    map_stem,
    pair_folders,
    read_image,
    read_maps,
    write_map,
    write_values,
)
from metalgo_seg.report import recombination_blocks
from metalgo_seg.rules import Rule


class Group(NamedTuple):
    """The maps of one image, None where a tool has none, and what is to be written."""

    maps: Sequence[Path | None]
    image: Path | None
    out: Path
    disagreement: Path | None


class Outcome(NamedTuple):
    figures: dict[str, Cell]
    raters: Table | None
    blocks: Sequence[Block]


@dataclass(frozen=True)
class Method:
    kind: Kind
    using: str | None
    weights: Sequence[float] | None
    rule: Rule | None
    threshold: float | None
    wants_report: bool


def fuse(
    outputs: Sequence[Path],
    out: Path,
    image: Path | None,
    disagreement: Path | None,
    method: Method,
    common: Common,
) -> ExitStatus:
    fusion.check_options(method.kind, method.using, method.weights, method.rule, method.threshold)
    if (count := len(method.weights or outputs)) != len(outputs):
        raise UsageError(f"give --weight once for each of the {len(outputs)} inputs, not {count} times")
    if method.using == "decisioner" and not image:
        raise UsageError("the decisioner needs the image; give --image, or choose voting")
    groups = _groups(outputs, image, out, disagreement)
    sources = [path for group in groups for path in (*group.maps, group.image) if path]
    targets = [path for group in groups for path in (group.out, group.disagreement)]
    check_outputs(*targets, common.report, inputs=sources, force=common.force)

    results = dict(
        as_completed(partial(_attempt, method), groups, jobs=common.jobs, label="Fusing", quiet=common.quiet)
    )
    records, sections, raters = [], [], []
    for number, group in enumerate(groups):
        if isinstance(result := results[number], Outcome):
            records.append({"output": str(group.out), "status": "done", **result.figures})
            raters.append(result.raters)
            sections.append(
                Details(
                    str(group.out), [*filter(None, [result.raters]), *result.blocks], open=len(groups) < 5
                )
            )
        else:
            complain(f"{group.out}: {result}")
            records.append({"output": str(group.out), "status": "failed"})
            raters.append(None)
            sections.append(Details(str(group.out), [Paragraph(str(result), warning=True)], open=True))
    _show(records, raters, sections, common)
    return ExitStatus.DONE if all(record["status"] == "done" for record in records) else ExitStatus.FAILED


def _show(
    records: Sequence[dict[str, Cell]],
    raters: Sequence[Table | None],
    sections: Sequence[Block],
    common: Common,
) -> None:
    if common.report:
        write_report(common.report, "Fused label maps", [Table.from_records(records), *sections])
    if common.json:
        rated = (table.to_records() if table else [] for table in raters)
        say_json([{**record, "raters": rows} for record, rows in zip(records, rated, strict=True)])
    elif not common.quiet:
        for table in filter(None, [Table.from_records(records), *raters]):
            show_table(table)


def _groups(inputs: Sequence[Path], image: Path | None, out: Path, disagreement: Path | None) -> list[Group]:
    if missing := [path for path in (*inputs, image) if path and not path.exists()]:
        raise UsageError(f"{missing[0]} does not exist; check the name")
    if len(inputs) < 2 or len({path.is_dir() for path in (*inputs, image) if path}) > 1:
        raise UsageError(
            "give two or more maps, or two or more folders; --image is then a file or a folder too"
        )
    if not inputs[0].is_dir():
        check_map_suffix(out)
        if disagreement:
            check_map_suffix(disagreement, values=True)
        return [Group(inputs, image, out, disagreement)]

    images = (
        {
            path.relative_to(image).with_name(map_stem(path)).as_posix(): path
            for path in files_under(image)
            if is_image(path)
        }
        if image
        else {}
    )
    groups = []
    for name, maps in pair_folders(inputs).items():
        if absent := [str(folder) for folder, path in zip(inputs, maps, strict=True) if path is None]:
            warn(f"{name} has no map in {', '.join(absent)}")
        if image and str(name) not in images:
            warn(f"{name} has no image in {image}, and is fused without")
        suffix = ".nii.gz" if all(".nii" in path.name.lower() for path in maps if path) else ".tif"
        extra = disagreement and disagreement / f"{name}.disagreement{suffix}"
        groups.append(Group(maps, images.get(str(name)), out / f"{name}.labels{suffix}", extra))
    return groups


def _attempt(method: Method, group: Group) -> Outcome | str:
    try:
        return _fuse(method, group)
    except Exception as error:
        return explain(error)


def _fuse(method: Method, group: Group) -> Outcome:
    paths = [path for path in group.maps if path]
    if len(paths) < 2:
        raise InputError(f"only {paths[0]} is of this image; name the other tools' files after the image too")
    weights = method.weights and [
        weight for weight, path in zip(method.weights, group.maps, strict=True) if path
    ]
    image = read_image(group.image) if group.image else None
    pixels = image.pixels if image else None
    maps = read_maps(
        paths, shape=None if pixels is None else pixels.shape[:-1], like=image.geometry if image else None
    )
    arrays = [each.labels for each in maps]
    fused = fusion.fuse(
        arrays,
        kind=method.kind,
        image=pixels,
        using=method.using,
        weights=weights,
        rule=method.rule,
        threshold=method.threshold,
    )
    geometry = next(
        (each.geometry for each in (*maps, image) if each and each.geometry.spacing), maps[0].geometry
    )
    write_map(group.out, fused.labels, geometry)
    if group.disagreement:
        write_values(group.disagreement, fused.disagreement, geometry)

    ids = encode(fused.labels.ravel())[0]
    count = len(ids) if method.kind == "regions" else np.count_nonzero(ids)
    rows = [(str(path), *rater) for path, rater in zip(paths, fused.reliability, strict=False)]
    raters = Table(["rater", "sensitivity", "specificity", "dice"], rows) if rows else None
    blocks: list[Block] = []
    if method.wants_report:
        shared = set.intersection(*(set(path.absolute().parents) for path in paths))
        names = (str(Path(*path.absolute().parts[len(shared) :])) for path in paths)
        named = dict(zip(names, arrays, strict=True))
        result = {f"result: {fused.using}": fused.labels}
        if geometry.affine and fused.labels.ndim == 3:  # NIfTI's slices run along the last axis
            named, result = ({name: each.T for name, each in part.items()} for part in (named, result))
            pixels = None if pixels is None else pixels.swapaxes(0, 2)
        blocks = recombination_blocks(pixels, result, named, background=method.kind in ("objects", "classes"))
    return Outcome({"maps": len(paths), "using": fused.using, "labels": int(count)}, raters, blocks)
