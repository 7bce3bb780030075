"""Running a benchmark beside a library that is not one of our dependencies."""

import os
import subprocess
import sys
import venv

from scripts.public_data import BUILD, ROOT


def rerun_beside(peer: str, packages: tuple[str, ...]) -> int:
    """Run this script again in `build/PEER`, an environment with the packages, and return its exit code."""
    home = BUILD / peer
    python = home / "bin" / "python"
    venv.create(home, with_pip=not python.exists())
    subprocess.run([python, "-m", "pip", "install", "--quiet", *packages], check=True)
    paths = os.pathsep.join(map(str, (ROOT, ROOT / "core")))
    environment = os.environ | {"PYTHONPATH": paths, "NUMBA_CACHE_DIR": str(home / "numba")}
    return subprocess.run([python, *sys.argv], env=environment, check=False).returncode
