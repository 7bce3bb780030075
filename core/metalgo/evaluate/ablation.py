"""A pattern with one engine left out."""

from dataclasses import fields, replace
from typing import Any

from metalgo.engines import Engine
from metalgo.patterns.base import Pattern, leaves


def without(system: Engine, name: str) -> Engine | None:
    """Return `system` without the engine called `name`, to be fitted afresh, or None if nothing is left.

    >>> from metalgo import Voting
    >>> [member.name for member in without(Voting([min, max, sum]), "max").members]
    ['min', 'sum']
    """
    if all(leaf.name != name for leaf in leaves(system)):
        return system
    if not isinstance(system, Pattern):
        return None
    members = [without(member, name) for member in system.members]
    kept = [index for index, member in enumerate(members) if member is not None]
    changes: dict[str, Any] = {field.name: None for field in fields(system) if field.name.endswith("_")}
    changes["members"] = [members[index] for index in kept]
    if (weights := getattr(system, "weights", None)) is not None:
        changes["weights"] = [weights[index] for index in kept]
    return replace(system, **changes) if kept else None
