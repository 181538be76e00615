"""The entry point: the commands, and the one place where a failure becomes a message."""

import io
import re
import signal
import sys
from typing import Annotated

import typer

from streamcut.commands import clips, networks, planning, saved_scores, sharing, stored, studies
from streamcut.data import VERSION
from streamcut.data.errors import InputError, explain
from streamcut.data.installation import missing_libraries_explained
from streamcut.data.processes import spare_collections

app = typer.Typer(
    help="Can a stream be dropped, what is saved, and who pays?",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
for commands in (studies, saved_scores, planning, stored, networks, sharing):
    app.add_typer(commands.app)
app.add_typer(clips.app, name="data")


def _show_version(asked: bool) -> None:
    if asked:
        print(f"streamcut {VERSION}")
        raise typer.Exit


@app.callback()
def _common_options(
    _: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version and exit.")
    ] = False,
) -> None:
    pass


def _join_weights(arguments: list[str]) -> list[str]:
    """Lets `--weights 0.6 0.4` mean `--weights 0.6,0.4`."""
    joined: list[str] = []
    for argument in arguments:
        if joined[-2:-1] == ["--weights"] and re.fullmatch(r"[0-9.,]+", argument):
            joined[-1] += f",{argument}"
        else:
            joined.append(argument)
    return joined


def main() -> None:
    spare_collections()
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(128 + signal.SIGTERM))
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # for consoles that lack a character
    try:
        with missing_libraries_explained():
            app(_join_weights(sys.argv[1:]), prog_name="streamcut")
    except (InputError, OSError, MemoryError) as error:
        print(f"error: {explain(error)}", file=sys.stderr)
        sys.exit(2)
    except Exception:
        # Python's own exit code, 1, would read as the verdict "not met".
        sys.excepthook(*sys.exc_info())
        sys.exit(4)


if __name__ == "__main__":
    main()
