"""Can a stream be dropped, what is saved, and who pays?"""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent
# A wheel has data/, pipeline/ and the rest in this folder. A checkout has them beside it.
ROOT = _PACKAGE if (_PACKAGE / "data").is_dir() else _PACKAGE.parent
if ROOT != _PACKAGE:
    __path__.append(str(ROOT))
