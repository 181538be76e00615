"""Cascades of any number of stages, against a literal loop over single samples."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from streamcut import InputError
from streamcut.data.fusion import decide_and_stop, fuse, run_stages
from streamcut.data.systems import System
from streamcut.queries.search.traces import ExitTrace

WEIGHTS = {"a": 0.5, "b": 1.5, "c": 1.0, "d": 0.25}
LOGITS = dict.fromkeys([*WEIGHTS, "scout"], "logits")


def literal(system, rows):
    """One sample's scores and last stage, in float64."""
    total, weights, have_run = sum(WEIGHTS.values()), system.exit_weights or WEIGHTS, []
    for stage, way_out in enumerate(system.exits):
        have_run += [name for name in way_out.after if name != "scout"]
        mean = rows["scout"]
        if have_run:
            mean = np.average([rows[n] for n in have_run], 0, [weights[n] for n in have_run])
        second, first = np.sort(total * mean)[-2:]
        if first - second >= way_out.lead:
            return total * mean, stage
    return sum(weight * rows[name] for name, weight in WEIGHTS.items()), len(system.exits)


@st.composite
def cascades(draw):
    order = draw(st.permutations(list(WEIGHTS)))
    cuts = sorted(draw(st.sets(st.integers(1, 3), min_size=1)))
    stages = [["scout"]] * draw(st.booleans())
    stages += [order[start:stop] for start, stop in zip([0, *cuts], cuts, strict=False)]
    exits = [{"after": after, "lead": draw(st.sampled_from([0, 1, 2.5, 6]))} for after in stages]
    refitted = {"a": 3, "b": 1, "c": 2, "d": 2} if draw(st.booleans()) else {}
    return System.parse({"weights": WEIGHTS, "exits": exits, "exit_weights": refitted})


@given(cascades())
def test_each_sample_stops_where_a_literal_loop_does(system):
    scores = dict(zip(LOGITS, np.random.RandomState(0).randn(5, 60, 7).astype("f4"), strict=True))
    expected, stops = zip(
        *(
            literal(system, {n: s[row].astype(float) for n, s in scores.items()})
            for row in range(60)
        ),
        strict=True,
    )
    asked = {}

    def scores_for(names, rows):
        assert asked.keys().isdisjoint(names)
        asked.update(dict.fromkeys(names, rows.tolist()))
        return {name: scores[name][rows] for name in names}

    for fused in (fuse(system, scores, LOGITS), run_stages(system, LOGITS, 60, scores_for)):
        assert fused.stops.tolist() == list(stops)
        np.testing.assert_allclose(fused.scores, expected, atol=1e-5)
    for index, stage in enumerate(system.stages):
        needing = np.flatnonzero(np.array(stops) >= index).tolist()
        assert all(asked.get(name, []) == needing for name in stage.runs)
    parts = system.weights_at(stops[0])
    np.testing.assert_allclose(
        sum(w * scores[n][0] for n, w in parts.items()), expected[0], atol=1e-5
    )
    traced = ExitTrace.of(system, scores, LOGITS).decide_and_stop([e.lead for e in system.exits])
    np.testing.assert_array_equal(traced, decide_and_stop(system, scores, LOGITS))
    assert System.parse(system.as_toml()) == system


def test_a_sample_that_never_stops_has_the_plain_sums_bits():
    scores = dict(zip(WEIGHTS, np.random.RandomState(1).randn(4, 500, 9).astype("f4"), strict=True))
    exits = [{"after": name, "lead": 1e9} for name in "dca"]
    cascade, plain = System.parse({"weights": WEIGHTS, "exits": exits}), System.parse(WEIGHTS)
    assert (fuse(cascade, scores, LOGITS).scores == fuse(plain, scores, LOGITS).scores).all()


@pytest.mark.parametrize(
    ("more", "message"),
    [
        ({"exits": [{"after": "a", "lead": 1}, {"after": "a", "lead": 1}]}, "once at most"),
        ({"exits": [{"after": list(WEIGHTS), "lead": 1}]}, "leave one for the end"),
        ({"exits": [{"after": "a", "lead": 1}, {"after": "x", "lead": 1}]}, "scout"),
        ({"exits": [{"after": ["x", "a"], "lead": 1}]}, "scout"),
        ({"exits": [{"after": "a", "lead": 1}], "first": ["a"], "threshold": 0.5}, "not both"),
        ({"exits": [{"after": "a", "lead": 1}], "exit_weights": {"a": 1}}, "for each stream"),
    ],
)
def test_a_cascade_that_cannot_run_is_refused(more, message):
    with pytest.raises(InputError, match=message):
        System.parse({"weights": WEIGHTS, **more})
