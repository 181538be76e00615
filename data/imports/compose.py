"""The options of a comparison or a search, and the study that they stand for."""

from collections.abc import Mapping, Sequence
from typing import Any

from pydantic import Field

from streamcut.data.claims import Claims
from streamcut.data.costs import Basis, CostsByStream, Unit
from streamcut.data.endpoint_options import with_options
from streamcut.data.endpoints import DEFAULT_ENDPOINTS
from streamcut.data.errors import InputError, unknown
from streamcut.data.imports.naming import as_name, cut_name, folder_name
from streamcut.data.imports.two_systems import PAPER_WEIGHTS, two_systems
from streamcut.data.search import Search
from streamcut.data.study_file.scores import RunFiles, SampleSettings
from streamcut.data.systems import Space, System
from streamcut.data.validated import Name, Validated


class JudgingOptions(Validated):
    """Those that apply wherever the scores come from."""

    name: Name | None = None
    reference: tuple[str, ...] = ()  # its streams; by default all but the scouts
    weights: dict[str, float] | tuple[float, ...] | None = None
    cluster: str | None = None
    margin: float | None = Field(default=None, gt=-100, lt=100)  # in pp, with either sign
    endpoints: tuple[str | dict[str, Any], ...] = ()  # beside the usual ones
    search: Search | None = None
    costs: CostsByStream = {}
    cost_unit: Unit | None = None
    cost_basis: Basis | None = None
    required_saving: float | None = Field(default=None, ge=0, lt=100)  # in percent
    claims: Claims = {}

    def protocol_changes(self, endpoints: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
        if self.costs and self.cost_basis not in (None, "declared"):
            raise InputError(f"costs are given, but the basis is {self.cost_basis}. Leave one out.")
        return stated(
            {
                "cluster": self.cluster,
                "cost_basis": self.cost_basis,
                "required_saving_percent": self.required_saving,
                "search": self.search and self.search.as_toml(),
                "endpoints": with_options(endpoints, self.endpoints, self.margin),
            }
        )

    def reference_among(self, streams: Sequence[str]) -> System:
        scouts = (self.search and self.search.scouts) or ()
        require_known([*self.reference, *scouts], streams)
        if both := set(scouts) & set(self.reference):
            raise InputError(f"{min(both)} cannot be a scout and in the reference. Choose one.")
        chosen = [s for s in streams if s in (self.reference or streams) and s not in scouts]
        if not chosen:
            raise InputError("every stream is a scout. Leave at least one for the reference.")
        weights = self._weights(streams, chosen)
        if unused := [name for name in weights if name not in chosen and weights[name]]:
            raise InputError(f"{unused[0]} is outside the reference, so it can have no weight.")
        # Sums round by their order, which must not depend on how a search's files were listed.
        if set(chosen) == PAPER_WEIGHTS.keys() and (self.search or self.weights is None):
            chosen = list(PAPER_WEIGHTS)
        elif self.search:
            chosen.sort()
        return System.parse({"weights": {stream: weights[stream] for stream in chosen}})

    def _weights(self, streams: Sequence[str], chosen: Sequence[str]) -> Mapping[str, float]:
        if isinstance(self.weights, dict):
            if not set(chosen) <= self.weights.keys() <= set(streams):
                raise InputError(f"give a weight for each of {', '.join(chosen)}, and no more.")
            return self.weights
        if self.weights is not None:
            if self.reference and list(self.reference) != list(chosen):
                raise InputError(
                    "the weights could follow the order of the files or that of the reference. "
                    "List the reference in the files' order."
                )
            weighted = streams if len(self.weights) == len(streams) else chosen
            if len(self.weights) != len(weighted):
                raise InputError(f"give {len(chosen)} weights, one for each stream, in order.")
            return dict(zip(weighted, self.weights, strict=True))
        if set(chosen) == PAPER_WEIGHTS.keys():
            return PAPER_WEIGHTS
        return dict.fromkeys(chosen, 1 / len(chosen))


class CompareOptions(JudgingOptions):
    """Saved streams against all but `drop`, against `keep` or `candidate`, or a search's answer."""

    files: dict[Name, RunFiles]  # by stream; empty for one that is held in memory
    validation: dict[Name, RunFiles] = {}  # the same
    checkpoints: dict[Name, dict[str, Any]] = {}  # as a study file has them
    drop: tuple[str, ...] = ()
    keep: tuple[str, ...] = ()
    candidate: tuple[str, ...] = ()  # any streams, against those of `reference`
    samples: SampleSettings = Field(default_factory=SampleSettings)
    space: Space | None = None
    allow_chance: tuple[str, ...] = ()
    simulated: bool = False

    @property
    def study_name(self) -> str:
        return self.name or as_name(f"{folder_name(self.files)}-{self._change('-')}")

    def study_table(self) -> dict[str, Any]:
        """As a study file has it."""
        streams = list(self.files)
        require_known(
            [*self.allow_chance, *self.costs, *self.validation, *self.checkpoints], streams
        )
        systems = {name: system.weights for name, system in self._systems().items()}
        names = dict(zip(("reference", "candidate"), systems, strict=False))
        table = {
            "name": self.study_name,
            "simulated": self.simulated or None,
            "space": self.space,
            "cost_unit": self.cost_unit,
            "samples": self.samples.model_dump(mode="json", exclude_defaults=True),
            "scores": {stream: self._entry(stream) for stream in streams},
            "systems": systems,
            "protocol": names | self.protocol_changes(DEFAULT_ENDPOINTS),
            "claims": self.claims,
        }
        return stated(table)

    def _systems(self) -> dict[str, System]:
        """The reference, and then the candidate unless a search is to find it."""
        streams = list(self.files)
        if self.candidate:
            if self.drop or self.keep or self.search:
                raise InputError("give a candidate, or the streams to drop or keep, not both.")
            if not self.reference:
                raise InputError("a candidate needs a reference. Name its streams too.")
            require_known([*self.reference, *self.candidate], streams)
            return two_systems(streams, self.reference, self.candidate, self.weights)
        reference = self.reference_among(streams)
        systems = {"all_streams" if len(reference.weights) == len(streams) else "full": reference}
        if not self.search:
            systems[self._change("_")] = reference.keeping(self._kept())
        return systems

    def _entry(self, stream: str) -> RunFiles | dict[str, Any]:
        more = {
            "allow_chance": stream in self.allow_chance or None,
            "cost": self.costs.get(stream),
            "validation": self.validation.get(stream),
            "checkpoint": self.checkpoints.get(stream),
        }
        return {"path": self.files[stream], **stated(more)} if stated(more) else self.files[stream]

    def _kept(self) -> list[str]:
        if self.drop and self.keep:
            raise InputError("give the streams to drop or those to keep, not both.")
        require_known([*self.drop, *self.keep], list(self.files))
        streams = self.reference_among(list(self.files)).streams
        if idle := [stream for stream in (*self.drop, *self.keep) if stream not in streams]:
            verb = "drop" if self.drop else "keep"
            if self.reference and idle[0] not in self.reference:
                raise InputError(
                    f"{idle[0]} is not in the reference, so there is nothing to {verb}. To judge "
                    "other streams against the reference, name them as the candidate."
                )
            raise InputError(f"{idle[0]} has weight 0, so there is nothing to {verb}. Give it one.")
        kept = [s for s in streams if s in (self.keep or streams) and s not in self.drop]
        if not 0 < len(kept) < len(streams):
            raise InputError(
                "drop at least one stream, and keep at least one (--drop or --keep). Or, for one "
                "model against another, name a reference and a candidate."
            )
        return kept

    def _change(self, joiner: str) -> str:
        if self.search:
            return self.search.kind
        if self.candidate:
            reference, candidate = self._systems()
            return joiner.join([candidate, "vs", reference])
        kept = self._kept()
        streams = (
            [*self.drop, *kept] if self.drop else self.reference_among(list(self.files)).streams
        )
        return cut_name(streams, kept, by_kept=bool(self.keep), joiner=joiner)


def require_known(named: Sequence[str], streams: Sequence[str]) -> None:
    for stream in named:
        if stream not in streams:
            raise InputError(unknown("stream", stream, streams))


def stated(table: Mapping[str, Any]) -> dict[str, Any]:
    """TOML has no null."""
    return {key: value for key, value in table.items() if value is not None and value != {}}
