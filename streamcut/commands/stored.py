"""Commands that judge, list and remove stored studies."""

from typing import Annotated

from typer import Argument, Exit, Option, Typer

from streamcut.commands.options import AsJson, StudyName, WorkspaceDir
from streamcut.data.errors import InputError

app = Typer()
EXIT_CODES = {"met": 0, "not_met": 1, "inconclusive": 3}


@app.command()
def gate(name: StudyName, as_json: AsJson = False, workspace: WorkspaceDir = None) -> None:
    """Exit 0 if the verdict is met, 1 if not met, 3 if inconclusive."""
    from streamcut.commands import printing
    from streamcut.library.opening import open_study
    from streamcut.queries.evidence import Comparison
    from streamcut.queries.result import overall_verdict

    _, evidence = open_study(name, workspace)
    if evidence.study.protocol is None:
        raise InputError(f"{name} has no [protocol], so it has no verdict. Add one and run it.")
    printing.print_result(evidence, as_json)
    raise Exit(EXIT_CODES[overall_verdict(Comparison.frozen(evidence))])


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
        say_json([{"study": name, "version": own[0].version} for name, own in studies.items()])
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
    from streamcut.commands.console import remark
    from streamcut.data.store.removal import remove_study, remove_unused
    from streamcut.data.store.workspace import Workspace
    from streamcut.queries.catalogue import find_study

    store = Workspace.locate(workspace)
    if name:
        find_study(store, name)
    elif not unused:
        raise InputError("name the study to remove, or pass --unused.")
    elif not store.root.exists():
        raise InputError(f"{store.root}: no such workspace. Check --workspace.")
    with store.computing(lambda: remark("Waiting for another run or timing.")):
        if name:
            remove_study(store, name)
            remark(f"Removed {name}.")
        if unused:
            remove_unused(store)
            remark("Removed all that no study uses.")
