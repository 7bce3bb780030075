"""Where the public data sets are, and where scripts keep what they compute."""

import os
from pathlib import Path

ROOT = Path(__file__).parents[1]
DATA = Path(os.environ.get("METALGO_DATA", ROOT.parent / "shared" / "data"))
BUILD = ROOT / "build"
