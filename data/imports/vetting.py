"""Refuses aligned scores that would give a plausible but wrong result."""

from collections.abc import Sequence

import numpy as np

from streamcut.data.errors import InputError, about
from streamcut.data.imports import checks, out_of_step, prediction_checks
from streamcut.data.imports.alignment import Alignment
from streamcut.data.imports.matching import Matching
from streamcut.data.setting_names import ALLOW_CHANCE, LABEL_COLUMN, LABELS
from streamcut.data.systems import Integers


def vet(aligned: Alignment, matching: Matching, class_names: Sequence[str]) -> None:
    labels, label_source = aligned.labels, next(iter(aligned.claims))
    _require_true_labels(aligned)
    for name, stream in aligned.streams.items():
        with about(stream.source):
            if not stream.has_scores:
                prediction_checks.require_not_the_labels(aligned, name)
            if not stream.allow_chance:
                if stream.has_scores and not stream.columns.as_stated:
                    checks.require_only_scores(stream.scores, aligned.decisions[name], labels)
                checks.require_above_chance(
                    aligned.decisions[name],
                    labels,
                    label_source,
                    named=bool(stream.columns.class_names),
                )
    for name, stream in aligned.streams.items():
        with about(stream.source):
            if not stream.allow_chance:
                _require_in_step(aligned, matching, name)
                checks.require_classes_in_order(aligned.decisions[name], labels, class_names)
                if not stream.has_scores:
                    decisions = aligned.decisions[name]
                    prediction_checks.require_same_spelling(decisions, labels, class_names)


def _require_true_labels(aligned: Alignment) -> None:
    """A stream's own predictions, under the heading `label`, would make it look perfect."""
    by_file = {stream.roles: name for name, stream in aligned.streams.items()}
    errors = [int((decided != aligned.labels).sum()) for decided in aligned.decisions.values()]
    if not aligned.label_columns or max(errors) < max(10, 0.01 * len(aligned.labels)):
        return
    for file, claim in aligned.label_columns.items():
        if (
            file not in by_file
            or file.label_is_stated
            or claim.column.meaning == "truth"
            or (aligned.decisions[by_file[file]] != aligned.labels).any()
        ):
            return
    raise InputError(
        f"{file.source}: {claim.column.title} equals this stream's own decision in every row, so "
        f"it may hold predictions. Give the true labels as {LABELS}. If it does hold them, name "
        f"it as {LABEL_COLUMN}."
    )


def _require_in_step(aligned: Alignment, matching: Matching, name: str) -> None:
    stream = aligned.streams[name]
    file, leader = stream.roles, next(iter(aligned.label_columns), None)
    by_id = matching.files[file].by_id
    # A stretch is one in the order in which the file was saved.
    places = np.argsort(aligned.rows[file])
    labels = aligned.labels[places]
    if file not in aligned.label_columns and not (
        by_id and (not leader or matching.files[leader].by_id)
    ):
        stretch = out_of_step.against_labels(stream.scores, aligned.decisions[name][places], labels)
        _refuse(stretch, f"the labels in {next(iter(aligned.claims))}")
    earlier = list(aligned.streams)[: list(aligned.streams).index(name)]
    for other in (aligned.streams[n] for n in earlier[:1]):
        are_scored = stream.has_scores and other.has_scores
        if are_scored and not (by_id and matching.files[other.roles].by_id):
            partners: Integers = aligned.rows[other.roles][places]
            stretch = out_of_step.against_stream(stream.scores, other.scores, partners, labels)
            _refuse(stretch, other.source)


def _refuse(stretch: slice | None, other: str) -> None:
    if stretch:
        raise InputError(
            f"its rows from about {stretch.start + 1:,} to {stretch.stop:,} are out of step with "
            f"{other}, to which they are matched by row order. Save all files in one order, or "
            f"with sample ids. If the order is right, accept the stream with {ALLOW_CHANCE}."
        )
