"""Plans a study: how many clusters and samples its verdict takes."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

import pandas as pd

from streamcut.data import limits
from streamcut.data.errors import InputError
from streamcut.data.protocol import Protocol
from streamcut.library.result import FilePath, Result, changed_margins
from streamcut.library.stored import load
from streamcut.queries.power import plans
from streamcut.queries.power.forecasts import Design
from streamcut.queries.power.plans import Assumptions, Outlook, Wanted
from streamcut.views import plan as views
from streamcut.views.words import about_plan

USUAL_LOST, USUAL_SPREAD = 1.0, 0.5
Counts = int | str | Iterable[int] | None


@dataclass(frozen=True, eq=False, repr=False)
class Plan:
    """How likely studies of several sizes are to be met. `print` shows it with its basis.

    Attributes
    ----------
    designs : pandas.DataFrame
        One row for each design: `clusters`, the `samples` in each, `power`, `power_if_lucky` and
        `smallest_margin`, as fractions. Independent samples are clusters of one sample.
    needed : tuple of (int, int) or None
        About the fewest `clusters` that give a power of 80%, and the `samples` in each.
    """

    outlook: Outlook

    @property
    def designs(self) -> pd.DataFrame:
        return pd.DataFrame(self.to_list()).drop(columns="endpoints")

    @property
    def needed(self) -> Design | None:
        found = self.outlook.needs
        return found.start._replace(clusters=found.clusters) if found.clusters else None

    def to_list(self) -> list[dict[str, Any]]:
        """What the command prints with `--json`, as plain Python values."""
        return views.as_json(self.outlook)

    def __repr__(self) -> str:
        return f"<Plan: {about_plan.needed(self.outlook)}>"

    def __str__(self) -> str:
        return views.as_text(self.outlook)


def _fraction(name: str, percent: object) -> float:
    if isinstance(percent, bool) or not isinstance(percent, Real) or not 0 <= float(percent) <= 100:
        raise InputError(f"{name} is {percent!r}. Give a percentage from 0 to 100.")
    return float(percent) / 100


def _counts(name: str, given: Counts, least: int) -> tuple[int, ...]:
    items: list[Any] = []
    if isinstance(given, str):
        texts = given.replace(",", " ").split()
        # A leading 0 is the rest of a number such as 2,000.
        items = [int(t) if t.isdecimal() and t[0] != "0" and len(t) < 20 else t for t in texts]
    elif given is not None:
        items = list(given) if isinstance(given, Iterable) else [given]
    for item in items:
        if isinstance(item, bool) or not isinstance(item, Integral) or int(item) < least:
            raise InputError(
                f"{name} is {given!r}. Give whole numbers from {least}, such as 8, 16, 2000."
            )
        limits.enforce(name, int(item), limits.SAMPLES)
    limits.enforce(f"numbers of {name}", len(items), limits.PLANNED_SIZES)
    return tuple(sorted({int(item) for item in items}))


def _assumptions(lost: float | None, gained: float | None, spread: float | None) -> Assumptions:
    lost = next(share for share in (lost, gained, USUAL_LOST) if share is not None)
    assumed = Assumptions(
        lost=_fraction("lost", lost),
        gained=_fraction("gained", lost if gained is None else gained),
        spread=_fraction("spread", USUAL_SPREAD if spread is None else spread),
    )
    if (changed := assumed.lost + assumed.gained) > 1 + 1e-9:
        raise InputError(f"lost and gained add up to {changed:.0%} of the samples. Lower them.")
    widest = math.sqrt(max(changed - (assumed.gained - assumed.lost) ** 2, 0))
    if spread is None:
        return Assumptions(**vars(assumed) | {"spread": min(assumed.spread, widest)})
    if assumed.spread > widest:
        raise InputError(
            f"where {100 * changed:g}% of the samples are lost or gained, clusters cannot differ "
            f"by an SD of more than {100 * widest:.2g} pp. Lower the spread."
        )
    return assumed


def plan(
    pilot: Result | str | None = None,
    *,
    lost: float | None = None,
    gained: float | None = None,
    spread: float | None = None,
    margin: float | Mapping[str, float] | None = None,
    clusters: Counts = None,
    samples: Counts = None,
    independent: bool = False,
    workspace: FilePath | None = None,
) -> Plan:
    """Simulate the verdict of studies of several sizes, from a pilot or from assumptions.

    Parameters
    ----------
    pilot : Result or str, optional
        A result, or a stored study's name. Its protocol and its figures are planned for.
    lost, gained : float, optional
        Without a pilot: the percent of all samples that only the reference, or only the candidate,
        gets right. Each is by default the other, or else 1.
    spread : float, optional
        The SD of the clusters' true differences, in percentage points. By default the pilot's, or
        else 0.5.
    margin : float or dict of str to float, optional
        The loss that you accept in percentage points, for all endpoints or for those named.
    clusters, samples : int or list of int, optional
        The numbers of clusters to try, and of samples in each. By default a range around the need.
    independent : bool, default False
        Plans for samples that share no cluster. `samples` is then their whole number.
    workspace : str or path, optional
        Where a pilot's name is looked up. By default `$STREAMCUT_WORKSPACE`, or `./workspace`.

    Returns
    -------
    Plan

    Raises
    ------
    InputError
        If the options contradict each other, or the pilot cannot show what is needed.

    Examples
    --------
    >>> import streamcut
    >>> streamcut.plan(lost=1, gained=0.8, spread=0.4, samples=500).needed.samples
    500
    """
    wanted = Wanted(
        clusters=_counts("clusters", clusters, 2),
        samples=_counts("samples", samples, 1),
        independent=independent,
    )
    if independent and spread is not None:
        raise InputError("independent samples have no spread between clusters. Leave one out.")
    if pilot is None:
        protocol = Protocol(reference="reference", candidate="candidate")
        margins = changed_margins(protocol, [e.margin for e in protocol.endpoints], margin)
        assumed = _assumptions(lost, gained, spread)
        return Plan(plans.from_assumptions(assumed, protocol, margins, wanted))
    if not isinstance(pilot, Result | str):
        raise InputError(f"pilot is a {type(pilot).__name__}. Give a result or a study's name.")
    if lost is not None or gained is not None:
        raise InputError("a pilot shows what is lost and gained. Leave out the pilot, or those.")
    result = load(pilot, workspace) if isinstance(pilot, str) else pilot
    if result.verdict is None:
        raise InputError(f"{result.study.name} has no [protocol] to plan for. Add one and run it.")
    result = result if margin is None else result.what_if(margin=margin)
    pair = plans.planned_pair(result.comparison, result.search)
    assumed_spread = None if spread is None else _fraction("spread", spread)
    return Plan(plans.from_pilot(pair, result.margins, wanted, assumed_spread))
