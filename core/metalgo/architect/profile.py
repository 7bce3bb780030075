"""Profiles: fitted systems in one file.

A profile is a ZIP archive. `profile.json` describes the patterns, and refers to arrays (`.npy`) and models
(`.onnx`) beside it. Nothing in it runs code: engines and functions are stored by name and supplied again.
"""

from __future__ import annotations

import hashlib
import io
import json
import zipfile
import zlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

from metalgo.architect.search import GeneralizedHybridization
from metalgo.engines import Engine, as_engine
from metalgo.errors import UsageError
from metalgo.files import StrPath, atomic_path
from metalgo.models import BoostedTrees, Logistic
from metalgo.patterns.cascade import Cascade
from metalgo.patterns.combination import Combination
from metalgo.patterns.confidence import AbsoluteConfidence, DifferentialConfidence
from metalgo.patterns.confusion import ConfusionMatrix, WeightedConfusionMatrix
from metalgo.patterns.confusion_feedback import ConfusionMatrixFeedback
from metalgo.patterns.corrected import Corrected
from metalgo.patterns.decisioner import Decisioner, ExpertDecisioner
from metalgo.patterns.expert_feedback import ExpertFeedback
from metalgo.patterns.feedback import Feedback
from metalgo.patterns.majority import MajorityOrBestEngine, MajorityOrConfusionMatrix
from metalgo.patterns.pool import LogPool
from metalgo.patterns.precision import RequiredPrecision
from metalgo.patterns.regional import RegionalOptimization
from metalgo.patterns.secondary import SelectionWithSecondaryEngines
from metalgo.patterns.selection import PredictiveSelection
from metalgo.patterns.sensitivity import SensitivityAnalysis
from metalgo.patterns.sequential_try import SequentialTry
from metalgo.patterns.substitute import ConstrainedSubstitute
from metalgo.patterns.task_completion import ProofByTaskCompletion
from metalgo.patterns.tessellation import TessellationRecombination, TessellationWithExpert
from metalgo.patterns.tiers import RiskTiers
from metalgo.patterns.transformation import OutputSpaceTransformation
from metalgo.patterns.voting import Voting, WeightedVoting

FORMAT = 1
MAX_BYTES = 500_000_000
_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    AttributeError,
    EOFError,
    LookupError,
    RuntimeError,
    TypeError,
    ValueError,
)
# These names, and the names of their fields, are part of the format.
_KINDS: dict[str, Any] = {
    kind.__name__: kind
    for kind in (
        *(BoostedTrees, Logistic),
        *(
            Cascade,
            AbsoluteConfidence,
            Combination,
            DifferentialConfidence,
            LogPool,
            MajorityOrBestEngine,
            MajorityOrConfusionMatrix,
            OutputSpaceTransformation,
            RequiredPrecision,
            SelectionWithSecondaryEngines,
            TessellationRecombination,
            TessellationWithExpert,
            WeightedConfusionMatrix,
            ConfusionMatrixFeedback,
            Corrected,
            ExpertFeedback,
            Feedback,
            ProofByTaskCompletion,
            RegionalOptimization,
            SensitivityAnalysis,
            ConfusionMatrix,
            ConstrainedSubstitute,
            Decisioner,
            ExpertDecisioner,
            GeneralizedHybridization,
            PredictiveSelection,
            RiskTiers,
            SequentialTry,
            Voting,
            WeightedVoting,
        ),
    )
}
# So are these, which are imported only by a profile that holds them: some bring in numba.
_LAZY_KINDS = {
    "Discriminant": "metalgo.classifiers.discriminant",
    "KernelMachine": "metalgo.classifiers.kernels",
    "Imputation": "metalgo.ensemble.portable_parts",
    "LocalPlanes": "metalgo.classifiers.planes",
    "OnnxClassifier": "metalgo.ensemble.portable_parts",
    "OnnxTransformer": "metalgo.ensemble.portable_parts",
    "PortableEngine": "metalgo.ensemble.portable",
    "PortableModel": "metalgo.ensemble.portable",
    "Trees": "metalgo.ensemble.trees",
}


@dataclass(frozen=True, eq=False)
class Profile:
    """Fitted `systems` by name, the `settings` that go with them, and the `figures` measured when fitting.

    Settings may hold plain values, arrays, models and patterns. `app` says what the profile is for.
    """

    systems: Mapping[str, Engine]
    app: str = ""
    settings: Mapping[str, Any] = field(default_factory=dict)
    figures: Mapping[str, Any] = field(default_factory=dict)

    def save(self, path: StrPath) -> None:
        writer = _Writer()
        content = {name: writer.encode(getattr(self, name)) for name in ("systems", "settings", "figures")}
        document = {"format": FORMAT, "app": self.app, "needs": sorted(writer.needs), **content}
        files = {
            "profile.json": json.dumps(document | {"parts": writer.parts}, indent=1).encode(),
            **writer.files,
        }
        if (size := sum(map(len, files.values()))) > MAX_BYTES:
            raise UsageError(f"A profile may hold {MAX_BYTES:,} bytes; got {size:,}. Use smaller models.")
        with atomic_path(path) as draft, zipfile.ZipFile(draft, "w") as archive:
            for name, data in files.items():  # undated, so that equal profiles are equal files
                archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED)

    @classmethod
    def load(cls, path: StrPath, engines: Iterable[Any] = (), *, app: str | None = None) -> Profile:
        """Read a profile, given the engines, estimators and functions that it names, as for `compare`.

        With `app`, refuse another app's.
        """
        if isinstance(engines, Mapping):
            engines = [
                source if getattr(source, "__name__", None) == name else as_engine(source, name)
                for name, source in engines.items()
            ]
        supplied = {_name(source): source for source in engines}
        try:
            with zipfile.ZipFile(path) as archive:
                if (size := sum(entry.file_size for entry in archive.infolist())) > MAX_BYTES:
                    raise UsageError(f"{path} unpacks to {size:,} bytes; a profile may hold {MAX_BYTES:,}.")
                document = json.loads(archive.read("profile.json"))
                _check(document, Path(path), app, supplied)
                reader = _Reader(archive, supplied)
                for part in document["parts"]:
                    reader.add(part)
                content = {name: reader.decode(document[name]) for name in ("systems", "settings", "figures")}
                content["systems"] = {name: as_engine(system) for name, system in content["systems"].items()}
                return cls(app=document["app"], **content)
        except UsageError:
            raise
        except OSError as error:
            raise UsageError(f"Cannot read the profile {path}: {error.strerror}.") from error
        except _DAMAGE as error:
            raise UsageError(f"{path} is not a profile, or is damaged ({error}); fit it again.") from error


def fingerprint(value: Any) -> str:
    """Return a name for anything that a profile can hold, which depends on its content alone."""
    writer = _Writer()
    digest = hashlib.sha256(json.dumps([writer.encode(value), writer.parts]).encode())
    for data in writer.files.values():
        digest.update(data)
    return digest.hexdigest()[:24]


def _check(document: dict[str, Any], path: Path, app: str | None, supplied: Mapping[str, Any]) -> None:
    if document["format"] > FORMAT:
        raise UsageError(f"{path} has format {document['format']}, newer than {FORMAT}; upgrade metalgo.")
    if app is not None and document["app"] != app:
        raise UsageError(f"{path} is a profile for {document['app'] or 'no app'}, not for {app}.")
    if missing := [name for name in document["needs"] if name not in supplied]:
        raise UsageError(
            f"{path} uses the outside engine {', '.join(missing)}; supply it under the same name, "
            f"as in --engine {missing[0]}=module:function or --outputs {missing[0]}=DIR."
        )


def _name(source: Any) -> str:
    if hasattr(source, "predict"):
        return as_engine(source).name
    if not callable(source):
        raise UsageError(f"A profile holds plain values, arrays, patterns and engines; got {source!r}.")
    name = getattr(source, "name", None) or getattr(source, "__name__", "<lambda>")
    if name == "<lambda>":
        raise UsageError(f"A profile stores engines and functions by name, and {source!r} has none; name it.")
    return str(name)


class _Writer:
    """Flattens patterns and models into `parts`, each stored once, after those that it refers to."""

    def __init__(self) -> None:
        self.parts: list[dict[str, Any]] = []
        self.files: dict[str, bytes] = {}
        self.needs: set[str] = set()
        self._numbers: dict[int, int] = {}

    def encode(self, value: Any) -> Any:
        match value:
            case np.generic():
                return self.encode(value.item())
            case float() if not np.isfinite(value):
                return {"number": str(value)}
            case None | bool() | int() | float() | str():
                return value
            case list() | tuple():
                return [self.encode(element) for element in value]
            case Mapping():
                return {"map": {str(key): self.encode(element) for key, element in value.items()}}
            case bytes():
                return {"model": self._file(value, ".onnx")}
            case np.ndarray():
                np.save(buffer := io.BytesIO(), value, allow_pickle=False)
                return {"array": self._file(buffer.getvalue(), ".npy")}
        kind = type(value)
        if kind in _KINDS.values() or kind.__module__ == _LAZY_KINDS.get(kind.__name__):
            return {"part": self._part(value)}
        self.needs.add(_name(value))
        return {"engine": _name(value)}

    def _part(self, value: Any) -> int:
        if id(value) not in self._numbers:
            content = {field.name: self.encode(getattr(value, field.name)) for field in fields(value)}
            self._numbers[id(value)] = len(self.parts)
            self.parts.append({"kind": type(value).__name__, "fields": content})
        return self._numbers[id(value)]

    def _file(self, data: bytes, suffix: str) -> str:
        name = f"{len(self.files)}{suffix}"
        self.files[name] = data
        return name


class _Reader:
    def __init__(self, archive: zipfile.ZipFile, supplied: Mapping[str, Any]) -> None:
        self._parts: list[Any] = []
        self._decoders: dict[str, Any] = {
            "number": float,
            "map": lambda content: {key: self.decode(element) for key, element in content.items()},
            "model": archive.read,
            "array": lambda name: np.load(io.BytesIO(archive.read(name)), allow_pickle=False),
            "part": self._parts.__getitem__,
            "engine": supplied.__getitem__,
        }

    def add(self, part: dict[str, Any]) -> None:
        name = part["kind"]
        kind = _KINDS.get(name) or getattr(import_module(_LAZY_KINDS[name]), name)
        self._parts.append(kind(**self.decode({"map": part["fields"]})))

    def decode(self, value: Any) -> Any:
        if isinstance(value, list):
            return [self.decode(element) for element in value]
        if isinstance(value, dict):
            ((tag, content),) = value.items()
            return self._decoders[tag](content)
        return value
