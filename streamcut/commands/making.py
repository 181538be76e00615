"""Commands that make a study."""

import re
import sys
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, Option, Typer

from streamcut.commands.options import (
    AsJson,
    Device,
    Engine,
    IdColumn,
    LabelBase,
    LabelColumn,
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
    """Train four streams on simulated clips, then open the dashboard."""
    run("demo", device=device, workspace=workspace)
    if serve:
        from streamcut.commands import server
        from streamcut.data.store.workspace import Workspace

        server.serve(Workspace.locate(workspace), "127.0.0.1", port, None, [], browse=True)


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
    from streamcut.pipeline.execution.executors import Placement, follow
    from streamcut.pipeline.execution.torchrun import TorchrunGroup
    from streamcut.pipeline.planning.tasks import Resources

    if not submitit:
        refuse_without("--submitit", slurm=slurm)
    if not download:
        refuse_without("--download", url=url)
    store, team = Workspace.locate(workspace), TorchrunGroup.from_environment()
    source = find_source(study).changed(parse_settings(settings or [], "--set"))
    device = team.join(device) if team.size > 1 else device
    resources = Resources(device, team.threads, engine)
    placement = Placement(
        resources, workers, submitit, parse_settings(slurm or [], "--slurm"), team
    )
    if not team.leads:
        follow(store, placement)
        return
    dataset = source.file.dataset
    if dataset is None:
        refuse_without("a study that has a [dataset]", data=data)
    elif dataset.format == "utd-mhad" and not (dataset.paths or data or download):
        raise InputError("this study needs UTD-MHAD. Pass --download, or --data with your copy.")
    if download:
        from streamcut.data.clips.download import download_utd_mhad

        if dataset is None or dataset.format != "utd-mhad":
            raise InputError("--download fetches UTD-MHAD only. Pass other clips with --data.")
        data = [download_utd_mhad(store.root / "downloads" / "utd-mhad.zip", url)]
    if data:
        source = source.changed({"dataset": {"path": [str(path.resolve()) for path in data]}})
    if dry_run and source.file.scores:
        raise InputError("a study over saved scores has no jobs to list. Leave out --dry-run.")
    if source.file.scores:
        evidence = running.import_scores(source, store)
    elif dry_run:
        printing.print_plan(source, store, device, as_json)
    else:
        evidence = running.train_and_score(source, store, placement)
    team.dismiss()
    if not dry_run:
        running.take_planned_timings(evidence, device)
        printing.print_result(evidence, as_json)


@app.command()
def compare(
    files: Annotated[list[str], Argument(metavar="FILE...", help="Score files, or NAME=FILE.")],
    drop: Annotated[list[str], Option(metavar="STREAM", help="The stream to leave out.")],
    labels: Annotated[Path | None, Option(help="Labels and groups.")] = None,
    weights: Annotated[list[str] | None, Option(help="One for each file, in order.")] = None,
    cluster: Annotated[
        str | None, Option(metavar="COLUMN", help="The group to resample, or none.")
    ] = None,
    margin: Annotated[float | None, Option(metavar="PP", help="The loss that you accept.")] = None,
    group: Annotated[
        list[str] | None, Option(metavar="NAME=REGEX", help="Take a group from the sample ids.")
    ] = None,
    class_names: Annotated[Path | None, Option(help="A list or table of names.")] = None,
    label_base: LabelBase = None,
    id_column: IdColumn = None,
    label_column: LabelColumn = None,
    score_columns: Annotated[
        str | None,
        Option(metavar="COLUMNS", help="Headings, as in walk,run or 'logit_*', or numbers: 2-9."),
    ] = None,
    split: Annotated[str | None, Option(help="The split of a pyskl annotation file.")] = None,
    space: Annotated[Literal["logits", "probabilities"] | None, Option(help="To fuse in.")] = None,
    allow_chance: Annotated[
        list[str] | None, Option(metavar="STREAM", help="Accept a stream at chance level.")
    ] = None,
    name: Annotated[str | None, Option(help="The study's name.")] = None,
    as_json: AsJson = False,
    workspace: WorkspaceDir = None,
) -> None:
    """Judge dropping a stream, from saved score files."""
    import tomli_w

    from streamcut.commands import printing
    from streamcut.commands.console import remark
    from streamcut.data.imports.compose import Removal, as_name, named_files
    from streamcut.data.store.workspace import Workspace
    from streamcut.data.study_file import parse_study
    from streamcut.library import running
    from streamcut.library.study_source import StudySource
    from streamcut.views.words import about_study

    drop = [stream.strip() for listed in drop for stream in listed.split(",")]
    store, named = Workspace.locate(workspace), named_files(files)
    try:
        numbers = [float(w) for text in weights or () for w in re.findall(r"[^\s,]+", text)]
    except ValueError:
        raise InputError("--weights takes numbers, as in --weights 0.6,0.4.") from None
    samples: dict[str, Any] = {
        "labels": labels and str(labels.resolve()),
        "label_base": label_base,
        "split": split,
        "id_column": id_column,
        "label_column": label_column,
        "score_columns": score_columns,
        "class_names": class_names and str(class_names.resolve()),
        "groups": dict(entry.partition("=")[::2] for entry in group or ()),
    }
    name = name or as_name(f"{next(iter(named.values())).parent.name}-without-{'-'.join(drop)}")
    removal = Removal(
        named, drop, name, samples, numbers or None, cluster, margin, space, allow_chance or ()
    )
    text = tomli_w.dumps(removal.study_table())
    source = StudySource(store.studies / name / "study.toml", text, parse_study(text))
    evidence = running.import_scores(source, store, composed=True)
    remark("\n".join([*about_study.choices(evidence.study), f"The study file is {source.path}."]))
    printing.print_result(evidence, as_json)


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
    from streamcut.library import running
    from streamcut.pipeline.execution.jobs import load_job

    store = Workspace.locate(workspace)
    stored = load_job(store, sys.stdin.read())
    (running.take_timing if stored.kind == "timing" else running.take_upload)(store, stored)
