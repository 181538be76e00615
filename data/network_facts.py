"""What is known of a network without loading torch: the keys of `presets/networks/NAME.toml`."""

from functools import cache
from typing import Any

from streamcut.data.errors import InputError, unknown
from streamcut.data.files import preset
from streamcut.data.network_names import NETWORK_NAMES
from streamcut.data.validated import Validated


class AuthorsCheckpoints(Validated):
    """How to read a state dict that the authors' code saved."""

    first_layer: str  # a key that only this network has
    input_axis: int  # of that tensor: it counts the input channels ...
    input_copies: int = 1  # ... this many times
    optional_keys: tuple[str, ...] = ()  # by their ends
    # By name: the hybrid, nodes (people x joints) or classes that give a preprocessing away.
    prepared_as: dict[str, dict[str, int]] = {}

    def preprocessing(self, **seen: int) -> str | None:
        return next(
            (name for name, signs in self.prepared_as.items() if signs.items() <= seen.items()),
            None,
        )


class NetworkFacts(Validated):
    channel_multiple: int = 1
    strides_divide_frames: bool = False  # whether they must
    size: dict[str, Any]
    recipes: dict[str, dict[str, Any]]
    preprocessing: dict[str, dict[str, Any]] = {}  # adds to that of recipes.toml
    authors_checkpoints: AuthorsCheckpoints


@cache
def network_facts(name: str) -> NetworkFacts:
    if name not in NETWORK_NAMES:
        raise InputError(unknown("network", name, NETWORK_NAMES))
    return NetworkFacts.parse(preset(f"networks/{name}"))
