"""Brings the streams' decisions and the labels into one order of samples, under one class order."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from streamcut.data import limits
from streamcut.data.decided import decisions_of
from streamcut.data.errors import InputError
from streamcut.data.ids import NTU, UAV_HUMAN, ntu_actions, ntu_orders
from streamcut.data.imports.label_sources import Classes, LabelColumn, settle_labels
from streamcut.data.imports.matching import Matching
from streamcut.data.imports.roles import Roles
from streamcut.data.imports.saved_streams import SavedStream
from streamcut.data.imports.sheets import Column, titles
from streamcut.data.setting_names import LABEL_COLUMN, LABELS
from streamcut.data.systems import Integers

FROM_IDS = "the sample ids"


@dataclass(frozen=True, eq=False, kw_only=True)
class Alignment:
    streams: Mapping[str, SavedStream]
    ids: list[str] | None
    rebuilt_from: str | None  # the known order that gave the ids
    rows: dict[Roles, Integers]  # each file's row for every sample
    label_columns: dict[Roles, LabelColumn]
    claims: dict[str, Integers]  # the labels by each source; the first leads
    decisions: dict[str, Integers]

    @property
    def labels(self) -> Integers:
        return next(iter(self.claims.values()))

    def label_column(self, file: Roles) -> Column | None:
        return self.label_columns[file].column if file in self.label_columns else None

    @property
    def right(self) -> int:
        return sum(int((decided == self.labels).sum()) for decided in self.decisions.values())


def align(
    streams: Mapping[str, SavedStream],
    label_file: Roles | None,
    matching: Matching,
    classes: Classes,
    label_base: int | None,
) -> Alignment:
    files = {stream.roles: decisions_of(stream.scores) for stream in streams.values()}
    rows = {file: match.orders[0] for file, match in matching.files.items()}
    columns: dict[Roles, LabelColumn] = {}
    for file in label_sources(list(files), label_file):
        places = np.argsort(rows[file]) if len(file.labels) > 1 else slice(0)
        as_there = [decided[rows[other]][places] for other, decided in files.items()]
        base = label_base if label_file in (None, file) else None
        if base is None and label_base and _fits_only_from_one(file, classes):
            base = label_base
        columns[file] = settle_labels(file, classes, base, as_there)

    if columns:
        # A list of labels follows the order in which the streams that are sure of theirs are right.
        leader = next(iter(columns))
        anchors = [files[f][rows[f]] for f in files if len(matching.files[f].orders) == 1]
        rows[leader] = _best_order(columns[leader].labels, matching.files[leader].orders, anchors)
    ids, rebuilt_from = matching.ids, None
    known = [claim.labels[rows[file]] for file, claim in columns.items()][:1]
    if ids is None:
        first = next(iter(files))
        rebuilt_from, ids = _rebuild_ntu_ids(
            *known or [files[first][rows[first]]], exact=bool(known)
        )
    known = known or _labels_in(ids, classes)
    if not known:
        others = next(iter(files)).columns
        raise InputError(
            f"the score files hold no labels. Give {LABELS}"
            + (f", or name one of {titles(others)} as {LABEL_COLUMN}." if others else ".")
        )
    for file, decided in files.items():
        if file not in list(columns)[:1]:
            evidence = columns[file].labels if file in columns else decided
            rows[file] = _best_order(evidence, matching.files[file].orders, known)
    claims = {file.source: claim.labels[rows[file]] for file, claim in columns.items()}
    return Alignment(
        streams=streams,
        ids=ids,
        rebuilt_from=rebuilt_from,
        rows=rows,
        label_columns=columns,
        claims=claims or {FROM_IDS: known[0]},
        decisions={name: files[s.roles][rows[s.roles]] for name, s in streams.items()},
    )


def label_sources(files: Sequence[Roles], label_file: Roles | None) -> list[Roles]:
    """A heading such as `category` gives the labels only where nothing else does."""
    clear = [
        file
        for file in files
        if file.labels and (file.label_is_stated or file.labels[0].meaning != "category")
    ]
    return [*filter(None, [label_file]), *clear] or [file for file in files if file.labels]


def _fits_only_from_one(file: Roles, classes: Classes) -> bool:
    numbers = file.labels[0].numbers
    if numbers is None:
        return False
    return bool(numbers.max() == classes.count if classes.count else numbers.min() > 0)


def _best_order(values: Integers, orders: list[Integers], targets: Sequence[Integers]) -> Integers:
    """The first of the orders in which `values` agree most with the targets."""
    if len(orders) == 1:
        return orders[0]
    return max(orders, key=lambda order: sum(int((values[order] == t).sum()) for t in targets))


def _labels_in(ids: list[str] | None, classes: Classes) -> list[Integers]:
    named = [naming.read(ids) for naming in (NTU, UAV_HUMAN)] if ids else []
    count = classes.count or limits.CLASSES
    return [n[0] for n in named if n and n[0].min() >= 0 and n[0].max() < count]


def _rebuild_ntu_ids(observed: Integers, *, exact: bool) -> tuple[str | None, list[str] | None]:
    """The known order that matches the labels, or else the one that decisions clearly follow."""
    best: tuple[str | None, list[str] | None] = None, None
    best_agreement = 0.0
    for description, ids in ntu_orders(len(observed)):
        agreement = float((ntu_actions(ids) == observed).mean())
        if agreement >= (1 if exact else 0.3) and agreement > best_agreement:
            best, best_agreement = (description, ids), agreement
    return best
