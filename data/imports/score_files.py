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
from data.imports.score_tables import read_score_parquet, read_score_text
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
        fields = _read_fields(path)
        scores = fields["scores"]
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
        columns = {"ids": fields.get("ids"), "labels": fields.get("labels"), **fields["groups"]}
        for name, column in columns.items():
            if column is not None and len(column) != len(scores):
                raise InputError(f"has {len(scores)} rows of scores but {len(column)} {name}.")
        ids = None if columns["ids"] is None else clean_ids(columns["ids"])
        # Past 1e30 a weighted sum could overflow float32.
        if not -1e30 < scores.min() <= scores.max() < 1e30:
            bad = np.flatnonzero(~(abs(scores) < 1e30).all(axis=1))
            raise InputError(
                f"has NaN or infinite scores "
                f"({examples(ids[i] if ids else f'row {i}' for i in bad)}), in {len(bad):,} of "
                "its rows. Score them again."
            )
        labels = None if columns["labels"] is None else np.asarray(columns["labels"])
        groups = {name: Grouping.of(values) for name, values in fields["groups"].items()}
        if ids and (rows := row_numbers(ids)) is not None:
            order = np.argsort(rows)
            groups = {name: grouping.take(order) for name, grouping in groups.items()}
            return ScoreFile(
                path, scores[order], None, None if labels is None else labels[order], groups
            )
        return ScoreFile(path, scores, ids, labels, groups)


def _read_fields(path: Path) -> dict[str, Any]:
    suffix = path.suffix.lower()
    if suffix in pickles.SUFFIXES:
        return _from_pickle(pickles.read_pickle(path))
    if suffix == ".npz":
        return _from_arrays(read_npz(path, limits.SCORE_FILE_BYTES))
    if suffix == ".npy":
        return {"scores": read_npy(path), "groups": {}}
    if suffix == ".parquet":
        return read_score_parquet(path)
    if suffix in tables.TEXT_SUFFIXES:
        return read_score_text(path)
    raise InputError(f"is not a known kind of score file. Use one of {', '.join(SUFFIXES)}.")


def _from_arrays(arrays: Mapping[str, Any]) -> dict[str, Any]:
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
    return {"scores": np.asarray(scores), "ids": ids, "labels": labels, "groups": groups}


def _from_pickle(content: Any) -> dict[str, Any]:
    if isinstance(content, Mapping):
        if np.ndim(content.get("logits", content.get("scores"))) == 2:
            return _from_arrays(content)
        return {"scores": _stack(list(content.values())), "ids": list(content), "groups": {}}
    if not isinstance(content, list | tuple | np.ndarray) or not len(content):
        raise InputError("holds no scores. Save a dict or a list with one row for each sample.")
    if not isinstance(content[0], Mapping):
        return {"scores": _stack(list(content)), "groups": {}}
    # MMAction2 nests these fields in its earlier releases.
    rows = [r["pred_score"] if "pred_score" in r else r["pred_scores"]["item"] for r in content]
    labels = [r.get("gt_label", r.get("gt_labels", {}).get("item")) for r in content]
    known = None if labels[0] is None else [np.asarray(label).item() for label in labels]
    return {"scores": _stack(rows), "labels": known, "groups": {}}


def _stack(rows: list[Any]) -> Any:
    if rows:
        limits.enforce_scores(len(rows), np.size(rows[0]))
    if len(shapes := {np.shape(row) for row in rows}) > 1:
        raise InputError(f"has rows of different shapes: {examples(sorted(shapes))}.")
    return np.array(rows)
