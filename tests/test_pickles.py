"""Pickles that ask for more memory than they hold, and sound ones of every protocol."""

import codecs
import collections
import io
import pickle
import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from streamcut.data import pickles
from streamcut.data.errors import InputError

PLAIN = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text(max_size=300),
    lambda inner: st.lists(inner) | st.tuples(inner, inner) | st.dictionaries(st.text(), inner),
)
FAR = (2**26).to_bytes(4, "little")  # as a memo index, it takes 1 GB


def load(content):
    return pickles.load_pickle(io.BytesIO(content), len(content))


def frame(content):
    return pickle.FRAME + len(content).to_bytes(8, "little") + content


@given(PLAIN, st.integers(0, 5))
def test_plain_values_load_as_with_pickle(value, protocol):
    assert load(pickle.dumps(value, protocol)) == value


@pytest.mark.parametrize("protocol", range(6))
def test_many_frames_and_a_long_memo_load(protocol):
    value = [[str(number) for number in range(70_000)], "r\xff\xff\xff\x7f" * 30_000]
    assert load(pickle.dumps(value, protocol)) == value


@pytest.mark.parametrize(
    "content",
    [
        b"\x80\x03}r" + FAR + b".",
        b"}p67108864\n.",
        b"}p 67108864\n.",
        b"\x80\x04" + frame(b"}r" + FAR + b"."),
        b"\x80\x04" + frame(b"}C\x07") + b"N" + b"r" + FAR + b"N.",  # hidden across a frame's end
        b"\x80\x04\x95" + FAR + bytes(4) + b"N.",
        b"\x80\x03B" + FAR + b".",
        b"\x80\x05\x96" + FAR + bytes(4) + b".",
        b"\x80\x03ctorch.storage\n_load_from_bytes\nC\x09N.}r" + FAR + b".\x85R.",
        b"\x80\x03}",
    ],
)
def test_damaged_numbers_are_refused_before_memory_is_taken(content):
    tracemalloc.start()
    try:
        with pytest.raises(InputError, match="is damaged"):
            load(content)
        assert tracemalloc.get_traced_memory()[1] < 2**23
    finally:
        tracemalloc.stop()


class Reduced:
    def __init__(self, *recipe):
        self.recipe = recipe

    def __reduce__(self):
        return self.recipe


@pytest.mark.parametrize(
    "recipe",
    [
        (codecs.encode, ("x" * 10_000, "latin1")),
        (collections.OrderedDict, (dict.fromkeys(range(1000)),)),
        np.zeros(1000, ">f8").__reduce__(),
        np.str_("x" * 2000).__reduce__(),
    ],
)
def test_endless_copies_of_one_value_are_refused(recipe, monkeypatch):
    monkeypatch.setattr(pickles, "_SPARE_BYTES", 2**20)
    assert len(load(pickle.dumps([Reduced(*recipe) for _ in range(2)]))) == 2
    with pytest.raises(InputError, match="far more memory"):
        load(pickle.dumps([Reduced(*recipe) for _ in range(2000)]))


def test_a_tensor_cannot_spread_one_value_over_gigabytes():
    import torch

    with pytest.raises(InputError, match="far more memory"):
        load(pickle.dumps(torch.zeros(1).expand(900_000_000)))
