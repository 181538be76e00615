"""Commands that judge, list and remove stored studies."""

from typing import Annotated

from typer import Argument, Exit, Option, Typer

from streamcut.commands.options import AsJson, StudyName, WorkspaceDir
from streamcut.data.errors import InputError

app = Typer()
EXIT_CODES = {"met": 0, "not_met": 1, "inconclusive": 3}


@app.command()
def gate(
    name: StudyName,
    better: Annotated[
        bool, Option("--better", help="The candidate must also be shown better on every endpoint.")
    ] = False,
    as_json: AsJson = False,
    workspace: WorkspaceDir = None,
) -> None:
    """Exit 0 if the verdict is met, 1 if not met, 3 if inconclusive."""
    from streamcut.commands import printing
    from streamcut.commands.console import remark, say
    from streamcut.library.stored import load
    from streamcut.queries.direction import verdict_on_better
    from streamcut.queries.verdict import worst
    from streamcut.views.words import about_direction

    result = load(name, workspace)
    if (verdict := result.verdict) is None:
        raise InputError(f"{name} has no [protocol], so it has no verdict. Add one and run it.")
    printing.print_result(result, as_json)
    if better:
        estimates = result.comparison.estimates
        verdict = worst([verdict, verdict_on_better(estimates)])
        (remark if as_json else say)(about_direction.gate(estimates))
    raise Exit(EXIT_CODES[verdict])


@app.command("list")
def list_studies(as_json: AsJson = False, workspace: WorkspaceDir = None) -> None:
    """List the workspace's studies."""
    from streamcut.commands.console import say, say_json, say_table
    from streamcut.data.store.workspace import Workspace
    from streamcut.queries import catalogue
    from streamcut.views.tables import inventory

    store = Workspace.locate(workspace)
    studies = catalogue.list_studies(store)
    if as_json:
        say_json(
            [{"study": name, "version": versions[0].version} for name, versions in studies.items()]
        )
    elif studies:
        say_table(inventory.studies(studies).as_text())
    else:
        say(f"{store.root} holds no study. Try: streamcut demo")


@app.command()
def remove(
    name: Annotated[str | None, Argument(metavar="[NAME]", help="A study.")] = None,
    unused: Annotated[
        bool,
        Option("--unused", help="Delete unfinished training, and all else that no study uses."),
    ] = False,
    workspace: WorkspaceDir = None,
) -> None:
    """Delete a study, and all that no other study uses."""
    from streamcut.data.store.workspace import Workspace
    from streamcut.library import stored
    from streamcut.library.voice import ALOUD

    if not (name or unused):
        raise InputError("name the study to remove, or pass --unused.")
    stored.remove(Workspace.locate(workspace), name, unused=unused, voice=ALOUD)
