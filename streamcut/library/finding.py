"""Searches for the cheapest system that is good enough, in given scores or a stored study's."""

from collections.abc import Mapping, Sequence
from inspect import signature
from pathlib import Path
from typing import Any

from streamcut.data.costs import Basis
from streamcut.data.errors import InputError
from streamcut.data.imports.compose import JudgingOptions, stated
from streamcut.data.search import SearchKind
from streamcut.data.store.workspace import Workspace
from streamcut.data.study_file import parse_study
from streamcut.library.given import (
    GivenEndpoints,
    judging_options,
    listed_endpoints,
    names,
    prepare_given,
)
from streamcut.library.restudying import UnsavedRestudy
from streamcut.library.result import FilePath, Result
from streamcut.library.searching import SearchPlace
from streamcut.library.stored import load
from streamcut.views.study_export import search_study_text


def search(
    scores: Mapping[str, Any] | Sequence[FilePath] | None = None,
    labels: Any = None,
    *,
    kind: SearchKind | None = None,
    groups: Any = None,
    cluster: str | None = None,
    margin: float | None = None,
    endpoints: GivenEndpoints = (),
    costs: Mapping[str, float] | None = None,
    cost_unit: str | None = None,
    basis: Basis | None = None,
    budget: float | None = None,
    required_saving: float | None = None,
    claims: Mapping[str, Any] | None = None,
    weights: Mapping[str, float] | Sequence[float] | None = None,
    reference: str | Sequence[str] = (),
    scouts: str | Sequence[str] | None = None,
    validation: Mapping[str, Any] | Sequence[FilePath] | None = None,
    validation_labels: Any = None,
    name: str | None = None,
    study: str | None = None,
    workspace: FilePath | None = None,
    **reading: Any,
) -> Result:
    """Find the cheapest system whose loss against the fusion of all streams is within the margins.

    The candidates are put in order without `labels`, and testing stops at the first that fails. So
    the answer needs no fresh data. No study is stored until `Result.save`.

    Parameters
    ----------
    scores, labels, groups, cluster, margin, endpoints, weights, claims, name
        As for `compare`.
    kind : {"cascade", "subset"}, default "cascade"
        A cascade stops early where the lead is clear. A subset always runs the same streams.
    costs : dict of str to float, optional
        What each stream costs for one sample. By default forward passes are counted.
    cost_unit : str, default "ms"
        The unit of `costs`.
    basis : {"counted", "declared", "measured"}, optional
        "measured" times the networks of a stored `study`.
    budget : float, optional
        The most that the answer may cost on average.
    required_saving : float, optional
        In percent of the cost. The verdict is met only if this much is shown to be saved.
    reference : str or list of str, optional
        The streams to match, by default all but the scouts. With `study`, also one of its systems.
    scouts : str or list of str, optional
        Streams outside the reference, one of which may go first.
    validation : dict of str to scores, or list of paths, optional
        Every stream's scores for other samples, on which the order and the weights may be fitted.
    validation_labels : array-like, dict, data frame or path, optional
        Their true classes. Leave it out if the scores hold them.
    study : str, optional
        A stored study, in place of `scores`. Its protocol gives the defaults.
    workspace : str or path, optional
        Where that study is. By default `$STREAMCUT_WORKSPACE`, or else `./workspace`.
    **reading
        The other options of `compare`, such as `class_names`, and `validation_split`.

    Returns
    -------
    Result
        Its `system` is the answer, and its `search` says where samples stop. If nothing cheaper is
        certified, the answer is the reference and the verdict is "not_met".

    Raises
    ------
    InputError
        If the input is ambiguous or does not fit together. The message names the cause.

    Examples
    --------
    >>> import numpy as np, streamcut
    >>> rng = np.random.default_rng(0)
    >>> labels = rng.integers(0, 5, 2000)
    >>> joint, bone = 3 * np.eye(5)[labels] + rng.normal(size=(2, 2000, 5))
    >>> found = streamcut.search({"joint": joint, "bone": bone}, labels)
    >>> found.verdict, found.cost.saving > 0.3
    ('met', True)
    >>> found.system.predict({"joint": joint[:3], "bone": bone[:3]})
    array([4, 3, 2])
    """
    if strays := reading.keys() - signature(prepare_given).parameters.keys():
        raise TypeError(f"search() got an unexpected keyword argument {min(strays)!r}")
    settings = {"kind": kind, "budget": budget, "scouts": None if scouts is None else names(scouts)}
    judging = judging_options(name, weights, cluster, margin, costs, cost_unit, required_saving) | {
        "search": stated(settings),
        "reference": names(reference),
        "cost_basis": basis,
        "claims": claims or {},
        "endpoints": listed_endpoints(endpoints),
    }
    reading |= {"groups": groups, "validation": validation, "validation_labels": validation_labels}
    if study is None and scores is not None and workspace is None:
        return prepare_given(scores, labels, judging, **reading).result()
    given = [scores, labels, *(value for key, value in reading.items() if key != "verbose")]
    if study is None or any(value is not None for value in given):
        raise InputError(
            "give either scores, or a stored study and its workspace. A stored study has its own "
            "labels and groups, and new scores are stored by Result.save."
        )
    place = SearchPlace(workspace=Workspace.locate(workspace))
    return search_stored(study, JudgingOptions.parse(judging), place).result()


def search_stored(study: str, options: JudgingOptions, place: SearchPlace) -> UnsavedRestudy:
    text = search_study_text(load(study, place.workspace.root), options, None)
    return UnsavedRestudy.of(parse_study(text), text, Path(), place)
