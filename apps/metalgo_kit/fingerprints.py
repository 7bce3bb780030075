"""Fingerprints of files and settings, by content: moving or touching a file changes none."""

import hashlib
import json
from collections.abc import Iterable
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path
from typing import Any


def digest_file(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def digest_text(text: str) -> str:
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()


def digest_settings(settings: object) -> tuple[str, list[Path]]:
    """The fingerprint of JSON values, dataclasses and files under this version of metalgo; and the files."""
    files = []

    def encode(value: Any) -> object:
        if not isinstance(value, Path):
            return asdict(value)
        files.append(value)
        return digest_file(value)

    return digest_text(json.dumps([version("metalgo"), settings], sort_keys=True, default=encode)), files


def digest_input(files: Iterable[Path], settings_digest: str) -> str:
    """The fingerprint of an input that consists of `files`, to be processed with those settings."""
    return digest_text(" ".join([settings_digest, *map(digest_file, files)]))
