"""The form's list of endpoints beside the usual two. It is empty until one is added."""

from functools import partial
from typing import Any

import streamlit as st

from streamcut.data import limits
from streamcut.data.endpoint_options import with_options
from streamcut.data.errors import InputError
from streamcut.library.uploads import new_id
from streamcut.pages.shared import typed
from streamcut.pages.shared.uploading.form import Form

_METRICS = {
    "Top-k accuracy": "accuracy",
    "Mean class accuracy": "mean_class_accuracy",
    "Macro-F1": "macro_f1",
    "Cap on newly wrong": "newly_wrong",
}
_NARROW = 150


def ask_endpoints(form: Form) -> list[dict[str, Any]]:
    """For `CompareOptions`."""
    st.caption("Top-1 accuracy and macro-F1 are always judged. Any that you add must pass too.")
    rows = form.rows("endpoints")
    tables: dict[str, dict[str, Any]] = {}
    listed = st.container()
    for number, row in enumerate(rows, 1):
        faults = len(form.faulty)
        with (place := listed.container(border=True)):
            table = _ask_one(form, row)
            st.button(
                f"Remove endpoint {number}",
                key=f"{form.key}.remove.{row}",
                icon=":material/close:",
                type="tertiary",
                on_click=form.drop_row,
                args=("endpoints", row),
            )
        if len(form.faulty) == faults:
            (complete,) = with_options([], [table], None)
            if tables.setdefault(complete["name"], table) is not table:
                form.refuse(place, "Measure", "An endpoint above measures the same. Remove one.")
    st.button("Add an endpoint", icon=":material/add:", on_click=rows.append, args=(new_id(),))
    return list(tables.values())


def _ask_one(form: Form, row: str) -> dict[str, Any]:
    with st.container(horizontal=True):
        usual = next(iter(_METRICS))
        metric = _METRICS[form.choice("Measure", f"{row}.measure", _METRICS, usual) or usual]
        table: dict[str, Any] = {"metric": metric}
        if metric == "accuracy":
            k = partial(typed.whole_number, "k", lowest=1, highest=limits.CLASSES)
            table["k"] = form.parsed("k", f"{row}.k", k, "1", needed="Type 1 or more.", width=80)
        table |= _ask_cap(form, row) if metric == "newly_wrong" else _ask_loss(form, row)
        table |= _ask_scope(form, row)
    return table


def _ask_loss(form: Form, row: str) -> dict[str, float]:
    loss = form.parsed(
        label := "Its own loss (pp)",
        f"{row}.loss",
        partial(typed.number, label, lowest=-50, highest=50),
        width=_NARROW,
        placeholder="As above",
    )
    return {} if loss is None else {"margin_pp": -abs(loss)}


def _ask_cap(form: Form, row: str) -> dict[str, float | None]:
    cap = form.parsed(
        label := "Cap (%)",
        f"{row}.cap",
        partial(typed.number, label, lowest=0.001, highest=99),
        needed="Type the cap.",
        width=_NARROW,
        help="The largest share of samples that the reference has right and the candidate wrong.",
    )
    return {"cap_percent": cap}


def _ask_scope(form: Form, row: str) -> dict[str, Any]:
    group = form.text(
        "Within group",
        f"{row}.group",
        width=_NARROW,
        placeholder="All samples",
        help="A column such as signer or camera.",
    )

    def levels_of_group(text: str) -> list[str]:
        if not group:
            raise InputError("Name their group too.")
        if not (levels := [level.strip() for level in text.split(",") if level.strip()]):
            raise InputError("Name a level, or leave this empty.")
        return levels

    levels = form.parsed(
        "Levels",
        f"{row}.levels",
        levels_of_group,
        width=_NARROW,
        placeholder="Each in turn" if group else None,
        help="With commas between them, they count as one. Without any, every level must pass.",
    )
    return {"where": {group: levels}} if levels else {"each": group} if group else {}
