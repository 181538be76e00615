"""Can a stream be dropped, what is saved, and who pays?

`search` finds the cheapest system that is good enough, and `compare` judges a cut of your own.
`run` runs a study file, and `load` opens a stored study. Each returns a `Result`. `plan` tells how
much data a verdict takes. Bad input raises `InputError`.
"""

from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

_PACKAGE = Path(__file__).resolve().parent
# A wheel has data/, pipeline/ and the rest in this folder. A checkout has them beside it.
ROOT = _PACKAGE if (_PACKAGE / "data").is_dir() else _PACKAGE.parent
if ROOT != _PACKAGE:
    __path__.append(str(ROOT))

__all__ = [
    "InputError",
    "Plan",
    "Result",
    "Seeds",
    "System",
    "compare",
    "load",
    "plan",
    "run",
    "search",
]

if TYPE_CHECKING:
    from streamcut.data.errors import InputError
    from streamcut.data.imports.in_memory import Seeds
    from streamcut.library.applying import System
    from streamcut.library.comparing import compare
    from streamcut.library.finding import search
    from streamcut.library.planning import Plan, plan
    from streamcut.library.result import Result
    from streamcut.library.running import run
    from streamcut.library.stored import load

    __version__: str
else:
    # Each is loaded at its first use, so that `import streamcut` and `--help` stay quick.
    _HOMES = {
        "InputError": ("data.errors", "InputError"),
        "Result": ("library.result", "Result"),
        "Seeds": ("data.imports.in_memory", "Seeds"),
        "System": ("library.applying", "System"),
        "search": ("library.finding", "search"),
        "compare": ("library.comparing", "compare"),
        "Plan": ("library.planning", "Plan"),
        "plan": ("library.planning", "plan"),
        "load": ("library.stored", "load"),
        "run": ("library.running", "run"),
        "__version__": ("data", "VERSION"),
    }

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        module, attribute = _HOMES[name]
        return getattr(import_module(f"{__name__}.{module}"), attribute)

    def __dir__() -> list[str]:
        return sorted({*globals(), *_HOMES})
