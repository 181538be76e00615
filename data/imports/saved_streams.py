"""One stream's saved scores, with the ids, labels and groups beside them."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, replace

import numpy as np

from streamcut.data.errors import InputError, about, examples
from streamcut.data.imports.prediction_columns import scores_or_predictions
from streamcut.data.imports.roles import Roles, find_roles
from streamcut.data.imports.score_columns import KnownClasses, ScoreColumns
from streamcut.data.imports.sheets import Sheet
from streamcut.data.imports.spaces import in_space, with_both_classes
from streamcut.data.study_file.columns import StatedColumns
from streamcut.data.systems import Scores, Space

_LARGEST_SCORE = 1e30  # past it a weighted sum could overflow float32


@dataclass(frozen=True, eq=False, kw_only=True)
class SavedStream:
    roles: Roles
    columns: ScoreColumns
    space: Space
    taken_for: str
    allow_chance: bool
    is_file: bool = True

    @property
    def scores(self) -> Scores:
        return self.columns.values

    @property
    def has_scores(self) -> bool:
        return not self.columns.predicted

    @property
    def source(self) -> str:
        return self.roles.source


def require_finite(scores: Scores, name_of: Callable[[int], str]) -> None:
    if not -_LARGEST_SCORE < scores.min() <= scores.max() < _LARGEST_SCORE:
        bad = np.flatnonzero(~(abs(scores) < _LARGEST_SCORE).all(axis=1))
        raise InputError(
            f"has NaN or infinite scores ({examples(map(name_of, bad.tolist()))}), in "
            f"{len(bad):,} of its rows. Score them again."
        )


def saved_stream(
    source: str,
    sheet: Sheet,
    stated: StatedColumns,
    known: KnownClasses,
    *,
    name: str = "",
    space: Space | None = None,
    fused_as: Space | None = None,
    allow_chance: bool = False,
) -> SavedStream:
    """`space` is what the user says that this stream holds, and `fused_as` the study's space."""
    with about(source):
        columns = scores_or_predictions(sheet, name, stated, known)
        roles = find_roles(source, sheet, columns.others, stated, for_labels=False)
        if columns.predicted:
            return SavedStream(
                roles=roles,
                columns=columns,
                space="logits",
                taken_for="",
                allow_chance=allow_chance,
            )

        def name_of(row: int) -> str:
            real = [entry for entry in roles.ids if entry.certain and entry.rows is None]
            return real[0].ids[row] if real else f"row {sheet.line(row)}"

        scores = columns.values
        require_finite(scores, name_of)
        if scores.shape[1] == 1:
            columns = replace(columns, description=f"{columns.description}, of class 1 of 2")
        scores, space, taken_for = in_space(
            with_both_classes(scores, space), space, fused_as, name_of
        )
        return SavedStream(
            roles=roles,
            columns=replace(columns, values=scores),
            space=space,
            taken_for=taken_for,
            allow_chance=allow_chance,
        )


def known_classes(streams: Collection[SavedStream]) -> KnownClasses | None:
    """What the streams whose columns are certain tell about the others'."""
    certain = [s.columns for s in streams if s.has_scores and not s.columns.doubtful]
    names = next((columns.class_names for columns in certain if columns.class_names), ())
    return KnownClasses(names, certain[0].values.shape[1]) if certain else None
