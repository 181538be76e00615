"""The descriptions that the store keeps as JSON."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from datetime import datetime
from typing import Annotated, Any, Literal, Self

from pydantic import ConfigDict, Field, model_validator

from streamcut.data import limits
from streamcut.data.cards import Card
from streamcut.data.claims import Claims
from streamcut.data.costs import COUNTED, Basis, Costs
from streamcut.data.errors import InputError, unknown
from streamcut.data.files import digest
from streamcut.data.protocol import Draws, Protocol, TimingSettings
from streamcut.data.recipes import Precision, Signature
from streamcut.data.samples import Samples
from streamcut.data.search import Search, SearchPlan
from streamcut.data.stop_mix import EVERY_STAGE, StopMix
from streamcut.data.systems import Space, System
from streamcut.data.validated import Digest, Name, Validated

Status = Literal["prespecified", "imported", "post_hoc"]


class ScoredSet(Validated):
    """The samples that one run of each stream scored. A study's rows are its parts, end to end."""

    sample_set: Digest
    size: int = Field(ge=1)
    seed: int | None = None
    fold: int | None = None


class Stream(Validated):
    model_config = ConfigDict(serialize_by_alias=True)

    runs: tuple[Digest, ...]  # one for each part
    space: Space = "logits"
    card: Card | None = None
    # One for each part; none for imported scores. Stored JSON and its digests call them weights.
    checkpoints: tuple[Digest, ...] = Field(default=(), serialization_alias="weights")
    clips: Digest | None = None
    precision: Precision = "float32"
    # Of imported scores, where new ones could not be read rightly without it.
    saved_as: Literal["stated", "sigmoids", "decisions"] | None = None

    @classmethod
    def expand(cls, value: Any) -> Any:
        if not isinstance(value, Mapping):
            return value
        return {"checkpoints" if key == "weights" else key: item for key, item in value.items()}

    @property
    def holds(self) -> str:
        """Without scores, `space` means nothing."""
        return "predicted labels" if self.saved_as == "decisions" else self.space

    @property
    def signature(self) -> Signature | None:
        """How its network takes clips, if it has one that does."""
        return self.card.signature if self.card else None

    @property
    def network_key(self) -> str:
        """Of the network that a timing runs."""
        return digest(self.card or self.runs, self.checkpoints[:1], self.precision)


class Study(Validated):
    name: Name
    description: str = ""
    simulated: bool = False
    imported: bool = False
    class_names: tuple[str, ...]
    test_set: Digest  # of the distinct ids and their labels
    parts: tuple[ScoredSet, ...]
    groups: dict[str, Digest]
    streams: dict[Name, Stream]
    systems: dict[Name, System]
    protocol: Protocol | None = None
    notices: tuple[str, ...] = ()
    costs: Costs | None = None  # the declared ones
    validation: Digest | None = None  # of the scores and labels that its search was fitted on
    search_plan: SearchPlan | None = None  # it comes with the candidate, once there are scores
    search_bounds: tuple[float, ...] = ()  # by endpoint, the lowest on the walk to its answer
    clips: Digest | None = None  # those that play beside imported scores; no network saw them
    claims: Claims = {}  # no verdict depends on them, so `protocol_key` leaves them out

    @model_validator(mode="after")
    def _check(self) -> Self:
        if any(len(stream.runs) != len(self.parts) for stream in self.streams.values()):
            raise ValueError("each stream needs one run for each part.")
        if self.costs and (missing := [s for s in self.streams if not self.costs.covers(s)]):
            raise ValueError(f"{missing[0]} has no cost. Give one to every stream, or to none.")
        for name, system in self.systems.items():
            if len(system.streams) > 1:
                self.require_scores(system.streams, f"a fusion such as {name}")
        if (protocol := self.protocol) is None:
            return self
        if protocol.cost_basis == "declared" and self.costs is None:
            raise ValueError("the basis is declared, but no stream has a cost. Give each one.")
        for name in self.systems.keys() & set(protocol.systems) if protocol.needs_ranks else ():
            self.require_scores(self.systems[name].streams, "top-k accuracy")
        reference = self.systems.get(protocol.reference)
        if (
            protocol.search
            and reference
            and (why := self.why_not_searchable(reference, protocol.search))
        ):
            raise ValueError(why)
        return self

    @property
    def size(self) -> int:
        return sum(part.size for part in self.parts)

    @property
    def class_labels(self) -> tuple[str, ...]:
        """The names to show: those that read alike have their class's number added."""
        read = [" ".join(name.split()) for name in self.class_names]
        uses = Counter(read)
        labels = tuple(
            f"{name} #{c}" if uses[read[c]] > 1 else name for c, name in enumerate(self.class_names)
        )
        if len(set(labels)) < len(labels):  # another class already has such a name
            return tuple(f"{name} #{c}" for c, name in enumerate(self.class_names))
        return labels

    @property
    def seeds(self) -> list[int | None]:
        return list(dict.fromkeys(part.seed for part in self.parts))

    @property
    def spaces(self) -> dict[str, Space]:
        return {name: stream.space for name, stream in self.streams.items()}

    @property
    def key(self) -> str:
        return digest(self)

    def draw(self, samples: Samples) -> Draws | None:
        """Its protocol's draws, where it has one and they can be kept."""
        if (protocol := self.protocol) is None:
            return None
        clusters = samples.clusters(protocol.cluster)
        return protocol.draw(samples.labels, clusters, len(self.class_names))

    def has_scores(self, *streams: str) -> bool:
        """False if any of them has predicted labels alone."""
        return self.why_no_scores(streams, "") is None

    def width_of(self, stream: str) -> int:
        """The columns of its stored array."""
        return len(self.class_names) if self.has_scores(stream) else 1

    def why_no_scores(self, streams: Iterable[str], purpose: str) -> str | None:
        for name in streams:
            if name in self.streams and self.streams[name].saved_as == "decisions":
                return (
                    f"{purpose} needs scores, but {name} has predicted labels alone. Save its "
                    "logit or probability for each class."
                )
        return None

    def require_scores(self, streams: Iterable[str], purpose: str) -> None:
        if why := self.why_no_scores(streams, purpose):
            raise InputError(why)

    def streams_of(self, *systems: str) -> list[str]:
        return list(dict.fromkeys(s for name in systems for s in self.systems[name].streams))

    @property
    def stated_costs(self) -> Costs:
        """Those that need no timing."""
        is_counted = self.protocol is not None and self.protocol.cost_basis == "counted"
        return COUNTED if is_counted or self.costs is None else self.costs

    def scouts_of(self, reference: System, search: Search) -> list[str]:
        allowed = self.streams if search.scouts is None else search.scouts
        return sorted(set(allowed) - set(reference.streams))

    def why_not_searchable(self, reference: System, search: Search) -> str | None:
        if strays := set(search.scouts or ()) - self.streams.keys():
            return f"scouts: {unknown('stream', min(strays), self.streams)}"
        if reference.is_cascade:
            return (
                "a search starts from a plain sum, but the reference is a cascade. Choose another."
            )
        if len(reference.streams) + len(self.scouts_of(reference, search)) < 2:
            return "there is one stream only, so nothing can be saved. Add others."
        searched = [*reference.streams, *self.scouts_of(reference, search)]
        return self.why_no_scores(searched, "a search")

    @property
    def judged_streams(self) -> list[str]:
        """All whose scores can bear on the verdict."""
        protocol = self.protocol
        assert protocol is not None
        if protocol.search is None:
            return self.streams_of(protocol.reference, protocol.candidate)
        reference = self.systems[protocol.reference]
        return [*reference.streams, *self.scouts_of(reference, protocol.search)]

    def _fusion(self, system: System) -> object:
        """All that a system's decisions depend on, and no name."""
        terms = [
            (self.streams[s].runs, system.weights[s], s in system.first)
            for s in system.fused_streams
        ]
        exits = [
            (
                [(self.streams[s].runs, w) for s, w in stage.weights.items()],
                stage.carried,
                stage.lead,
            )
            for stage in system.stages
            if stage.lead is not None
        ]
        return terms, system.space, system.threshold, *exits

    def plan_key(self, reference: System, search: Search, basis: Basis) -> str:
        """Of all that a search's plan is made from, but for validation scores and timings."""
        scouts = self.scouts_of(reference, search)
        costs = self.costs if basis == "declared" and self.costs else COUNTED
        priced = [(self.streams[s].runs, costs.of_stream(s)) for s in (*reference.streams, *scouts)]
        return digest(self._fusion(reference), sorted(priced), search.kind, basis)

    @property
    def search_basis(self) -> Basis:
        return (self.protocol and self.protocol.cost_basis) or self.stated_costs.basis

    def decisions_key(self, system: System) -> str:
        return digest(self._fusion(system), [self.streams[name].space for name in system.streams])

    @property
    def results_key(self) -> str:
        """Of all that a study without a protocol shows. No name enters it."""
        runs = sorted(stream.runs for stream in self.streams.values())
        return digest(runs, sorted(digest(self._fusion(s)) for s in self.systems.values()))

    @property
    def protocol_key(self) -> str | None:
        """Of all that the verdict depends on. No name enters it, so renaming changes nothing."""
        if (protocol := self.protocol) is None:
            return None
        reference, search = self.systems[protocol.reference], protocol.search
        if search:  # its answer follows from its settings, and is not known when they are frozen
            candidate: object = self.plan_key(reference, search, self.search_basis), self.validation
        else:
            candidate = self._fusion(self.systems[protocol.candidate])
        judged = [self._fusion(reference), candidate]
        if protocol.required_saving_percent is not None:
            judged.append([self.stated_costs.of_stream(name) for name in self.judged_streams])
        judged += [self.groups.get(name) for e in protocol.endpoints for name in e.groups]
        # No valid record has blank names, so these copies are not checked.
        endpoints = tuple(e.model_copy(update={"name": ""}) for e in protocol.endpoints)
        nameless = {"reference": "", "candidate": "", "cluster": None, "endpoints": endpoints}
        rules = protocol.model_copy(
            update=nameless | {"search": search and search.replace(scouts=None)}
        )
        return digest(self.test_set, judged, rules, self.groups.get(protocol.cluster or ""))

    def timed_pair(self, reference: str, candidate: str) -> str:
        """Of two named systems and their networks. It ties a timing's file to its study."""
        streams = [self.streams[name] for name in self.streams_of(reference, candidate)]
        networks = [(stream.card, stream.checkpoints, stream.precision) for stream in streams]
        systems = self.systems[reference], self.systems[candidate]
        return digest(*systems, networks, *(runs for s in systems if (runs := self._replayed(s))))

    def _replayed(self, system: System) -> list[object]:
        """What a cascade's stored stages depend on, besides the networks that a timing runs."""
        streams = [self.streams[name] for stage in system.stages[:-1] for name in stage.runs]
        stand_ins = [stream.runs for stream in streams if stream.clips is None]
        other_parts = [s.checkpoints[1:] for s in streams if system.exits and s.checkpoints[1:]]
        return [*stand_ins, *other_parts]

    def timed_work(
        self, reference: System, candidate: System, first_networks: Mapping[str, str]
    ) -> str:
        """Of what a timing runs. Names and, outside a cascade, fusion weights take no time."""

        def step(system: System, name: str) -> str:
            key = self.streams[name].network_key
            network = first_networks.get(key, key)
            early_exit: object = name in system.first and (system.weights[name], system.threshold)
            if system.exits:
                place, stage = next(s for s in enumerate(system.stages) if name in s[1].runs)
                early_exit = place, stage.lead and (stage.weights[name], stage.lead, system.space)
            return digest(network, early_exit, system.first and system.space)

        systems = reference, candidate
        steps = [sorted(step(s, name) for name in s.streams) for s in systems]
        return digest(steps, *(runs for s in systems if (runs := self._replayed(s))))

    def is_timed_by(self, timing: "Timing") -> bool:
        names = timing.reference, timing.candidate
        return self.systems.keys() >= set(names) and self.timed_pair(*names) == timing.pair


class Timing(Validated):
    study: Name
    reference: Name
    candidate: Name
    pair: Digest
    settings: TimingSettings
    host: str
    device: str
    runtime: str
    threads: int
    networks: str
    random_weights: bool
    random_clips: bool
    other_load: float  # the share of the machine that other programs used meanwhile
    peak_memory_mb: dict[str, float] = {}  # by role
    bounds_means: bool = False  # release 0.2.0 took the bound of a Resident timing from medians
    stop_mix: StopMix | None = None  # where the clips of a cascade were chosen by their stages
    created: datetime


class Trace(Validated):
    """A timing's laps, as columns. The stage `total` is the whole of a clip's time."""

    regime: list[str]
    process: list[int]
    clip: list[int]
    cluster: list[str]
    role: list[Literal["reference", "candidate"]]
    stage: list[str]
    ms: list[Annotated[float, Field(ge=0)]]

    def model_post_init(self, _: object) -> None:
        """Not a validator, which would run again for each record that takes this one in."""
        laps = list(zip(*(getattr(self, name) for name in Trace.model_fields), strict=True))
        totals = [
            {lap[:4] for lap in laps if lap[4:6] == (role, "total") and lap[6] > 0}
            for role in ("reference", "candidate")
        ]
        if not totals[0] or totals[0] != totals[1]:
            raise ValueError("a trace needs both systems' totals for each of its clips.")


class TimingFile(Validated):
    """A timing as it travels between hosts."""

    timing: Timing
    trace: Trace

    @model_validator(mode="after")
    def _check(self) -> Self:
        if (mix := self.timing.stop_mix) is None:
            return self
        trace, timed = self.trace, defaultdict(set)
        if not set(trace.clip) <= set(range(len(mix.of_clip))):
            raise ValueError("the trace has clips that the timing does not list.")
        for regime, process, clip, stage in zip(
            trace.regime, trace.process, trace.clip, trace.stage, strict=True
        ):
            if stage == "total" and not regime.endswith(EVERY_STAGE):
                timed[regime, process].add(mix.of_clip[clip])
        if {len(strata) for strata in timed.values()} != {len(mix.strata)}:
            raise ValueError("each process needs a clip from each stopping stage.")
        return self


class Note(Validated):
    sample_id: str | None = None
    text: str = Field(min_length=1, max_length=limits.NOTE_CHARACTERS)
    created: datetime
