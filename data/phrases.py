"""Wording that messages and views share."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from streamcut.data.endpoints import Endpoint


def listed(names: Iterable[str], word: str = "and") -> str:
    """As a sentence has them.

    >>> listed("abc"), listed("ab", "or"), listed("a")
    ('a, b and c', 'a or b', 'a')
    """
    every = list(names)
    return f" {word} ".join(filter(None, [", ".join(every[:-1]), *every[-1:]]))


def level_name(level: str | None) -> str:
    """Samples whose cell was left empty form a level too.

    >>> level_name("left"), level_name("")
    ('left', '(blank)')
    """
    return level or "(blank)"


def named(endpoint: "Endpoint") -> str:
    """Its title, within a sentence."""
    title = endpoint.title[:1].lower() + endpoint.title[1:]
    return title if endpoint.can_improve else f"the share {title}"


def some_endpoints(some: Sequence["Endpoint"], total: int) -> str:
    if len(some) == total > 1:
        return "every endpoint"
    return listed(map(named, some)) if len(some) <= 2 else f"{len(some)} of the {total} endpoints"
