"""Naming outputs so that they mirror the input folders and never meet, on any file system."""

import os
import posixpath
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import count
from pathlib import PurePosixPath

from metalgo_kit.inputs import Input, stem

_LONGEST_FILE_NAME = 255  # bytes


def output_names(
    inputs: Sequence[Input], suffixes: Sequence[str], *, reserved: Iterable[str] = ()
) -> list[str]:
    """For each input, the NAME of its outputs `NAME + suffix`, relative to the output folder.

    NAME is the input's place without its extension. Namesakes from different folders go under those
    folders' names, namesakes in one folder keep their extensions, and what still meets is numbered.
    """
    places = _apart_by_folder(inputs)
    names = [place.parent / stem(place) for place in places]
    for group in _namesakes(names):
        for index in group:
            names[index] = places[index]

    taken = {*map(_folded, reserved), *(_folded(folder) for place in places for folder in place.parents)}
    return [_claim(name, suffixes, taken) for name in names]


def _apart_by_folder(inputs: Sequence[Input]) -> list[PurePosixPath]:
    places = [source.place for source in inputs]
    for group in _namesakes([place.parent / stem(place) for place in places]):
        folders = {index: PurePosixPath(*inputs[index].path.parent.resolve().parts[1:]) for index in group}
        if len(set(folders.values())) > 1:
            shared = posixpath.commonpath(list(folders.values()))
            for index, folder in folders.items():
                places[index] = folder.relative_to(shared) / places[index].name
    return places


def _namesakes(names: Sequence[PurePosixPath]) -> list[list[int]]:
    groups = defaultdict(list)
    for index, name in enumerate(names):
        groups[_folded(name)].append(index)
    return [group for group in groups.values() if len(group) > 1]


def _claim(name: PurePosixPath, suffixes: Sequence[str], taken: set[str]) -> str:
    """Add to `taken` the first of NAME, NAME-2, ... that is free with every suffix, and return it."""
    for number in count(1):
        tag = f"-{number}" if number > 1 else ""
        short = name.name
        while any(len(os.fsencode(short + tag + suffix)) > _LONGEST_FILE_NAME for suffix in suffixes):
            short = short[:-1]
        candidate = str(name.parent / (short + tag))
        files = {_folded(candidate + suffix) for suffix in suffixes}
        if taken.isdisjoint(files):
            break
    taken |= files
    return candidate


def _folded(name: PurePosixPath | str) -> str:
    """A name as the least discerning file system sees it."""
    return unicodedata.normalize("NFD", str(name)).casefold()
