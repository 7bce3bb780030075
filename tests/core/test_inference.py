import subprocess
import sys

SCRIPT = """
import contextlib, os, sys
from metalgo.inference import session

os.environ.pop("ORT_DISABLE_TELEMETRY", None)
sys.addaudithook(
    lambda event, details: event == "import"
    and details[0] == "onnxruntime"
    and print(os.environ.get("ORT_DISABLE_TELEMETRY"))
)
with contextlib.suppress(ValueError):
    session(b"")
"""


def test_telemetry_is_off_before_onnx_runtime_starts():
    assert subprocess.check_output([sys.executable, "-c", SCRIPT], text=True).split() == ["1"]
