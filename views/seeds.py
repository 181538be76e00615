"""The spread between seeds and the bound that covers retraining, as sentences, tables and JSON."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import pandas as pd

from streamcut.data.endpoints import Endpoint
from streamcut.data.store.records import Study
from streamcut.queries.counts import Floats
from streamcut.queries.evidence import Comparison
from streamcut.queries.retraining import FEWEST_SEEDS
from streamcut.queries.seeds import SeedSpread, seed_spread
from streamcut.views import words
from streamcut.views.tables import Table, percent
from streamcut.views.words import precision

if TYPE_CHECKING:
    from streamcut.library.result import Result

TITLE = "Between seeds"


def size(study: Study) -> str:
    """Rows under several seeds are no further samples."""
    seeds = len(study.seeds)
    samples = words.counted(study.size // seeds, "sample")
    return f"{samples} under {seeds} seeds" if seeds > 1 else samples


def totals(study: Study) -> str:
    """For a view that counts rows. Empty with one seed."""
    seeds = len(study.seeds)
    return f"Counts are totals over the {seeds} seeds, so each sample is in them {seeds} times." * (
        seeds > 1
    )


def spread_of(result: "Result") -> SeedSpread | None:
    """A search that found nothing has only the reference to compare with itself."""
    is_judged = result.verdict is not None and not (result.search and not result.search.found)
    return seed_spread(result.comparison) if is_judged else None


def _bounded(spread: SeedSpread) -> bool:
    return any(bound is not None for bound in spread.retraining_bounds.values())


def scope(spread: SeedSpread) -> str:
    """What each kind of bound holds for."""
    pooled = (
        f"The verdict pools {len(spread.seeds)} seeds, and holds for the mean of these networks."
    )
    if len(spread.seeds) < FEWEST_SEEDS:
        return f"{pooled} A bound that covers retraining needs {FEWEST_SEEDS} seeds or more."
    if not _bounded(spread):
        return pooled
    covers = (
        "The bound with retraining is on the mean over new trainings. It cannot see a rare failed "
        "training that none of these seeds had."
    )
    if fixed := spread.held_fixed:
        verb = "has" if len(fixed) == 1 else "have"
        covers += f" It does not cover retraining {words.listed(fixed)}, which {verb} one run."
    return f"{pooled} {covers}"


def _not_above(spread: SeedSpread, limits: Mapping[Endpoint, float]) -> str:
    bounds = spread.retraining_bounds
    short = [
        endpoint
        for endpoint, limit in limits.items()
        if endpoint.name in bounds and ((bound := bounds[endpoint.name]) is None or bound <= limit)
    ]
    if not (short and _bounded(spread)):
        return ""
    return (
        "any endpoint"
        if len(short) == len(bounds) > 1
        else words.some_endpoints(short, len(bounds))
    )


def shortfall(spread: SeedSpread, result: "Result") -> str:
    """What the bounds with retraining do not show, if there are any."""
    margins = dict(zip(result.evidence.protocol.endpoints, result.margins, strict=True))
    if short := _not_above(spread, margins):
        return f"With retraining, the margin is not shown to hold for {short}."
    gains = {e.endpoint: 0.0 for e in result.comparison.estimates if e.better}
    if short := _not_above(spread, gains):
        return f"With retraining, the margins hold, but no gain is shown for {short}."
    return ""


def finding(spread: SeedSpread, result: "Result") -> str:
    holds = "With retraining, every bound is above its margin." if _bounded(spread) else ""
    return shortfall(spread, result) or holds


def churn(spread: SeedSpread) -> str:
    shares = [
        f"{shares.mean():.2%} of the {role}'s"
        for role, shares in spread.churn.items()
        if shares is not None
    ]
    return f"Another seed alone changes {' and '.join(shares)} decisions, on average."


def sentences(spread: SeedSpread, result: "Result") -> list[str]:
    return [*filter(None, [finding(spread, result), scope(spread), churn(spread)])]


def table(spread: SeedSpread, comparison: Comparison, margins: Sequence[float]) -> Table:
    endpoints, digits = spread.endpoints, precision.decimals(comparison, margins)

    def mean_and_sd(by_seed: Floats, role: str = "") -> str:
        sign = "" if role else "+"
        mean = f"{100 * by_seed.mean():{sign}z.{digits}f}"
        sd = spread.sd(by_seed, role)
        return mean if sd is None else f"{mean} ± {100 * sd:.{digits}f}"

    columns = {
        "Endpoint": [e.estimate.endpoint.title for e in endpoints],
        "Reference (%)": [mean_and_sd(e.reference, "reference") for e in endpoints],
        "Candidate (%)": [mean_and_sd(e.candidate, "candidate") for e in endpoints],
        "Difference (pp)": [mean_and_sd(e.differences) for e in endpoints],
        "Bound for these runs (pp)": percent([e.estimate.lower_bound for e in endpoints]),
    }
    if _bounded(spread):
        columns["With retraining (pp)"] = percent([e.retraining_bound for e in endpoints])
    return Table(
        name="seeds", title="Mean ± SD over seeds", frame=pd.DataFrame(columns), digits=digits
    )


def each_seed(spread: SeedSpread, comparison: Comparison) -> Table:
    rows = [
        (e.estimate.endpoint.title, str(seed), *percent(values))
        for e in spread.endpoints
        for seed, *values in zip(spread.seeds, e.reference, e.candidate, e.differences, strict=True)
    ]
    headings = ["Endpoint", "Seed", "Reference (%)", "Candidate (%)", "Difference (pp)"]
    return Table(
        name="each_seed",
        title="Each seed",
        frame=pd.DataFrame(rows, columns=headings),
        digits=precision.decimals(comparison),
    )


def lines(result: "Result") -> list[str]:
    if (spread := spread_of(result)) is None:
        return []
    shown = table(spread, result.comparison, result.margins)
    grid = f"\n{shown.title}:\n{shown.as_text().to_string(index=False)}\n"
    return [grid if spread.endpoints else "", *sentences(spread, result)]


def record(spread: SeedSpread) -> dict[str, Any]:
    def summary(by_seed: Floats, role: str = "") -> dict[str, Any]:
        sd = spread.sd(by_seed, role)
        return {"mean": float(by_seed.mean()), "sd": sd, "by_seed": by_seed.tolist()}

    return {
        "count": len(spread.seeds),
        "retrained": spread.retrained,
        "held_fixed": spread.held_fixed,
        "churn": {
            role: None if shares is None else float(shares.mean())
            for role, shares in spread.churn.items()
        },
        "endpoints": {
            e.estimate.endpoint.name: {
                "reference": summary(e.reference, "reference"),
                "candidate": summary(e.candidate, "candidate"),
                "delta": summary(e.differences),
            }
            for e in spread.endpoints
        },
    }
