"""Where the programs and the test data are."""

import os
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("TIDEMARK_BUILD", ROOT / "build")).resolve()
CLI = BUILD / "app" / "tidemark-cli"
WINDOW = BUILD / "app" / "tidemark"
DEMO = BUILD / "app" / "memory-test-app"

# Other people's traces and the real workloads lie outside the project, and may be absent.
SHARED = Path(os.environ.get("TIDEMARK_SHARED", ROOT.parent / "shared"))
CORPUS = SHARED / "corpus"
