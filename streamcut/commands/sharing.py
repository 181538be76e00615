"""Commands that show a study to other people."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from streamcut.commands.options import AsJson, Out, Port, StudyName, WorkspaceDir

app = Typer()
Anonymous = Annotated[
    bool, Option("--anonymous", help="Leave out host names, user names, paths and notes.")
]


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
    browse: Annotated[bool, Option("--open", help="Also open it in a browser.")] = False,
    workspace: WorkspaceDir = None,
) -> None:
    """Serve the dashboard."""
    from streamcut.commands import server
    from streamcut.data.store.workspace import Workspace

    server.serve(
        Workspace.locate(workspace), host, port, read_only, allow_host or [], browse=browse
    )


@app.command()
def report(
    name: StudyName,
    out: Out,
    tables: Annotated[
        Path | None, Option(metavar="DIR", help="Also write each table as CSV and LaTeX.")
    ] = None,
    anonymous: Anonymous = False,
    workspace: WorkspaceDir = None,
) -> None:
    """Write a study as one self-contained HTML page."""
    from streamcut.commands.console import say
    from streamcut.library.stored import load

    load(name, workspace).report(out, tables=tables, anonymous=anonymous)
    say(f"Wrote {out}.")


@app.command()
def bundle(
    name: StudyName, out: Out, anonymous: Anonymous = False, workspace: WorkspaceDir = None
) -> None:
    """Write a study's evidence to one file, without clips."""
    from streamcut.commands.console import say
    from streamcut.library.stored import load

    seal = load(name, workspace).bundle(out, anonymous=anonymous)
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
    from streamcut.data.store.workspace import Workspace
    from streamcut.library import bundles
    from streamcut.library.voice import ALOUD

    store = Workspace.locate(workspace)
    result, as_written = bundles.open_bundle(file, store, seal=seal, name=name, voice=ALOUD)
    printing.print_result(result, as_json, as_written)
