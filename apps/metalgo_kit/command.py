"""The `metalgo` command. It imports an app, or even the argument parser, only once that is needed."""

import atexit
import gc
import sys
from collections.abc import Sequence
from importlib.metadata import EntryPoint, version

from metalgo.errors import UsageError
from metalgo_kit.apps import installed_apps, summary
from metalgo_kit.exits import ExitStatus, explain
from metalgo_kit.streams import complain, prepare_streams, say

_OWN_COMMANDS = {
    "demo": EntryPoint("demo", "metalgo_kit.demo:demo", "metalgo"),
    "engines": EntryPoint("engines", "metalgo_kit.engines:engines", "metalgo"),
}

_HELP = """\
Usage: metalgo COMMAND [OPTIONS]

Run several good engines, combine them, and measure the gain.

Apps:
{apps}

Commands:
  demo       Run every app on the bundled samples, with one HTML report.
  engines    List the engines, and how to get those that are missing.

Options:
  --help     Show this, or after a command its own help.
  --version  Show the version."""


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the command, and return its exit status."""
    prepare_streams()
    if arguments is None:
        # Searching the imports for garbage, as they load and at exit, takes an eighth of a short command.
        gc.set_threshold(20_000)
        atexit.register(gc.freeze)
    try:
        return _dispatch(sys.argv[1:] if arguments is None else arguments)
    except (Exception, KeyboardInterrupt) as error:
        complain(explain(error))
        return ExitStatus.of(error)


def _dispatch(arguments: Sequence[str]) -> ExitStatus:
    apps = installed_apps()
    commands = apps | _OWN_COMMANDS
    match arguments:
        case [] | ["--help" | "-h", *_]:
            say(_HELP.format(apps="\n".join(f"  {name:<10} {summary(app)}" for name, app in apps.items())))
        case ["--version", *_]:
            say(version("metalgo"))
        case [name, *_] if name in commands:
            return _run(commands[name], arguments)
        case _:
            raise UsageError(f"there is no command {arguments[0]!r}; choose from {', '.join(commands)}")
    return ExitStatus.DONE


def _run(command: EntryPoint, arguments: Sequence[str]) -> ExitStatus:
    from cyclopts import App, CycloptsError, Parameter

    from metalgo_kit.invocation import invoked
    from metalgo_kit.terminal import Console

    root = App(
        name="metalgo",
        version=version("metalgo"),
        default_parameter=Parameter(negative=()),
        console=Console(),
    )
    root.command(command.load(), name=command.name)
    try:
        function, bound, _ = root.parse_args(arguments, print_error=False, exit_on_error=False)
    except CycloptsError as error:
        raise UsageError(str(error)) from error
    with invoked(bound.arguments.values()):
        return ExitStatus(function(*bound.args, **bound.kwargs) or ExitStatus.DONE)
