"""Finding inputs, naming outputs, pairing other tools' files, and guarding single outputs."""

from pathlib import Path, PurePosixPath

import pytest
from hypothesis import given
from hypothesis import strategies as st

from metalgo.errors import UsageError
from metalgo_kit.guards import check_outputs
from metalgo_kit.inputs import Input, find_inputs
from metalgo_kit.naming import output_names
from metalgo_kit.outside import find_outputs


def anything(path):
    return True


def found(arguments, accept=anything, **options):
    return find_inputs(map(Path, arguments.split()), accept, **options)


def test_folders_give_their_visible_accepted_files_once(write):
    write(dict.fromkeys(["d/b.png", "d/s/a.png", "d/b.dat", "d/.c.png", "d/.h/e.png", "d/out/f.png"], ""))
    Path("d/s/loop").symlink_to("..")
    inputs = found("d d/s/../b.png", lambda path: path.suffix == ".png", out=Path("d/out"))
    assert [source.path for source in inputs] == [Path("d/b.png"), Path("d/s/a.png")]


def test_a_folder_without_inputs_is_wrong_usage(write):
    write({"d/.hidden": ""})
    with pytest.raises(UsageError, match="found no input of a known kind in d"):
        found("d")


@pytest.mark.parametrize(
    ("files", "arguments", "names"),
    [
        ("d/a.png d/s/a.png d/v.nii.gz", "d", "a v s/a"),
        ("d/a.jpg d/a.png d/b.png", "d", "a.jpg a.png b"),
        ("d/A.png d/a.jpg", "d", "A.png a.jpg"),
        ("x/a.png y/a.png y/b.png", "x y", "x/a y/a y/b"),
        ("x/a.png y/a.png y/b.png", "x/a.png y/a.png y/b.png", "x/a y/a b"),
        ("x/d/a.png y/d/a.png", "x/d y/d", "x/d/a y/d/a"),
        ("d/summary.png", "d", "summary-2"),
        ("d/a.png d/a.csv/b.png", "d", "a-2 a.csv/b"),
        ("d/a.beats.png d/a.png", "d", "a.beats a-2"),
    ],
)
def test_output_names(write, files, arguments, names):
    write(dict.fromkeys(files.split(), ""))
    assert output_names(found(arguments), [".csv", ".beats.csv"], reserved=["summary.csv"]) == names.split()


@given(st.sets(st.from_regex(r"([xX]/)?[aA](-2)?(\.png|\.jpg|\.txt){0,2}", fullmatch=True), min_size=1))
def test_outputs_never_meet_whatever_the_case(places):
    inputs = [Input(Path(place), PurePosixPath(place)) for place in sorted(places)]
    suffixes = [".txt", ".png.txt"]
    files = {(name + suffix).lower() for name in output_names(inputs, suffixes) for suffix in suffixes}
    assert len(files) == len(places) * len(suffixes)


@pytest.mark.parametrize(
    ("files", "inputs", "expected"),
    [
        ("a.txt ab.txt b.1.txt", "d/a.png d/b.png", ["a.txt", None]),
        ("a.txt x/a.txt z/a.txt", "d/x/a.png d/a.png", ["x/a.txt", "a.txt"]),
        ("a.png.txt a.jpg.txt", "a.png a.jpg", ["a.png.txt", "a.jpg.txt"]),
        ("a.beats.csv b.beats.csv b.qrs", "a.hea b.hea", ["a.beats.csv", "b.qrs"]),
    ],
)
def test_another_tools_files_are_found_by_stem(write, files, inputs, expected):
    write({f"tool/{name}": "" for name in files.split()})
    paths = [Path(name) for name in inputs.split()]
    pairs = find_outputs(Path("tool"), paths, anything)
    assert [pairs.get(path) for path in paths] == [name and Path("tool", name) for name in expected]


@pytest.mark.parametrize(
    ("files", "inputs", "message"),
    [
        ("a.txt a.hocr", "a.png", "needs one file, but both"),
        ("a.txt", "x/a.png y/a.png", "fits both"),
        ("b.txt", "a.png", "no file in tool"),
    ],
)
def test_unclear_pairs_are_refused(write, files, inputs, message):
    write({f"tool/{name}": "" for name in files.split()})
    with pytest.raises(UsageError, match=message):
        find_outputs(Path("tool"), map(Path, inputs.split()), anything)


@pytest.mark.parametrize(
    ("outputs", "force", "message"),
    [
        ("old", False, "add --force"),
        ("d/input", True, "is an input"),
        ("link", True, "is an input"),
        ("d", True, "is a folder"),
        ("old/new", True, "old is not one"),
        ("new d/../new", True, "is another output"),
    ],
)
def test_single_outputs_are_guarded(write, outputs, force, message):
    write({"old": "", "d/input": ""})
    Path("link").symlink_to("d/input")
    check_outputs(Path("old"), Path("deep/new"), None, inputs=[Path("d/input")], force=True)
    with pytest.raises(UsageError, match=message):
        check_outputs(*map(Path, outputs.split()), inputs=[Path("d/input")], force=force)
