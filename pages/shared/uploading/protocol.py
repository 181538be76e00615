"""The form's part on how to judge: the margin, the cluster, more endpoints, and claims."""

from functools import partial
from typing import Any

import streamlit as st

from streamcut.data import setting_names
from streamcut.data.claims import PrintedFigure
from streamcut.data.errors import InputError
from streamcut.pages.shared import typed
from streamcut.pages.shared.uploading.endpoints import ask_endpoints
from streamcut.pages.shared.uploading.form import Form

_LOSS = "Acceptable loss (pp)"


def ask_margin(form: Form) -> float | None:
    return form.parsed(
        _LOSS,
        "loss",
        partial(typed.number, _LOSS, lowest=-50, highest=50),
        placeholder="1 (macro-F1: 1.5)",
        help="In percentage points, for top-1 accuracy and macro-F1. 0.2 and -0.2 mean the same.",
    )


def ask_protocol(form: Form) -> tuple[dict[str, Any], dict[str, str]]:
    """The comparison's options, and the patterns that take groups from the ids."""
    with st.container(horizontal=True):
        cluster = form.parsed(
            setting_names.CLUSTER.control,
            "cluster",
            typed.name if form.is_filled("pattern") else str,
            placeholder="The only group",
            help="The group that is resampled, such as the subject, or none.",
        )
        pattern = form.text(
            setting_names.GROUPS.control,
            "pattern",
            placeholder="^(signer\\d+)_",
            help="A regular expression with one group in brackets, which gives the cluster.",
        )
    endpoints = ask_endpoints(form)
    claims = form.parsed(
        "Claimed figures",
        "claims",
        _claims,
        draw=st.text_area,
        width=None,
        placeholder="reference = 89.10\ndifference = -0.08",
        help="Figures as a paper prints them, one a line. Each is shown beside the recomputed one.",
    )
    groups = {(cluster := cluster or "group"): pattern} if pattern else {}
    return {"cluster": cluster, "endpoints": endpoints, "claims": claims or {}}, groups


def _claims(text: str) -> dict[str, str]:
    claims: dict[str, str] = {}
    for line in filter(str.strip, text.splitlines()):
        name, _, figure = (part.strip(" \t\"'") for part in line.rpartition("="))
        if not name:
            raise InputError(f"{line[:60]!r} needs a name and a figure, as in reference = 89.10.")
        if name in claims:
            raise InputError(f"{name} is claimed twice. Give it once.")
        try:
            PrintedFigure.read(figure)
        except ValueError as error:
            raise InputError(str(error)) from None
        claims[name] = figure
    return claims
