"""Commands that judge, list and remove stored studies."""

from typer import Exit, Typer

from data.errors import InputError
from streamcut.options import AsJson, StudyName, WorkspaceDir

app = Typer()
EXIT_CODES = {"met": 0, "not_met": 1, "inconclusive": 3}


@app.command()
def gate(name: StudyName, as_json: AsJson = False, workspace: WorkspaceDir = None) -> None:
    """Exit 0 if the verdict is met, 1 if not met, 3 if inconclusive."""
    from queries.evidence import Comparison
    from queries.result import overall_verdict
    from streamcut import printing
    from streamcut.opening import open_study

    _, evidence = open_study(name, workspace)
    if evidence.study.protocol is None:
        raise InputError(f"{name} has no [protocol], so it has no verdict. Add one and run it.")
    printing.print_result(evidence, as_json)
    raise Exit(EXIT_CODES[overall_verdict(Comparison.frozen(evidence))])


@app.command("list")
def list_studies(as_json: AsJson = False, workspace: WorkspaceDir = None) -> None:
    """List the workspace's studies."""
    from data.store.workspace import Workspace
    from queries import catalogue
    from streamcut.console import say, say_json, say_table
    from views.tables import inventory

    studies = catalogue.list_studies(Workspace.locate(workspace))
    if as_json:
        say_json([{"study": name, "version": own[0].version} for name, own in studies.items()])
    elif studies:
        say_table(inventory.studies(studies).as_text())
    else:
        say("The workspace holds no study. Try: streamcut demo")


@app.command()
def remove(name: StudyName, workspace: WorkspaceDir = None) -> None:
    """Delete a study, and all that no other study uses."""
    from data.store.removal import remove_study
    from data.store.workspace import Workspace
    from queries.catalogue import find_study
    from streamcut.console import remark

    store = Workspace.locate(workspace)
    find_study(store, name)
    with store.computing(lambda: remark("Waiting for another run or timing.")):
        remove_study(store, name)
    remark(f"Removed {name}.")
