"""Judges dropping a stream, or one model against another, from scores in memory or in files."""

from collections.abc import Mapping, Sequence
from typing import Any

from streamcut.data.systems import Space
from streamcut.library.given import (
    GivenEndpoints,
    judging_options,
    listed_endpoints,
    names,
    prepare_given,
)
from streamcut.library.result import FilePath, Result


def compare(
    scores: Mapping[str, Any] | Sequence[FilePath],
    labels: Any = None,
    *,
    drop: str | Sequence[str] = (),
    keep: str | Sequence[str] = (),
    reference: str | Sequence[str] = (),
    candidate: str | Sequence[str] = (),
    groups: Any = None,
    cluster: str | None = None,
    margin: float | None = None,
    endpoints: GivenEndpoints = (),
    weights: Mapping[str, float] | Sequence[float] | None = None,
    costs: Mapping[str, float] | None = None,
    cost_unit: str | None = None,
    required_saving: float | None = None,
    claims: Mapping[str, Any] | None = None,
    class_names: Any = None,
    label_base: int | None = None,
    id_column: str | int | None = None,
    label_column: str | int | None = None,
    prediction_column: str | int | None = None,
    score_columns: str | Sequence[str] | None = None,
    split: str | None = None,
    space: Space | None = None,
    allow_chance: bool | str | Sequence[str] = (),
    name: str | None = None,
    simulated: bool = False,
    verbose: bool = False,
) -> Result:
    """Judge a fusion without `drop`, or `candidate` against `reference`. Nothing is written.

    Parameters
    ----------
    scores : dict of str to scores, or list of paths
        Each stream's logits or probabilities: an array or tensor of shape (n_samples, n_classes),
        a list of batches, a dict from sample id to row, a data frame, or a file. A model that is
        not fused may have predicted labels instead, of shape (n_samples,). For several seeds, give
        a list of files, or `Seeds([a, b])`.
    labels : array-like of shape (n_samples,), dict, data frame or path, optional
        The true classes, as numbers from 0 or as names. Leave it out if the scores hold them.
    drop, keep : str or list of str
        The streams that the candidate does without, or else those that it has. The reference is
        then the fusion of all streams.
    reference, candidate : str or list of str
        In place of those, the streams of each system, such as an old model and a new one.
    groups : dict of str to array-like of shape (n_samples,), optional
        Each sample's subject, setup and so on, in the order of `labels`. A dict or a series with
        ids is matched by id. A string is a regular expression that takes the group from the ids.
    cluster : str, optional
        The group that is resampled, or "none". By default the only one that could be.
    margin : float, optional
        The loss that you accept, in percentage points. By default 1 for top-1 accuracy and 1.5 for
        macro-F1.
    endpoints : list of str or dict, optional
        More to judge, such as "top5", "mean_class_accuracy", "newly_wrong,cap=2" or
        "top1,each=subject,margin=3". A dict has the keys of an endpoint in a study file.
    weights : dict of str to float, or list of float, optional
        One for each stream. By default equal, or the paper's for joint, bone and their motions.
    costs : dict of str to float, optional
        What each stream costs for one sample. By default forward passes are counted.
    cost_unit : str, default "ms"
        The unit of `costs`.
    required_saving : float, optional
        In percent of the cost. The verdict is met only if this much is shown to be saved.
    claims : dict of str to str, optional
        Figures to check, as they were printed: `{"joint": "81.45", "top1.difference": "-0.08"}`.
    class_names : list of str, dict or path, optional
        In class order, or a dict between the classes' numbers and their names.
    label_base : {0, 1}, optional
        What the labels count from.
    id_column, label_column, prediction_column : str or int, optional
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
    return prepare_given(
        scores,
        labels,
        {
            "drop": names(drop),
            "keep": names(keep),
            "reference": names(reference),
            "candidate": names(candidate),
            "claims": claims or {},
            "endpoints": listed_endpoints(endpoints),
            **judging_options(name, weights, cluster, margin, costs, cost_unit, required_saving),
        },
        groups=groups,
        class_names=class_names,
        label_base=label_base,
        id_column=id_column,
        label_column=label_column,
        prediction_column=prediction_column,
        score_columns=score_columns,
        split=split,
        space=space,
        allow_chance=allow_chance,
        simulated=simulated,
        verbose=verbose,
    ).result()
