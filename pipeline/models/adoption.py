"""Takes in a checkpoint of any kind: our own, an author's state dict, or an ONNX file."""

from pathlib import Path

from streamcut.data.errors import InputError, about, examples, reading
from streamcut.data.files import digest, file_digest
from streamcut.data.recipes import TrackRule
from streamcut.data.store.workspace import Workspace
from streamcut.data.study_file.scores import ONNX_KEYS, Checkpoint
from streamcut.pipeline.inputs.preparation import require_fit
from streamcut.pipeline.models.base import ClipModel, Model
from streamcut.pipeline.models.expected import Expected
from streamcut.pipeline.models.onnx_file import is_onnx
from streamcut.pipeline.models.onnx_fitting import OnnxSource
from streamcut.pipeline.models.our_network import OurNetwork
from streamcut.pipeline.models.stored import load_model
from streamcut.pipeline.networks.bare_checkpoints import load_bare


class OpenCheckpoint:
    """It is read before the clips, whose track rule it decides, and fitted to them after."""

    def __init__(self, stated: Checkpoint, folder: Path, stream: str = "") -> None:
        self.path = path = folder / stated.path
        self._source: OnnxSource | ClipModel
        with about(path), reading("a checkpoint"):
            if path.suffix != ".safetensors" and is_onnx(path):
                self._source = OnnxSource(path, stated)
                return
            if given := [key for key in ONNX_KEYS if getattr(stated, key) is not None]:
                raise InputError(f"is no ONNX file, so {given[0]} does not apply. Leave it out.")
        if path.suffix == ".safetensors":
            self._source = _own_file(path, stated)
        else:
            self._source = OurNetwork(load_bare(path, stated, stream))

    @property
    def tracks(self) -> TrackRule:
        source = self._source
        with about(self.path):
            return (source if isinstance(source, OnnxSource) else source.card).preprocessing.tracks

    def on_clips(self, expected: Expected) -> ClipModel:
        source = self._source
        with about(self.path), reading("a network"):
            model = source.on_clips(expected) if isinstance(source, OnnxSource) else source
            _require_fit(model, expected)
        return model

    def beside_scores(self, class_names: tuple[str, ...]) -> Model:
        """An ONNX file that is not said to take clips is only timed."""
        if isinstance(self._source, OnnxSource) and not self._source.takes_clips:
            with about(self.path), reading("a network"):
                return self._source.for_timing(len(class_names))
        return self.on_clips(Expected(class_names=class_names))

    def keep(self, model: Model, workspace: Workspace) -> str:
        """Copies the fitted model into the workspace, and returns its key."""
        sha256 = file_digest(self.path)
        key = digest(sha256, model.card)
        origin = {"kind": "checkpoint", "file": self.path.name, "file_sha256": sha256}
        model.save(workspace.checkpoint(key), provenance=origin)
        return key


def _own_file(path: Path, stated: Checkpoint) -> ClipModel:
    model = load_model(path)[0]
    with about(path):
        if not isinstance(model, ClipModel):
            raise InputError("is a copy of an ONNX file that was only timed. Name the original.")
        card = model.card
        recorded = {"form": card.form, "layout": card.layout, "preprocessing": card.preprocessing}
        stated.require_as_recorded({"network": card.kind, **recorded})
    return model


def _require_fit(model: ClipModel, expected: Expected) -> None:
    card, names = model.card, expected.class_names
    if expected.layout and expected.channels:
        require_fit(card, expected.layout.joints, expected.channels)
    if expected.classes not in (None, card.classes):
        raise InputError(
            f"has {card.classes} classes, but the study has {expected.classes}. Use the network "
            "that was trained on these classes."
        )
    if card.class_names != names and sorted(card.class_names) == sorted(names):
        raise InputError(
            "has the study's classes in another order. Give [samples] class_names in its order: "
            f"{examples(card.class_names)}."
        )
