"""What is timed, and beside what. Paths are those that `inputs` makes."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import NamedTuple

from scripts.speed import recipes
from scripts.speed.jobs import Job, end_to_end, fitted_members, fitting, following, members, predicting, trees
from scripts.speed.loading import FS, labelled, lead, maps, pixels, size

import metalgo
import metalgo_compress as compress
import metalgo_ecg as ecg
import metalgo_ocr as ocr
import metalgo_seg as seg
import metalgo_table as table
from metalgo import ensemble, stream


class Command(NamedTuple):
    name: str  # what follows `metalgo`
    inputs: str | None = None
    arguments: str = ""
    peers: Mapping[str, str] = {}
    before: str = ""  # a command that makes its profile, untimed


class Call(NamedTuple):
    name: str
    inputs: str
    ours: Callable[[], Job]
    peers: Mapping[str, Callable[[], Job]] = {}


def _program(recipe: str) -> str:
    return f"python -m scripts.speed.recipes {recipe} {{out}}"


_OUT = "-o {out} --jobs 1"
_MAGICK = {"ImageMagick": "convert photo.jpg -define jpeg:extent={size.photo_bytes} {out}.jpg"}
_SQUEEZE = f"photo.jpg --each {{size.photo_bytes}} {_OUT}"

# fmt: off
COMMANDS = [
    Command("--help"),
    Command("ecg run --help"),
    Command("engines"),
    Command("demo", None, _OUT),
    Command("ecg run", "ecg", f"record.hea {_OUT}",
            {"XQRS": _program("xqrs"), "NeuroKit2": _program("ecg_process")}),
    Command("ecg triage", "ecg", "record.hea", {"XQRS": _program("xqrs")}),
    Command("ecg compare", "ecg", "people --jobs 1"),
    Command("ecg fit", "ecg", f"people {_OUT}"),
    Command("ecg fuse", "ecg", f"a.beats.txt b.beats.txt c.beats.txt --fs {FS} -o {{out}}.qrs"),
    Command("ecg enroll", "ecg", "people -o {out}"),
    Command("ecg identify", "ecg", "record.hea --profile ../people.profile",
            before="ecg enroll people -o ../people.profile --force"),
    Command("seg run --preset nuclei", "seg", f"nuclei.png {_OUT}",
            {"Otsu-watershed": _program("watershed")}),
    Command("seg run --preset regions", "photos", f"view.png {_OUT}",
            {"felzenszwalb": _program("felzenszwalb")}),
    Command("seg compare", "seg", "cells --preset nuclei --jobs 1"),
    Command("seg fit", "seg", f"cells --preset nuclei {_OUT}"),
    Command("seg fuse --kind objects", "seg", "a.npy b.npy c.npy -o {out}.npy"),
    Command("seg fuse --kind primitives", "seg", "a.npy b.npy c.npy -o {out}.npy",
            {"join_segmentations": _program("join")}),
    Command("ocr run", "ocr", f"page.png {_OUT}",
            {"RapidOCR": _program("rapidocr"), "Tesseract": "tesseract page.png {out}"}),
    Command("ocr compare", "ocr", "pages --jobs 1"),
    Command("ocr fit", "ocr", f"pages {_OUT}"),
    Command("ocr fuse", "ocr", "a.txt b.txt c.txt -o {out}.txt"),
    Command("compress run", "photos", _SQUEEZE, _MAGICK),
    Command("compress run --effort fast", "photos", _SQUEEZE, _MAGICK),
    Command("compress compare", "photos", "album --each 7KB --jobs 1"),
    Command("table run", "table", f"new-pumps.csv --profile ../pumps.profile {_OUT}",
            before="table fit pumps.csv --target state -o ../pumps.profile --force --jobs 1"),
    Command("table compare", "table", "pumps.csv --target state --jobs 1"),
    Command("table fit", "table", f"pumps.csv --target state {_OUT}"),
    Command("table stream", "table", "kiln.csv --target tile -o {out}.html --jobs 1"),
]

CALLS = [
    Call("ecg.detect_beats", "ecg", lambda: partial(ecg.detect_beats, lead(), FS), {"XQRS": recipes.xqrs}),
    Call("ecg.analyze", "ecg", lambda: partial(ecg.analyze, "record.hea"),
         {"NeuroKit2": recipes.ecg_process}),
    Call("ecg.compare", "ecg", lambda: partial(ecg.compare, "people")),
    Call("ecg.fit", "ecg", lambda: partial(ecg.fit, "people")),
    Call("seg.segment nuclei", "seg", lambda: partial(seg.segment, pixels("nuclei.png"), preset="nuclei"),
         {"Otsu-watershed": recipes.watershed}),
    Call("seg.segment regions", "photos", lambda: partial(seg.segment, pixels("view.png"), preset="regions"),
         {"felzenszwalb": recipes.felzenszwalb}),
    Call("seg.tessellate", "seg", lambda: partial(seg.tessellate, maps()),
         {"join_segmentations": recipes.join}),
    Call("seg.fuse objects", "seg", lambda: partial(seg.fuse, maps(), kind="objects")),
    Call("seg.fuse regions", "seg", lambda: partial(seg.fuse, maps(), kind="regions")),
    Call("seg.compare", "seg", lambda: partial(seg.compare, "cells", preset="nuclei")),
    Call("seg.fit", "seg", lambda: partial(seg.fit, "cells", preset="nuclei")),
    Call("ocr.read", "ocr", lambda: partial(ocr.read, "page.png"),
         {"RapidOCR": recipes.rapidocr, "Tesseract": recipes.tesseract}),
    Call("ocr.compare", "ocr", lambda: partial(ocr.compare, "pages")),
    Call("ocr.fit", "ocr", lambda: partial(ocr.fit, "pages")),
    Call("compress.compress", "photos",
         lambda: partial(compress.compress, ["photo.jpg"], each=size().photo_bytes),
         {"ImageMagick": recipes.imagemagick}),
    Call("compress.compare", "photos", lambda: partial(compress.compare, ["album"], each="7KB")),
    Call("table.compare", "table", lambda: partial(table.compare, "pumps.csv", "state", jobs=1)),
    Call("table.fit", "table", lambda: partial(table.fit, "pumps.csv", "state", jobs=1)),
    Call("core.compare", "table", lambda: partial(metalgo.compare, fitted_members(), *labelled(1))),
    Call("ensemble voting.fit", "table", lambda: fitting(ensemble.PatternClassifier(members(), "voting")),
         {"scikit-learn": lambda: fitting(recipes.voting())}),
    Call("ensemble voting.predict", "table",
         lambda: predicting(ensemble.PatternClassifier(members(), "voting")),
         {"scikit-learn": lambda: predicting(recipes.voting())}),
    Call("ensemble stacking.fit", "table", lambda: fitting(ensemble.StackingClassifier(members())),
         {"scikit-learn": lambda: fitting(recipes.stacking())}),
    Call("ensemble stacking.predict", "table", lambda: predicting(ensemble.StackingClassifier(members())),
         {"scikit-learn": lambda: predicting(recipes.stacking())}),
    Call("ensemble knora-e.fit", "table", lambda: fitting(ensemble.DynamicSelection(trees(), "knora-e")),
         {"DESlib": lambda: fitting(recipes.deslib("KNORAE"))}),
    Call("ensemble knora-e.predict", "table",
         lambda: predicting(ensemble.DynamicSelection(trees(), "knora-e")),
         {"DESlib": lambda: predicting(recipes.deslib("KNORAE"))}),
    Call("ensemble meta-des", "table", lambda: end_to_end(ensemble.DynamicSelection(trees(), "meta-des")),
         {"DESlib": lambda: end_to_end(recipes.deslib("METADES"))}),
    Call("ensemble.CascadeClassifier", "table", lambda: end_to_end(ensemble.CascadeClassifier(members()))),
    Call("ensemble.MixtureOfExperts", "table", lambda: end_to_end(ensemble.MixtureOfExperts(members()))),
    Call("ensemble.Pruned", "table", lambda: end_to_end(ensemble.Pruned(trees()))),
    Call("stream.LearnNSE", "table", lambda: following(stream.LearnNSE), {"River": recipes.river}),
    Call("stream.LearnCDS", "table", lambda: following(stream.LearnCDS)),
    Call("stream.LearnNIE", "table", lambda: following(stream.LearnNIE)),
    Call("stream.LearnPP", "table", lambda: following(stream.LearnPP)),
    Call("stream.LearnNC", "table", lambda: following(stream.LearnNC)),
    Call("stream.LearnMF", "table", lambda: end_to_end(stream.LearnMF())),
    Call("stream.FastCompose", "table", lambda: following(stream.FastCompose, with_labels=False)),
    Call("stream.LevelIW", "table", lambda: following(stream.LevelIW, with_labels=False)),
]
# fmt: on
