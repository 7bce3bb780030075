"""Checking a stored ONNX model before ONNX Runtime sees it, which would open the files that it names."""

from functools import cache
from typing import Any

import numpy as np
from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

# The few fields of onnx.proto that matter here: importing the onnx package would slow every command.
_FIELDS: dict[str, dict[str, tuple[int, type | str]]] = {
    "Model": {"graph": (7, "Graph"), "functions": (25, bytes)},
    "Graph": {"nodes": (1, "Node"), "tensors": (5, "Tensor"), "sparse": (15, bytes)},
    "Node": {"operator": (4, bytes), "attributes": (5, "Attribute")},
    "Attribute": {
        "name": (1, bytes),
        "tensor": (5, "Tensor"),
        "graph": (6, "Graph"),
        "integers": (8, int),
        "strings": (9, bytes),
        "sparse": (22, bytes),
    },
    "Tensor": {"external": (13, bytes), "location": (14, int)},
}


def checked_model(data: bytes) -> bytes:
    """Return `data`, or raise `ValueError` if the model reaches outside itself or may never end."""
    model = _model_class().FromString(data)
    if len(model.graph) != 1 or model.functions:
        raise ValueError("a model is not one plain ONNX graph")
    _check_graph(model.graph[0])
    return data


def _check_graph(graph: Any) -> None:
    attributes = [attribute for node in graph.nodes for attribute in node.attributes]
    tensors = [*graph.tensors, *(tensor for attribute in attributes for tensor in attribute.tensor)]
    if any(tensor.external or any(tensor.location) for tensor in tensors):
        raise ValueError("a model refers to another file")
    if any(holder.sparse for holder in (graph, *attributes)):
        raise ValueError("a model holds a sparse tensor")
    for node in graph.nodes:
        if b"Loop" in node.operator:
            raise ValueError("a model holds a loop")
        if any(operator.startswith(b"TreeEnsemble") for operator in node.operator):
            _check_trees({attribute.name[-1].decode(): attribute for attribute in node.attributes})
    for inner in (inner for attribute in attributes for inner in attribute.graph):
        _check_graph(inner)


def _check_trees(attributes: dict[str, Any]) -> None:
    """Children follow their parents, so every descent ends."""
    nodes, yes, no, features = (
        np.array(attributes[f"nodes_{name}ids"].integers[:])
        for name in ("node", "truenode", "falsenode", "feature")
    )
    branches = np.array(attributes["nodes_modes"].strings[:]) != b"LEAF"
    if ((np.minimum(yes, no) <= nodes) | (features < 0))[branches].any():
        raise ValueError("a model's nodes do not form trees")


@cache
def _model_class() -> Any:
    field = descriptor_pb2.FieldDescriptorProto
    file = descriptor_pb2.FileDescriptorProto(name="outline.proto")
    for name, fields in _FIELDS.items():
        add = file.message_type.add(name=name).field.add
        for label, (number, kind) in fields.items():
            scalar = field.TYPE_INT64 if kind is int else field.TYPE_BYTES
            typed = {"type_name": kind} if isinstance(kind, str) else {"type": scalar}
            add(name=label, number=number, label=field.LABEL_REPEATED, **typed)
    pool = descriptor_pool.DescriptorPool()
    pool.Add(file)
    return message_factory.GetMessageClass(pool.FindMessageTypeByName("Model"))
