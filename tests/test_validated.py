"""A changed copy of a record is held to the same rules as a new one."""

import pytest

from streamcut.data.errors import InputError
from streamcut.data.files import digest
from streamcut.data.protocol import Protocol
from streamcut.data.store.records import Trace
from streamcut.data.study_file.training import Training
from streamcut.data.systems import System

SYSTEM = System.parse({"joint": 2, "bone": 1})


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"treshold": 0.5}, "Did you mean 'threshold'"),
        ({"weights": {"joint": -1}}, "weights.joint"),
        ({"threshold": 0.5}, "both first and threshold"),
    ],
)
def test_a_bad_change_is_refused(changes, cause):
    with pytest.raises(InputError, match=cause):
        SYSTEM.replace(**changes)


def test_changes_are_checked_together_and_converted():
    cascade = SYSTEM.replace(first=["joint"], threshold=1)
    assert (cascade.first, cascade.weights) == (("joint",), SYSTEM.weights)
    assert digest(cascade) == digest(System.parse(cascade.model_dump()))


def test_a_short_form_is_not_expanded_twice():
    stated = {"network": "ctrgcn", "recipe": "ntu", "streams": ["joint"], "epochs": 3}
    assert Training.parse(stated).replace(seeds=[5]) == Training.parse(stated | {"seed": 5})


def test_inner_records_are_kept_as_they_are():
    protocol = Protocol(
        reference="a", candidate="b", endpoints=Protocol(reference="a", candidate="b").endpoints
    )
    assert protocol.replace(seed=1).endpoints[0] is protocol.endpoints[0]


def test_a_trace_needs_both_systems():
    lap = {"regime": "r", "process": 1, "clip": 0, "cluster": "c", "stage": "total", "ms": 1.0}
    columns = {name: [value] * 2 for name, value in lap.items()}
    trace = Trace.parse(columns | {"role": ["reference", "candidate"]})
    with pytest.raises(InputError, match="both systems' totals"):
        trace.replace(role=["reference"] * 2)
