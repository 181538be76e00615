"""Differences by class and by group. They describe, and never enter a verdict."""

import numpy as np
import pandas as pd
from scipy.special import bdtr

from streamcut.data.protocol import Protocol
from streamcut.data.samples import Grouping
from streamcut.data.systems import Integers
from streamcut.queries.evidence import Comparison
from streamcut.queries.pairs import PairedDecisions

ALL_CLASSES, OTHER_CLASSES = "all classes", "other classes"
BAND_LEVEL = 0.05


def class_groups(protocol: Protocol, classes: int) -> Grouping:
    """Each class under the narrowest endpoint that names it."""
    named = [e for e in protocol.endpoints if not e.covered(classes).all()]
    named.sort(key=lambda endpoint: -endpoint.covered(classes).sum())
    codes = np.zeros(classes, np.int64)
    for code, endpoint in enumerate(named, start=1):
        codes[endpoint.covered(classes)] = code
    levels = [OTHER_CLASSES if named else ALL_CLASSES, *(endpoint.name for endpoint in named)]
    return Grouping(levels, codes).take(np.arange(classes))


def _with_shares(table: pd.DataFrame) -> pd.DataFrame:
    samples = table["samples"].where(table["samples"] > 0)
    return table.assign(
        reference_share=table["reference"] / samples,
        candidate_share=table["candidate"] / samples,
        delta=(table["gained"] - table["lost"]) / samples,
    )


def chance_band(flips: Integers, tests: int) -> Integers:
    """The largest net change that is unremarkable if each flip is a fair coin.

    An exact two-sided sign test, with its level divided among the `tests` classes.
    """
    bands = {}
    for count in np.unique(flips).tolist():
        rejected = (bdtr(np.arange(count // 2 + 1), count, 0.5) <= BAND_LEVEL / 2 / tests).sum()
        bands[count] = count - 2 * int(rejected)
    return np.array([bands[count] for count in flips.tolist()])


def class_shifts(pair: PairedDecisions, names: tuple[str, ...], groups: Grouping) -> pd.DataFrame:
    """Recall by class. A class without samples has NaN shares."""
    table = _with_shares(pair.by_class)
    flips = -(-(table["lost"] + table["gained"]).to_numpy() // pair.repeats)
    band = chance_band(flips, int((table["samples"] > 0).sum())) * pair.repeats
    return table.assign(
        name=names,
        group=groups.values,
        band=band / table["samples"].where(table["samples"] > 0),
        beyond_chance=(table["gained"] - table["lost"]).abs() > band,
    )


def class_summary(shifts: pd.DataFrame) -> pd.DataFrame:
    """For each class group: its totals, and how many classes fell, held and rose."""
    delta = shifts["delta"]
    marked = shifts.assign(fell=delta < 0, held=delta == 0, rose=delta > 0)
    columns = ["fell", "held", "rose", "samples", "reference", "candidate", "lost", "gained"]
    return _with_shares(marked.groupby("group", sort=False)[columns].sum().reset_index())


def group_differences(pair: PairedDecisions, grouping: Grouping, groups: Grouping) -> pd.DataFrame:
    """Top-1 by level, each marked with the class group that it holds."""
    levels, kinds = len(grouping.levels), len(groups.levels)
    cells = np.bincount(
        grouping.codes * kinds + groups.codes[pair.labels], minlength=levels * kinds
    )
    present = cells.reshape(levels, kinds) > 0
    holds = np.array([*groups.levels, ALL_CLASSES if present.all() else "several class groups"])
    kind = np.where(present.sum(axis=1) == 1, present.argmax(axis=1), kinds)
    return _with_shares(pair.tally(grouping.codes, levels)).assign(
        name=grouping.levels, group=holds[kind]
    )


def by_level(comparison: Comparison, column: str | None) -> pd.DataFrame:
    """A group's levels, or else the classes, with the mean number of streams that ran for each."""
    evidence, pair = comparison.evidence, comparison.pair
    groups = class_groups(evidence.protocol, evidence.classes)
    if column is None:
        codes, levels = pair.labels, class_shifts(pair, evidence.study.class_labels, groups)
    else:
        grouping = evidence.samples.groups[column]
        codes, levels = grouping.codes, group_differences(pair, grouping, groups)
    totals = np.bincount(codes, evidence.streams_needed(comparison.candidate), len(levels))
    return levels.assign(streams=totals / levels["samples"].where(levels["samples"] > 0))


def paying(levels: pd.DataFrame) -> pd.DataFrame:
    """Those with a net loss, the greatest first."""
    return levels[levels["delta"] < 0].sort_values("delta", kind="stable")


def hardest(levels: pd.DataFrame) -> pd.DataFrame:
    return levels.dropna(subset="streams").sort_values("streams", ascending=False, kind="stable")
