"""Endpoints as options give them, such as `top5` or `top1,signer=signer30,margin=3`."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from streamcut.data.endpoints import DEFAULT_ENDPOINTS, Endpoint
from streamcut.data.errors import InputError, about, unknown
from streamcut.data.headings import column_name

Table = dict[str, Any]
_USUAL_MARGINS = {e["metric"]: e["margin_pp"] for e in DEFAULT_ENDPOINTS}
_METRICS = "macro_f1", "mean_class_accuracy", "newly_wrong"
_KEYS = {"margin": "margin_pp", "cap": "cap_percent", "each": "each", "name": "name"}


def _measure(word: str) -> Table:
    if top := re.fullmatch(r"top_?([0-9]{1,9})", column_name(word)):
        return {"metric": "accuracy", "k": int(top[1])}
    if column_name(word) not in _METRICS:
        raise InputError(unknown("measure", word, ("top1", "top5", *_METRICS)))
    return {"metric": column_name(word)}


def _loss(key: str, text: str) -> float:
    try:
        return abs(float(text.removesuffix("%")))
    except ValueError:
        raise InputError(f"{key} is {text!r}. Give a number, as in {key}=2.") from None


def _spelt_out(text: str) -> Table:
    """
    >>> _spelt_out("top5, camera=1, camera=2, margin=3")
    {'metric': 'accuracy', 'k': 5, 'margin_pp': -3.0, 'where': {'camera': ['1', '2']}}
    """
    measure, *items = (item.strip() for item in text.split(","))
    table, listed = _measure(measure), defaultdict(list)
    for item in items:
        key, _, value = (part.strip() for part in item.partition("="))
        if not key or not value:
            raise InputError(
                f"{item!r} is not KEY=VALUE. Repeat the key for several values, as in "
                "top1,camera=1,camera=2,margin=1.5."
            )
        if key == "k" and value.isdecimal() and "k" not in table:
            table["k"] = int(value)
        elif key not in _KEYS:
            listed[key].append(value)
        elif _KEYS[key] in table:
            raise InputError(f"{key} is given twice. Give it once.")
        elif key in ("margin", "cap"):
            table[_KEYS[key]] = _loss(key, value) * (1 if key == "cap" else -1)
        else:
            table[key] = value
    classes = ", ".join(listed.pop("classes", ()))
    return (
        table
        | ({"classes": classes} if classes else {})
        | ({"where": {**listed}} if listed else {})
    )


def _completed(given: str | Mapping[str, Any], margin_pp: float | None) -> Table:
    with about(f"the endpoint {given}"):
        table = _spelt_out(given) if isinstance(given, str) else dict(given)
        if not table.keys() & {"margin_pp", "cap_percent"}:
            if (metric := table.get("metric")) == "newly_wrong":
                raise InputError("it needs a cap in percent, as in newly_wrong,cap=2.")
            usual = _USUAL_MARGINS.get(str(metric), _USUAL_MARGINS["accuracy"])
            table["margin_pp"] = usual if margin_pp is None else margin_pp
        endpoint = Endpoint.parse({"name": "unnamed"} | table)
        endpoint = endpoint.replace(name=table.get("name", endpoint.usual_name))
        return endpoint.model_dump(mode="json", exclude_defaults=True)


def with_options(
    endpoints: Sequence[Mapping[str, Any]],
    added: Sequence[str | Mapping[str, Any]],
    margin: float | None,
) -> list[Table]:
    """`margin` is for all but caps and those that state theirs. One that is added again is new."""
    margin_pp = None if margin is None else -abs(margin)
    moved = {} if margin_pp is None else {"margin_pp": margin_pp}
    by_name = {
        e["name"]: {**e, **({} if e["metric"] == "newly_wrong" else moved)} for e in endpoints
    }
    new: dict[str, Table] = {}
    for table in (_completed(given, margin_pp) for given in added):
        if new.setdefault(table["name"], table) != table:
            raise InputError(f"two endpoints are called {table['name']}. Give one another name.")
        if (same := by_name.get(table["name"])) and _definition(same) != _definition(table):
            raise InputError(f"another endpoint is called {table['name']}. Choose a new name.")
    return list((by_name | new).values())


def _definition(table: Mapping[str, Any]) -> Endpoint:
    return Endpoint.parse({**table, "margin_pp": 0})
