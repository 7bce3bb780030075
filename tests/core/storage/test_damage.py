"""Profiles that were edited, and then given a checksum that fits, are still refused."""

import io
import json
import zipfile

import numpy as np
import onnx
import pytest
from onnx.external_data_helper import set_external_data

from metalgo import Profile, UsageError, Voting
from metalgo.inference import session
from metalgo.models import BoostedTrees, Logistic
from metalgo.storage import archive

ARRAY, MODEL = "0.npy", "1.onnx"


@pytest.fixture(scope="module")
def trees():
    return BoostedTrees.fit(np.arange(20.0)[:, None], np.arange(20) // 10, trees=2, leaves=3)


@pytest.fixture
def path(tmp_path, trees):
    settings = {"line": Logistic(np.ones(2), 0.5), "trees": trees}
    Profile({"vote": Voting([abs])}, settings=settings).save(tmp_path / "p")
    return tmp_path / "p"


@pytest.fixture
def refused(path):
    def check(message, files=None, edit=lambda document: None):
        document, own = archive.read(path)
        edit(document)
        archive.write(path, document, own | (files or {}))
        with pytest.raises(UsageError, match=f"damaged.*{message}.*fit it again"):
            Profile.load(path, [abs])

    return check


def repack(path, method, replaced):
    with zipfile.ZipFile(path) as old:
        files = {name: old.read(name) for name in old.namelist()}
    with zipfile.ZipFile(path, "w", method) as new:
        for name, data in (files | replaced).items():
            new.writestr(name, data)


@pytest.mark.parametrize(
    ("method", "replaced", "message"),
    [
        (zipfile.ZIP_STORED, {ARRAY: archive.array_bytes(np.ones(3))}, "changed since it was saved"),
        (zipfile.ZIP_STORED, {"profile.json": "[" * 200_000}, "damaged"),
        (zipfile.ZIP_STORED, {"profile.json": json.dumps([1])}, "damaged"),
        (zipfile.ZIP_BZIP2, {}, "compression method 12"),
    ],
)
def test_a_repacked_archive(path, method, replaced, message):
    repack(path, method, replaced)
    with pytest.raises(UsageError, match=message):
        Profile.load(path, [abs])


@pytest.mark.parametrize("limit", ["MAX_BYTES", "MAX_DOCUMENT_BYTES"])
def test_the_size_limits_hold_for_what_is_unpacked(path, monkeypatch, limit):
    repack(path, zipfile.ZIP_DEFLATED, {"profile.json": " " * 20_000})
    monkeypatch.setattr(archive, limit, 10_000)
    with pytest.raises(UsageError, match="may hold 10,000 bytes"):
        Profile.load(path)


@pytest.mark.parametrize("shape", [(10**12,), (10**12, 0), (-1,)])
def test_an_array_that_claims_a_vast_shape(refused, shape):
    header = {"descr": "<f8", "fortran_order": False, "shape": shape}
    np.lib.format.write_array_header_1_0(buffer := io.BytesIO(), header)
    refused("claims the shape", {ARRAY: buffer.getvalue()})


@pytest.mark.parametrize(
    ("part", "field", "value"),
    [(0, "members", ["abs"]), (0, "quorum", "half"), (1, "weights", [None]), (2, "onnx", 3)],
)
def test_a_field_of_the_wrong_type(refused, part, field, value):
    refused(
        f"{field} cannot be", edit=lambda document: document["parts"][part]["fields"].update({field: value})
    )


@pytest.mark.parametrize(("levels", "width"), [(50, 1), (20, 2)])
def test_patterns_that_nest_or_multiply_without_bound(refused, levels, width):
    parts = [{"kind": "Voting", "fields": {"members": [{"part": 2 + n}] * width}} for n in range(1, levels)]
    refused("nest over", edit=lambda document: document["parts"].extend([document["parts"][0], *parts]))


def external(graph):
    tensor = onnx.numpy_helper.from_array(np.zeros(2), "elsewhere")
    set_external_data(tensor, "neighbour.bin")
    graph.initializer.append(tensor)


def circular(graph):
    next(each for each in graph.node[0].attribute if each.name == "nodes_truenodeids").ints[0] = 0


def endless(graph):
    graph.node.append(onnx.helper.make_node("Loop", [], []))


@pytest.mark.parametrize(
    ("change", "message"), [(external, "another file"), (circular, "not form trees"), (endless, "loop")]
)
def test_a_model_that_reaches_out_or_never_ends(refused, trees, change, message):
    change((model := onnx.load_from_string(trees.onnx)).graph)
    refused(message, {MODEL: model.SerializeToString()})


def test_a_model_that_is_cut_short(refused, trees):
    refused("", {MODEL: trees.onnx[:200]})
    with pytest.raises(UsageError, match="stored model is damaged"):
        session(trees.onnx[:200])
