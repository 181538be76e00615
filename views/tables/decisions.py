"""Tables of which decisions changed, and for whom."""

import numpy as np
import pandas as pd

from streamcut.data.systems import Integers
from streamcut.queries.drill import stream_votes
from streamcut.queries.evidence import Comparison
from streamcut.queries.pairs import OUTCOMES, OutcomeCounts
from streamcut.views import words
from streamcut.views.tables import Table, percent
from streamcut.views.words.about_search import stage_names

_RATES = {
    "negative_flip_rate": ("Negative flip rate", "lost, of all samples"),
    "positive_flip_rate": ("Positive flip rate", "gained, of all samples"),
    "churn": ("Churn", "changed labels, of all samples"),
    "backward_trust": ("Backward trust", "still right, of those the reference got right"),
    "backward_error": ("Backward error", "old errors, of the candidate's errors"),
}


def paired(counts: OutcomeCounts) -> Table:
    """The paper's Table 5."""
    cells = np.array([[counts.both_correct, counts.lost], [counts.gained, counts.both_wrong]])
    cells = np.vstack([cells, cells.sum(axis=0)])
    columns = {
        "Reference": ["Right", "Wrong", "Total"],
        "Candidate right": cells[:, 0],
        "Candidate wrong": cells[:, 1],
        "Total": cells.sum(axis=1),
    }
    return Table(name="paired", title="Paired correctness", frame=pd.DataFrame(columns))


def rates(counts: OutcomeCounts) -> Table:
    rows = [
        (_RATES[key][0], 100 * count / of if of else np.nan, count, of, _RATES[key][1])
        for key, (count, of) in counts.rates.items()
    ]
    frame = pd.DataFrame(rows, columns=["Measure", "Rate (%)", "Count", "Of", "Meaning"])
    return Table(name="rates", title="Flips, churn and backward compatibility", frame=frame)


def transitions(moves: pd.DataFrame, names: tuple[str, ...]) -> Table:
    columns = {
        "Reference says": [names[c] for c in moves["source"]],
        "Candidate says": [names[c] for c in moves["target"]],
        "Samples": moves["samples"],
        "Lost": moves["lost"],
        "Gained": moves["gained"],
        "Both wrong": moves["samples"] - moves["lost"] - moves["gained"],
    }
    return Table(name="transitions", title="Label transitions", frame=pd.DataFrame(columns))


def _shift_columns(shift_table: pd.DataFrame) -> dict[str, object]:
    """The finding comes first, where a narrow window still shows it."""
    return {
        "Difference (pp)": percent(shift_table["delta"]),
        "Lost": shift_table["lost"].to_numpy(),
        "Gained": shift_table["gained"].to_numpy(),
        "Samples": shift_table["samples"].to_numpy(),
        "Reference (%)": percent(shift_table["reference_share"]),
        "Candidate (%)": percent(shift_table["candidate_share"]),
    }


def classes(shifts: pd.DataFrame) -> Table:
    beyond = np.where(shifts["beyond_chance"], "yes", "no")
    frame = pd.DataFrame(
        {"Class": shifts["name"].to_numpy(), "Beyond chance": beyond, **_shift_columns(shifts)}
    )
    if shifts["group"].nunique() > 1:
        frame["Class group"] = shifts["group"].to_numpy()
    return Table(name="classes", title="Recall by class", frame=frame)


def class_groups(summary: pd.DataFrame) -> Table:
    counts = {name.title(): summary[name] for name in ("fell", "held", "rose")}
    frame = pd.DataFrame({"Class group": summary["group"], **counts, **_shift_columns(summary)})
    return Table(name="class-groups", title="Class groups", frame=frame)


def groups(differences: pd.DataFrame, column: str) -> Table:
    names = differences["name"].map(words.level_name)
    frame = pd.DataFrame({f"Group: {column}": names, **_shift_columns(differences)})
    if differences["group"].nunique() > 1:
        frame["Holds"] = differences["group"]
    return Table(name="groups", title=f"Top-1 by {column}", frame=frame)


def samples(comparison: Comparison, rows: Integers) -> Table:
    pair, chosen = comparison.pair, comparison.evidence.samples.take(rows)
    names = np.array(comparison.study.class_labels, dtype=object)
    outcomes = np.array([words.OUTCOMES[outcome] for outcome in OUTCOMES], dtype=object)
    columns = {
        "Sample": chosen.ids,
        "Outcome": outcomes[pair.outcomes[rows]],
        "True class": names[chosen.labels],
        "Reference says": names[pair.reference[rows]],
        "Candidate says": names[pair.candidate[rows]],
    }
    if (candidate := comparison.candidate).is_cascade:
        stops = comparison.evidence.stops(candidate)[rows]
        columns["Stopped after"] = np.array(stage_names(candidate), dtype=object)[stops]
    groups = {name: grouping.values for name, grouping in chosen.groups.items()}
    return Table(name="samples", title="Samples", frame=pd.DataFrame(columns | (groups | columns)))


def votes(comparison: Comparison, row: int) -> Table:
    """The candidate's streams come first, in its order of running."""
    names, candidate = comparison.study.class_labels, comparison.candidate
    stop = comparison.evidence.stops(candidate)[row]
    marks = {
        name: " (did not run)" if index > stop else " (scout)" if name in candidate.scouts else ""
        for index, stage in enumerate(candidate.stages)
        for name in stage.runs
    } | dict.fromkeys(
        comparison.removed, " (reference)" if comparison.is_replacement else " (removed)"
    )
    frame = pd.DataFrame({"Stream": [name + mark for name, mark in marks.items()]})
    for rank, at_rank in stream_votes(comparison.evidence, list(marks), row).groupby("rank"):
        choices = zip(at_rank["class"], at_rank["probability"], strict=True)
        frame[f"Choice {rank}"] = [f"{names[c]} ({p:.0%})" for c, p in choices]
    return Table(name="votes", title="Each stream's top classes", frame=frame)
