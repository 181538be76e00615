"""The libraries that run networks, which `make review` leaves out."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec

from streamcut.data.errors import InputError

_NETWORK_LIBRARIES = {"torch": "PyTorch", "openvino": "OpenVINO", "onnx": "ONNX"}


def missing_libraries() -> str:
    """What is missing and how to get it, or nothing in a whole installation. None is loaded."""
    missing = [title for name, title in _NETWORK_LIBRARIES.items() if find_spec(name) is None]
    if not missing:
        return ""
    return (
        f"running a network needs libraries that are not installed: {', '.join(missing)}. In "
        "Streamcut's folder, run `make install` or `pip install -r requirements.txt`."
    )


def require_network_libraries() -> None:
    if message := missing_libraries():
        raise InputError(message) from None


@contextmanager
def missing_libraries_explained() -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        if error.name in _NETWORK_LIBRARIES:
            require_network_libraries()
        raise
