"""Commands that run a study file."""

import sys
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option, Typer

from streamcut.commands.options import (
    AsJson,
    Device,
    Engine,
    Port,
    WorkspaceDir,
    refuse_without,
)
from streamcut.data.errors import InputError, unknown

app = Typer()


@app.command()
def demo(
    serve: Annotated[bool, Option(help="Open the dashboard afterwards.")] = True,
    port: Port = 8501,
    device: Device = "auto",
    workspace: WorkspaceDir = None,
) -> None:
    """Train four streams on simulated clips, search them, then open the dashboard."""
    from streamcut.commands import printing
    from streamcut.data.store.workspace import Workspace
    from streamcut.library.demo import run_demo
    from streamcut.library.voice import ALOUD

    store = Workspace.locate(workspace)
    for result in run_demo(store, device, ALOUD):
        printing.print_result(result, as_json=False)
    if serve:
        from streamcut.commands import server

        server.serve(store, "127.0.0.1", port, None, [], browse=True)


@app.command()
def run(
    study: Annotated[str, Argument(help="A study file, or a bundled study's name.")],
    data: Annotated[list[Path] | None, Option(help="The clips, in place of dataset.path.")] = None,
    download: Annotated[
        bool, Option("--download", help="Fetch UTD-MHAD from its provider.")
    ] = False,
    url: Annotated[str | None, Option(help="Another address for --download.")] = None,
    settings: Annotated[
        list[str] | None, Option("--set", metavar="KEY=VALUE", help="Change a key of the study.")
    ] = None,
    dry_run: Annotated[bool, Option("--dry-run", help="List the jobs and their time.")] = False,
    device: Device = "auto",
    engine: Engine = "fast",
    workers: Annotated[int | None, Option(min=1, help="Local jobs at a time.")] = None,
    submitit: Annotated[Literal["slurm", "local"] | None, Option(help="Submit each job.")] = None,
    slurm: Annotated[
        list[str] | None, Option(metavar="KEY=VALUE", help="A submitit parameter.")
    ] = None,
    as_json: AsJson = False,
    workspace: WorkspaceDir = None,
) -> None:
    """Read, train, score and analyse whatever a study still lacks."""
    from streamcut.commands import printing
    from streamcut.data.store.workspace import Workspace
    from streamcut.library import running
    from streamcut.library.study_source import find_source, parse_settings
    from streamcut.library.voice import ALOUD
    from streamcut.pipeline.execution.executors import Placement, follow
    from streamcut.pipeline.execution.torchrun import TorchrunGroup
    from streamcut.pipeline.planning.tasks import Resources

    if not submitit:
        refuse_without("--submitit", slurm=slurm)
    if not download:
        refuse_without("--download", url=url)
    store, torchrun = Workspace.locate(workspace), TorchrunGroup.from_environment()
    source = find_source(study).changed(parse_settings(settings or [], "--set"))
    device = torchrun.join(device) if torchrun.size > 1 else device
    resources = Resources(device, torchrun.threads, engine)
    placement = Placement(
        resources=resources,
        workers=workers,
        submitit=submitit,
        slurm=parse_settings(slurm or [], "--slurm"),
        torchrun=torchrun,
    )
    if not torchrun.leads:
        follow(store, placement)
        return
    source = running.with_clips(source, store, data or (), download=download, url=url)
    if dry_run:
        printing.print_plan(running.dry_run(source, store, device, ALOUD), as_json)
        torchrun.dismiss()
    else:
        printing.print_result(running.run_source(source, store, placement, ALOUD), as_json)


@app.command()
def example(name: Annotated[str | None, Argument(help="Leave it out for a list.")] = None) -> None:
    """Print a bundled study file, to start your own from."""
    from streamcut.data.study_file import bundled_studies, parse_study, read_study_text

    texts = {key: read_study_text(path) for key, path in bundled_studies().items()}
    if name is None:
        print("\n".join(f"{key:20}{parse_study(text).description}" for key, text in texts.items()))
    elif name in texts:
        sys.stdout.write(texts[name])
    else:
        raise InputError(unknown("example", name, texts))


@app.command(hidden=True)
def job(workspace: WorkspaceDir = None) -> None:
    """Do the job that the dashboard names on standard input."""
    from streamcut.data.store.workspace import Workspace
    from streamcut.library.timing import do_timing_job
    from streamcut.library.upload_job import take_upload
    from streamcut.library.voice import SILENT
    from streamcut.pipeline.execution.jobs import load_job

    store = Workspace.locate(workspace)
    stored = load_job(store, sys.stdin.read())
    if stored.kind == "timing":
        do_timing_job(store, stored, SILENT)
    else:
        take_upload(store, stored)
