"""Starts the dashboard. Its other settings are in .streamlit/config.toml, beside app.py."""

import os
import socket
import sys

import psutil

from streamcut import ROOT
from streamcut.commands.console import remark
from streamcut.data.errors import InputError
from streamcut.data.store.workspace import Workspace
from streamcut.pages.shared.exposure import READ_ONLY_VARIABLE, is_loopback, stay_offline


def _has_screen() -> bool:
    return sys.platform != "linux" or bool({"DISPLAY", "WAYLAND_DISPLAY"} & os.environ.keys())


def serve(
    workspace: Workspace,
    host: str,
    port: int,
    read_only: bool | None,
    names: list[str],
    *,
    browse: bool = False,
) -> None:
    from streamlit.web import cli

    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        socket.create_server((host, port), family=family).close()
    except OSError as error:
        raise InputError(
            f"cannot listen on {host}:{port} ({error.strerror}). Try --port."
        ) from None
    read_only = not is_loopback(host) if read_only is None else read_only
    os.environ["STREAMCUT_WORKSPACE"] = str(workspace.root)
    os.environ[READ_ONLY_VARIABLE] = str(int(read_only))
    allowed = ["localhost", "127.0.0.1", "::1", host, *names]
    if not is_loopback(host):
        addresses = [a for interface in psutil.net_if_addrs().values() for a in interface]
        allowed += [
            socket.gethostname(),
            *(a.address for a in addresses if a.family == socket.AF_INET),
        ]
    flags = [f"--server.allowedHosts={name}" for name in dict.fromkeys(allowed)]
    flags += [f"--server.address={host}", f"--server.port={port}"]
    flags += ["--browser.gatherUsageStats=false", "--logger.hideWelcomeMessage=true"]
    flags += ["--server.fileWatcherType=none"]
    flags += [f"--server.headless={not (browse and _has_screen())}"]
    if read_only:  # a traceback would show visitors the server's paths
        flags += ["--client.showErrorDetails=type"]
    stay_offline()
    import streamcut.pages.shared.state  # noqa: F401  # now, so that the first visitor does not wait for it

    shown = "localhost" if host in ("0.0.0.0", "::") else f"[{host}]" if ":" in host else host
    remark(
        f"Dashboard: http://{shown}:{port}{' (read-only)' if read_only else ''}. Ctrl-C stops it."
    )
    cli.main(["run", str(ROOT / "app.py"), *flags], prog_name="streamlit")
