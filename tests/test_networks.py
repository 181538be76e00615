"""One suite for all networks, against published answers and the literal versions."""

import numpy as np
import pytest
import torch

from streamcut.data.errors import InputError
from streamcut.data.layouts import Layout
from streamcut.data.network_facts import network_facts
from streamcut.data.network_names import NETWORK_NAMES
from streamcut.data.recipes import load_recipe
from streamcut.pipeline.networks import build_network
from streamcut.pipeline.networks.ctrgcn import adjacency
from streamcut.pipeline.networks.sharing import share_absent
from streamcut.pipeline.networks.shiftgcn import TemporalShift
from tests.support.networks import make_card, make_clips, network_pair, randomised

KNOWN_LOGITS = {
    "ctrgcn": ([-258.25778, 493.73251, 521.35614, -338.05630, 264.52484], 1e-2),
    "shiftgcn": ([3.37296, 10.70298, -2.33727, -4.13048, 2.67465], 1e-4),
    "msg3d": ([1.93395, 1.19494, -1.25562, -1.81555, 1.76326], 1e-4),
}


@pytest.mark.parametrize("name", NETWORK_NAMES)
def test_known_answer(name):
    x = torch.tensor(np.random.RandomState(0).standard_normal((1, 3, 16, 25, 2))).float()
    expected, tolerance = KNOWN_LOGITS[name]
    for network in network_pair(make_card(name, frames=16, classes=60)):
        with torch.no_grad():
            assert network(x)[0, :5].tolist() == pytest.approx(expected, abs=tolerance)


@pytest.mark.parametrize(
    ("name", "fields", "parameters", "keys"),
    [
        ("ctrgcn", {"classes": 60}, 1_446_672, 822),
        ("ctrgcn", {}, 1_462_092, 822),
        ("ctrgcn", {"form": "hybrid"}, 1_463_304, 822),
        ("ctrgcn", {"classes": 10, "layout": "kinect-v1", "people": 1}, 1_426_892, 822),
        ("ctrgcn", {"classes": 155, "layout": "coco-17"}, 1_460_911, 822),
        ("shiftgcn", {"classes": 60}, 693_107, 302),
        ("shiftgcn", {}, 708_527, 302),
        ("shiftgcn", {"form": "hybrid"}, 709_286, 302),
        ("msg3d", {"classes": 60}, 3_194_595, 810),
        ("msg3d", {}, 3_217_695, 810),
        ("msg3d", {"form": "hybrid"}, 3_225_195, 810),
    ],
)
def test_size(name, fields, parameters, keys):
    network = build_network(make_card(name, **fields))
    assert sum(p.numel() for p in network.parameters()) == parameters
    assert len(network.state_dict()) == keys


def test_ntu_graph():
    graph = adjacency(Layout.parse("ntu"))
    assert graph.sum(dim=(1, 2)).tolist() == pytest.approx([25, 24, 20])
    assert (graph[2, 1, 20], graph[2, 12, 0]) == (0.25, 0.5)


@pytest.mark.parametrize("name", NETWORK_NAMES)
@pytest.mark.parametrize(
    "people", [(2, 2, 2), (1, 1, 2, 1), (0, 1, 2, 0, 1), (2, 2, 1)], ids=lambda p: str(p)
)
def test_training_step_equals_the_literal_network(name, people):
    card = make_card(name, "small", frames=8, classes=7)
    x = make_clips(card, len(people), two_person_share=1).double()
    for clip, present in zip(x, people, strict=True):
        clip[..., present:] = 0
    ours, literal = (network.double().train() for network in network_pair(card))
    logits = [network(x) for network in (ours, literal)]
    # The literal MS-G3D graph is rounded to float32 at another step.
    close = {"rtol": 1e-4, "atol": 1e-5} if name == "msg3d" else {"rtol": 1e-8, "atol": 1e-9}
    torch.testing.assert_close(*logits, **close)
    for output in logits:
        torch.nn.functional.cross_entropy(output, torch.arange(len(x))).backward()
    torch.testing.assert_close(
        *({k: p.grad for k, p in n.named_parameters()} for n in (ours, literal)), **close
    )
    torch.testing.assert_close(
        *({k: b for k, b in n.named_buffers() if "running" in k} for n in (ours, literal)), **close
    )


@pytest.mark.parametrize("seed", range(12))
def test_shared_rows_serve_everyone_at_any_rounding(seed):
    present = torch.rand(9, 2, generator=torch.Generator().manual_seed(seed)) < 0.3
    identity = torch.where(present, torch.arange(10, 28).view(9, 2), torch.tensor([0, 1])).flatten()
    sharing = share_absent(present.float().view(9, 1, 1, 1, 2), multiple=1 + seed % 4)
    assert len(sharing.kept) % (1 + seed % 4) == 0
    assert torch.equal(identity[sharing.kept][sharing.source], identity)
    assert (
        sharing.source.bincount().tolist()
        == [1] * (len(sharing.kept) - len(sharing.counts)) + sharing.counts.tolist()
    )


@pytest.mark.parametrize("name", NETWORK_NAMES)
def test_mixed_precision_trains(name):
    card = make_card(name, "small", frames=8)
    network, x = randomised(build_network(card)), make_clips(card, 6)
    expected = network(x)
    with torch.autocast("cpu", torch.bfloat16):
        logits = network(x)
    logits.sum().backward()
    assert (logits - expected).abs().max() < 0.1 * expected.abs().max()
    assert network.data_bn.weight.grad.abs().sum() > 0


@pytest.mark.parametrize("name", NETWORK_NAMES)
def test_narrow_strided_blocks_train_on_several_threads(name):
    """These shapes crash PyTorch's own strided 1x1 convolution."""
    size = {"network": name, "channels": [12, 12, 24], "strides": [2, 1, 2]}
    card = make_card(name, frames=8, layout="coco-17", architecture=size)
    ours, literal = (network.train() for network in network_pair(card))
    torch.set_num_threads(2)
    for count in (5, 7, 8, 11):
        x = make_clips(card, count)
        for network in (ours, literal):
            network(x).square().mean().backward()
    torch.testing.assert_close(ours.fc.weight.grad, literal.fc.weight.grad, rtol=1e-3, atol=1e-4)


@pytest.mark.parametrize("stride", [1, 2])
def test_temporal_shift_reaches_far_and_trains_by_sign(stride):
    shift = TemporalShift(4, stride)
    shift.ypos.data = torch.tensor([-9.6, 0.0, 9.25, 40.0])
    ramp = torch.arange(1.0, 25)
    out = shift(ramp.view(1, 1, 24, 1).expand(1, 4, 24, 1))
    for channel, offset in enumerate(shift.ypos.tolist()):
        at = np.arange(0, 24, stride) + offset + 0.5 * (stride - 1)
        expected = np.interp(at, np.arange(-1, 25), [0, *ramp.tolist(), 0])
        np.testing.assert_allclose(out[0, channel, :, 0].detach(), expected, atol=1e-4)
    out[:, :, 12 // stride].sum().backward()
    assert shift.ypos.grad.tolist() == pytest.approx([0.01, 0.01, 0.01, 0.0001])


@pytest.mark.parametrize("name", NETWORK_NAMES)
def test_a_networks_facts_fit_its_layers_and_tell_it_from_the_others(name):
    facts, card = network_facts(name), make_card(name, "small", 8, form="hybrid")
    state, authors = build_network(card).state_dict(), facts.authors_checkpoints
    first_layers = {n: network_facts(n).authors_checkpoints.first_layer for n in NETWORK_NAMES}
    assert [other for other, key in first_layers.items() if key in state] == [name]
    assert state[authors.first_layer].shape[authors.input_axis] == 6 * authors.input_copies
    for recipe in facts.recipes:
        assert load_recipe(name, recipe).architecture.network == name


@pytest.mark.parametrize(
    ("name", "overrides", "cause"),
    [
        ("ctrgcn", {"channels": [6, 8, 8, 8]}, "multiples of 4"),
        ("msg3d", {"channels": [8, 12, 12]}, "multiples of 6"),
        ("shiftgcn", {"frames": 10}, "frames to be a multiple of 4"),
        ("../recipes", {}, "unknown network"),
    ],
)
def test_a_network_that_cannot_be_built_is_refused(name, overrides, cause):
    with pytest.raises(InputError, match=cause):
        load_recipe(name, "small", overrides)
