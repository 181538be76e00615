"""The rules of judgement that have changed between releases.

A study is always judged by today's. An earlier set only shows what a bundle's author saw.
"""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Rules:
    release: str  # the first release that judged by them
    allows_for_skew: bool
    averages_classes_without_samples: bool
    always_draws_directly: bool  # above 1,000 clusters, however long it takes


RELEASE_0_2 = Rules(
    release="0.2.0",
    allows_for_skew=False,
    averages_classes_without_samples=True,
    always_draws_directly=True,
)
TODAY = Rules(
    release="0.3.0",
    allows_for_skew=True,
    averages_classes_without_samples=False,
    always_draws_directly=False,
)
