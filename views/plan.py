"""A plan as text and as JSON values."""

from typing import TYPE_CHECKING, Any

from streamcut.queries.power.forecasts import ENOUGH
from streamcut.queries.power.plans import Outlook
from streamcut.views import words
from streamcut.views.tables import Table, plans
from streamcut.views.words import about_plan

if TYPE_CHECKING:
    from streamcut.library.result import Result


def tables(outlook: Outlook) -> list[Table]:
    pilot = outlook.pilot
    return [*([plans.pilot_figures(pilot, outlook)] if pilot else []), plans.designs(outlook)]


def as_text(outlook: Outlook) -> str:
    is_simulated = outlook.pilot and outlook.pilot.comparison.study.simulated
    return "\n\n".join(
        [
            "\n".join([about_plan.basis(outlook), *([words.SIMULATED] if is_simulated else [])]),
            *(table.as_text().to_string(index=False) for table in tables(outlook)),
            "\n".join([about_plan.needed(outlook), *about_plan.caveats(outlook)]),
        ]
    )


def as_json(outlook: Outlook) -> list[dict[str, Any]]:
    names = [endpoint.name for endpoint in outlook.protocol.endpoints]
    is_simulated = bool(outlook.pilot and outlook.pilot.comparison.study.simulated)
    return [
        {
            **forecast.design._asdict(),
            "power": forecast.power,
            "power_if_lucky": forecast.power_if_lucky,
            "smallest_margin": forecast.smallest_margin,
            "endpoints": [
                {"name": name, "power": power, "smallest_margin": margin}
                for name, power, margin in zip(
                    names, forecast.endpoint_powers, forecast.endpoint_margins, strict=True
                )
            ],
            **({"simulated_pilot": True} if is_simulated else {}),
        }
        for forecast in outlook.forecasts
    ]


def would_settle(result: "Result") -> dict[str, Any] | None:
    if (question := about_plan.question_of(result)) is None:
        return None
    found = question.outlook and question.outlook.needs
    return {
        "clusters": found and found.clusters and max(found.clusters, found.start.clusters),
        "samples": found and found.start.samples,
        "samples_with_same_clusters": found and found.samples,
        "power": ENOUGH,
        "text": about_plan.would_settle(result),
    }
