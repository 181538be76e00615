"""Joins the streams' files and the labels on sample id, into one order."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from data.errors import InputError, about, examples
from data.ids import NTU, UAV_HUMAN, groups_in, ntu_class_names, ntu_orders
from data.imports import checks
from data.imports.class_names import load_class_names, numbered_classes
from data.imports.label_files import LabelFile, read_label_file
from data.imports.score_files import ScoreFile, read_score_file
from data.samples import Grouping, Samples, natural_order
from data.study_file.scores import SampleSettings, SavedScores
from data.systems import Integers, Scores, Space


@dataclass(frozen=True, eq=False)
class Joined:
    samples: Samples
    class_names: list[str]
    scores: dict[str, Scores]
    spaces: dict[str, Space]
    notices: list[str]


def join_scores(saved: Mapping[str, SavedScores], settings: SampleSettings, folder: Path) -> Joined:
    files = {name: read_score_file(folder / entry.path) for name, entry in saved.items()}
    lead = next((file for file in files.values() if file.ids), next(iter(files.values())))
    count, classes = lead.scores.shape
    rows = {name: _rows_in(file, lead) for name, file in files.items()}
    class_names = load_class_names(settings.class_names, folder, classes)
    notices = []

    # Everything that says what the labels are, in the lead file's order.
    ids = lead.ids
    groups: dict[str, Grouping] = {}
    claims: dict[object, Integers] = {}
    if settings.labels:
        path = folder / settings.labels
        table = read_label_file(path, count=count, ids=set(ids or ()), split=settings.split)
        with about(path):
            order = _label_rows(table, lead)
            base = table.base if settings.label_base is None else settings.label_base
            claims[path] = checks.class_indices(table.labels[order], classes, base, class_names)
        groups = {name: grouping.take(order) for name, grouping in table.groups.items()}
        ids = ids or table.ids
    for name, file in files.items():
        groups = {key: g.take(rows[name]) for key, g in file.groups.items()} | groups
        if file.labels is not None:
            with about(file.path):
                base = None if settings.labels else settings.label_base
                labels = file.labels[rows[name]]
                claims[file.path] = checks.class_indices(labels, classes, base, class_names)
    decisions = {name: file.scores.argmax(axis=1)[rows[name]] for name, file in files.items()}
    if ids is None and (rebuilt := _rebuild_ntu_ids(claims, decisions)):
        ids = rebuilt[1]
        notices.append(f"The sample ids were rebuilt from the known order of {rebuilt[0]}.")
    elif any(file.ids is None for file in files.values()):
        notices.append("Files without sample ids were matched by row order.")
    ids = ids or [str(row) for row in range(count)]
    for naming in (NTU, UAV_HUMAN):
        if (named := naming.read(ids)) and named[0].max() < classes:
            claims = claims or {"the sample ids": named[0]}
            if naming is NTU and classes in (60, 120) and (named[0] == _agreed(claims, ids)).all():
                class_names = class_names or ntu_class_names(classes)

    labels = _agreed(claims, ids)
    for name, file in files.items():
        if not saved[name].allow_chance:
            with about(file.path):
                checks.require_above_chance(decisions[name], labels, next(iter(claims)))
    from_ids = groups_in(ids, settings.groups)
    groups = from_ids | groups | {name: from_ids[name] for name in settings.groups}
    spaces = {name: saved[name].space or file.space for name, file in files.items()}
    for name, file in files.items():
        if spaces[name] == "probabilities" and (
            file.scores.min() < 0 or not file.scores.any(1).all()
        ):
            raise InputError(f"{file.path}: these are not probabilities. Correct its space.")

    order = natural_order(ids)
    del lead, file
    return Joined(
        Samples(ids, labels, groups).take(order),
        class_names or numbered_classes(classes),
        # Each file is let go as it is reordered, so that only one stream is ever held twice.
        {name: files.pop(name).scores[rows[name][order]] for name in saved},
        spaces,
        notices,
    )


def _rows_in(file: ScoreFile, lead: ScoreFile) -> Integers:
    with about(file.path):
        if file.scores.shape[1] != lead.scores.shape[1]:
            raise InputError(
                f"has {file.scores.shape[1]} classes, but {lead.path} has {lead.scores.shape[1]}. "
                "Use scores from the same data set."
            )
        if file.ids and lead.ids:
            return checks.rows_for(lead.ids, file.ids, lead.path)
        return _same_rows(len(file.scores), lead)


def _label_rows(table: LabelFile, lead: ScoreFile) -> Integers:
    if table.ids and lead.ids:
        return checks.rows_for(lead.ids, table.ids, lead.path)
    checks.require_distinct(table.ids or ())
    return _same_rows(len(table.labels), lead)


def _same_rows(count: int, lead: ScoreFile) -> Integers:
    if count != len(lead.scores):
        raise InputError(
            f"has {count:,} rows, but {lead.path} has {len(lead.scores):,}, and there are no "
            "sample ids in both to join on. Use files of the same split."
        )
    return np.arange(count)


def _agreed(claims: Mapping[object, Integers], ids: list[str]) -> Integers:
    if not claims:
        raise InputError("the score files hold no labels. Give labels under [samples] (--labels).")
    (source, labels), *others = claims.items()
    for other, claimed in others:
        if len(differing := np.flatnonzero(claimed != labels)):
            raise InputError(
                f"{other}: its labels disagree with those of {source} for {len(differing):,} "
                f"samples ({examples(ids[row] for row in differing)}). Check the split "
                "and the order."
            )
    return labels


def _rebuild_ntu_ids(
    claims: Mapping[object, Integers], decisions: Mapping[str, Integers]
) -> tuple[str, list[str]] | None:
    """The known order that matches the labels, or else the one that the scores clearly follow."""
    observed = next(iter((claims or decisions).values()))
    best, best_agreement = None, 0.0
    for description, ids in ntu_orders(len(observed)):
        labels = np.array([int(name[-3:]) - 1 for name in ids])
        agreement = float((labels == observed).mean())
        if agreement >= (1 if claims else 0.3) and agreement > best_agreement:
            best, best_agreement = (description, ids), agreement
    return best
