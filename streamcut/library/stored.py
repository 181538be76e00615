"""Opens and removes the studies of a workspace."""

from streamcut.data.errors import InputError
from streamcut.data.store.removal import remove_study, remove_unused
from streamcut.data.store.workspace import Workspace
from streamcut.library.result import FilePath, Result
from streamcut.library.voice import Voice
from streamcut.queries import catalogue


def load(name: str, workspace: FilePath | None = None, *, version: int | None = None) -> Result:
    """Open a stored study. Its result is worked out from its scores, by today's rules.

    Parameters
    ----------
    name : str
        The study's name.
    workspace : str or path, optional
        By default `$STREAMCUT_WORKSPACE`, or else `./workspace`.
    version : int, optional
        By default the newest.

    Returns
    -------
    Result

    Raises
    ------
    InputError
        If the workspace has no such study or version.

    Examples
    --------
    >>> import streamcut
    >>> streamcut.load("demo").verdict  # doctest: +SKIP
    'met'
    """
    store = Workspace.locate(workspace)
    chosen = catalogue.find_study(store, name)
    if version is not None:
        versions = {stored.version: stored for stored in catalogue.list_studies(store)[name]}
        if version not in versions:
            raise InputError(f"{name} has no version {version}. Its newest is {chosen.version}.")
        chosen = versions[version]
    return Result.of_version(store, chosen)


def remove(workspace: Workspace, name: str | None, *, unused: bool, voice: Voice) -> None:
    """A study, and with `unused` also whatever failed and interrupted runs have left."""
    if name:
        catalogue.find_study(workspace, name)
    elif not workspace.root.exists():
        raise InputError(f"{workspace.root}: no such workspace. Check --workspace.")
    with workspace.computing(lambda: voice.tell("Waiting for another run or timing.")):
        if name:
            remove_study(workspace, name)
            voice.tell(f"Removed {name}.")
        if unused:
            remove_unused(workspace)
            voice.tell("Removed all that no study uses.")
