"""Writes an explored candidate as a new study file, to be confirmed on other data."""

import tomllib
from typing import Any

import tomli_w

from streamcut.data.systems import System
from streamcut.queries.evidence import Comparison

_HEADER = """\
# This candidate was chosen by exploring {name}. Point the paths below at other data to confirm it.
# On the same samples its verdict is post hoc. Relative paths start from this file's folder.

"""


def new_study_text(source: str, comparison: Comparison, candidate: System) -> str:
    study = comparison.study
    # A study that came in a bundle has no file, so its streams get placeholder paths.
    table: dict[str, Any] = tomllib.loads(source) or {
        "scores": {s: f"{s}.npz" for s in study.streams}
    }
    protocol = comparison.evidence.protocol.replace(reference="reference", candidate="explored")
    protocol = protocol.replace(latency=protocol.latency and protocol.latency.replace(also=()))
    changes = {
        "name": f"{study.name[:90]}-explored",
        "systems": {"reference": comparison.reference.as_toml(), "explored": candidate.as_toml()},
        "protocol": protocol.model_dump(mode="json", exclude_none=True),
    }
    return _HEADER.format(name=study.name) + tomli_w.dumps(table | changes)
