"""Whether a recomputed fraction could have been printed as a claimed figure."""

import math
from dataclasses import dataclass, replace

from streamcut.data.claims import PrintedFigure

_FLOAT_ERROR = 1e-14  # of a fraction, so that a tie in the counts stays one


@dataclass(frozen=True)
class Reading:
    """A printed figure, taken as a fraction or as a percentage."""

    figure: PrintedFigure
    is_fraction: bool

    @property
    def decimals(self) -> int:
        """Of the figure as a fraction."""
        return self.figure.decimals + (0 if self.is_fraction else 2)

    @property
    def value(self) -> float:
        return float(self.figure.number.scaleb(0 if self.is_fraction else -2))

    @property
    def _steps(self) -> int:
        """The figure in units of its last digit."""
        return int(self.figure.number.scaleb(self.figure.decimals))

    @property
    def other(self) -> "Reading | None":
        """The other way to read it, if there is one and it says anything."""
        is_open = self.figure.could_be_fraction and self.figure.number != 0
        return replace(self, is_fraction=not self.is_fraction) if is_open else None

    def _roundings(self, value: float) -> tuple[int, int]:
        """The lowest and highest. Authors round a tie up, to even or as their floats fall."""
        scale = 10**self.decimals
        low, high = (value - _FLOAT_ERROR) * scale, (value + _FLOAT_ERROR) * scale
        return math.ceil(low - 0.5), math.floor(high + 0.5)

    def is_rounded(self, value: float) -> bool:
        lowest, highest = self._roundings(value)
        return lowest <= self._steps <= highest

    def is_cut_off(self, value: float) -> bool:
        return self._steps == math.trunc(value * 10.0**self.decimals)

    def is_difference_of_rounded(self, reference: float, candidate: float) -> bool:
        """As when 89.14 and 89.06 are both printed as 89.1, and their difference as 0.0."""
        before, after = self._roundings(reference), self._roundings(candidate)
        if reference == candidate:  # equal values round alike
            return self._steps == 0
        return after[0] - before[1] <= self._steps <= after[1] - before[0]
