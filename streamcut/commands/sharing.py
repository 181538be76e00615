"""Commands that show a study to other people."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from streamcut.commands.options import AsJson, Out, Port, StudyName, WorkspaceDir

app = Typer()


@app.command()
def serve(
    port: Port = 8501,
    host: Annotated[str, Option(help="The address to listen on.")] = "127.0.0.1",
    read_only: Annotated[
        bool | None,
        Option("--read-only/--allow-jobs", help="Default: read-only on any address but loopback."),
    ] = None,
    allow_host: Annotated[
        list[str] | None, Option(metavar="NAME", help="A further name that browsers may use.")
    ] = None,
    workspace: WorkspaceDir = None,
) -> None:
    """Serve the dashboard."""
    from streamcut.commands import server
    from streamcut.data.store.workspace import Workspace

    server.serve(Workspace.locate(workspace), host, port, read_only, allow_host or [])


@app.command()
def report(
    name: StudyName,
    out: Out,
    tables: Annotated[
        Path | None, Option(metavar="DIR", help="Also write each table as CSV and LaTeX.")
    ] = None,
    workspace: WorkspaceDir = None,
) -> None:
    """Write a study as one self-contained HTML page."""
    from streamcut.commands.console import say
    from streamcut.data.files import require_replaceable, write_whole
    from streamcut.library.opening import open_study
    from streamcut.queries.evidence import Comparison
    from streamcut.views.report import build_report

    entry, evidence = open_study(name, workspace)
    built = build_report(entry, Comparison.frozen(evidence))
    require_replaceable(out)
    if tables:
        for table in built.tables:
            write_whole(tables / f"{table.name}.csv", table.as_csv())
            write_whole(tables / f"{table.name}.tex", table.as_latex())
    write_whole(out, built.html())
    say(f"Wrote {out}.")


@app.command()
def bundle(name: StudyName, out: Out, workspace: WorkspaceDir = None) -> None:
    """Write a study's evidence to one file, without clips."""
    from streamcut.commands.console import say
    from streamcut.data.files import staged
    from streamcut.data.store.bundle import write_bundle
    from streamcut.library.opening import open_study
    from streamcut.queries.bundling import gather_bundle

    gathered = gather_bundle(*open_study(name, workspace))
    with staged(out) as partial:
        seal = write_bundle(gathered, partial)
    say(f"Wrote {out}. Its seal is {seal}")


@app.command("open")
def open_bundle(
    file: Annotated[Path, Argument(help="A bundle.")],
    seal: Annotated[str | None, Option(help="The seal that its author published.")] = None,
    name: Annotated[str | None, Option(help="Store it under another name.")] = None,
    as_json: AsJson = False,
    workspace: WorkspaceDir = None,
) -> None:
    """Check a bundle, store it, and recompute its result."""
    from streamcut.commands import printing
    from streamcut.commands.console import remark
    from streamcut.data.store.bundle import read_bundle, take_in_bundle
    from streamcut.data.store.workspace import Workspace
    from streamcut.queries.catalogue import list_studies
    from streamcut.queries.evidence import Evidence
    from streamcut.queries.judgements import differing_judgement

    store, (opened, found) = Workspace.locate(workspace), read_bundle(file, seal)
    opened = opened.renamed(name) if name else opened
    study = opened.contents.study
    stored = list_studies(store).get(study.name)
    take_in_bundle(store, opened)
    remark(f"The bundle is intact. Its seal is {found}")
    if stored and stored[0].key != study.key:
        remark(f"It is a new version of this workspace's {study.name}. --name keeps them apart.")
    evidence = Evidence(store, study, opened.contents.samples, opened.scores)
    printing.print_result(evidence, as_json, differing_judgement(opened.contents, evidence))
