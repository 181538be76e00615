"""How far a margin's slider goes, on the page and in the report."""

from streamcut.queries.verdict import Estimate

STEP_PP = 0.05


def reach_pp(estimate: Estimate, at_least: float = 0) -> float:
    """The slider runs from minus this to 0: past the margin, and where the verdict tips."""
    lowest = min(estimate.bootstrap_bound, estimate.cautious_bound or 0, estimate.search_bound or 0)
    return float(min(100, round(max(5, 2 * -estimate.endpoint.margin_pp, 150 * -lowest, at_least))))
