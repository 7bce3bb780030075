import gc
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("quick", max_examples=40, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")


def pytest_configure():
    """A shell's background jobs ignore Ctrl-C, and the commands that tests interrupt would inherit that."""
    signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_collection_finish():
    """Spare the garbage collector from going through the imported libraries again and again."""
    gc.freeze()


@pytest.fixture(scope="session")
def data():
    """The folder of public data sets. Tests that ask for it skip where it is absent."""
    folder = Path(os.environ.get("METALGO_DATA", Path(__file__).parents[2] / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip(f"no public data in {folder}; set METALGO_DATA")
    return folder


@pytest.fixture(autouse=True)
def private_cache(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("METALGO_CACHE", str(tmp_path_factory.getbasetemp() / "cache"))


@pytest.fixture
def capped():
    """Run `metalgo *arguments` with at most `megabytes` of memory and `seconds` of CPU time in each process.

    Returns the `CompletedProcess`, with text. A command that runs into either cap fails the test.
    """
    if sys.platform != "linux":
        pytest.skip("only Linux enforces a cap on a process's memory")

    def run(*arguments, megabytes=1500, seconds=30, cwd=None):
        script = (
            "import resource, runpy\n"
            f"resource.setrlimit(resource.RLIMIT_DATA, ({megabytes << 20},) * 2)\n"
            f"resource.setrlimit(resource.RLIMIT_CPU, ({seconds},) * 2)\n"
            "runpy.run_module('metalgo_kit', run_name='__main__')"
        )
        result = subprocess.run(
            [sys.executable, "-c", script, *map(str, arguments)],
            cwd=cwd,
            env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},  # its buffers grow with the machine's cores
            capture_output=True,
            text=True,
            timeout=20 * seconds,
        )
        assert result.returncode >= 0, f"killed by signal {-result.returncode}: {result.stderr}"
        assert "out of memory" not in result.stderr
        return result

    return run
