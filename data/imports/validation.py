"""Reads a study's validation scores. A search may fit on them, so none may be a judged sample."""

from itertools import compress, product
from pathlib import Path

import numpy as np

from streamcut.data.decided import holds_decisions
from streamcut.data.errors import InputError, about, examples
from streamcut.data.files import digest
from streamcut.data.imports.class_names import numbered_classes
from streamcut.data.imports.in_memory import InMemory
from streamcut.data.imports.join import Joined
from streamcut.data.imports.seeds import load_seeds
from streamcut.data.setting_names import of_validation
from streamcut.data.store.marks import sample_marks
from streamcut.data.study_file import StudyFile
from streamcut.data.systems import Scores

_STREAMS_COMPARED = 4
_ROWS_TRIED = 10_000
_MUCH_NEARER = 0.3  # than the next row
_APART = 1e-3  # saturated probabilities crowd more closely than this


def load_validation(
    file: StudyFile, folder: Path, judged: Joined, in_memory: InMemory | None = None
) -> Joined | None:
    scores = {
        name: saved.replace(path=saved.validation)
        for name, saved in file.scores.items()
        if saved.validation is not None
    }
    if not scores:
        return None
    names, settings = judged.class_names, file.samples
    samples = settings.replace(
        labels=settings.validation_labels,
        split=settings.validation_split,
        groups={},
        class_names=None if names == numbered_classes(len(names)) else names,
    )
    with about("validation"), of_validation():
        as_study = file.model_copy(update={"scores": scores, "samples": samples})
        validation = load_seeds(as_study, folder, in_memory)
        _require_alike(validation, judged)
        _require_apart(validation, judged)
    return validation


def validation_digest(validation: Joined) -> str:
    return digest(validation.samples.labels, sorted(map(digest, validation.scores.values())))


def _require_alike(validation: Joined, judged: Joined) -> None:
    if len(validation.class_names) != len(judged.class_names):
        raise InputError(
            f"has {len(validation.class_names)} classes, but the judged scores have "
            f"{len(judged.class_names)}. Use the same models."
        )
    for name, space in validation.spaces.items():
        if holds_decisions(validation.scores[name]):
            raise InputError(f"a search needs scores, but {name} has predicted labels alone here.")
        if space != judged.spaces[name]:
            raise InputError(
                f"{name} holds {space} here, but its judged scores are {judged.spaces[name]}. "
                "Save both alike."
            )


def _require_apart(validation: Joined, judged: Joined) -> None:
    advice = "The search would fit on labels that it is judged by. Keep each sample on one side."
    pairs = product(*(sample_marks(side.samples) for side in (validation, judged)))
    if any(a.family == "ids" and a.overlaps(b) for a, b in pairs):
        shared = sorted(set(validation.samples.ids) & set(judged.samples.ids))
        which = f" ({examples(shared)})" if shared else ""
        raise InputError(f"some of its ids are those of judged samples{which}. {advice}")
    if twins := _twins(validation, judged):
        raise InputError(
            f"{len(twins):,} of its samples have the scores of a judged sample, or nearly "
            f"({examples(twins)}). {advice}"
        )


def _twins(validation: Joined, judged: Joined) -> list[str]:
    """Samples that lie on a judged one, or close by, far more often than judged ones do."""
    from scipy.spatial import KDTree

    here, there = (_places(side) for side in (validation, judged))
    if len(there) < 3:
        return []
    tree, tried = KDTree(there), slice(None, None, 1 + len(here) // _ROWS_TRIED)
    across = np.asarray(tree.query(here[tried], k=2)[0])
    within = np.asarray(tree.query(there[:: 1 + len(there) // _ROWS_TRIED], k=3)[0])[:, 1:]
    # Votes and rounded probabilities can be equal by chance, however rarely they repeat.
    is_continuous = max(len(np.unique(column)) for column in there.T) > len(there) / 2
    for ratio, allowed in ((0, 0 if is_continuous else 5), (_MUCH_NEARER, 5)):
        close, by_chance = (
            (nearest <= ratio * second) & (second > _APART)
            for nearest, second in (across.T, within.T)
        )
        if close.sum() > 4 * by_chance.mean() * len(close) + allowed:
            return [*compress(validation.samples.ids[tried], close)]
    return []


def _places(side: Joined) -> Scores:
    """Each row's two highest scores in a few streams."""
    streams = sorted(side.scores)[:_STREAMS_COMPARED]
    places = np.hstack([np.sort(side.scores[name])[:, -2:].copy() for name in streams])
    # Streams with one run repeat their rows for each seed, and those are no near neighbours.
    by_seed = np.split(places, side.seeds)
    return by_seed[0] if np.array_equal(by_seed[0], by_seed[-1]) else places
