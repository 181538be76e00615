"""ACFL's loss against a literal loop, and ACFL as a study trains it."""

import math
from pathlib import Path

import pytest
import torch
from safetensors.torch import load_file

from streamcut.data.recipes import load_recipe
from streamcut.data.study_file.training import Acfl
from streamcut.pipeline.networks import build_network
from streamcut.pipeline.planning.tasks import NetworkToTrain, TrainingJob
from streamcut.pipeline.training.acfl import Mimicry, true_class_on_top
from streamcut.pipeline.training.learner import Learner
from tests.conftest import edited, query
from tests.support.networks import make_card, make_clips, randomised

FORMS = ("joint", "bone", "hybrid")


def literal_losses(module, f, z, source_f, source_z, beta):
    features, logits, size = [], [], f.shape[1] // 4
    for n in range(len(f)):
        q, keys = module.query(f[n]), [module.key(source[n]) for source in source_f]
        heads = [slice(h * size, (h + 1) * size) for h in range(4)]
        a = (
            sum(
                torch.stack([q[h] @ k[h] / math.sqrt(size) for k in keys]).softmax(0) for h in heads
            )
            / 4
        )
        w = [a[i] * beta[i] for i in range(len(keys))]
        g = sum(
            w[i] * torch.sigmoid(module.gate(source[n] - f[n])) for i, source in enumerate(source_f)
        )
        features.append(
            (g * (f[n] - sum(w[i] * source[n] for i, source in enumerate(source_f)))) ** 2
        )
        logits.append((z[n] - sum(w[i] * source[n] for i, source in enumerate(source_z))) ** 2)
    return {
        "features": 0.5 * torch.stack(features).mean(),
        "logits": 0.5 * torch.stack(logits).mean(),
    }


@pytest.mark.parametrize("mimic", [("features", "logits"), ("features",), ("logits",)])
def test_loss_and_gradients_equal_the_literal_loop(mimic):
    torch.manual_seed(0)
    module = Mimicry(16, [16] * 3, Acfl(mimic=mimic))
    f, z, source_f, source_z = (
        torch.randn(*s, requires_grad=True) for s in ((5, 16), (5, 7), (3, 5, 16), (3, 5, 7))
    )
    beta = torch.tensor([0.9, 0.5, 0.7])
    actual = module(f, z, list(source_f), source_z.transpose(0, 1), beta)[0]
    expected = sum(literal_losses(module, f, z, source_f, source_z, beta)[kind] for kind in mimic)
    torch.testing.assert_close(actual, expected)
    reached = [f, module.query.weight, module.key.weight]
    torch.testing.assert_close(
        *(torch.autograd.grad(loss, reached, retain_graph=True) for loss in (actual, expected))
    )
    assert torch.autograd.grad(actual, [source_f, source_z], allow_unused=True) == (None, None)


def test_logit_swap():
    swapped = true_class_on_top(torch.tensor([[1.0, 5, 2], [9, 0, 1]]), torch.tensor([2, 0]))
    assert swapped.tolist() == [[1, 2, 5], [9, 0, 1]]


def learner_of(forms, acfl, frozen=()):
    targets = tuple(
        NetworkToTrain(form, make_card("ctrgcn", "small", 8, form=form, classes=3), 1)
        for form in forms
    )
    return Learner(
        TrainingJob(
            targets=targets,
            recipe=load_recipe("ctrgcn", "small"),
            clips=Path(),
            ids=[],
            data_digest="",
            acfl=acfl,
        ),
        frozen,
    )


def test_online_loss_weights_each_target_by_its_own_accuracy():
    learner, labels = learner_of(FORMS, Acfl(mode="online")).eval(), torch.arange(9) % 3
    x = make_clips(learner.networks[0].card, 9)
    f = [
        network.features(form(x))
        for network, form in zip(learner.networks, learner.forms, strict=True)
    ]
    z = [network.fc(features) for network, features in zip(learner.networks, f, strict=True)]
    beta = [(logits.argmax(1) == labels).float().mean() for logits in z]
    taught = [true_class_on_top(z[0], labels), z[1], z[2]]
    expected = sum(
        torch.nn.functional.cross_entropy(z[i], labels)
        + beta[i] * sum(literal_losses(m, f[i], z[i], f, taught, beta).values())
        for i, m in enumerate(learner.mimicry)
    )
    torch.testing.assert_close(
        learner([x], labels, torch.tensor([True, False, False]))[0], expected
    )


def test_a_frozen_source_of_another_network_is_left_untouched():
    source = randomised(build_network(make_card("msg3d", "small", 8, classes=3)))
    before = {key: value.clone() for key, value in source.state_dict().items()}
    learner, x = (
        learner_of(["bone"], Acfl(sources=("other",)), [source]).train(),
        make_clips(source.card, 6),
    )
    learner([x, x], torch.arange(6) % 3, torch.tensor([False]))[0].backward()
    torch.testing.assert_close(source.state_dict(), before)
    assert all(parameter.grad is None for parameter in source.parameters())
    assert learner.mimicry[0].gate.weight.grad.any()


def test_a_study_with_variants_reuses_its_sources(cli, trained, workspace):
    variants = """variants = {
        offline = { streams = ["bone"], acfl = { sources = ["joint", "shift.joint"] } },
        online = { acfl = { mode = "online", sources = ["joint", "bone"] } },
        shift = { network = "shiftgcn", streams = ["joint"], frames = 12 } }""".replace("\n", "")
    finished = cli(
        "run",
        trained[0],
        "--set",
        variants,
        "--set",
        "systems.mixed = { offline.bone = 1, online.joint = 1 }",
        "--workers",
        1,
        "--json",
    )
    done = [line.partition(":")[0] for line in finished.err.splitlines() if line.endswith("done")]
    assert sorted(done) == ["offline.bone", "online.joint+bone", "shift.joint"]
    assert finished.json["systems"]["mixed"]["streams"] == ["offline.bone", "online.joint"]
    weights = dict(
        query(
            workspace,
            "select stream, weights from study_runs join runs using (run) where version = 2",
        )
    )
    plain, taught = (
        load_file(workspace / f"weights/{weights[s]}.safetensors") for s in ("bone", "offline.bone")
    )
    assert {k: v.shape for k, v in plain.items()} == {k: v.shape for k, v in taught.items()}
    assert not torch.equal(plain["fc.weight"], taught["fc.weight"])
    logged = query(
        workspace, f"select distinct metric from curves where weights = '{weights['offline.bone']}'"
    )
    assert {"gate", "weight of joint", "weight of shift.joint", "mimic loss"} <= {
        name for (name,) in logged
    }


def test_a_stream_cannot_be_its_own_frozen_source(refused, clips):
    assert "its own ACFL source" in refused(
        "run", edited(clips, "seed = 7", 'acfl = { sources = ["joint"] }')
    )
