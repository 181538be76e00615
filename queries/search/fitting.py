"""Fits fusion weights to labelled validation samples."""

from collections.abc import Mapping

import numpy as np

from streamcut.data.fusion import Spaces
from streamcut.data.systems import (
    SMALLEST_PROBABILITY,
    Integers,
    Scores,
    System,
    convert,
    fusion_space,
    softmax,
)
from streamcut.queries.counts import Floats

_KEPT_OF_STATED = 0.25  # steadies a fit on few samples, and leaves no stream without a say
_ITERATIONS = 40


def with_fitted_weights(
    system: System, scores: Mapping[str, Scores], spaces: Spaces, labels: Integers
) -> System:
    """Towards the weights under which the labels are likeliest, with the same total."""
    from scipy.optimize import minimize

    space, streams = fusion_space(system, spaces), system.fused_streams
    terms = [convert(scores[name], spaces[name], space) for name in streams]
    stated = np.array([system.weights[name] for name in streams])
    true = np.array([term[np.arange(len(labels)), labels] for term in terms], np.float64)

    def loss_of_logits(weights: Floats) -> tuple[float, Floats]:
        fused = softmax(
            np.asarray(sum(t * np.float32(w) for t, w in zip(terms, weights, strict=True)))
        )
        likelihoods = np.maximum(fused[np.arange(len(labels)), labels], SMALLEST_PROBABILITY)
        expected = np.array([np.einsum("nc,nc->n", fused, term) for term in terms])
        return -float(np.log(likelihoods, dtype=np.float64).mean()), (expected - true).mean(axis=1)

    def loss_of_probabilities(weights: Floats) -> tuple[float, Floats]:
        likelihoods = weights @ true + 1e-6
        return weights.sum() - np.log(likelihoods).mean(), 1 - (true / likelihoods).mean(axis=1)

    fitted = minimize(
        loss_of_logits if space == "logits" else loss_of_probabilities,
        stated / stated.sum(),
        jac=True,
        bounds=[(1e-9, None)] * len(streams),
        options={"maxiter": _ITERATIONS},
    ).x
    mixed = _KEPT_OF_STATED * stated + (1 - _KEPT_OF_STATED) * stated.sum() * fitted / fitted.sum()
    rounded = (float(f"{weight:.2g}") for weight in mixed)
    return system.replace(weights=dict(zip(streams, rounded, strict=True)))
