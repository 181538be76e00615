"""The Upload form's state, and its part that says what to judge: a named cut, or a search."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any
from uuid import uuid4

import streamlit as st

from streamcut.data.costs import DEFAULT_UNIT
from streamcut.data.errors import InputError
from streamcut.data.search import SearchKind
from streamcut.pages.shared import searches, typed
from streamcut.pages.shared.widgets import escaped
from streamcut.views.glossary import GLOSSARY

DROP, SCOUTS = "Streams to drop", "Scouts"
_FORM = "_upload_form"
_AIMS = {"Drop streams that I name": False, "Search for the cheapest": True}


@dataclass
class Form:
    """Its inputs outlast visits to other pages. A new form starts empty."""

    key: str = field(default_factory=lambda: f"_upload.{uuid4().hex}")
    sent_during: int | None = None  # a visit
    opens: str = ""  # the page that shows what was sent

    @classmethod
    def current(cls) -> "Form":
        form: Form = st.session_state.setdefault(_FORM, cls())
        return form

    def input(self, name: str) -> dict[str, Any]:
        return {"key": f"{self.key}.{name}", "persist_state": "session"}

    def discard(self) -> None:
        for key in [key for key in st.session_state if str(key).startswith(self.key)]:
            del st.session_state[key]
        del st.session_state[_FORM]


def require_named(label: str, chosen: Sequence[str], streams: Sequence[str]) -> None:
    if gone := [stream for stream in chosen if stream not in streams]:
        raise InputError(f"{label} has {gone[0]}, but no stream has that name. Choose again.")


@dataclass(frozen=True, kw_only=True)
class Aim:
    """As it was typed."""

    streams: list[str]
    kind: SearchKind | None  # None where streams are dropped
    named: list[str]  # those to drop, or a search's scouts
    budget: str
    costs: dict[str, str]
    unit: str

    def options(self) -> dict[str, Any]:
        """For `CompareOptions`."""
        require_named(SCOUTS if self.kind else DROP, self.named, self.streams)
        if self.kind:
            search = {"kind": self.kind, "budget": searches.budget(self.budget)}
            return self._costs() | {"search": search | {"scouts": self.named or None}}
        if not 0 < len(self.named) < len(self.streams):
            raise InputError(f"Under {DROP}, choose at least one stream, and not all.")
        return self._costs() | {"drop": self.named}

    def _costs(self) -> dict[str, Any]:
        missing = [stream for stream, text in self.costs.items() if not text.strip()]
        if len(missing) == len(self.costs) and not self.unit.strip():
            return {}
        if missing:
            raise InputError(
                f"Cost of {missing[0]} is empty. Give every stream a cost, or leave all costs and "
                "their unit empty."
            )
        costs = {s: typed.positive(f"Cost of {s}", text) for s, text in self.costs.items()}
        return {"costs": costs, "cost_unit": self.unit.strip() or None}


def ask_aim(form: Form, stream_by_file: Mapping[str, str]) -> Aim:
    streams, kind, budget = list(stream_by_file.values()), None, ""
    aim = st.radio("What to judge", _AIMS, horizontal=True, **form.input("aim"))
    with st.container(horizontal=True):
        if _AIMS[aim]:
            label = st.selectbox(
                "Kind",
                searches.KINDS,
                help=GLOSSARY["Cascade"],
                filter_mode=None,
                **form.input("kind"),
            )
            kind = searches.KINDS[label]
            budget = st.text_input(
                "Budget",
                placeholder="None",
                help=f"{GLOSSARY['Budget']} It is in the costs' unit, or else in forward passes.",
                **form.input("budget"),
            )
            named = typed.names(SCOUTS, streams, key=f"{form.key}.scouts", help=GLOSSARY["Scout"])
        else:
            # No default: it would follow the order of the files, and a verdict is stored for good.
            named = typed.names(DROP, streams, key=f"{form.key}.drop")
    with st.expander("Costs, if the streams differ"):
        st.caption("What each stream costs for one sample. Without them, each is one forward pass.")
        with st.container(horizontal=True):
            costs = {
                stream: st.text_input(
                    f"Cost of {escaped(stream)}", width=200, **form.input(f"cost.{file}")
                )
                for file, stream in stream_by_file.items()
            }
            unit = st.text_input("Unit", placeholder=DEFAULT_UNIT, width=200, **form.input("unit"))
    return Aim(streams=streams, kind=kind, named=named, budget=budget, costs=costs, unit=unit)
