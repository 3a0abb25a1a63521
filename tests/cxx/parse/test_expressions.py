import subprocess

import pytest

from hipship.cxx.parse.expressions import evaluate
from hipship.cxx.parse.tokens import TOKEN

NAMES = {"four": 4, "lib::eight": 8, "::lib::eight": 8}
KNOWN = r"""
    1'000'000 ; 0x1Fu ; 017 ; 0b101 ; 0 ; 10ULL ; 7lu ; 'a' ; '\n' ; '\0' ; '\x41' ; '\377' ; L'z' ; '\''
    true + true ; false ; 1 + 2 * 3 ; (1 + 2) * 3 ; 7 - 2 - 1 ; -7 / 2 ; -7 % 2 ; 1 << 4 | 1 ; 256 >> 2 >> 1
    -8 >> 1 ; ~0 ; ~0u ; -1u ; 1 << 31 ; 1u << 31 ; 1L << 40 ; -1 < 0u ; -1L < 0u ; 0xFFFFFFFF + 1
    4294967295 + 1 ; 6 & 3 ^ 1 ; !5 ; not 0 and 2 ; 3 >= 3 == 1 ; 2 > 1 ; 0 ? 1 : 0 ? 2 : 3 ; 1 ? -1 : 0u
    four * lib::eight ; -::lib::eight ; 1 ? four : 2 ; 1 || 1 / 0
"""


def value(text, **options):
    return evaluate(TOKEN.findall(text), NAMES.get, **options)


def test_values_are_the_compilers():
    texts = KNOWN.strip().replace("\n", ";").split(";")
    source = "constexpr int four = 4; namespace lib { constexpr int eight = 8; }\n" + "".join(
        f"static_assert((long long)({text}) == {value(text)}LL);\n" for text in texts
    )
    command = ["c++", "-std=c++20", "-w", "-fsyntax-only", "-xc++", "-"]
    assert subprocess.run(command, input=source, text=True, capture_output=True).stderr == ""


@pytest.mark.parametrize(
    "text",
    [
        "",
        "other",
        "other + 1",
        "1 / 0",
        "1 << 99",
        "1.5",
        "09",
        "1 +",
        "(1",
        "1 2",
        "sizeof(int)",
        '"a"',
        "9" * 30,
    ],
)
def test_what_has_no_known_value(text):
    assert value(text) is None


def test_an_unknown_operand_that_cannot_matter():
    assert [value(text) for text in ("other && 0", "other || 2", "other ? 3 : 3", "1 ? 5 : other")] == [
        0,
        1,
        3,
        5,
    ]


def test_an_if_has_wide_integers():
    assert value("1 << 40", int_bits=64) == 2**40
    assert value("~0u", int_bits=64) == 2**64 - 1


def test_deep_nesting_is_unknown():
    assert value("(" * 5000 + "1" + ")" * 5000) is None
