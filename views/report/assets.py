"""The report's style and scripts, and the policy that lets nothing else run or load."""

import gzip
import hashlib
from base64 import b64encode
from dataclasses import dataclass
from functools import cache

from markupsafe import Markup
from plotly.offline import get_plotlyjs

from streamcut.views.html import TEMPLATES

_SCRIPTS = "shared", "sorting", "samples", "margins", "figures"


@dataclass(frozen=True, kw_only=True)
class Assets:
    policy: Markup
    style: Markup
    script: Markup
    plotly: Markup  # packed, which halves the file and leaves the browser less to read at first


def _read(name: str) -> str:
    return (TEMPLATES / "report" / name).read_text(encoding="utf-8")


def _allowed(script: str) -> str:
    return f"'sha256-{b64encode(hashlib.sha256(script.encode()).digest()).decode()}'"


@cache
def load_assets() -> Assets:
    script, plotly = "\n".join(_read(f"{name}.js") for name in _SCRIPTS), get_plotlyjs()
    policy = (
        f"default-src 'none'; script-src {_allowed(script)} {_allowed(plotly)}; "
        "style-src 'unsafe-inline'; img-src data: blob:; base-uri 'none'; form-action 'none'"
    )
    return Assets(
        policy=Markup(policy),
        style=Markup(_read("style.css")),
        script=Markup(script),
        plotly=Markup(b64encode(gzip.compress(plotly.encode(), 1, mtime=0)).decode()),
    )
