import pytest

from hipship.cxx.compare.compatibility import Sides, compare
from hipship.cxx.compare.types import Fit, TypeContext
from hipship.cxx.parse.declarations import Declaration, Kind, Parameter


@pytest.mark.parametrize(
    ("now", "fit"),
    [
        (Parameter("Stream", "stream"), Fit.BROKEN),
        (Parameter("Stream stream by_default ( NULL )", ""), Fit.DOUBTFUL),
    ],
)
def test_a_default_that_an_unexpanded_macro_may_give_is_not_surely_lost(now, fit):
    old = Declaration(Kind.FUNCTION, "", "launch", 1, None, (Parameter("Stream", "stream", "NULL"),), "void")
    assert compare(old, old._replace(parameters=(now,)), Sides(TypeContext(), TypeContext())).fit is fit
