"""The growth benchmark's shapes get the right answers. Nothing here is timed."""

from dataclasses import replace

import pytest

from benchmarks.growth.__main__ import ENDLESS, SHAPES

SIZE = 40  # more than are compared each with each


def mistakes(case, folder):
    case.write(folder)
    return case.mistakes(case.run(folder))


@pytest.mark.slow
@pytest.mark.parametrize("name", SHAPES)
def test_an_audit_finds_what_a_shape_holds(tmp_path, name):
    generate, size = SHAPES[name]
    assert mistakes(generate(min(size, SIZE)), tmp_path) == []


@pytest.mark.slow
@pytest.mark.parametrize("name", ENDLESS)
def test_macros_that_double_without_end_stop(tmp_path, name):
    assert mistakes(ENDLESS[name], tmp_path) == []


def test_a_wrong_answer_is_noticed(tmp_path):
    case = SHAPES["removed-functions"][0](3)
    assert mistakes(replace(case, new=case.old), tmp_path) == ["0 declaration-removed, not 3"]
