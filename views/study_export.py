"""Writes a new study file over a stored study's scores."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import tomli_w

from streamcut.data.clusters import INDEPENDENT
from streamcut.data.errors import InputError
from streamcut.data.imports.compose import JudgingOptions, require_known, stated
from streamcut.data.search import SEARCHED
from streamcut.data.store.records import Study

if TYPE_CHECKING:
    from streamcut.library.result import Result

_HEADER = """\
# This was chosen by exploring {name}, whose stored scores it reads, so its verdict is post hoc.
# To confirm it on other data, put [scores] or [training] in place of [stored].

"""


def _over_stored(result: "Result", name: str, workspace: Path | None) -> dict[str, Any]:
    """The study's reference and protocol, at the result's margins, with no candidate."""
    comparison, protocol = result.comparison, result.evidence.protocol
    endpoints = [
        endpoint.replace(margin_pp=round(100 * margin, 10))
        for endpoint, margin in zip(protocol.endpoints, result.margins, strict=True)
    ]
    protocol = protocol.replace(
        reference=comparison.reference_name,
        cluster=protocol.cluster or INDEPENDENT,
        endpoints=endpoints,
        latency=protocol.latency and protocol.latency.replace(also=()),
    )
    stored = {
        "study": result.study.name,
        "version": result.stored and result.stored.version,
        "workspace": workspace and str(workspace.resolve()),
    }
    return {
        "name": name,
        "stored": stated(stored),
        "systems": {comparison.reference_name: comparison.reference.as_toml()},
        "protocol": protocol.model_dump(
            mode="json", exclude_none=True, exclude={"candidate", "search"}
        ),
    }


def _unused(name: str, table: dict[str, Any]) -> str:
    return f"{name}_again" if name in table["systems"] else name


def new_study_text(result: "Result", workspace: Path | None) -> str:
    """Of a what-if. It runs from any folder; without `workspace`, in any that holds the study."""
    search = result.search
    table = _over_stored(result, f"{result.study.name[:90]}-explored", workspace)
    candidate = table["protocol"]["candidate"] = _unused(SEARCHED if search else "explored", table)
    if search is None:
        table["systems"][candidate] = result.comparison.candidate.as_toml()
    else:
        table["protocol"]["search"], costs = search.settings.as_toml(), search.walk.plan.costs
        if costs.basis == "measured" and table["protocol"].get("cost_basis") != "measured":
            # The page's timing cannot be taken again, so its figures are declared.
            table |= {"cost_unit": costs.unit}
            table["stored"]["costs"] = costs.by_stream
    return _HEADER.format(name=result.study.name) + tomli_w.dumps(table)


def _over_own_search(study: Study, options: JudgingOptions) -> JudgingOptions:
    own, asked = study.protocol.search if study.protocol else None, options.search
    if own is None or asked is None:
        return options
    basis = options.cost_basis or ("declared" if options.costs else study.search_basis)
    changes_unit = options.cost_unit or basis != study.search_basis
    if own.budget and asked.budget is None and changes_unit:
        raise InputError(f"{study.name} has a budget in other units. Give one in the new units.")
    return options.replace(search=own.replace(**asked.model_dump(exclude_unset=True)))


def search_study_text(result: "Result", options: JudgingOptions, workspace: Path | None) -> str:
    """A search under a stored study's own protocol, but for what the options change."""
    study, options = result.study, _over_own_search(result.study, options)
    search = options.search
    assert search is not None
    if len(options.reference) == 1 and options.reference[0] in study.systems:
        result, options = (
            result.what_if(reference=options.reference[0]),
            options.replace(reference=()),
        )
    table = _over_stored(result, options.name or f"{study.name[:90]}-{search.kind}", workspace)
    protocol, reference = table["protocol"], result.comparison.reference
    require_known(list(options.costs), list(study.streams))
    has_scouts_inside = not set(search.scouts or ()).isdisjoint(reference.streams)
    if options.reference or options.weights or has_scouts_inside:
        if not options.reference:
            kept = [name for name in reference.streams if name not in (search.scouts or ())]
            weights = options.weights or {name: reference.weights[name] for name in kept}
            options = options.replace(reference=kept, weights=weights)
        chosen = options.reference_among(list(study.streams)).replace(space=reference.space)
        table["systems"], protocol["reference"] = {"full": chosen.as_toml()}, "full"
    if options.costs:
        protocol.pop("cost_basis", None)
    protocol |= options.protocol_changes(protocol["endpoints"])
    protocol["candidate"] = _unused(SEARCHED, table)
    table["stored"] |= stated({"costs": options.costs})
    return tomli_w.dumps(table | stated({"cost_unit": options.cost_unit, "claims": options.claims}))
