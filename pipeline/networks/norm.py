"""Batch normalisation of several layers at once, in which a row may stand for several people."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from streamcut.pipeline.networks.sharing import Sharing

Norm = nn.BatchNorm1d | nn.BatchNorm2d
EPS = 1e-5
MOMENTUM = 0.1
_HAVE_MOMENTS_KERNEL = ("cpu", "cuda")


def joined(modules: Sequence[nn.Module], name: str) -> Tensor:
    """One tensor of several layers, end to end, so that they can run as a single layer."""
    tensors: list[Tensor] = [getattr(module, name) for module in modules]
    return tensors[0] if len(tensors) == 1 else torch.cat(tensors)


def folded(norms: Sequence[Norm]) -> tuple[Tensor, Tensor]:
    """The scale and shift that the layers apply in evaluation."""
    scale = joined(norms, "weight") / torch.sqrt(joined(norms, "running_var") + EPS)
    return scale, joined(norms, "bias") - joined(norms, "running_mean") * scale


def normalise(x: Tensor, norms: Sequence[Norm], sharing: Sharing | None) -> Tensor:
    """Apply layers that cover consecutive channels of `x`, as one."""
    mean, variance = joined(norms, "running_mean"), joined(norms, "running_var")
    weight, bias = joined(norms, "weight"), joined(norms, "bias")
    training = norms[0].training
    y: Tensor
    if sharing:
        y = _WeightedNorm.apply(x, weight, bias, mean, variance, sharing)  # type: ignore[no-untyped-call]
    else:
        y = functional.batch_norm(x, mean, variance, weight, bias, training, MOMENTUM, EPS)
    if training and len(norms) > 1:
        sizes = [norm.num_features for norm in norms]
        buffers = [getattr(n, name) for name in ("running_mean", "running_var") for n in norms]
        torch._foreach_copy_(buffers, [*mean.split(sizes), *variance.split(sizes)])
    return y


def _moments(x: Tensor, weight: Tensor) -> tuple[Tensor, Tensor]:
    """Each channel's mean and variance, in the weight's type even under mixed precision."""
    if x.device.type not in _HAVE_MOMENTS_KERNEL:
        variance, mean = torch.var_mean(x.to(weight.dtype), dim=(0, 2, 3), correction=0)
        return mean, variance
    buffers = weight.new_zeros(2, len(weight))  # the kernel accumulates in their type
    return torch.batch_norm_update_stats(x, buffers[0], buffers[1], 0.0)


class _WeightedNorm(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any,
        x: Tensor,
        weight: Tensor,
        bias: Tensor,
        running_mean: Tensor,
        running_variance: Tensor,
        sharing: Sharing,
    ) -> Tensor:
        # The moments of the kept rows, and those of each shared row for its further copies, pool.
        mean, variance = _moments(x, weight)
        shared = x[-len(sharing.counts) :].to(weight.dtype)
        shared_mean = shared.mean(dim=(2, 3), keepdim=True)
        shared_variance = (shared - shared_mean).square_().mean(dim=(2, 3))
        means = torch.cat([mean[None], shared_mean.flatten(1)])
        shares = sharing.shares.to(weight.dtype)[:, None]
        mean = (shares * means).sum(dim=0)
        variances = torch.cat([variance[None], shared_variance]) + (means - mean).square_()
        variance = (shares * variances).sum(dim=0)
        total = len(sharing.source) * x[0, 0].numel()
        running_mean.lerp_(mean, MOMENTUM)
        running_variance.lerp_(variance * (total / (total - 1)), MOMENTUM)
        ctx.save_for_backward(x, weight, mean, variance)
        ctx.counts, ctx.total = sharing.counts, total
        return functional.batch_norm(x, mean, variance, weight, bias, False, 0.0, EPS)

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        x, weight, mean, variance = ctx.saved_tensors
        inverse_sd = torch.rsqrt(variance + EPS)
        _, grad_weight, grad_bias = torch.ops.aten.native_batch_norm_backward(
            grad, x, weight, None, None, mean, inverse_sd, True, EPS, [False, True, True]
        )
        # What flows back through the statistics is affine in x, and reaches every copy.
        gain = weight * inverse_sd
        pull = gain / -ctx.total
        grad_x = functional.batch_norm(
            x, mean, variance, pull * grad_weight, pull * grad_bias, False, 0.0, EPS
        )
        grad_x[-len(ctx.counts) :].mul_(ctx.counts.view(-1, 1, 1, 1))
        grad_x.addcmul_(grad, gain.to(x.dtype).view(-1, 1, 1))
        return grad_x, grad_weight, grad_bias, None, None, None
