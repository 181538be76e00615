"""Gives a study over saved scores the clips of its [dataset]. They are only ever played."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from streamcut.data.clips.formats.arrays import is_stacked, shared_folder
from streamcut.data.clips.formats.base import DatasetRequest, UnlabelledRequest
from streamcut.data.clips.matching import NONE, match_clips
from streamcut.data.clips.store import ClipStore, stored_clips
from streamcut.data.errors import InputError, about, examples
from streamcut.data.ids import row_numbers
from streamcut.data.imports.class_names import load_class_names
from streamcut.data.imports.join import Joined
from streamcut.data.store.records import Study
from streamcut.data.store.workspace import Workspace
from streamcut.data.study_file import StudyFile
from streamcut.data.study_file.columns import StatedColumns
from streamcut.library.voice import Voice

_MOST_RELABELLED = 0.05  # beyond a few corrected labels, the ids mean other clips
_OR_REMOVE = "or remove [dataset]."
_SIDE = re.compile(r"(?i)(?<![^/\\])(train(?:ing)?|test(?:ing)?|val(?:id|idation)?)[/\\]")


def with_attached_clips(
    study: Study, file: StudyFile, folder: Path, joined: Joined, workspace: Workspace, voice: Voice
) -> Study:
    with about("dataset"):
        if not joined.has_ids or row_numbers(list(dict.fromkeys(joined.samples.ids))) is not None:
            raise InputError(
                "the samples have only row numbers, which do not say whose clip is whose. Give "
                f"the score or label files a column with the clips' names, {_OR_REMOVE}"
            )
        request = _request(file, folder)
        if request.format == "arrays":
            _require_same_side(joined.samples.ids, shared_folder(request))
        turn = workspace.computing(lambda: voice.tell("Waiting for another run."))
        with voice.progress() as report, turn:
            store = stored_clips(request, workspace.clips, lambda d: report("reading clips", d, ""))
        if is_stacked(request) and row_numbers(store.index.samples.ids) is not None:
            raise InputError(
                "the clips are stacked in one array, without names. Give their table a column id, "
                f"{_OR_REMOVE}"
            )
        voice.tell("\n".join(_checked(joined, store)))
    simulated = study.simulated or store.index.summary.description.simulated
    return study.replace(clips=store.folder.name, simulated=simulated)


def _is_of_training(path: str) -> bool | None:
    """By the last folder that says. Test and validation are often two names for one split."""
    sides = _SIDE.findall(path)
    return sides[-1].lower().startswith("train") if sides else None


def _require_same_side(ids: Sequence[str], folder: str) -> None:
    """Each split's clips are often numbered from 1, so their names would fit."""
    last_folders = "/".join(folder.split("/")[-2:])
    theirs = _is_of_training(f"{last_folders}/")
    if theirs is not None and all(_is_of_training(name) == (not theirs) for name in ids):
        raise InputError(
            f"the clips are in {last_folders}, but samples such as {ids[0]!r} are of another "
            f"split. Use the clips that were scored, {_OR_REMOVE}"
        )


def _request(file: StudyFile, folder: Path) -> DatasetRequest:
    dataset, samples = file.dataset, file.samples
    assert dataset is not None
    names = load_class_names(samples.class_names, folder, None) if dataset.table else None
    shares_table = dataset.table is not None and dataset.table == samples.labels
    return (DatasetRequest if dataset.table else UnlabelledRequest)(
        format=dataset.format,
        paths=tuple((folder / path).resolve() for path in dataset.paths),
        layout=dataset.layout,
        table=folder / dataset.table if dataset.table else None,
        label_base=samples.label_base if dataset.table else None,
        class_names=tuple(names) if names else None,
        third_channel=dataset.third_channel,
        columns=StatedColumns(**samples.stated() if shares_table else {}),
    )


def _checked(joined: Joined, store: ClipStore) -> list[str]:
    """What was attached, in words. It refuses clips that cannot be these samples'."""
    clips, ids = store.index.samples, np.array(joined.samples.ids, object)
    clip_classes = store.index.summary.description.class_names
    match = match_clips(joined.samples, joined.class_names, clips, clip_classes)
    attached = set(ids[match.rows != NONE])
    relabelled = dict.fromkeys(ids[match.other_label])
    missing = [name for name in dict.fromkeys(ids) if not (name in attached or name in relabelled)]
    if not attached and not relabelled:
        raise InputError(
            f"no sample has the name of one clip. Samples are named {examples(missing)}, and clips "
            f"{examples(clips.ids)}. Use the clips that were scored, {_OR_REMOVE}"
        )
    if len(relabelled) > _MOST_RELABELLED * (len(attached) + len(relabelled)):
        raise InputError(
            f"{len(relabelled):,} samples have another label than the clip of their name, such as "
            f"{examples(relabelled)}. Use the clips that were scored, number the classes alike, "
            f"{_OR_REMOVE}"
        )
    total = len(attached) + len(relabelled) + len(missing)
    lines = [f"Clips were attached to {len(attached):,} of {total:,} samples."]
    if missing:
        lines.append(f"No single clip has the name of {len(missing):,}: {examples(missing)}.")
    if relabelled:
        lines.append(f"The clip has another label for {len(relabelled):,}: {examples(relabelled)}.")
    return lines
