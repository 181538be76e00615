"""Reads a study's validation scores. A search may fit on them, so none may be a judged sample."""

from itertools import product
from pathlib import Path

import numpy as np

from streamcut.data.errors import InputError, about, examples
from streamcut.data.files import digest
from streamcut.data.imports.class_names import numbered_classes
from streamcut.data.imports.in_memory import InMemory
from streamcut.data.imports.join import Joined
from streamcut.data.imports.loading import load_saved_scores
from streamcut.data.store.marks import sample_marks, score_marks
from streamcut.data.study_file import StudyFile

_TOP_SCORES = 6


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
    with about("validation"):
        as_study = file.model_copy(update={"scores": scores, "samples": samples})
        validation = load_saved_scores(as_study, folder, in_memory)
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
        if space != judged.spaces[name]:
            raise InputError(
                f"{name} holds {space} here, but its judged scores are {judged.spaces[name]}. "
                "Save both alike."
            )


def _require_apart(validation: Joined, judged: Joined) -> None:
    """By their ids, by rows of equal scores, and by the marks that outlast rounding."""
    advice = "The search would fit on labels that it is judged by. Keep each sample on one side."
    if twins := _twins(validation, judged):
        raise InputError(
            f"{len(twins):,} of its samples have the scores of a judged sample "
            f"({examples(twins)}). {advice}"
        )
    sides = validation, judged
    pairs = [*product(*(sample_marks(side.samples) for side in sides))]
    if any(a.family == "ids" and a.overlaps(b) for a, b in pairs):
        shared = sorted(set(validation.samples.ids) & set(judged.samples.ids))
        which = f" ({examples(shared)})" if shared else ""
        raise InputError(f"some of its ids are those of judged samples{which}. {advice}")
    for name, space in validation.spaces.items():
        marks = zip(*(score_marks(side.scores[name], space) for side in sides), strict=True)
        if any(a.overlaps(b) for a, b in marks):
            raise InputError(f"some rows of {name} are judged ones, but for rounding. {advice}")


def _twins(validation: Joined, judged: Joined) -> list[str]:
    """Votes and rounded probabilities repeat within one side too, and then show nothing."""

    def rows_of(side: Joined) -> list[bytes]:
        tops = [np.sort(side.scores[name])[:, -_TOP_SCORES:].copy() for name in validation.scores]
        return [row.tobytes() for row in np.hstack(tops)]

    here, there = rows_of(validation), rows_of(judged)
    known = set(there)
    repeats = len(here) + len(there) - len(set(here)) - len(known)
    twins = [name for name, row in zip(validation.samples.ids, here, strict=True) if row in known]
    return twins if len(twins) > 4 * repeats else []
