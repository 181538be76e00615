"""Reads one stream's saved scores, in the forms that the common toolkits write."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from data import limits, pickles, tables
from data.arrays import read_npy, read_npz
from data.errors import InputError, about, examples, reading
from data.ids import clean_ids, row_numbers
from data.imports.label_files import Labels
from data.imports.score_tables import Unchecked, read_score_parquet, read_score_text
from data.samples import Grouping
from data.systems import Scores, Space

SUFFIXES = (*pickles.SUFFIXES, ".npz", ".npy", ".parquet", *tables.TEXT_SUFFIXES)


@dataclass(frozen=True, eq=False)
class ScoreFile:
    path: Path
    scores: Scores
    ids: list[str] | None = None  # None where rows are all that identifies a sample
    labels: Labels | None = None
    groups: dict[str, Grouping] = field(default_factory=dict)

    @property
    def space(self) -> Space:
        if self.scores.min() >= 0 and np.allclose(self.scores.sum(axis=1), 1, atol=0.02):
            return "probabilities"
        return "logits"


def read_score_file(path: Path) -> ScoreFile:
    with about(path), reading("scores"):
        saved = _read_unchecked(path)
        scores = saved.scores
        if scores.ndim != 2 or scores.shape[1] < 2 or scores.dtype.kind not in "fiu":
            raise InputError(
                f"holds {scores.dtype} values of shape {scores.shape}. Scores need one row for "
                "each sample and one number for each of at least two classes."
            )
        if not len(scores):
            raise InputError("has no samples. Check that it was saved.")
        limits.enforce_scores(*scores.shape)
        with np.errstate(over="ignore"):
            scores = np.asarray(scores, dtype=np.float32)
        columns = {"ids": saved.ids, "labels": saved.labels, **saved.groups}
        for name, column in columns.items():
            if column is not None and len(column) != len(scores):
                raise InputError(f"has {len(scores)} rows of scores but {len(column)} {name}.")
        ids = None if saved.ids is None else clean_ids(saved.ids)
        # Past 1e30 a weighted sum could overflow float32.
        if not -1e30 < scores.min() <= scores.max() < 1e30:
            bad = np.flatnonzero(~(abs(scores) < 1e30).all(axis=1))
            named = examples(ids[i] if ids else f"row {i}" for i in bad)
            raise InputError(
                f"has NaN or infinite scores ({named}), in {len(bad):,} of its rows. "
                "Score them again."
            )
        labels = None if saved.labels is None else np.asarray(saved.labels)
        groups = {name: Grouping.of(values) for name, values in saved.groups.items()}
        if ids and (rows := row_numbers(ids)) is not None:
            order = np.argsort(rows)
            groups = {name: grouping.take(order) for name, grouping in groups.items()}
            return ScoreFile(
                path, scores[order], None, None if labels is None else labels[order], groups
            )
        return ScoreFile(path, scores, ids, labels, groups)


def _read_unchecked(path: Path) -> Unchecked:
    suffix = path.suffix.lower()
    if suffix in pickles.SUFFIXES:
        return _from_pickle(pickles.read_pickle(path))
    if suffix == ".npz":
        return _from_arrays(read_npz(path, limits.SCORE_FILE_BYTES))
    if suffix == ".npy":
        return Unchecked(read_npy(path))
    if suffix == ".parquet":
        return read_score_parquet(path)
    if suffix in tables.TEXT_SUFFIXES:
        return read_score_text(path)
    raise InputError(f"is not a known kind of score file. Use one of {', '.join(SUFFIXES)}.")


def _from_arrays(arrays: Mapping[str, Any]) -> Unchecked:
    def first(*names: str) -> Any:
        return next((arrays[name] for name in names if name in arrays), None)

    scores = first("logits", "scores", "probabilities", "probs", "arr_0")
    if scores is None:
        raise InputError(f"holds {examples(arrays)}, but no array named logits or scores.")
    groups = {
        name: found
        for name in ("setup", "subject", "camera", "group", "fold")
        if (found := first(f"{name}s", name)) is not None and np.ndim(found) == 1
    }
    ids, labels = first("sample_ids", "ids"), first("labels", "label")
    return Unchecked(np.asarray(scores), ids, labels, groups)


def _from_pickle(content: Any) -> Unchecked:
    if isinstance(content, Mapping):
        if np.ndim(content.get("logits", content.get("scores"))) == 2:
            return _from_arrays(content)
        return Unchecked(_stack(list(content.values())), ids=list(content))
    if not isinstance(content, list | tuple | np.ndarray) or not len(content):
        raise InputError("holds no scores. Save a dict or a list with one row for each sample.")
    if not isinstance(content[0], Mapping):
        return Unchecked(_stack(list(content)))
    # MMAction2 nests these fields in its earlier releases.
    rows = [r["pred_score"] if "pred_score" in r else r["pred_scores"]["item"] for r in content]
    labels = [r.get("gt_label", r.get("gt_labels", {}).get("item")) for r in content]
    known = None if labels[0] is None else [np.asarray(label).item() for label in labels]
    return Unchecked(_stack(rows), labels=known)


def _stack(rows: list[Any]) -> Any:
    if rows:
        limits.enforce_scores(len(rows), np.size(rows[0]))
    if len(shapes := {np.shape(row) for row in rows}) > 1:
        raise InputError(f"has rows of different shapes: {examples(sorted(shapes))}.")
    return np.array(rows)
