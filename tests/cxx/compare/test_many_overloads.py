"""A name with very many overloads, of which only a few are compared with each old one."""

import random

import pytest

from hipship.cxx.compare import interface
from tests.support.header_pairs import compiles, findings

CROWD = "".join(f"struct T{n} {{}}; void put(T{n} value);\n" for n in range(40))
TYPES = """
struct Base {}; struct Heir : Base {}; struct Plain {}; using Alias = Plain; enum Open { open }; enum class Closed {};
struct FromPlain { FromPlain(Plain); }; struct FromInt { FromInt(int); }; struct ToPlain { operator Plain() const; };
template <int N> struct Tag {}; struct FromAny { template <class T> FromAny(T); };
"""


@pytest.mark.parametrize(
    ("was", "now"),
    [
        ("Plain", "const Alias&"),
        ("Plain", "FromPlain"),
        ("Plain", "FromAny"),
        ("Plain", "Base"),
        ("Plain", "Plain, int = 0"),
        ("Plain", "Plain, int"),
        ("Plain", "..."),
        ("ToPlain", "Plain"),
        ("Heir*", "Base*"),
        ("Heir*", "const void*"),
        ("Base*", "Heir*"),
        ("Open", "FromInt"),
        ("Closed", "int"),
        ("int", "FromInt"),
        ("Tag<1>", "const Tag<1>&"),
        ("Tag<1>", "Tag<2>"),
    ],
)
def test_the_overload_that_takes_over_is_found_in_a_crowd(tmp_path, was, now):
    # A decoy with the same names stands first, and is what would be shown if nothing took the call.
    decoy = "struct Decoy {}; void put(Decoy);" if "," not in now else ""
    old, new = f"{TYPES}{CROWD}void put({was});", f"{TYPES}{CROWD}{decoy}void put({now});"
    breaks = [one for one in findings(tmp_path, old, new) if one.severity == "break"]
    assert bool(breaks) != compiles(tmp_path / "new", f"void use({was} value) {{ put(value); }}")


def test_the_few_give_the_answers_that_all_would(tmp_path, monkeypatch):
    draw = random.Random(1)
    types = [
        "Base",
        "Heir",
        "Plain",
        "Alias",
        "Open",
        "Closed",
        "FromPlain",
        "FromInt",
        "ToPlain",
        "Tag<1>",
        "int",
    ]
    types += [f"T{n}" for n in range(12)]

    def overload():
        forms = draw.choices(("{}", "const {}&", "{}*", "{}&"), k=draw.randint(1, 2))
        return f"void put({', '.join(form.format(draw.choice(types)) for form in forms)});\n"

    kept, gone, added = ("".join(overload() for _ in range(20)) for _ in range(3))
    old, new = TYPES + CROWD + kept + gone, TYPES + CROWD + added + kept
    few = findings(tmp_path, old, new)
    monkeypatch.setattr(interface, "MANY", 1000)
    assert len(few) > 10 and few == findings(tmp_path, old, new)
