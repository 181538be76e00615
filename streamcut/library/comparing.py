"""Judges dropping a stream, from scores in memory or in files."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

from streamcut.data.clusters import require_used
from streamcut.data.errors import InputError
from streamcut.data.imports.compose import CompareOptions, default_name, named_files
from streamcut.data.imports.in_memory import (
    InMemory,
    as_list,
    by_stream,
    in_class_order,
    named_groups,
)
from streamcut.data.imports.loading import load_saved_scores
from streamcut.data.study_file import StudyFile
from streamcut.data.systems import Space
from streamcut.library.importing import UnsavedImport
from streamcut.library.result import FilePath, Result
from streamcut.library.voice import SILENT, Voice
from streamcut.views.words import about_reading


def compare(
    scores: Mapping[str, Any] | Sequence[FilePath],
    labels: Any = None,
    *,
    drop: str | Sequence[str],
    groups: Any = None,
    cluster: str | None = None,
    margin: float | None = None,
    weights: Mapping[str, float] | Sequence[float] | None = None,
    class_names: Any = None,
    label_base: int | None = None,
    id_column: str | int | None = None,
    label_column: str | int | None = None,
    score_columns: str | Sequence[str] | None = None,
    split: str | None = None,
    space: Space | None = None,
    allow_chance: bool | str | Sequence[str] = (),
    name: str | None = None,
    simulated: bool = False,
    verbose: bool = False,
) -> Result:
    """Judge the fusion of all streams against that of all but `drop`. Nothing is written.

    Parameters
    ----------
    scores : dict of str to scores, or list of paths
        Each stream's logits or probabilities: an array or tensor of shape (n_samples, n_classes),
        a list of batches, a dict from sample id to row, a data frame, or a file.
    labels : array-like of shape (n_samples,), dict, data frame or path, optional
        The true classes, as numbers from 0 or as names. Leave it out if the scores hold them.
    drop : str or list of str
        The streams that the candidate does without.
    groups : dict of str to array-like of shape (n_samples,), optional
        Each sample's subject, setup and so on, in the order of `labels`. A dict or a series with
        ids is matched by id. A string is a regular expression that takes the group from the ids.
    cluster : str, optional
        The group that is resampled, or "none". By default the only one that could be.
    margin : float, optional
        The loss that you accept, in percentage points. By default 1 for top-1 accuracy and 1.5 for
        macro-F1.
    weights : dict of str to float, or list of float, optional
        The reference's. By default equal, or the paper's for joint, bone and their motions.
    class_names : list of str, dict or path, optional
        In class order, or a dict between the classes' numbers and their names.
    label_base : {0, 1}, optional
        What the labels count from.
    id_column, label_column : str or int, optional
        Headings, or numbers from 1, for tables whose columns are ambiguous.
    score_columns : str or list of str, optional
        The same for the scores. A `*` stands for any text.
    split : str, optional
        The split to judge, of a table with a split column or of a pyskl annotation file.
    space : {"logits", "probabilities"}, optional
        What to fuse in. It is needed only if the streams hold both.
    allow_chance : bool, str or list of str, optional
        Streams to accept although they are at chance level. True accepts them all.
    name : str, optional
        The study's name, for its report and for `Result.save`.
    simulated : bool, default False
        Labels the data as simulated wherever it shows.
    verbose : bool, default False
        Whether to print what each input was taken to hold, on standard error.

    Returns
    -------
    Result

    Raises
    ------
    InputError
        If the input is ambiguous or does not fit together. The message names the cause.

    Examples
    --------
    >>> import numpy as np, streamcut
    >>> rng = np.random.default_rng(0)
    >>> labels = rng.integers(0, 5, 2000)
    >>> joint, bone = 6 * np.eye(5)[labels] + rng.normal(size=(2, 2000, 5))
    >>> result = streamcut.compare({"joint": joint, "bone": bone}, labels, drop="bone")
    >>> result.verdict, result.cost.saving
    ('met', 0.5)
    """
    streams = _by_name(scores)
    files = {stream: _path(given) for stream, given in streams.items()}
    groups = named_groups(groups)
    patterns = {group: rule for group, rule in groups.items() if isinstance(rule, str)}
    in_memory = InMemory(
        scores={stream: given for stream, given in streams.items() if not files[stream]},
        labels=None if _path(labels) else labels,
        groups={group: values for group, values in groups.items() if group not in patterns},
    )
    dropped = [str(stream) for stream in as_list(drop)]
    listed = _path(class_names) or in_class_order(class_names)
    options = CompareOptions.parse(
        {
            "name": name or default_name(files, dropped),
            "files": files,
            "drop": dropped,
            "weights": by_stream(weights),
            "cluster": cluster,
            "margin": margin,
            "space": space,
            "allow_chance": list(files) if allow_chance is True else as_list(allow_chance or None),
            "simulated": simulated,
            "samples": {
                "labels": _path(labels) or None,
                "label_base": label_base,
                "split": split,
                "id_column": id_column,
                "label_column": label_column,
                "score_columns": score_columns
                if isinstance(score_columns, str)
                else as_list(score_columns),
                "class_names": listed or None,
                "groups": patterns,
            },
        }
    )
    return prepare(options, Path(), in_memory, Voice(silent=not verbose)).result()


def prepare(
    options: CompareOptions, folder: Path, in_memory: InMemory | None = None, voice: Voice = SILENT
) -> UnsavedImport:
    file, in_memory = StudyFile.parse(options.study_table()), in_memory or InMemory()
    joined = load_saved_scores(file, folder, in_memory)
    voice.tell("\n".join(about_reading.saved_scores(joined)))
    assert file.protocol is not None
    require_used(file.protocol, joined.samples, [*in_memory.groups, *file.samples.groups])
    unsaved = UnsavedImport.of(file, folder, joined)
    # A study file can only name files.
    return replace(unsaved, composed=options if in_memory.is_empty else None)


def _path(given: object) -> str:
    """Empty for anything that is held in memory."""
    return str(Path(given).resolve()) if isinstance(given, str | PathLike) else ""


def _by_name(scores: Mapping[str, Any] | Sequence[FilePath]) -> Mapping[str, Any]:
    if isinstance(scores, Mapping) and scores:
        return scores
    if isinstance(scores, list | tuple) and scores and all(map(_path, scores)):
        return named_files([str(file) for file in scores])
    raise InputError(
        "scores must be a dict from each stream's name to its scores, as in "
        '{"joint": a, "bone": b}, or a list of files.'
    )
