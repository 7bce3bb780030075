"""The ZIP archive of a profile: a JSON document and the files that it refers to, under one checksum."""

import hashlib
import io
import json
import math
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from metalgo.errors import UsageError
from metalgo.files import StrPath, atomic_path

FORMAT = 1
MAX_BYTES = 500_000_000
MAX_DOCUMENT_BYTES = 50_000_000  # parsed JSON takes many times the memory of its text
_DOCUMENT = "profile.json"
_LONGEST_EMPTY_SIDE = 10**7


def write(path: StrPath, content: Mapping[str, Any], files: Mapping[str, bytes]) -> None:
    document = {"format": FORMAT, **content}
    text = json.dumps(document | {"checksum": _checksum(document, files)}, indent=1).encode()
    _check_size(path, len(text) + sum(map(len, files.values())), len(text))
    with atomic_path(path) as draft, zipfile.ZipFile(draft, "w") as archive:
        for name, data in {_DOCUMENT: text, **files}.items():
            entry = zipfile.ZipInfo(name)
            entry.create_system = 3  # undated and from no system in particular: equal profiles, equal files
            archive.writestr(entry, data, zipfile.ZIP_DEFLATED)


def read(path: StrPath) -> tuple[dict[str, Any], dict[str, bytes]]:
    """Return the document and the files. Sizes are checked before anything is unpacked."""
    _check_size(path, Path(path).stat().st_size, 0)
    with zipfile.ZipFile(path) as archive:
        entries = archive.infolist()
        _check_size(path, sum(entry.file_size for entry in entries), archive.getinfo(_DOCUMENT).file_size)
        files = {entry.filename: _unpacked(archive, entry) for entry in entries}
    document = json.loads(files.pop(_DOCUMENT))
    if document["format"] > FORMAT:
        raise UsageError(f"{path} has format {document['format']}, newer than {FORMAT}; upgrade metalgo.")
    if "checksum" in document and document.pop("checksum") != _checksum(document, files):
        raise ValueError("it has been changed since it was saved")
    return document, files


def array_bytes(array: NDArray[Any]) -> bytes:
    np.save(buffer := io.BytesIO(), array, allow_pickle=False)
    return buffer.getvalue()


def array_from(data: bytes) -> NDArray[Any]:
    """NumPy allocates whatever a header claims, so the claim is first held against the data."""
    buffer, npy = io.BytesIO(data), np.lib.format
    read_header = npy.read_array_header_1_0 if npy.read_magic(buffer) == (1, 0) else npy.read_array_header_2_0
    shape, _, dtype = read_header(buffer)
    size = len(data) - buffer.tell()
    is_vast = not size and math.prod(filter(None, shape)) > _LONGEST_EMPTY_SIDE
    if is_vast or math.prod(shape) * dtype.itemsize != size:
        raise ValueError(f"an array of {size:,} bytes claims the shape {shape}")
    array: NDArray[Any] = np.load(io.BytesIO(data), allow_pickle=False)
    return array


def _unpacked(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> bytes:
    """Only these two methods, and only when given a size, stop at the size that the entry declares."""
    if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise ValueError(f"it uses compression method {entry.compress_type}")
    with archive.open(entry) as file:
        return file.read(entry.file_size + 1)


def _checksum(document: Mapping[str, Any], files: Mapping[str, bytes]) -> str:
    digests = {name: hashlib.sha256(files[name]).hexdigest() for name in sorted(files)}
    return hashlib.sha256(json.dumps([document, digests]).encode()).hexdigest()


def _check_size(path: StrPath, whole: int, document: int) -> None:
    for size, limit, unit in [(whole, MAX_BYTES, "bytes"), (document, MAX_DOCUMENT_BYTES, "bytes of JSON")]:
        if size > limit:
            raise UsageError(f"A profile may hold {limit:,} {unit}; {path} has {size:,}. Fit smaller models.")
