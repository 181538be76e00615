"""A study's system at work on new samples: on their scores, or on the user's own models."""

import sys
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np

from streamcut.data import systems
from streamcut.data.errors import InputError, about, unknown
from streamcut.data.fusion import decide_and_stop, run_stages
from streamcut.data.imports.unlabelled import NewScores, output_scores, read_new_scores
from streamcut.data.store.records import Study
from streamcut.data.study_file.columns import StatedColumns
from streamcut.data.systems import Integers, Scores
from streamcut.library.voice import SILENT, Voice
from streamcut.views.words import about_study, listed


@dataclass(frozen=True, eq=False, repr=False)
class System:
    """A judged system, ready for new samples. `Result.system` is one, and it can be pickled.

    Attributes
    ----------
    streams : list of str
        The streams that it may need, in the order in which they run.
    class_names : list of str
        What its class numbers stand for.
    """

    definition: systems.System
    study: Study

    @property
    def streams(self) -> list[str]:
        return self.definition.streams_by_stage[-1]

    @property
    def class_names(self) -> list[str]:
        return list(self.study.class_names)

    def predict(self, scores: Mapping[str, Any]) -> Integers:
        """Decide on scores that are all at hand.

        Parameters
        ----------
        scores : dict of str to scores
            Each stream's, in any form that `compare` takes. Logits must stay logits, and
            probabilities probabilities.

        Returns
        -------
        numpy.ndarray of shape (n_samples,)
            Class numbers, in the row order of the first stream given.
        """
        return self._decide(scores, StatedColumns())[1]

    def run(self, models: Mapping[str, Callable[[Any], Any]], batch: Any) -> Integers:
        """Decide on a batch, calling each model only on the rows that still need it.

        PyTorch modules run in evaluation mode and without gradients, and are left as they were.

        Parameters
        ----------
        models : dict of str to callable
            For each stream, a function from some rows of the batch to their scores.
        batch : array, tensor, list, data frame, or dict of them
            One row for each sample. A dict by stream gives each model an input of its own; any
            other dict is passed whole, with the same rows of each entry.

        Returns
        -------
        numpy.ndarray of shape (n_samples,)
            Class numbers: those that `predict` gives for the models' scores.
        """
        study = self.study
        self._require_all(models, "models")
        by_stream = isinstance(batch, Mapping) and not batch.keys().isdisjoint(self.streams)
        if by_stream:
            self._require_all(batch, "batch")
        inputs = {name: batch[name] if by_stream else batch for name in self.streams}
        if not (samples := _length(inputs)):
            return np.empty(0, np.int64)

        def scores_of(name: str, rows: Integers) -> Scores:
            with _for_inference(models[name]):
                output = models[name](
                    _taken(inputs[name], rows) if len(rows) < samples else inputs[name]
                )
            with about(f"the output of {name}"):
                if len(scores := output_scores(name, output, study)) != len(rows):
                    raise InputError(f"has {len(scores):,} rows, for {len(rows):,} samples.")
            return scores

        return run_stages(
            self.definition,
            study.spaces,
            samples,
            lambda names, rows: {name: scores_of(name, rows) for name in names},
        ).decisions

    def records(
        self, scores: Mapping[str, Any], columns: StatedColumns, voice: Voice = SILENT
    ) -> list[dict[str, Any]]:
        """What `streamcut fuse` prints."""
        new, decisions, stops = self._decide(scores, columns)
        for notice in new.notices:
            voice.tell(notice)
        needed, names = self.definition.streams_by_stage, self.study.class_names
        return [
            {"id": sample, "prediction": decided, "name": names[decided], "streams": needed[stop]}
            for sample, decided, stop in zip(new.ids, decisions.tolist(), stops, strict=True)
        ]

    def _decide(
        self, scores: Mapping[str, Any], columns: StatedColumns
    ) -> tuple[NewScores, Integers, Integers]:
        self._require_all(scores, "scores")
        used = {name: given for name, given in scores.items() if name in self.streams}
        new = read_new_scores(used, self.study, columns)
        return new, *decide_and_stop(self.definition, new.scores, self.study.spaces)

    def _require_all(self, given: Collection[str], what: str) -> None:
        self.study.require_scores(self.streams, "applying a system to new samples")
        if not isinstance(given, Mapping):
            raise InputError(f"{what} must be a dict with an entry for {listed(self.streams)}.")
        if missing := [name for name in self.streams if name not in given]:
            strays = [str(name) for name in given if name not in self.study.streams]
            hint = f" Also, {unknown('stream', strays[0], missing)}" if strays else ""
            raise InputError(f"{what}: the system also needs {listed(missing)}.{hint}")

    def __repr__(self) -> str:
        return f"<System: {about_study.system(self.definition, list(self.study.streams))}>"


def _length(batch: Any) -> int:
    if not isinstance(batch, Mapping):
        return len(batch)
    if len(lengths := set(map(_length, batch.values()))) != 1:
        raise InputError(
            f"the parts of batch differ in length: {sorted(lengths)}. Give one row a sample."
        )
    return lengths.pop()


def _taken(batch: Any, rows: Integers) -> Any:
    if isinstance(batch, Mapping):
        return {key: _taken(part, rows) for key, part in batch.items()}
    if isinstance(batch, Sequence):
        return [batch[row] for row in rows.tolist()]
    return getattr(batch, "iloc", batch)[rows]


@contextmanager
def _for_inference(model: Any) -> Iterator[None]:
    """In training mode, a module's scores would depend on which other rows are left."""
    if (torch := sys.modules.get("torch")) is None:
        yield
        return
    modules = model.modules() if isinstance(model, torch.nn.Module) else ()
    training = [module for module in modules if module.training]
    try:
        if training:
            model.eval()
        with torch.no_grad():
            yield
    finally:
        for module in training:
            module.training = True
