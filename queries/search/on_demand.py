"""A sequence that is worked out only as far as anybody has read it."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from itertools import count, islice
from typing import Generic, TypeVar

T = TypeVar("T")


class OnDemand(Generic[T]):
    """Threads may share it. `make` must give the same items each time that it is called."""

    def __init__(
        self, make: Callable[[], Iterator[T]], lock: AbstractContextManager[object]
    ) -> None:
        self._make, self._lock = make, lock
        self._known: list[T] = []
        self._rest: Iterator[T] | None = None

    def __iter__(self) -> Iterator[T]:
        for place in count():
            with self._lock:
                if place == len(self._known):
                    # An interrupted generator would look finished, so it is then made anew.
                    rest, self._rest = self._rest or islice(self._make(), place, None), None
                    self._known.extend(islice(rest, 1))
                    self._rest = rest
                if place == len(self._known):
                    return
            yield self._known[place]
