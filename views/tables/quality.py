"""Tables of the verdict and of how far it can be trusted."""

from collections.abc import Sequence

import pandas as pd

from streamcut.data.systems import System
from streamcut.queries import systems as system_queries
from streamcut.queries.catalogue import StudyVersion
from streamcut.queries.evidence import Comparison, Evidence
from streamcut.queries.verdict import Estimate, Verdict, worst
from streamcut.views import words
from streamcut.views.tables import Table, percent
from streamcut.views.words import precision
from streamcut.views.words.about_study import some_of

SWEEP_PP = (-0.1, -0.25, -0.5, -1.0, -1.5, -2.0, -3.0, -5.0)


def _search_bounds(
    estimates: Sequence[Estimate], every: Sequence[Estimate] = ()
) -> dict[str, object]:
    """A column only where one of them is the lowest bound."""
    if all(e.search_bound in (None, e.cautious_bound) for e in every or estimates):
        return {}
    return {"Search bound (pp)": percent([e.search_bound for e in estimates])}


def endpoints(comparison: Comparison, margins: Sequence[float] | None = None) -> Table:
    """The paper's Table 4."""
    estimates = comparison.estimates
    return at_margins(comparison, estimates, margins or [e.endpoint.margin for e in estimates])


def at_margins(
    comparison: Comparison, estimates: Sequence[Estimate], margins: Sequence[float]
) -> Table:
    """A row for each estimate. The report repeats one estimate, with many margins."""
    judged = list(zip(estimates, margins, strict=True))
    columns = {
        "Endpoint": [e.endpoint.title for e in estimates],
        "Verdict": [words.VERDICTS[e.verdict(margin)] for e, margin in judged],
        "Reference (%)": percent([e.reference for e in estimates]),
        "Candidate (%)": percent([e.candidate for e in estimates]),
        "Difference (pp)": percent([e.delta for e in estimates]),
        "Bootstrap bound (pp)": percent([e.bootstrap_bound for e in estimates]),
        "Cautious bound (pp)": percent([e.cautious_bound for e in estimates]),
        **_search_bounds(estimates, comparison.estimates),
        "Margin (pp)": percent([margin for _, margin in judged]),
        "Adjusted p": [e.p_adjusted(margin) for e, margin in judged],
    }
    return Table(
        name="endpoints",
        title="Endpoints",
        frame=pd.DataFrame(columns),
        digits=precision.of_estimates(estimates, margins, comparison.estimates),
        digits_by_column={
            "Margin (pp)": precision.of_margins(margins),
            "Adjusted p": 4,
        },
    )


def bounds(estimates: Sequence[Estimate], name: str = "bounds") -> Table:
    columns = {
        "Endpoint": [e.endpoint.title for e in estimates],
        "Verdict": [words.VERDICTS[e.verdict(e.endpoint.margin)] for e in estimates],
        "Samples": [e.distinct_samples for e in estimates],
        "Clusters": [e.clusters for e in estimates],
        "Difference (pp)": percent([e.delta for e in estimates]),
        "Bootstrap (pp)": percent([e.bootstrap_bound for e in estimates]),
        "Jackknife (pp)": percent([e.jackknife_bound for e in estimates]),
        "With skew (pp)": percent([e.skew_bound for e in estimates]),
        "Score (pp)": percent([e.score_bound for e in estimates]),
        **_search_bounds(estimates),
        "Margin (pp)": percent([e.endpoint.margin for e in estimates]),
    }
    return Table(
        name=name,
        title="The lower bounds",
        frame=pd.DataFrame(columns),
        digits=precision.of_estimates(estimates),
        digits_by_column={
            "Margin (pp)": precision.of_margins([e.endpoint.margin for e in estimates])
        },
    )


def margin_sweep(estimates: Sequence[Estimate]) -> Table:
    rows = []
    for margin in SWEEP_PP:
        verdicts = [e.verdict(margin / 100) for e in estimates]
        endpoint_verdicts = {
            f"On {words.named(e.endpoint)}": words.VERDICTS[v]
            for e, v in zip(estimates, verdicts, strict=True)
        }
        rows.append(
            {
                "Common margin (pp)": margin,
                **endpoint_verdicts,
                "Study": words.VERDICTS[worst(verdicts)],
            }
        )
    return Table(
        name="margin-sweep", title="One margin for all endpoints", frame=pd.DataFrame(rows)
    )


def leave_one_out(estimates: Sequence[Estimate]) -> Table:
    left_out = [pd.Series(e.left_out) for e in estimates]
    columns = {
        "Endpoint": [e.endpoint.title for e in estimates],
        "All clusters (pp)": percent([e.delta for e in estimates]),
        "Lowest without one (pp)": percent([values.min() for values in left_out]),
        "Highest without one (pp)": percent([values.max() for values in left_out]),
    }
    return Table(
        name="leave-one-out",
        title="Leaving one cluster out",
        frame=pd.DataFrame(columns),
        digits=precision.of_estimates(estimates),
    )


def systems(evidence: Evidence) -> Table:
    overview, every = system_queries.overview(evidence), list(evidence.study.streams)
    frame = pd.DataFrame(
        {
            "System": overview["name"],
            "Streams": [
                some_of(streams, every) if len(streams) > words.MOST_NAMED else ", ".join(streams)
                for streams in overview["streams"]
            ],
            "Forward passes": overview["forwards"],
            "Top-1 (%)": percent(overview["accuracy"]),
        }
    )
    if len(evidence.study.seeds) > 1:
        frame["SD between seeds (pp)"] = percent(overview["seed_sd"])
    return Table(name="systems", title="Systems", frame=frame)


def streams(evidence: Evidence) -> Table:
    holds = {name: stream.holds for name, stream in evidence.study.streams.items()}
    accuracies = [evidence.accuracy(System(weights={name: 1})) for name in holds]
    columns = {"Stream": list(holds), "Holds": holds.values(), "Top-1 (%)": percent(accuracies)}
    return Table(name="streams", title="Each stream alone", frame=pd.DataFrame(columns))


def history(versions: Sequence[tuple[StudyVersion, Verdict | None]]) -> Table:
    rows = []
    for study_version, verdict in versions:
        protocol, frozen_protocol = study_version.study.protocol, study_version.frozen_protocol
        if protocol and frozen_protocol:
            rows.append(
                {
                    "Version": study_version.version,
                    "Verdict": verdict and words.VERDICTS[verdict],
                    "Status": words.STATUSES[frozen_protocol.status],
                    "Pair": f"{protocol.reference} → {protocol.candidate}",
                    "Margins (pp)": ", ".join(
                        f"{e.title} {e.margin_pp:g}" for e in protocol.endpoints
                    ),
                    "Frozen (UTC)": f"{frozen_protocol.frozen:%Y-%m-%d %H:%M}"
                    if frozen_protocol.frozen
                    else "Not recorded",
                    "Digest": frozen_protocol.digest[:12],
                }
            )
    return Table(name="protocol-history", title="Protocol history", frame=pd.DataFrame(rows))
