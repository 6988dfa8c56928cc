"""The signatures of the public functions."""

import inspect

import pytest

import conjecture


@pytest.mark.parametrize("name", sorted(set(conjecture.__all__) - {"InputError"}))
def test_each_function_has_a_signature_that_can_be_inspected(name):
    assert inspect.signature(getattr(conjecture, name)).parameters
