"""The command line."""

import sys
from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent
# A wheel keeps data/, pipeline/ and the rest in lib/, so that they shadow nobody's modules.
ROOT = _PACKAGE / "lib" if (_PACKAGE / "lib").is_dir() else _PACKAGE.parent
sys.path.insert(0, str(ROOT))
