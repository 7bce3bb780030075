"""Running a benchmark beside a library that is not one of our dependencies."""

import os
import subprocess
import sys
import venv
from pathlib import Path

from scripts.public_data import BUILD, ROOT

PACKAGES = {
    "deslib": ("deslib==0.3.7", "scikit-learn==1.6.1", "lazy-loader", "numba", "pandas"),
    "river": ("river==0.28.0", "scikit-learn", "lazy-loader", "numba", "pandas"),
}
SOURCES = os.pathsep.join(map(str, (ROOT, ROOT / "core", ROOT / "apps")))


def python_with(peer: str) -> Path:
    """The interpreter of `build/PEER`, an environment that is given the peer's packages if it lacks them."""
    home = BUILD / peer
    python = home / "bin" / "python"
    if not python.exists():
        venv.create(home, with_pip=True)
    subprocess.run([python, "-m", "pip", "install", "--quiet", *PACKAGES[peer]], check=True)
    return python


def rerun_beside(peer: str) -> int:
    """Run this script again in the peer's environment, and return its exit code."""
    environment = os.environ | {"PYTHONPATH": SOURCES, "NUMBA_CACHE_DIR": str(BUILD / peer / "numba")}
    return subprocess.run([python_with(peer), *sys.argv], env=environment, check=False).returncode
