import pytest

from hipship.cxx.parse.parser import parse
from hipship.cxx.parse.spelling import contrast, signature


@pytest.mark.parametrize(
    "code",
    [
        "template <typename T, int N = 4> void load(const T& from, T* to, T&& rest)",
        "template <int N, std::enable_if_t<(N > 4) && (N <= 8), bool> = true> void f()",
        "template <int N, std::enable_if_t<N == 1 || (N >= 3), bool> = true> void f()",
        "template <typename T> struct Load<std::vector<T>, 16>",
    ],
)
def test_a_declaration_is_written_as_it_was(code):
    assert signature(parse(f"{code};".encode(), {}).declarations[0]) == code


def test_long_types_are_cut_to_where_they_differ():
    form = "std::vector<std::unique_ptr<Operation<Row, Column, Row, {}, Scale, Scale, Bilinear, 256, 128>>>&"
    assert contrast(form.format("F16"), form.format("F32")) == (
        "...Row, F16, Scale, Scale...",
        "...Row, F32, Scale, Scale...",
    )
