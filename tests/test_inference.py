"""The one path from clips to scores, with plain modules that have no stem, trunk or card."""

import numpy as np
import pytest
import torch
from torch import nn

from streamcut.data.errors import InputError
from streamcut.data.fusion import fuse
from streamcut.data.recipes import Signature
from streamcut.data.systems import System
from streamcut.pipeline.engines import build_engine
from streamcut.pipeline.inference.recognisers import Recogniser
from streamcut.pipeline.inference.streams import LiveStream
from tests.support.networks import make_card, network_pair

CPU = torch.device("cpu")
DEVICES = ["cpu", pytest.param("cuda", marks=pytest.mark.gpu)]
FRAMES, JOINTS, CLASSES = 4, 17, 5
SIGNATURES = {
    form: Signature.parse(
        {
            "preprocessing": {"frames": FRAMES, "test_crop": 1},
            "form": form,
            "layout": "coco-17",
            "classes": CLASSES,
            "people": 2,
            "coordinates": 3,
        }
    )
    for form in ("joint", "joint_motion")
}
FRAMES_OF_CLIPS = np.random.default_rng(0).standard_normal((8, FRAMES, 2, JOINTS, 3), np.float32)
FRAMES_OF_CLIPS[::2, :, 1] = 0
CLIPS = [{"longest": frames} for frames in FRAMES_OF_CLIPS]
WEIGHTS = {"joint": 0.6, "joint_motion": 0.4}


def plain_module(seed):
    """It mixes the two people, so skipping an absent one would change its logits."""
    torch.manual_seed(seed)
    first = nn.Linear(3 * FRAMES * JOINTS * 2, 8)
    return nn.Sequential(nn.Flatten(), first, nn.Dropout(), nn.Tanh(), nn.Linear(8, CLASSES))


def plain_streams(engine):
    """The streams, and their logits as worked out without the pipeline."""
    joint = FRAMES_OF_CLIPS.transpose(0, 4, 1, 3, 2)
    inputs = {"joint": joint, "joint_motion": np.diff(joint, axis=2, append=joint[:, :, -1:])}
    streams, logits = {}, {}
    for seed, (form, signature) in enumerate(SIGNATURES.items()):
        built = build_engine(plain_module(seed), signature, engine, CPU)
        streams[form] = LiveStream(built, signature, CPU)
        logits[form] = plain_module(seed).eval()(torch.tensor(inputs[form])).detach().numpy()
    return streams, logits


@pytest.mark.parametrize(
    ("engine", "threads", "runtime"),
    [("eager", 1, "eager"), ("fast", 1, "OpenVINO"), ("fast", 2, "OpenVINO")],
)
def test_a_plain_module_is_a_stream(engine, threads, runtime, monkeypatch):
    monkeypatch.setattr(torch, "get_num_threads", lambda: threads)
    streams, logits = plain_streams(engine)
    recognise = Recogniser(System.parse(WEIGHTS), streams, CPU)
    expected = 0.6 * logits["joint"] + 0.4 * logits["joint_motion"]
    together = recognise(CLIPS)
    np.testing.assert_allclose(together.scores, expected, atol=1e-5)
    np.testing.assert_allclose(recognise(CLIPS[1:2]).scores, expected[1:2], atol=1e-5)
    assert together.predictions.tolist() == expected.argmax(axis=1).tolist()
    assert streams["joint"].engine.name.startswith(runtime)
    total = together.stages.pop("total")
    forwards = ["forward joint", "forward joint_motion"]
    assert list(together.stages) == ["access", "transfer", "modalities", *forwards, "fusion"]
    assert sum(together.stages.values()) == pytest.approx(total)


def test_a_cascade_gives_the_judged_scores_and_times_only_what_it_ran():
    streams, logits = plain_streams("eager")
    confidence = torch.tensor(logits["joint"]).softmax(dim=1).amax(dim=1).numpy()
    threshold = float(np.median(confidence))
    system = System(weights=WEIGHTS, first=("joint",), threshold=threshold)
    recognise = Recogniser(system, streams, CPU)
    judged = fuse(system, logits, dict.fromkeys(logits, "logits")).scores
    np.testing.assert_allclose(recognise(CLIPS).scores, judged, atol=1e-5)
    alone = [recognise([clip]) for clip in CLIPS]
    np.testing.assert_allclose([one.scores[0] for one in alone], judged, atol=1e-5)
    went_on = ["forward joint_motion" in one.stages for one in alone]
    assert went_on == (confidence < threshold).tolist()


def test_a_module_that_the_tracer_gets_wrong_is_refused():
    class Branching(nn.Sequential):
        def forward(self, x):
            return super().forward(x) * (2 if x.any() else 1)

    with pytest.raises(InputError, match="differs from eager"):
        build_engine(Branching(*plain_module(0)), SIGNATURES["joint"], "fast", CPU)


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("engine", ["fast", "eager"])
def test_streams_side_by_side_give_the_same_scores(engine, device):
    device, streams = torch.device(device), {}
    for form in ("joint", "bone", "bone_motion"):
        card = make_card("ctrgcn", "small", 16, form=form)
        built = build_engine(network_pair(card)[0], card, engine, device)
        streams[form] = LiveStream(built, card, device)
    system = System.parse(dict.fromkeys(streams, 1))
    in_turn = Recogniser(system, streams, device)
    at_once = Recogniser(system, streams, device, side_by_side=True)
    for seed in range(20):
        frames = np.random.default_rng(seed).standard_normal((30, 1 + seed % 2, 25, 3), np.float32)
        clips = [{"longest": frames}]
        np.testing.assert_allclose(
            at_once(clips).scores, in_turn(clips).scores, rtol=1e-5, atol=1e-4
        )
        assert torch.backends.cudnn.allow_tf32  # torch's default, which overlapping calls must keep
