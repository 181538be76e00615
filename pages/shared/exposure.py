"""What the server lets visitors do, and what it keeps to itself."""

import os
from ipaddress import ip_address

from streamlit import config, net_util

READ_ONLY_VARIABLE = "STREAMCUT_READ_ONLY"


def is_loopback(host: str | None) -> bool:
    try:
        return host == "localhost" or ip_address(host or "").is_loopback
    except ValueError:
        return False


def is_read_only() -> bool:
    if READ_ONLY_VARIABLE in os.environ:
        return os.environ[READ_ONLY_VARIABLE] != "0"
    return not is_loopback(config.get_option("server.address"))


def stay_offline() -> None:
    """On meeting a foreign origin, Streamlit would ask an outside service for our address."""
    net_util.get_external_ip = net_util.get_internal_ip = lambda: None  # type: ignore[assignment]
