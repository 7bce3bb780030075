"""`metalgo engines`."""

from metalgo_kit.apps import EngineStatus, hooks, installed_apps
from metalgo_kit.options import JsonFlag
from metalgo_kit.outside import offered_engines
from metalgo_kit.streams import say, say_json
from metalgo_kit.tables import Table
from metalgo_kit.terminal import show_table


def engines(*, json: JsonFlag = False) -> None:
    """List the engines, and how to get those that are missing."""
    found = [(name, engine) for name, app in installed_apps().items() for engine in hooks(app).list_engines()]
    found += [
        ("add-on", EngineStatus(name, f"{target}; use --engine {name}"))
        for name, target in offered_engines().items()
    ]
    if json:
        say_json([{"app": app, **engine._asdict(), "available": not engine.remedy} for app, engine in found])
        return
    rows = [
        [app, engine.name, "missing" if engine.remedy else "available", engine.description]
        for app, engine in found
    ]
    show_table(Table(["app", "engine", "status", "description"], rows))
    for app, engine in found:
        if engine.remedy:
            say(f"To get {engine.name} for {app}: {engine.remedy}")
