"""What a checkpoint must fit."""

from dataclasses import dataclass

from streamcut.data.layouts import Layout


@dataclass(frozen=True, kw_only=True)
class Expected:
    """As far as the clips or the scores tell."""

    layout: Layout | None = None
    channels: tuple[str, ...] | None = None
    class_names: tuple[str, ...] = ()

    @property
    def classes(self) -> int | None:
        return len(self.class_names) or None
