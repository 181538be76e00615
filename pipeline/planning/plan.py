"""Turns a study file into keyed tasks. A key is a digest of all that the result depends on."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from streamcut.data.cards import ClipCard
from streamcut.data.clips.splits import Partition
from streamcut.data.clusters import with_cluster
from streamcut.data.errors import InputError, unknown
from streamcut.data.files import digest
from streamcut.data.recipes import FORMS, Form, ModelCard, Precision
from streamcut.data.samples import Grouping, Samples, natural_order
from streamcut.data.store.records import ScoredSet, Stream, Study
from streamcut.data.study_file import StudyFile
from streamcut.data.study_file.training import Training
from streamcut.pipeline.planning.datasets import StudyClips
from streamcut.pipeline.planning.tasks import (
    FrozenSource,
    NetworkToTrain,
    ScoringJob,
    Task,
    TrainingJob,
)


@dataclass(frozen=True, eq=False, kw_only=True)
class StudyPlan:
    study: Study
    samples: Samples  # the study's rows
    sample_sets: dict[str, Samples]
    tasks: list[Task]
    clips: StudyClips
    may_be_at_chance: frozenset[str]  # streams


def job_seed(base: int, fold: int | None, form: Form) -> int:
    return base + 1000 * ((fold or 1) - 1) + 10 * FORMS.index(form)


@dataclass(eq=False, kw_only=True)
class _PartPlanner:
    """Plans the streams of one seed and fold."""

    file: StudyFile
    clips: StudyClips
    adopted: Mapping[str, tuple[str, ClipCard]]
    seed: int | None
    partition: Partition
    tasks: dict[str, Task]  # by checkpoint; on-line targets share one
    _planned: dict[str, tuple[str, ModelCard]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.train = self.clips.samples.take(self.partition.train)
        self.test = self.clips.samples.take(self.partition.test)

    def checkpoint(self, stream: str, via: tuple[str, ...] = ()) -> tuple[str, ClipCard]:
        if stream in via:
            raise InputError(f"{stream} would be its own ACFL source. Move ACFL to a variant.")
        if stream in self.adopted:
            key = self.adopted[stream][0]
            self.tasks.setdefault(
                key, Task(key=key, name=stream, wave=0, training=None, scoring=[])
            )
            return self.adopted[stream]
        trained = self.file.trained_streams()
        if stream not in trained:
            raise InputError(
                f"acfl.sources: {unknown('stream', stream, [*trained, *self.adopted])}"
            )
        if stream not in self._planned:
            self._planned[stream] = self._plan_training(stream, *trained[stream], (*via, stream))
        return self._planned[stream]

    def _source(self, stream: str, via: tuple[str, ...]) -> tuple[str, ModelCard]:
        key, card = self.checkpoint(stream, via)
        if not isinstance(card, ModelCard):
            raise InputError(f"acfl.sources: {stream} is an ONNX file, which gives no features.")
        return key, card

    def _plan_training(
        self, stream: str, training: Training, form: Form, via: tuple[str, ...]
    ) -> tuple[str, ModelCard]:
        assert self.seed is not None
        recipe, acfl = training.load_recipe(), training.acfl
        store = self.clips.stores[recipe.preprocessing.tracks]
        online = acfl is not None and acfl.mode == "online"
        if acfl and online and (stray := set(acfl.sources) - set(training.streams)):
            raise InputError(f"on-line ACFL trains its own sources. Add {min(stray)} to streams.")
        frozen = [self._source(name, via) for name in acfl.sources] if acfl and not online else []
        sources = tuple(
            FrozenSource(key, card, self.clips.stores[card.preprocessing.tracks].folder)
            for key, card in frozen
        )
        data = self.clips.content_digest(recipe.preprocessing.tracks, self.train)
        card = ModelCard(
            architecture=recipe.architecture,
            preprocessing=recipe.preprocessing,
            form=form,
            layout=store.layout,
            classes=len(store.index.summary.description.class_names),
            people=int(store.index.people.max()),
            coordinates=store.index.summary.coordinates,
            confidence=store.index.summary.confidence,
        )
        forms = training.streams if online else (form,)
        seeds = {form: job_seed(self.seed, self.partition.fold, form) for form in forms}
        method = acfl if online or not acfl else (sorted(acfl.mimic), [key for key, _ in frozen])
        targets = tuple(
            NetworkToTrain(
                digest(card.replace(form=target_form), recipe, seeds, data, method),
                card.replace(form=target_form),
                seeds[target_form],
            )
            for target_form in forms
        )
        job = TrainingJob(
            targets=targets,
            recipe=recipe,
            clips=store.folder,
            ids=self.train.ids,
            data_digest=data,
            acfl=acfl,
            sources=sources,
        )
        if not job.steps_per_epoch:
            raise InputError(
                f"{len(job.ids)} training clips do not fill a batch of "
                f"{recipe.optimisation.batch_size}. Check the split, or lower batch_size."
            )
        name = stream.removesuffix(form) + "+".join(forms)
        name += f", fold {self.partition.fold}" if self.partition.fold else ""
        name += f", seed {self.seed}" if len(training.seeds) > 1 else ""
        wave = max((self.tasks[source.checkpoint].wave + 1 for source in sources), default=0)
        task = Task(key=targets[0].checkpoint, name=name, wave=wave, training=job, scoring=[])
        for target in targets:
            self.tasks.setdefault(target.checkpoint, task)
        return targets[forms.index(form)].checkpoint, card

    def scoring(self, stream: str, precision: Precision, void_runs: frozenset[str]) -> ScoringJob:
        checkpoint, card = self.checkpoint(stream)
        rule, test = card.preprocessing.tracks, self.test
        data, folder = self.clips.content_digest(rule, test), self.clips.stores[rule].folder
        run = digest(checkpoint, data, precision)
        run = digest(run) if run in void_runs else run  # a run is never replaced
        job = ScoringJob(
            run=run,
            checkpoint=checkpoint,
            card=card,
            clips=folder,
            ids=test.ids,
            sample_set=test.digest,
            data_digest=data,
            precision=precision,
        )
        if all(other.run != run for other in self.tasks[checkpoint].scoring):
            self.tasks[checkpoint].scoring.append(job)
        return job


def plan_study(
    file: StudyFile,
    clips: StudyClips,
    adopted: Mapping[str, tuple[str, ClipCard]],
    void_runs: frozenset[str],
) -> StudyPlan:
    """`void_runs` are stored, but must be made again."""
    summary = clips.main.index.summary
    class_names = summary.description.class_names
    tasks: dict[str, Task] = {}
    planners = [
        _PartPlanner(
            file=file, clips=clips, adopted=adopted, seed=seed, partition=partition, tasks=tasks
        )
        for seed in (file.training.seeds if file.training else [None])
        for partition in clips.partitions
    ]
    precisions: dict[str, Precision] = dict.fromkeys(adopted, "float32")
    precisions |= {name: table.precision for name, (table, _) in file.trained_streams().items()}
    streams = {}
    for name, precision in precisions.items():
        jobs = [planner.scoring(name, precision, void_runs) for planner in planners]
        streams[name] = Stream(
            runs=tuple(job.run for job in jobs),
            checkpoints=tuple(job.checkpoint for job in jobs),
            space=jobs[0].card.space,
            card=jobs[0].card,
            clips=jobs[0].clips.name,
            precision=precision,
        )
    parts = tuple(
        ScoredSet(sample_set=p.test.digest, size=len(p.test), seed=p.seed, fold=p.partition.fold)
        for p in planners
    )
    samples = _with_parts(
        clips.samples.take(np.concatenate([p.partition.test for p in planners])), parts
    )
    protocol = file.protocol and with_cluster(file.protocol, samples, clips.held_out)
    if protocol:
        protocol.check_against(samples, len(class_names))
    distinct = clips.samples.take(np.concatenate([part.test for part in clips.partitions]))
    caveats = [f"{name} {card.caveat}" for name, (_, card) in adopted.items() if card.caveat]
    study = file.describe(
        protocol,
        streams,
        simulated=summary.description.simulated,
        class_names=class_names,
        test_set=distinct.take(natural_order(distinct.ids)).digest,
        parts=parts,
        groups={name: grouping.digest for name, grouping in samples.groups.items()},
        notices=(*clips.notices, *caveats),
    )
    sample_sets = {planner.test.digest: planner.test for planner in planners}
    allowed = {name for name, (table, _) in file.trained_streams().items() if table.allow_chance}
    allowed |= {name for name, checkpoint in file.checkpoints.items() if checkpoint.allow_chance}
    distinct_tasks = list(dict.fromkeys(tasks.values()))
    return StudyPlan(
        study=study,
        samples=samples,
        sample_sets=sample_sets,
        tasks=distinct_tasks,
        clips=clips,
        may_be_at_chance=frozenset(allowed),
    )


def _with_parts(samples: Samples, parts: tuple[ScoredSet, ...]) -> Samples:
    """Fold and seed become groups like any other."""
    groups = dict(samples.groups)
    for name in ("fold", "seed"):
        if len(set(values := [getattr(part, name) for part in parts])) > 1:
            groups[name] = Grouping.of(np.repeat(values, [part.size for part in parts]))
    return replace(samples, groups=groups)
