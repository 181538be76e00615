"""The command that plans a study."""

from typing import Annotated

from typer import Argument, Option, Typer

from streamcut.commands.options import AsJson, WorkspaceDir

app = Typer()


@app.command()
def plan(
    name: Annotated[
        str | None, Argument(metavar="NAME", help="A study to take as the pilot.")
    ] = None,
    lost: Annotated[
        float | None,
        Option(metavar="PERCENT", help="Samples that only the reference gets right. Default: 1."),
    ] = None,
    gained: Annotated[
        float | None,
        Option(metavar="PERCENT", help="Those that only the candidate does. Default: as many."),
    ] = None,
    spread: Annotated[
        float | None,
        Option(
            metavar="PP", help="SD of the clusters' true differences. Default: the pilot's, or 0.5."
        ),
    ] = None,
    margin: Annotated[
        float | None, Option(metavar="PP", help="The loss that you accept, on every endpoint.")
    ] = None,
    clusters: Annotated[
        list[str] | None, Option(metavar="N,...", help="Numbers of clusters to try.")
    ] = None,
    samples: Annotated[
        list[str] | None, Option(metavar="N,...", help="Numbers of samples in each cluster.")
    ] = None,
    independent: Annotated[
        bool, Option("--independent", help="No clusters: --samples is the whole number.")
    ] = False,
    as_json: AsJson = False,
    workspace: WorkspaceDir = None,
) -> None:
    """Work out how many clusters and samples would settle it."""
    from streamcut.commands.console import remark, say, say_json
    from streamcut.library import planning
    from streamcut.views.words import about_plan

    planned = planning.plan(
        name,
        lost=lost,
        gained=gained,
        spread=spread,
        margin=margin,
        clusters=",".join(clusters or ()),
        samples=",".join(samples or ()),
        independent=independent,
        workspace=workspace,
    )
    if as_json:
        remark(about_plan.basis(planned.outlook))
        say_json(planned.to_list())
    else:
        say(str(planned))
