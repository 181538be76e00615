"""A study's clips: their stores, and the training and test sides of each fold."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from data.clips.formats.base import Request
from data.clips.splits import Partition, partition, resolve_split
from data.clips.store import ClipStore, stored_clips
from data.errors import InputError, examples
from data.files import digest
from data.ids import groups_in
from data.imports.class_names import load_class_names
from data.recipes import TrackRule
from data.samples import Samples
from data.store.workspace import Workspace
from data.study_file import StudyFile
from pipeline.progress import Report


@dataclass(frozen=True, eq=False)
class StudyClips:
    stores: dict[TrackRule, ClipStore]  # formats without raw bodies have the same one for all rules
    samples: Samples
    partitions: list[Partition]
    notices: list[str]

    @property
    def main(self) -> ClipStore:
        return next(iter(self.stores.values()))

    def content_digest(self, rule: TrackRule, samples: Samples) -> str:
        store = self.stores[rule]
        return digest(samples.digest, [store.index.digests[store.row_of[i]] for i in samples.ids])


def open_clips(
    file: StudyFile, folder: Path, rules: list[TrackRule], workspace: Workspace, report: Report
) -> StudyClips:
    dataset = file.dataset
    assert dataset is not None
    names = load_class_names(file.samples.class_names, folder, None)
    request = Request(
        dataset.format,
        tuple((folder / path).resolve() for path in dataset.paths),
        layout=dataset.layout,
        table=folder / dataset.table if dataset.table else None,
        label_base=file.samples.label_base,
        class_names=tuple(names) if names else None,
    )
    stores = {
        rule: stored_clips(
            replace(request, tracks=rule),
            workspace.clips,
            lambda done: report("reading clips", done, ""),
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

    notices = []
    if skipped := index.summary.skipped:
        notices.append(
            f"Files skipped: {len(skipped):,} ({examples(entry.file for entry in skipped)}). "
            "`streamcut data check` gives the reasons."
        )
    split = resolve_split(dataset.split, index.summary.description.splits)
    partitions, repeated = [], 0
    for part in partition(samples, split, dataset.folds):
        duplicates = list(part.duplicates(index.digests))
        repeated += len(duplicates)
        test = part.test[usable[part.test]]
        if dataset.duplicates == "exclude":
            test = test[~np.isin(test, duplicates)]
        if not len(test):
            raise InputError(
                f"the split by {split.by} leaves no test clip"
                + (
                    " that differs from the training clips."
                    if duplicates
                    else ". Check its levels."
                )
            )
        partitions.append(Partition(part.train[usable[part.train]], test, part.fold))
    if repeated:
        fate = (
            "were left out" if dataset.duplicates == "exclude" else "were kept, as the study asks"
        )
        notices.append(f"Test clips identical to a training clip: {repeated:,}. They {fate}.")
    return StudyClips(stores, samples, partitions, notices)
