"""What a fresh process loads. That decides how soon it answers, and unlike time it can be tested."""

import os
import subprocess
import sys

HEAVY = {"cv2", "jinja2", "joblib", "matplotlib", "numba", "numpy", "onnxruntime", "pandas", "PIL", "scipy"}


def run(script, **variables):
    """Return the script's output, and the packages that it loaded."""
    script += "\nimport sys; print(*{name.partition('.')[0] for name in sys.modules}, file=sys.stderr)"
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, env=os.environ | variables)
    assert done.returncode == 0, done.stderr
    return done.stdout, set(done.stderr.decode().split())


def test_the_library_loads_nothing_until_it_is_used():
    _, loaded = run("import metalgo")
    assert not loaded & HEAVY


def test_comparing_loads_no_app_plot_or_terminal():
    _, loaded = run("import metalgo; metalgo.compare([abs], [(1, 1), (2, 2)]).profile().predict([3])")
    assert not {name for name in loaded if name.startswith("metalgo_")}
    assert not loaded & {"matplotlib", "numba", "rich", "sklearn"}


def test_every_apps_help_is_light_and_suits_an_ascii_console():
    script = """
from metalgo_kit.apps import installed_apps
from metalgo_kit.command import main
for app in installed_apps():
    assert main([app, "--help"]) == main([app, "run", "--help"]) == 0
"""
    output, loaded = run(script, PYTHONIOENCODING="ascii")
    assert not loaded & HEAVY
    assert b"metalgo ecg run" in output
    assert b"\\u25" not in output  # frames are drawn in what the console has
