"""The rules of judgement that have changed between releases.

A study is always judged by today's. An earlier set only shows what a bundle's author saw.
"""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Rules:
    release: str  # the first release that judged by them
    allows_for_skew: bool
    averages_classes_without_samples: bool


RELEASE_0_2 = Rules(release="0.2.0", allows_for_skew=False, averages_classes_without_samples=True)
TODAY = Rules(release="0.3.0", allows_for_skew=True, averages_classes_without_samples=False)
