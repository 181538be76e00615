"""The networks of one training job, and their loss on a batch."""

from collections.abc import Mapping, Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from streamcut.pipeline.inputs.forms import TakeForm
from streamcut.pipeline.networks import build_network
from streamcut.pipeline.networks.base import Network
from streamcut.pipeline.networks.sharing import Sharing
from streamcut.pipeline.planning.tasks import TrainingJob
from streamcut.pipeline.training.acfl import Mimicry, true_class_on_top

Metrics = dict[str, Tensor]


class Learner(nn.Module):
    """Plain training has one target and no sources. On-line, the targets are the sources."""

    def __init__(self, job: TrainingJob, frozen: Sequence[Network]) -> None:
        super().__init__()
        self.acfl = job.acfl
        self.networks: list[Network] = []
        for target in job.targets:
            torch.manual_seed(target.seed)
            self.networks.append(build_network(target.card))
        self.targets = nn.ModuleList(self.networks)
        self.frozen = [network.eval().requires_grad_(False) for network in frozen]
        self.forms = nn.ModuleList(TakeForm(n.card) for n in (*self.networks, *self.frozen))
        self.mimicry = nn.ModuleList()
        if self.acfl:
            forms: list[str] = [network.card.form for network in self.networks]
            self.online = [] if self.frozen else [forms.index(form) for form in self.acfl.sources]
            widths = [n.width for n in self.frozen or [self.networks[i] for i in self.online]]
            self.mimicry.extend(Mimicry(n.width, widths, self.acfl) for n in self.networks)

    def forward(
        self, clips: Sequence[Tensor], labels: Tensor, swaps: Tensor, sharing: Sharing | None = None
    ) -> tuple[Tensor, list[Metrics]]:
        """`clips` has one batch for the targets, then one for each frozen source.

        `swaps` says, for each on-line source, whether it shows the true class on top.
        """
        inputs = [clips[0]] * len(self.networks) + list(clips[1:])
        features, logits, accuracy = [], [], []
        for network, form, x in zip(
            (*self.networks, *self.frozen), self.forms, inputs, strict=True
        ):
            features.append(network.features(form(x), sharing if network.training else None))
            logits.append(network.fc(features[-1]).float())
            accuracy.append((logits[-1].argmax(dim=1) == labels).float().mean())
        count = len(self.networks)
        losses = [functional.cross_entropy(z, labels) for z in logits[:count]]
        metrics = [{"loss": losses[i].detach(), "accuracy": accuracy[i]} for i in range(count)]
        if self.acfl:
            sources = self.online or range(count, len(logits))
            taught = [logits[i].detach() for i in sources]
            if self.online:
                taught = [
                    torch.where(swap, true_class_on_top(z, labels), z)
                    for z, swap in zip(taught, swaps, strict=True)
                ]
            teachers = (
                [features[i] for i in sources],
                torch.stack(taught, dim=1),
                torch.stack([accuracy[i] for i in sources]),
            )
            for i, mimicry in enumerate(self.mimicry):
                loss, attention, gate = mimicry(features[i], logits[i], *teachers)
                losses.append(loss * accuracy[i] if self.online else loss)
                metrics[i] |= {
                    "mimic loss": loss.detach(),
                    "gate": gate,
                    "weight sum": attention.sum(),
                }
                metrics[i] |= {
                    f"weight of {s}": w for s, w in zip(self.acfl.sources, attention, strict=True)
                }
        return torch.stack(losses).sum(), metrics

    def by_decay(self, decay: float, scale: Mapping[str, float]) -> dict[float, list[nn.Parameter]]:
        groups: dict[float, list[nn.Parameter]] = {}
        for name, parameter in self.named_parameters():
            if parameter.requires_grad:
                factor = scale.get(name.rpartition(".")[2], 1.0)
                groups.setdefault(decay * factor, []).append(parameter)
        return groups
