"""Scores clips in batches, and leaves the logits in a file for the database's one writer."""

import json
from collections.abc import Callable

import numpy as np
import torch

from streamcut.data.clips.store import ClipStore
from streamcut.data.errors import InputError
from streamcut.data.files import file_digest, staged
from streamcut.data.protocol import EngineName
from streamcut.data.store.workspace import Workspace
from streamcut.data.systems import convert
from streamcut.pipeline.execution.torchrun import TorchrunGroup
from streamcut.pipeline.hardware import devices
from streamcut.pipeline.inference.streams import Batch, LiveStream
from streamcut.pipeline.inputs.batches import ScoringBatches, batch_size, load
from streamcut.pipeline.models.stored import load_model
from streamcut.pipeline.planning.tasks import ScoringJob


def score(
    job: ScoringJob,
    workspace: Workspace,
    device: torch.device,
    engine_name: EngineName,
    torchrun: TorchrunGroup,
    progress: Callable[[float, str], None],
) -> None:
    model, history = load_model(workspace.checkpoint(job.checkpoint))
    device = torch.device("cpu") if job.card.cpu_only else device
    engine = model.engine(engine_name, device, job.precision, workspace.engines)
    streams = {job.run: LiveStream(engine, job.card, device)}
    batches = ScoringBatches(ClipStore(job.clips), job.ids, job.card, batch_size(job.card, device))
    assigned = range(torchrun.rank, len(batches.batches), torchrun.size)
    outputs, reads = [], 0
    for clips, read in load(batches, assigned, device):
        outputs += Batch.of_prepared(clips, device).logits(streams)
        reads += read
        progress(len(outputs) / len(assigned), "scoring")
    shares = torchrun.gather(([output.cpu().numpy() for output in outputs], reads))
    if not torchrun.leads:
        return
    logits = np.concatenate(
        [shares[i % torchrun.size][0][i // torchrun.size] for i in range(len(batches.batches))]
    )
    if len(bad := np.flatnonzero(~np.isfinite(logits).all(axis=1))):
        raise InputError(f"the scores of {job.ids[bad[0]]} are not finite. Check its coordinates.")
    provenance = history["provenance"] | {
        "checkpoint_sha256": file_digest(workspace.checkpoint(job.checkpoint)),
        "test_data": job.data_digest,
        "mean_reads": sum(read for _, read in shares) / len(job.ids),
        "engine": engine.name,
        "precision": job.precision,
        "scored_on": devices.device_name(device),
        "versions": devices.versions(),
    }
    details = json.dumps({"provenance": provenance, "curves": history.get("curves", [])})
    with staged(workspace.work / f"{job.run}.npz") as partial:
        np.savez(partial, logits=convert(logits, "logits", job.card.space), details=details)
