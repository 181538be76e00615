"""Wording that messages and views share."""

from collections.abc import Iterable


def listed(names: Iterable[str], word: str = "and") -> str:
    """As a sentence has them.

    >>> listed("abc"), listed("ab", "or"), listed("a")
    ('a, b and c', 'a or b', 'a')
    """
    every = list(names)
    return f" {word} ".join(filter(None, [", ".join(every[:-1]), *every[-1:]]))
