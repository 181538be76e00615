"""Tables and charts as the pages show them."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import pandas as pd
import plotly.graph_objects as go
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from streamcut.data.files import digest
from streamcut.views import words
from streamcut.views.figures import least_width
from streamcut.views.glossary import meaning
from streamcut.views.tables import MISSING, Table

_ROW_PIXELS, _SHORT = 35, 5
_PAGE_WHAT_IF, _PAGE_SIMULATED = "_page_what_if", "_page_simulated"
_ALERTS = {
    "met": (st.success, "check_circle"),
    "inconclusive": (st.warning, "help"),
    "not_met": (st.error, "cancel"),
}


def escaped(text: str) -> str:
    """Text that Streamlit's Markdown shows as it is, with no link, emoji, formula or colour."""
    # The joiner breaks the patterns that are only found after backslashes have been resolved.
    text = re.sub(
        r"(:(?=\S)|www(?=\.)|@|-(?=[->])|<(?=[-=])|>(?==))", "\\1\u2060", " ".join(text.split())
    )
    return re.sub(r"([!-/:-@\[-`{-~])", r"\\\1", text)


def verdict_box(verdict: str, sentence: str, prefix: str = "") -> None:
    alert, icon = _ALERTS[verdict]
    title = f"{prefix}: {words.VERDICTS[verdict].lower()}" if prefix else words.VERDICTS[verdict]
    alert(escaped(sentence), title=title, icon=f":material/{icon}:")


def notices(sentences: list[str]) -> None:
    if sentences:
        st.info("\n\n".join(map(escaped, sentences)), icon=":material/info:")


def what_if_line(departure: str) -> None:
    if departure:
        st.markdown(f":orange-badge[:material/experiment: What-if] {escaped(departure)}")


def mark_page(departure: str, *, simulated: bool) -> None:
    """Show how the whole page departs from the protocol. Its downloads then carry both marks."""
    st.session_state[_PAGE_WHAT_IF] = departure
    st.session_state[_PAGE_SIMULATED] = simulated
    what_if_line(departure)


def _columns(table: Table) -> dict[str, Any]:
    columns = {}
    for name in table.frame.columns:
        if table.is_numeric(name):
            whole = pd.api.types.is_integer_dtype(table.frame[name])
            pattern = "localized" if whole else f"%.{table.decimals(name)}f"
            columns[name] = st.column_config.NumberColumn(format=pattern, help=meaning(name))
        else:
            columns[name] = st.column_config.TextColumn(help=meaning(name))
    return columns


def _button_key(table: Table, column: str) -> str:
    return f"_button.{table.name}.{column}"


def _button_labels(counts: pd.Series) -> pd.Series:
    """Buttons are sorted as text, so figure spaces bring them to one length."""
    labels = counts.map("{:,}".format).astype(str)
    return labels.str.rjust(max([3, *labels.str.len()]), "\u2007")


def pressed_row(table: Table, column: str) -> int | None:
    """Only in the run that the press started. Unlike a selection, focus never reports one."""
    press = st.session_state.get(_button_key(table, column))
    return int(press.row) if press else None


def downloads(name: str, table: Callable[[], Table], what_if: str = "") -> None:
    """The files are made only when they are asked for."""
    what_if = f"{st.session_state.get(_PAGE_WHAT_IF, '')} {what_if}".strip()
    simulated = st.session_state.get(_PAGE_SIMULATED, False)

    def file_text(write: Callable[[Table], str]) -> str:
        return write(replace(table(), what_if=what_if, simulated=simulated))

    formats = (("CSV", "csv", Table.as_csv), ("LaTeX", "tex", Table.as_latex))
    with st.container(horizontal=True, horizontal_alignment="right"):
        for label, suffix, write in formats:
            st.download_button(
                label,
                partial(file_text, write),
                f"{name}.{suffix}",
                key=f"_download.{name}.{suffix}",
                type="tertiary",
                icon=":material/download:",
                on_click="ignore",
            )


def _short_table(shown: Table, whole: Callable[[], Table], what_if: str) -> None:
    """Its headings wrap, so a narrow window hides no column."""
    st.table(
        shown.as_text().map(escaped).rename(columns=escaped), hide_index=True, border="horizontal"
    )
    terms = [f"**{escaped(c)}**: {meaning(c)}" for c in shown.frame.columns if meaning(c)]
    with st.container(horizontal=True, vertical_alignment="center"):
        if terms:
            st.caption("What the columns mean", help="\n\n".join(terms), width="content")
        downloads(shown.name, whole, what_if)


def table(
    shown: Table,
    *,
    pick: str | None = None,
    buttons: Sequence[str] = (),
    whole: Callable[[], Table] | None = None,
    rows: int = 11,
    wrapped: bool = False,
    what_if: str = "",
) -> int | None:
    """With `pick` as its key, a click on a cell returns its row. `whole` is what downloads.

    The counts in the columns `buttons` can be pressed: see `pressed_row`.
    A `wrapped` table shows all its rows, and cuts off no sentence.
    """
    selectable: dict[str, Any] = {
        "on_select": "rerun",
        "selection_mode": "single-cell",
        "key": f"_{pick}",
    }
    whole = whole or (lambda: shown)
    pressable = {
        column: st.column_config.ButtonColumn(
            help=meaning(column), alignment="right", key=_button_key(shown, column)
        )
        for column in buttons
    }
    with st.container(gap=None):
        if not (pick or buttons) and (wrapped or len(shown.frame) <= _SHORT):
            _short_table(shown, whole, what_if)
            return None
        event: Any = st.dataframe(
            shown.frame.assign(**{c: _button_labels(shown.frame[c]) for c in buttons}),
            height=3 + _ROW_PIXELS * (1 + min(max(len(shown.frame), 1), rows)),
            hide_index=True,
            column_config=_columns(shown) | pressable,
            placeholder=MISSING,
            alt=escaped(shown.title),
            **(selectable if pick else {}),
        )
        downloads(shown.name, whole, what_if)
    return int(event.selection.cells[0][0]) if pick and event.selection.cells else None


def _room_for(figure: go.Figure, key: str) -> DeltaGenerator:
    """It scrolls sideways before the figure gets narrower than it can bear."""
    name = f"room-{digest(key)}"
    if pixels := least_width(figure):
        st.html(
            f"<style>.st-key-{name} {{ overflow: auto hidden }}"
            f".st-key-{name} > * {{ min-width: {pixels}px }}</style>"
        )
    return st.container(key=name)


def chart(figure: go.Figure, alt: str, *, key: str, pick: bool = False) -> list[Any] | None:
    """With `pick`, a click on a mark returns its customdata."""
    selectable: dict[str, Any] = {"on_select": "rerun", "selection_mode": "points"} if pick else {}
    config = {
        "displaylogo": False,
        "modeBarButtons": [["toImage", "resetViews"]],
        "toImageButtonOptions": {"format": "svg", "filename": key.partition(".")[0]},
    }
    with _room_for(figure, key):
        event: Any = st.plotly_chart(figure, key=f"_{key}", config=config, alt=alt, **selectable)
    points = [p["customdata"] for p in event.selection.points if "customdata" in p] if pick else []
    return points[0] if points else None
