"""The networks' names, from their files of facts. `--help` lists them, so nothing heavy loads."""

from pathlib import Path
from typing import TYPE_CHECKING, Literal

_FACTS = Path(__file__).with_name("presets") / "networks"
NETWORK_NAMES = tuple(sorted(path.stem for path in _FACTS.glob("[a-z]*.toml")))

if TYPE_CHECKING:
    NetworkName = str
else:
    NetworkName = Literal[NETWORK_NAMES]
