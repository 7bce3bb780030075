"""Engines from outside metalgo: a user's function, or the files that another tool has written."""

import pkgutil
import re
import sys
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Sequence
from contextlib import redirect_stdout
from dataclasses import dataclass
from importlib.metadata import entry_points
from itertools import product
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter

from metalgo.errors import UsageError
from metalgo_kit.inputs import Accept, files_under, stem


@dataclass(frozen=True)
class UserFunction:
    """The function `module:function`, which each process that calls it imports from `folder`."""

    target: str
    folder: str

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self.load()(*args, **kwargs)

    def load(self) -> Callable[..., Any]:
        if self.folder not in sys.path:
            sys.path.insert(0, self.folder)
        try:
            with redirect_stdout(sys.stderr):  # what the module prints is not the command's result
                function: Callable[..., Any] = pkgutil.resolve_name(self.target)
        except (Exception, SystemExit) as error:
            raise UsageError(
                f"cannot load the engine {self.target} ({type(error).__name__}: {error}); "
                "its module must be installed or lie in the working directory"
            ) from error
        if not callable(function):
            raise UsageError(f"an engine must be a function, and {self.target} is not; give module:function")
        return function

    def source(self) -> Path | None:
        """The file of the function's module, if it has one."""
        self.load()
        file = getattr(sys.modules.get(self.target.partition(":")[0]), "__file__", None)
        return Path(file) if file else None


@Parameter(name="*", group="Engines")
@dataclass(frozen=True, kw_only=True)
class Outside:
    engine: Annotated[
        Sequence[str],
        Parameter(metavar="NAME=module:function", show_default=False, help="Add your function as an engine."),
    ] = ()
    outputs: Annotated[
        Sequence[str],
        Parameter(metavar="NAME=DIR", show_default=False, help="Add another tool's files, one an input."),
    ] = ()

    def __post_init__(self) -> None:
        for name, folder in self.folders.items():
            if not folder.is_dir():
                raise UsageError(f"--outputs {name}= needs a folder, and {folder} is not one")
        for function in self.functions.values():
            function.load()
        self.check_names(taken=())

    @property
    def functions(self) -> dict[str, UserFunction]:
        """The functions of `--engine`, by name."""
        offered = (
            {name: f"{name}={target}" for name, target in offered_engines().items()} if self.engine else {}
        )
        pairs = (_split("--engine", "NAME=module:function", offered.get(text, text)) for text in self.engine)
        return {name: UserFunction(target, str(Path.cwd())) for name, target in pairs}

    @property
    def folders(self) -> dict[str, Path]:
        """The folders of `--outputs`, by name."""
        pairs = (_split("--outputs", "NAME=DIR", text) for text in self.outputs)
        return {name: Path(folder).expanduser() for name, folder in pairs}

    @property
    def settings(self) -> dict[str, object]:
        """This part of a batch's settings. Editing a function's module changes it."""
        functions = {name: [function.target, function.source()] for name, function in self.functions.items()}
        return {"functions": functions, "folders": list(self.folders)}

    def check_names(self, taken: Collection[str]) -> None:
        """Refuse a name that is given twice, or is `taken` by one of the app's engines or patterns."""
        for name, count in Counter(text.partition("=")[0] for text in (*self.engine, *self.outputs)).items():
            if count > 1 or name in taken:
                raise UsageError(f"each engine needs a name of its own, and {name} is taken; choose another")


OUTSIDE = Outside()


def offered_engines() -> dict[str, str]:
    """The functions that installed packages offer, which `--engine NAME` calls for. Nothing is imported."""
    return {entry.name: f"{entry.module}:{entry.attr}" for entry in entry_points(group="metalgo.engines")}


def find_outputs(folder: Path, inputs: Iterable[Path], accept: Accept) -> dict[Path, Path]:
    """Map each input to the file with its stem in `folder`, leaving out inputs that have none.

    The file lies in `folder` itself or in subfolders that mirror the input's, and the deepest mirror wins.
    There, `a.png.txt` is preferred to `a.txt`, and that to `a.words.txt`. A tie is an error, and so is one
    file for two inputs, or no file for any.
    """
    index: defaultdict[tuple[Path, Hashable], list[Path]] = defaultdict(list)
    for file in filter(accept, files_under(folder)):
        index[file.parent, (stem(file), False)].append(file)
        if tagged := re.fullmatch(r"(.+)\.[a-z]+", stem(file)):
            index[file.parent, (tagged[1], True)].append(file)
    return pair_mirrored(
        folder, inputs, index, lambda path: [(path.name, False), (stem(path), False), (stem(path), True)]
    )


def pair_mirrored(
    folder: Path,
    inputs: Iterable[Path],
    index: Mapping[tuple[Path, Any], Sequence[Path]],
    names: Callable[[Path], Iterable[Hashable]],
) -> dict[Path, Path]:
    """`find_outputs` for an app's own naming.

    `index` holds the files under `folder` by their parent and a name. `names(input)` lists those that fit an
    input, the best first.
    """
    owners: dict[Path, Path] = {}
    for path in inputs:
        parents = path.absolute().parent.parts
        mirrors = (folder.joinpath(*parents[start:]) for start in range(1, len(parents) + 1))
        match next((index[place] for place in product(mirrors, names(path)) if place in index), []):
            case [first, second, *_]:
                raise UsageError(f"{path} needs one file, but both {first} and {second} fit; remove one")
            case [file] if owners.setdefault(file, path) != path:
                raise UsageError(
                    f"{file} fits both {owners[file]} and {path}; mirror the inputs' folders in {folder}, "
                    "or keep their extensions in the names"
                )
    if not owners:
        raise UsageError(f"no file in {folder} has the stem of an input; name each file after its input")
    return {path: file for file, path in owners.items()}


def _split(option: str, form: str, text: str) -> tuple[str, str]:
    name, _, value = text.partition("=")
    if not name or not value:
        raise UsageError(f"{option} takes {form}, not {text!r}")
    return name, value
