"""A plan: the designs that were asked for, or that are worth showing, each with its forecast."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from streamcut.data import limits
from streamcut.data.errors import InputError
from streamcut.data.protocol import Protocol
from streamcut.queries.evidence import Comparison
from streamcut.queries.power import needs, population
from streamcut.queries.power.forecasts import Design, Forecaster, Pilot, smallest_margin
from streamcut.queries.search.answer import SearchAnswer

_USUAL = Design(16, 400)  # where no pilot suggests a size
_SIZE_STEP = 4
FIRST_STEP = "(the search's first step)"


@dataclass(frozen=True, kw_only=True)
class Assumptions:
    """Fractions of all samples, and the SD of the clusters' true differences."""

    lost: float
    gained: float
    spread: float


@dataclass(frozen=True, kw_only=True)
class Wanted:
    """The designs that a user names. What is empty is chosen for them."""

    clusters: tuple[int, ...] = ()
    samples: tuple[int, ...] = ()
    independent: bool = False


@dataclass(frozen=True, kw_only=True)
class Forecast:
    design: Design
    power: float
    power_if_lucky: float | None  # None without a pilot
    smallest_margin: float | None  # one for all endpoints
    endpoint_powers: list[float]
    endpoint_margins: list[float | None]


@dataclass(frozen=True, eq=False, kw_only=True)
class Outlook:
    basis: Pilot | Assumptions
    protocol: Protocol
    forecaster: Forecaster
    margins: Sequence[float]
    wanted: Wanted

    @property
    def pilot(self) -> Pilot | None:
        return self.basis if isinstance(self.basis, Pilot) else None

    @property
    def start(self) -> Design:
        """The design from which the needs are counted."""
        own = self.pilot.design if self.pilot else _USUAL
        if self.wanted.independent:
            return Design(own.clusters * own.samples, 1)
        own = own if own.samples > 1 else _USUAL
        return Design(own.clusters, (*self.wanted.samples, own.samples)[0])

    @property
    def starts_at_pilot(self) -> bool:
        return self.pilot is not None and self.start == self.pilot.design

    @cached_property
    def needs(self) -> needs.Needs:
        return needs.needs(self.forecaster, self.margins, self.start, is_pilot=self.starts_at_pilot)

    @property
    def designs(self) -> list[Design]:
        wanted, size = self.wanted, self.start.samples
        counts = wanted.clusters or needs.counts_around(self.needs, is_pilot=self.starts_at_pilot)
        if wanted.independent:
            return [Design(count, 1) for count in counts]
        sizes = wanted.samples or sorted({max(size // _SIZE_STEP, 2), size, size * _SIZE_STEP})
        designs = {Design(count, each) for each in sizes for count in counts}
        if not (wanted.clusters or wanted.samples) and self.needs.samples:
            designs.add(Design(self.start.clusters, self.needs.samples))
        return sorted(designs, key=lambda design: design[::-1])

    def _forecast(self, design: Design) -> Forecast:
        lowest, pilot = self.forecaster.lowest_bounds(design), self.pilot
        power = self.forecaster.power(design, self.margins)
        return Forecast(
            design=design,
            power=power,
            # A wider spread can help a study that is unlikely to pass, which is no comfort.
            power_if_lucky=min(pilot.if_lucky.power(design, self.margins), power)
            if pilot
            else None,
            smallest_margin=smallest_margin(lowest.min(axis=0)),
            endpoint_powers=(self.margins < lowest.T).mean(axis=0).tolist(),
            endpoint_margins=[smallest_margin(row) for row in lowest],
        )

    @cached_property
    def forecasts(self) -> list[Forecast]:
        return [self._forecast(design) for design in self.designs]


def _in_clusters_or_not(wanted: Wanted, *, must_be_independent: bool) -> Wanted:
    """Independent samples are clusters of one, so their number may come under either name."""
    if wanted.samples == (1,):
        return Wanted(clusters=wanted.clusters, independent=True)
    if 1 in wanted.samples:
        raise InputError("a cluster needs 2 samples or more. Write 1500 without a comma.")
    if not (wanted.independent or must_be_independent):
        return wanted
    if wanted.clusters and wanted.samples:
        raise InputError(
            "independent samples have no clusters. Give the numbers of samples alone."
            if wanted.independent
            else "the pilot has no clusters, so it cannot show how they differ. Assume a spread, "
            "or give the numbers of samples alone."
        )
    return Wanted(clusters=wanted.clusters or wanted.samples, independent=True)


def from_assumptions(
    assumed: Assumptions, protocol: Protocol, margins: Sequence[float], wanted: Wanted
) -> Outlook:
    drawn_from = population.assumed(assumed.lost, assumed.gained, assumed.spread, len(margins))
    return Outlook(
        basis=assumed,
        protocol=protocol,
        forecaster=Forecaster(protocol, drawn_from),
        margins=margins,
        wanted=_in_clusters_or_not(wanted, must_be_independent=False),
    )


def planned_pair(comparison: Comparison, search: SearchAnswer | None) -> Comparison:
    """A search that found nothing failed at its first step, so that is what has to pass."""
    if search is None or search.found:
        return comparison
    if not (steps := search.walk.affordable(search.settings.budget)):
        raise InputError("the search has no cheaper system to test, however many samples it gets.")
    first = search.walk.plan.system(steps[0].index)
    return replace(
        comparison, candidate_name=FIRST_STEP, explored=first, search_bounds=steps[0].bounds
    )


def from_pilot(
    comparison: Comparison, margins: Sequence[float], wanted: Wanted, spread: float | None = None
) -> Outlook:
    pilot = Pilot.of(comparison, spread)
    limits.enforce("endpoints and levels to plan for", pilot.measure_count, limits.PLANNED_MEASURES)
    has_clusters = pilot.design.samples > 1 or spread is not None
    wanted = _in_clusters_or_not(wanted, must_be_independent=not has_clusters)
    if not (wanted.independent or pilot.knows_spread):
        raise InputError(
            "the pilot's samples are all in one cluster, so it cannot show how clusters differ. "
            "Assume a spread, or plan for independent samples."
        )
    return Outlook(
        basis=pilot,
        protocol=pilot.protocol,
        forecaster=pilot.forecaster,
        margins=margins,
        wanted=wanted,
    )
