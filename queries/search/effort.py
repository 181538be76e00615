"""Whether a search is quick enough to run without being asked for."""

from streamcut.queries.evidence import Comparison

MOST_SCORES = 50_000_000
_MOST_STREAMS, _MOST_SCOPES, _MOST_CLUSTERS = 50, 20, 20_000
_FEWEST_CLASSES = 100  # a sample costs each step as much, however few its scores


def is_quick(comparison: Comparison, streams: int) -> bool:
    """Each limit is on what one part grows with: the sums, the order, the walk, the bootstrap."""
    study, estimates = comparison.study, comparison.estimates
    return (
        study.size * max(len(study.class_names), _FEWEST_CLASSES) * streams <= MOST_SCORES
        and streams <= _MOST_STREAMS
        and sum(len(estimate.levels) or 1 for estimate in estimates) <= _MOST_SCOPES
        and max(estimate.clusters for estimate in estimates) <= _MOST_CLUSTERS
    )
