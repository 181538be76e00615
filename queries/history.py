"""The evidence of a study's other versions, for their verdicts, without reading their scores.

Only decisions are taken as stored. Bounds and timings are judged afresh, by today's rules.
"""

from collections.abc import Iterator, Mapping, Sequence

from streamcut.data.endpoints import Endpoint
from streamcut.data.files import digest
from streamcut.data.samples import Samples
from streamcut.data.store.records import Study
from streamcut.data.store.workspace import Workspace
from streamcut.data.systems import Integers, System
from streamcut.queries import catalogue
from streamcut.queries.evidence import Comparison, Evidence
from streamcut.queries.stored_source import StoredSource
from streamcut.queries.verdict import Estimate


def _samples_key(study: Study) -> str:
    return digest(study.parts, study.groups)


def _judged_keys(study: Study) -> list[str]:
    names = (study.protocol.reference, study.protocol.candidate) if study.protocol else ()
    return [study.decisions_key(study.systems[name]) for name in names]


def _estimates_key(evidence: Evidence) -> str:
    """Of all that the judged pair's estimates depend on, which no margin is."""
    study, protocol = evidence.study, evidence.protocol
    return digest(
        _samples_key(study),
        _judged_keys(study),
        [endpoint.model_dump(exclude={"name", "margin_pp"}) for endpoint in protocol.endpoints],
        [
            protocol.cluster,
            protocol.alpha,
            protocol.replicates,
            protocol.seed,
            bool(protocol.search),
        ],
        evidence.clusters(protocol.cluster)[1],
    )


class _Recalled(Evidence):
    def __init__(
        self,
        source: StoredSource,
        samples: Samples,
        decisions: Mapping[str, Integers],
        estimates: dict[str, list[Estimate]],
    ) -> None:
        super().__init__(source.study, samples, source)
        self._stored_decisions, self._shared_estimates = decisions, estimates

    def decisions(self, system: System) -> Integers:
        stored = self._stored_decisions.get(self.study.decisions_key(system))
        return super().decisions(system) if stored is None else stored

    def estimates(
        self, reference: System, candidate: System, column: str | None, *only: Endpoint
    ) -> list[Estimate]:
        """A verdict asks only for the protocol's own pair and cluster."""
        if (key := _estimates_key(self)) not in self._shared_estimates:
            self._shared_estimates[key] = super().estimates(reference, candidate, column, *only)
        return self._shared_estimates[key]


def recalled(workspace: Workspace, studies: Sequence[Study], known: Evidence) -> Iterator[Evidence]:
    """For each of `studies`, evidence that is good for its verdict. `known` is loaded already."""
    others = [study for study in studies if study.key != known.study.key]
    keys = [key for study in others for key in _judged_keys(study)]
    decisions = catalogue.load_decisions(workspace, keys) if keys else {}
    samples = {_samples_key(known.study): known.samples}
    shares = keys and known.study.protocol
    estimates = {_estimates_key(known): Comparison.frozen(known).estimates} if shares else {}
    for study in studies:
        if study.key == known.study.key:
            yield known
            continue
        if (key := _samples_key(study)) not in samples:
            samples[key] = catalogue.load_samples(workspace, study)
        source = StoredSource(workspace=workspace, study=study)
        yield _Recalled(source, samples[key], decisions, estimates)
