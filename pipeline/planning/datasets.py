"""A study's clips: their stores, and the training and test sides of each fold."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path

import numpy as np

from streamcut.data.clips.formats.base import DatasetRequest
from streamcut.data.clips.people import crowding
from streamcut.data.clips.splits import Partition, absent_levels, partition, resolve_split
from streamcut.data.clips.store import ClipIndex, ClipStore, stored_clips, table_reading
from streamcut.data.errors import InputError, examples
from streamcut.data.files import digest
from streamcut.data.ids import groups_in
from streamcut.data.imports.class_names import load_class_names
from streamcut.data.imports.roles import FileReading
from streamcut.data.recipes import TrackRule
from streamcut.data.samples import Samples
from streamcut.data.store.workspace import Workspace
from streamcut.data.study_file import StudyFile
from streamcut.data.study_file.columns import StatedColumns
from streamcut.data.study_file.dataset import Dataset, Levels, Split
from streamcut.pipeline.execution.progress import ProgressCallback


@dataclass(frozen=True, eq=False, kw_only=True)
class StudyClips:
    stores: dict[TrackRule, ClipStore]  # formats without raw bodies have the same one for all rules
    samples: Samples
    partitions: list[Partition]
    notices: list[str]
    held_out: str  # the group that divides training from test clips
    table: FileReading | None

    @property
    def main(self) -> ClipStore:
        return next(iter(self.stores.values()))

    def content_digest(self, rule: TrackRule, samples: Samples) -> str:
        store = self.stores[rule]
        return digest(samples.digest, [store.index.digests[store.row_of[i]] for i in samples.ids])


def open_clips(
    file: StudyFile,
    folder: Path,
    rules: list[TrackRule],
    workspace: Workspace,
    on_progress: ProgressCallback,
) -> StudyClips:
    dataset = file.dataset
    assert dataset is not None
    names = load_class_names(file.samples.class_names, folder, None)
    request = DatasetRequest(
        format=dataset.format,
        paths=tuple((folder / path).resolve() for path in dataset.paths),
        layout=dataset.layout,
        table=folder / dataset.table if dataset.table else None,
        label_base=file.samples.label_base,
        class_names=tuple(names) if names else None,
        third_channel=dataset.third_channel,
        columns=StatedColumns(**file.samples.stated()),
    )
    stores = {
        rule: stored_clips(
            replace(request, tracks=rule),
            workspace.clips,
            lambda done: on_progress("reading clips", done, ""),
        )
        for rule in dict.fromkeys(rules)
    }
    index = stores[rules[0]].index
    usable = np.array([all(i in s.row_of for s in stores.values()) for i in index.samples.ids])
    samples = index.samples
    if file.samples.groups:
        added = groups_in(samples.ids, file.samples.groups)
        groups = samples.groups | {name: added[name] for name in file.samples.groups}
        samples = replace(samples, groups=groups)

    split = resolve_split(dataset.split, index.summary.description.splits)
    divided = partition(samples, split, dataset.folds)
    partitions, repeated = [], 0
    for part in divided:
        duplicates = list(part.duplicates(index.digests))
        repeated += len(duplicates)
        test = part.test[usable[part.test]]
        if dataset.duplicates == "exclude":
            test = test[~np.isin(test, duplicates)]
        if not len(test):
            cause = (
                " that differs from the training clips." if duplicates else ". Check its levels."
            )
            raise InputError(f"the split by {split.by} leaves no test clip{cause}")
        partitions.append(Partition(part.train[usable[part.train]], test, part.fold))
    notices = [*_left_out(dataset, index, repeated), *_unmatched(dataset, samples, split, divided)]
    held_out = (dataset.folds or split).by
    return StudyClips(
        stores=stores,
        samples=samples,
        partitions=partitions,
        notices=notices,
        held_out=held_out,
        table=table_reading(request, index),
    )


def _left_out(dataset: Dataset, index: ClipIndex, repeated: int) -> Iterator[str]:
    if skipped := index.summary.skipped:
        yield (
            f"Files skipped: {len(skipped):,} ({examples(entry.file for entry in skipped)}). "
            "`streamcut data check` gives the reasons."
        )
    if crowded := index.summary.crowded:
        yield crowding(crowded)
    if repeated:
        fate = "left out" if dataset.duplicates == "exclude" else "kept, as the study asks"
        yield f"Test clips identical to a training clip: {repeated:,}. They were {fate}."


def _unmatched(
    dataset: Dataset, samples: Samples, split: Split, divided: list[Partition]
) -> Iterator[str]:
    """A mistyped level moves clips to the other side, or to neither. Part of a data set is fine."""
    written: list[tuple[str, Levels]] = []
    if isinstance(dataset.split, Split):
        written.append((split.by, (*(split.train or ()), *(split.test or ()))))
    if folds := dataset.folds:
        written.append((folds.by, tuple(chain(*folds.held_out))))
    for column, levels in written:
        if absent := absent_levels(samples, column, levels):
            yield f"The study names {column} {examples(absent)}, which no clip has."
    if folds:  # they leave the test side unused on purpose
        return
    unused = np.setdiff1d(np.arange(len(samples)), np.append(divided[0].train, divided[0].test))
    if len(unused):
        listed = examples(samples.groups[split.by].take(unused).levels)
        yield f"Clips on neither side of the split: {len(unused):,} ({split.by} {listed})."
