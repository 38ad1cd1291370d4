"""The quick reader of one pair's rows against the general one."""

import logging
from dataclasses import fields

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings

from tailrex.data.bags import Bags
from tailrex.errors import InputError
from tailrex.formats.labelled import read_instances
from tailrex.formats.one_bag import read_one_bag
from tests.marked import one_pair_rows

PLAIN = {"text": "Ada met Bo", "h": {"id": "a", "pos": [0, 3]}, "t": {"id": "b", "name": "Bo", "pos": [8, 10]}}


def contents(bags):
    values = [getattr(bags, field.name) for field in fields(Bags)]
    values += [*bags.id_bytes(), *bags.text_bytes(), *bags.ids_and_names(np.zeros(3, np.int64))]
    types = bags.given_types()
    return [
        (value.dtype, value.tolist()) if isinstance(value, np.ndarray) else value and value.to_pylist()
        for value in values
    ], types and types.to_pylist()


@settings(max_examples=300, derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck))
@given(one_pair_rows(faults=True))
def test_it_declines_or_agrees_with_the_general_reader(caplog, rows):
    try:
        quick = read_one_bag(rows)
    except InputError as error:
        quick = error
    caplog.clear()
    if isinstance(quick, InputError):
        with pytest.raises(InputError) as caught:
            read_instances(rows, labels=False)
        assert str(caught.value) == str(quick)
    elif quick is not None:
        with caplog.at_level(logging.WARNING):
            assert contents(quick) == contents(Bags.from_instances(read_instances(rows, labels=False)))
        assert not caplog.records


@pytest.mark.parametrize(
    "rows", [[PLAIN], [PLAIN, PLAIN | {"text": "Eve saw Bo"}], [{"text": "Ada met Bo", "head": "Ada", "tail": "Bo"}]]
)
def test_it_takes_plain_rows_and_its_copies_are_whole(rows):
    quick, general = read_one_bag(rows), Bags.from_instances(read_instances(rows, labels=False))
    assert contents(quick.both_ways()) == contents(general.both_ways())


@pytest.mark.parametrize(
    "other",
    [
        PLAIN,
        PLAIN | {"text": "Eve saw Bo", "h": {"id": "e", "pos": [0, 3]}},
        PLAIN | {"text": "Eve saw Bo", "h": {"id": "a", "pos": [0, 3], "type": "person"}},
        PLAIN | {"text": "Eve saw Cy"},
        PLAIN | {"text": "Eve"},
        {"text": "Eve saw Cy", "h": {"id": "a", "name": "Ada"}, "t": {"id": "b", "name": "Bo"}},
    ],
    ids=["a repeat", "another pair", "other types", "a name that differs", "a span outside", "a row to skip"],
)
def test_it_declines_what_needs_care(other):
    assert read_one_bag([PLAIN, other]) is None
