"""The result of a study: the one place from which every interface takes its verdict."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from numbers import Real
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from streamcut.data import systems
from streamcut.data.errors import InputError, unknown
from streamcut.data.files import require_replaceable, staged, write_whole
from streamcut.data.protocol import Protocol
from streamcut.data.search import Search
from streamcut.data.store.records import Status, Study
from streamcut.data.store.workspace import Workspace
from streamcut.library.applying import System
from streamcut.queries import catalogue, slices, timings
from streamcut.queries.catalogue import FrozenProtocol, StudyVersion
from streamcut.queries.claims import checked_claims
from streamcut.queries.cost import Cost, RequiredSaving, cost_of, required_saving, stream_costs
from streamcut.queries.direction import verdict_on_better
from streamcut.queries.evidence import Comparison, Evidence
from streamcut.queries.history import recalled
from streamcut.queries.latency import TimingSummary
from streamcut.queries.notices import result_notices
from streamcut.queries.pairs import OutcomeCounts
from streamcut.queries.search.answer import SearchAnswer, explored_answer, stored_answer
from streamcut.queries.stored_source import stored_evidence
from streamcut.queries.verdict import Estimate, Verdict, worst
from streamcut.views import claims, result_json, summary

if TYPE_CHECKING:
    from streamcut.library.importing import UnsavedImport
    from streamcut.library.restudying import UnsavedRestudy

FilePath = str | PathLike[str]


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class Result:
    """A candidate judged against its reference. Each of the package's functions returns one.

    Differences are candidate minus reference. All numbers are fractions, so 0.01 is one percentage
    point. In a notebook, a result shows its verdict and its bounds.

    Attributes
    ----------
    verdict : {"met", "inconclusive", "not_met"} or None
        The worst verdict of the endpoints and of any required saving. None without a protocol.
    better : bool
        Whether the candidate is shown to be better on every endpoint.
    worse, worse_than_margin : bool
        Whether it is shown to be worse on any endpoint, and whether by more than the margin. A
        verdict that fails without `worse` has too little data.
    status : {"prespecified", "imported", "post_hoc"} or None
        Whether the protocol came before the results. A result that is not saved is "imported":
        only a workspace can know of earlier looks at the same samples.
    notices : list of str
        What a reader should know beside the verdict.
    cost : Cost
        `unit`, `basis`, `reference`, `candidate`, `worst` and `saving`, for one sample.
    system : System
        The candidate, ready for new samples.
    search : SearchAnswer or None
        `kind`, `found`, `order` and `stops`, if the candidate is a search's answer.
    timing : TimingSummary or None
        The timing that counts, if the pair has been timed.
    paired : OutcomeCounts
        `both_correct`, `lost`, `gained`, `both_wrong` and `changed`.
    endpoints : pandas.DataFrame
        One row for each endpoint, with its values, margin, bounds and verdict.
    by_class : pandas.DataFrame
        One row for each class, with both systems' recall and the samples lost and gained.
    by_cluster : pandas.DataFrame or None
        The same for each cluster's top-1 accuracy. None if the samples count as independent.
    claims : pandas.DataFrame
        One row for each claimed figure, with the recomputed one and whether they agree.

    Examples
    --------
    >>> import streamcut
    >>> result = streamcut.load("demo")  # doctest: +SKIP
    >>> result.by_class.nsmallest(3, "delta")  # doctest: +SKIP
    """

    comparison: Comparison
    workspace: Workspace | None = None
    stored: StudyVersion | None = None
    unsaved: "UnsavedImport | UnsavedRestudy | None" = None
    tried_margins: tuple[float, ...] | None = None  # set by `what_if`
    tried_search: SearchAnswer | None = None  # the same

    @classmethod
    def of_version(
        cls, workspace: Workspace, version: StudyVersion, evidence: Evidence | None = None
    ) -> "Result":
        evidence = evidence or stored_evidence(workspace, version.study)
        return cls(comparison=Comparison.frozen(evidence), workspace=workspace, stored=version)

    @classmethod
    def just_stored(cls, workspace: Workspace, evidence: Evidence) -> "Result":
        """Of the version that `evidence` is of, even if another process has added one since."""
        versions, key = catalogue.list_studies(workspace)[evidence.study.name], evidence.study.key
        return cls.of_version(workspace, next(v for v in versions if v.key == key), evidence)

    @property
    def evidence(self) -> Evidence:
        return self.comparison.evidence

    @property
    def study(self) -> Study:
        return self.comparison.study

    @property
    def frozen_protocol(self) -> FrozenProtocol | None:
        return self.stored.frozen_protocol if self.stored else None

    @property
    def margins(self) -> list[float]:
        return list(self.tried_margins or (e.margin for e in self.evidence.protocol.endpoints))

    @property
    def has_other_margins(self) -> bool:
        return self.margins != [endpoint.margin for endpoint in self.evidence.protocol.endpoints]

    @property
    def is_what_if(self) -> bool:
        """Whether it judges anything but the protocol's own pair at its own margins."""
        departs = self.has_other_margins or not self.comparison.is_frozen
        return self.tried_margins is not None and departs

    @property
    def verdict(self) -> Verdict | None:
        if self.study.protocol is None and not self.is_what_if:
            return None
        return self.verdict_on(self.comparison.estimates)

    def verdict_on(self, estimates: Sequence[Estimate]) -> Verdict:
        """By the same rules and costs, from estimates that were made another way."""
        if (search := self.search) and not search.found:
            return "not_met"  # the reference would pass against itself
        judged = zip(estimates, self.margins, strict=True)
        verdicts = [estimate.verdict(margin) for estimate, margin in judged]
        affordable: Verdict = "not_met" if self.exceeds_budget else "met"
        return worst([*verdicts, self.saving_verdict or "met", affordable])

    @property
    def better(self) -> bool:
        return self.verdict is not None and verdict_on_better(self.comparison.estimates) == "met"

    @property
    def worse(self) -> bool:
        return self.verdict is not None and any(e.worse for e in self.comparison.estimates)

    @property
    def worse_than_margin(self) -> bool:
        judged = zip(self.comparison.estimates, self.margins, strict=True)
        return self.verdict is not None and any(e.shown_worse(margin) for e, margin in judged)

    @property
    def exceeds_budget(self) -> bool:
        """A search in measured time adds up its streams' times. The answer's own may be longer."""
        answer = self._answer
        if answer is None or answer.walk.plan.costs.basis != "measured":
            return False
        if (budget := answer.settings.budget) is None:
            return False
        cost = self.cost
        return cost.basis == "measured" and cost.candidate > budget * (1 + 1e-9)

    @property
    def saving_verdict(self) -> Verdict | None:
        """None unless the protocol requires a saving."""
        untimed = self.required_saving
        verdicts = [timings.saving_verdict(self.comparison), untimed.verdict if untimed else None]
        return worst(filter(None, verdicts)) if any(verdicts) else None

    @property
    def required_saving(self) -> RequiredSaving | None:
        """One that rests on counted or declared costs."""
        return required_saving(self.comparison)

    @property
    def search(self) -> SearchAnswer | None:
        """Under other margins alone, the stored answer is a system like any other."""
        answer = self._answer
        is_held = self.tried_search is None and self.has_other_margins
        return None if answer and answer.found and is_held else answer

    @property
    def _answer(self) -> SearchAnswer | None:
        """Of the search that chose the candidate, under whatever margins."""
        stored = stored_answer(self.evidence) if self.comparison.is_frozen else None
        return self.tried_search or stored

    @property
    def system(self) -> System:
        return System(self.comparison.candidate, self.study)

    @property
    def status(self) -> Status | None:
        if self.study.protocol is None or self.is_what_if:
            return None
        known = self.frozen_protocol or self.unsaved
        return known.status if known else "imported"

    @property
    def notices(self) -> list[str]:
        return result_notices(self.comparison, self.margins)

    @property
    def timing_key(self) -> str | None:
        return timings.counting_key(self.comparison)

    @property
    def timing(self) -> TimingSummary | None:
        return timings.counting(self.comparison)

    @property
    def cost(self) -> Cost:
        return cost_of(self.comparison)

    @property
    def paired(self) -> OutcomeCounts:
        return OutcomeCounts.of(self.comparison.pair)

    @property
    def endpoints(self) -> pd.DataFrame:
        return pd.DataFrame(result_json.endpoints(self))

    @property
    def claims(self) -> pd.DataFrame:
        return pd.DataFrame(claims.records(checked_claims(self.evidence)), columns=claims.FIELDS)

    @property
    def by_class(self) -> pd.DataFrame:
        groups = slices.class_groups(self.evidence.protocol, self.evidence.classes)
        shifts = slices.class_shifts(self.comparison.pair, self.study.class_labels, groups)
        return _named_first(shifts)

    @property
    def by_cluster(self) -> pd.DataFrame | None:
        cluster = self.evidence.protocol.cluster
        return None if cluster is None else self.by_group(cluster)

    def by_group(self, name: str) -> pd.DataFrame:
        """Top-1 accuracy for each level of any group, as `by_cluster` has it for the cluster.

        Parameters
        ----------
        name : str
            A group of the samples, such as "camera".
        """
        evidence = self.evidence
        if name not in evidence.samples.groups:
            raise InputError(unknown("group", name, evidence.samples.groups))
        grouping = evidence.samples.groups[name]
        classes = slices.class_groups(evidence.protocol, evidence.classes)
        return _named_first(slices.group_differences(self.comparison.pair, grouping, classes))

    def what_if(
        self,
        *,
        margin: float | Mapping[str, float] | None = None,
        reference: str | None = None,
        candidate: str | Mapping[str, float] | System | systems.System | None = None,
        search: str | Mapping[str, Any] | Search | None = None,
    ) -> "Result":
        """The same samples under other margins or systems. It has no status, and is never stored.

        Parameters
        ----------
        margin : float or dict of str to float, optional
            The loss that you accept in percentage points, for all endpoints or for those named.
            A cap changes only if it is named.
        reference : str, optional
            Another of the study's systems.
        candidate : str or dict of str to float, optional
            Another of the study's systems, or weights for its streams.
        search : {"cascade", "subset"} or dict, optional
            Takes the answer of this search, at these margins, as the candidate. A dict has the
            keys of `protocol.search`.

        Returns
        -------
        Result
        """
        comparison, study = self.comparison, self.study
        if not isinstance(reference, str | None):
            raise InputError(f"reference must name one of {', '.join(study.systems)}.")
        if candidate is not None and search is not None:
            raise InputError("a search finds its own candidate. Give one or the other.")
        if isinstance(candidate, System):
            candidate = candidate.definition
        for name in (reference, candidate):
            if isinstance(name, str) and name not in study.systems:
                raise InputError(unknown("system", name, study.systems))
        comparison = replace(comparison, reference_name=reference or comparison.reference_name)
        if isinstance(candidate, str):
            comparison = replace(comparison, candidate_name=candidate, explored=None)
        elif candidate is not None:
            comparison = comparison.exploring(candidate)
        margins = changed_margins(self.evidence.protocol, self.margins, margin)
        tried = replace(self, comparison=comparison, tried_margins=margins, tried_search=None)
        if search is None and candidate is None and self.tried_search:
            search = self.tried_search.settings
        if isinstance(search, str | Mapping):  # what it leaves open stays as the study has it
            search = (self.evidence.protocol.search or Search()).replace(**Search.expand(search))
        return tried if search is None else tried._searched(search)

    def _searched(self, settings: Search) -> "Result":
        evidence, protocol = self.evidence, self.evidence.protocol
        named = replace(self.comparison, candidate_name=protocol.candidate, explored=None)
        if named.is_frozen and protocol.search == settings and not self.has_other_margins:
            return replace(self, comparison=named)
        costs = stream_costs(named)
        answer = explored_answer(evidence, named.reference, settings, costs, self.margins)
        explored = replace(
            named,
            candidate_name=f"(searched {answer.kind})",
            explored=answer.system,
            search_bounds=answer.bounds,
        )
        return replace(self, comparison=explored, tried_search=answer)

    def history(self) -> list[tuple[StudyVersion, Verdict | None]]:
        """Each stored version of the study with its verdict, the newest first."""
        if (workspace := self.workspace) is None:
            return []
        versions = catalogue.list_studies(workspace).get(self.study.name, [])
        evidence = recalled(workspace, [version.study for version in versions], self.evidence)
        return [
            (version, Result.of_version(workspace, version, its_evidence).verdict)
            for version, its_evidence in zip(versions, evidence, strict=True)
        ]

    def to_dict(self) -> dict[str, Any]:
        """What the command prints with `--json`, as plain Python values."""
        return result_json.study_result(self)

    def report(
        self, path: FilePath, *, tables: FilePath | None = None, anonymous: bool = False
    ) -> None:
        """Write the result as one HTML page that needs no network.

        Parameters
        ----------
        path : str or path
            The file to write.
        tables : str or path, optional
            A folder in which to write each table as CSV and LaTeX too.
        anonymous : bool, default False
            Leaves out host names, user names, paths, notes and the study's name and description.
        """
        from streamcut.library.anonymous import anonymised
        from streamcut.views.report import build_report

        report = build_report(anonymised(self) if anonymous else self)
        require_replaceable(Path(path))
        if tables is not None:
            for table in report.tables:
                write_whole(Path(tables, f"{table.name}.csv"), table.as_csv())
                write_whole(Path(tables, f"{table.name}.tex"), table.as_latex())
        write_whole(Path(path), report.html())

    def bundle(self, path: FilePath, *, anonymous: bool = False) -> str:
        """Write a stored study's evidence to one file, which `streamcut open` checks.

        Parameters
        ----------
        path : str or path
            The file to write.
        anonymous : bool, default False
            As for `report`.

        Returns
        -------
        str
            Its seal, by which readers can check their copy.
        """
        from streamcut.data.store.bundle import write_bundle
        from streamcut.library import anonymous as anonymising
        from streamcut.library import bundles

        if self.is_what_if or self.workspace is None:
            raise InputError("only a stored study has a bundle, with its status. Save it first.")
        gathered = (anonymising if anonymous else bundles).gather(self)
        with staged(Path(path)) as partial:
            return write_bundle(gathered, partial)

    def save(self, name: str | None = None, workspace: FilePath | None = None) -> "Result":
        """Store the study, so that the dashboard, `gate` and `load` find it.

        Parameters
        ----------
        name : str, optional
            The study's name. Under a name that exists, it becomes a new version.
        workspace : str or path, optional
            By default `$STREAMCUT_WORKSPACE`, or else `./workspace`.

        Returns
        -------
        Result
            The stored result, with its version and the status that it has earned there.
        """
        from streamcut.library import bundles

        if self.is_what_if:
            raise InputError("a what-if is never stored. Compare with its settings, and save that.")
        target, name = Workspace.locate(workspace), name or self.study.name
        if self.unsaved:
            return self.unsaved.named(name).store(target)
        if target == self.workspace and name == self.study.name:
            return self
        return bundles.take_in(bundles.gather(self).renamed(name), target)

    def __repr__(self) -> str:
        return f"<Result {self.study.name!r}: {summary.headline(self)}>"

    def __str__(self) -> str:
        return summary.as_text(self)

    def _repr_html_(self) -> str:
        from streamcut.views.notebook import as_html

        return as_html(self)


def changed_margins(
    protocol: Protocol, before: Sequence[float], margin: float | Mapping[str, float] | None
) -> tuple[float, ...]:
    margins = dict(zip((endpoint.name for endpoint in protocol.endpoints), before, strict=True))
    uncapped = [endpoint.name for endpoint in protocol.endpoints if endpoint.can_improve]
    losses = margin if isinstance(margin, Mapping) else dict.fromkeys(uncapped, margin)
    for name, loss in losses.items() if margin is not None else ():
        if name not in margins:
            raise InputError(unknown("endpoint", name, margins))
        if not isinstance(loss, Real) or not -100 <= float(loss) <= 100:
            raise InputError(f"margin is {loss!r}. Give percentage points up to 100.")
        margins[name] = -abs(float(loss)) / 100
    return tuple(margins.values())


def _named_first(table: pd.DataFrame) -> pd.DataFrame:
    return table[["name", *table.columns.drop("name")]]
