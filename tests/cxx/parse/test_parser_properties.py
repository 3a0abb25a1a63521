"""Seeded, so that a failure can be run again."""

import json
import random

import pytest

from hipship.cxx.parse.declarations import Kind, Parsed
from hipship.cxx.parse.directives import read_directives, without_comments
from hipship.cxx.parse.macros import defined_macros, structural_macros
from hipship.cxx.parse.parser import parse
from hipship.cxx.parse.tokens import directives_of, split_sections

PRELUDE = "#define OPEN(n) namespace n {\n#define CLOSE }\n#define HD __host__ __device__\n"
DECLARATIONS = [
    (Kind.FUNCTION, "template < class T , int N = ( 1 > 2 ) > HD A < T > @ ( T a = { } ) { if ( a ) { } }"),
    (Kind.FUNCTION, "template < class T > requires C < T > auto @ ( T ) -> decltype ( T :: a ) ;"),
    (Kind.FUNCTION, 'extern "C" [ [ nodiscard ] ] int @ ( void ( * ) ( int ) , ... ) ;'),
    (
        Kind.CLASS,
        "struct alignas ( 8 ) @ : B < int , 2 > { int operator ( ) ( ) const ; private : int m ; } ;",
    ),
    (Kind.ALIAS, "template < class T > using @ = typename A < B < T > > :: type ;"),
    (Kind.ALIAS, "typedef int ( * @ ) ( int , char ) ;"),
    (Kind.VARIABLE, "constexpr auto @ = [ ] ( ) { return '}' ; } ;"),
    (Kind.ENUM, "enum class @ : int { } ;"),
]
SCOPES = [("namespace @ {", "}"), ("OPEN(@)", "CLOSE"), ("\n#if @\n", "\n#endif\n"), ('extern "C++" {', "}")]
GAPS = [" ", " ", "\t", "\n", " /* } */ ", " // {\n", "\r\n"]
NOISE = [
    *"{}()[]<>;:,=\"'\\#\0é~",
    "\n#else\n",
    "\n#endif\n",
    "\n#if 0\n",
    "/*",
    "operator",
    "requires",
    "using",
]


def generate(rng, scope, expected):
    pieces = []
    for _ in range(rng.randint(1, 4)):
        word = f"n{rng.getrandbits(32)}"
        if len(scope) < 3 and rng.random() < 0.3:
            opening, closing = rng.choice(SCOPES)
            inner = [*scope, word] if opening.startswith(("namespace", "OPEN")) else scope
            pieces += [opening.replace("@", word), *generate(rng, inner, expected), closing]
        else:
            kind, text = rng.choice(DECLARATIONS)
            expected.append((kind, "::".join([*scope, word])))
            pieces += text.replace("@", word).split()
    return pieces


def header(rng, pieces):
    # Within a line, a spaced `<` beside an unclosed one reads as a comparison.
    return (PRELUDE + "".join(rng.choice(GAPS) * (piece != "<") + piece for piece in pieces)).encode()


def read(source):
    return parse(source, structural_macros(defined_macros(without_comments(source))))


@pytest.mark.parametrize("seed", range(3))
def test_generated_headers_give_exactly_their_declarations(seed):
    rng = random.Random(seed)
    for _ in range(100):
        expected = []
        source = header(rng, generate(rng, [], expected))
        parsed = read(source)
        found = [one for one in parsed.declarations if one.kind not in (Kind.NAMESPACE, Kind.MACRO)]
        assert [(one.kind, one.name) for one in found if not one.is_member] == expected, source
        assert not parsed.problems, source


@pytest.mark.parametrize("seed", range(3))
def test_damaged_headers_never_raise_and_survive_the_cache(seed):
    rng = random.Random(seed)
    for _ in range(400):
        pieces = generate(rng, [], [])
        for _ in range(rng.randint(1, 6)):
            at = rng.randrange(len(pieces) + 1)
            pieces[at : at + rng.randint(0, 3)] = rng.choices(NOISE + pieces, k=rng.randint(0, 2))
        source = header(rng, pieces)
        parsed = read(source)
        assert Parsed.from_json(json.loads(json.dumps(parsed))) == parsed, source


@pytest.mark.parametrize("seed", range(3))
def test_directives_are_the_same_without_the_code(seed):
    lines = ["#ifndef G", "#define G", "#endif", '  # include "a.h"', "#pragma once", "int x;", "", "/*\n*/"]
    rng = random.Random(seed)
    for _ in range(300):
        text = without_comments("\n".join(rng.choices(lines, k=rng.randint(0, 7))).encode())
        assert directives_of(split_sections(text)) == read_directives(text), text
