"""Each header gets the answer, and the first error, that a compiler of its own gives."""

import random
import subprocess

import pytest

from hipship.toolchain import sharing
from hipship.toolchain.discovery import find_toolchain
from tests.support.packaging import write_tree
from tests.toolchain.test_compiler import statuses

ONCE = "#pragma once\n"


def guarded(name, body):
    return f"#ifndef {name}\n#define {name}\n{body}\n#endif\n"


# Each group would get another answer if its includes were lifted out without care.
TRAPS = {
    "base.h": ONCE + "struct Base {};\n",
    "user.h": ONCE + '#include "base.h"\nBase one;\n',
    "forgot.h": ONCE + "Base two;\n",
    "ring_a.h": ONCE + '#include "ring_b.h"\nstruct A { B b; };\n',
    "ring_b.h": ONCE + '#include "ring_a.h"\nstruct B {};\n',
    "front.h": guarded("FRONT_H", '#include "inner.h"'),
    "inner.h": ONCE + "#ifndef FRONT_H\n#error include front.h\n#endif\n",
    "valued.h": '#ifndef VALUED_H\n#define VALUED_H 3\n#include "uses_value.h"\n#endif\n',
    "uses_value.h": ONCE + "int version = VALUED_H;\n",
    "outer.h": guarded("OUTER_H", '#include "asks_by_macro.h"'),
    "asks_by_macro.h": ONCE
    + "#define INSIDE defined(OUTER_H)\n#if !INSIDE\n#error include outer.h\n#endif\n",
    "twin_a.h": guarded("TWIN_H", '#include "twin_b.h"\nTwin twin;'),
    "twin_b.h": guarded("TWIN_H", "struct Twin {};"),
    "unguarded.h": "struct Bare {};\n",
    "one_bare.h": ONCE + '#include "unguarded.h"\n',
    "two_bare.h": ONCE + '#include "one_bare.h"\n#include "unguarded.h"\n',
    "needs_macro.h": ONCE + "int sized[SIZE];\n",
    "gives_macro.h": ONCE + '#define SIZE 4\n#include "needs_macro.h"\n',
    "commented.h": ONCE + '/*\n#include "base.h"\n*/\n// #include "base.h"\nBase three;\n',
    "after_bad.h": ONCE + '#include "forgot.h"\n#include "base.h"\n',
    "open_brace.h": ONCE + "namespace open {\n",
    "close_brace.h": ONCE + '#include "open_brace.h"\n}\n',
    "late.h": ONCE + "template <class T> void f() { T::no(); }\ninline void g() { f<int>(); }\n",
}
# And these, if their text were cut without care.
TRAPS |= {
    "one/part.h": ONCE + "struct Part { int one; };\n",
    "two/part.h": ONCE + "struct Part { int two; };\n",
    "picks_one.h": "#define SIDE one\n#define PART <SIDE/part.h>\n#include PART\nint a = Part().one;\n",
    "picks_two.h": "#define SIDE two\n#define PART <SIDE/part.h>\n#include PART\n  int a =   Part().one;\n",
    "branches.h": '#if 0\n#include "forgot.h"\n#elif 1\n#if 1\n#include "base.h"\nBase a;\n#else\nno;\n#endif\n'
    '#include "user.h"\n#else\nno;\n#endif\nBase b;\n',
    "fields.inc": "FIELD(a)\nFIELD(b)\n",
    "in_a_class.h": '#define FIELD(x) int x;\nstruct S {\n#include "fields.inc"\n};\n#undef FIELD\n'
    '#define FIELD(x) s.x +\nint f(S s) { return\n#include "fields.inc"\n0; }\n',
    "again.h": guarded("AGAIN_H", "int again;\n#undef AGAIN_H"),
    "again_twice.h": '#include "again.h"\n#include "again.h"\n',
    "trailing.h": guarded("TRAILING_H", 'struct T;\n#include "trailing.inl"\nT t;'),
    "trailing.inl": '#include "trailing.h"\nstruct T {};\n',
    "sees_guard.h": '#include "guard_alone.h"\n',
    "guard_alone.h": guarded("ALONE_H", '#include "base.h"\nBase alone;'),
    "comments.h": '#include "base.h" /* one\ntwo */\n/* three\nfour */ /* five */ Base a; Unknown b;\n',
    "continued.h": '#include \\\n "base.h"\nBase a; \\\n Unknown b;\n',
    "windows.h": b'\xef\xbb\xbf#pragma once\r\n// caf\xe9\r\n#include "base.h"\r\n\r\nBase a; Unknown b;\r\n',
    "raw.h": 'auto text = R"(\n#include "forgot.h"\n)";\n#include "base.h"\nstatic_assert(__LINE__ == 5);\n',
    "renumbered.h": '#line 40\n#include "base.h"\nstatic_assert(__LINE__ == 41);\n',
    "one/asks.h": '#include <base.h>\n#if !__has_include("part.h")\nUnknown a;\n#endif\n',
    "system.h": '#pragma GCC system_header\n#include "base.h"\nchar narrow{1000};\n',
    "not_system.h": '#include "base.h"\nchar narrow{1000};\n',
    "standard.h": 'int before;\n#include <cstddef>\n#include "base.h"\nstd::size_t size;\n',
    "not_standard.h": 'int before;\n#include "base.h"\nstd::size_t size;\n',
    "counts.h": '#if __COUNTER__\n#endif\n#include "base.h"\nstatic_assert(__COUNTER__ == 1);\n',
    "bare_error.h": "#error\n",
    "missing.h": 'Unknown first;\n#include "nowhere.h"\n',
}


def plain(tree, names):
    command = [find_toolchain().compiler, "-x", "c++", "-std=c++17", "-fsyntax-only", f"-I{tree}", "-"]
    answers = {}
    for name in names:
        done = subprocess.run(command, input=f"#include <{name}>\n", capture_output=True, errors="replace")
        error = next((line for line in done.stderr.splitlines() if "error: " in line), "pass").strip()
        error = error.replace(f"{tree}/", "").replace("fatal error", "error")
        answers[name] = error[error.index("error: ") :] if error.startswith("<stdin>") else error
    return answers


@pytest.fixture
def cuts(monkeypatch):
    """For each source that was to be cut, whether it could be."""
    done, real = [], sharing.Cutter.cut

    def watching(self, output):
        done.append((segments := real(self, output)) is not None)
        return segments

    monkeypatch.setattr(sharing.Cutter, "cut", watching)
    return done


@pytest.mark.parametrize(("threshold", "jobs"), [(2, 1), (-1, 1), (-1, 5)], ids=["flat", "cut", "on 5 cores"])
def test_traps(tmp_path, monkeypatch, cuts, threshold, jobs):
    monkeypatch.setattr(sharing, "_OPAQUE", threshold)
    tree = write_tree(tmp_path / "include", TRAPS)
    expected = plain(tree, TRAPS)
    assert 15 < list(expected.values()).count("pass") < len(expected) - 15
    assert statuses(tree, list(TRAPS), targets=("host",), jobs=jobs) == expected
    assert (cuts.count(True) > 35, cuts.count(False)) == ((True, 3) if threshold < 0 else (False, 0))


def test_a_library_that_hides_its_includes_is_cut(tmp_path, cuts):
    core = ONCE + "".join(f"struct Core{number};\n" for number in range(100))
    files = {
        f"use{number}.h": f"#define CORE <core.h>\n#include CORE\nCore{number}* p;\n" for number in range(20)
    }
    tree = write_tree(tmp_path / "include", files)
    (tree / "core.h").write_text(core)
    assert set(statuses(tree, list(files), targets=("host",)).values()) == {"pass"}
    assert cuts == [True] * 20


def test_a_file_with_a_pasted_name_sees_the_guard_of_its_includer(tmp_path, monkeypatch, cuts):
    monkeypatch.setattr(sharing, "_OPAQUE", -1)
    monkeypatch.setattr(sharing, "_WORTH_CUTTING", 1)
    files = {
        "front.h": guarded("FRONT_H", "#define PART(x) <in##x.inl>\n#include PART(ner)"),
        "inner.inl": "#ifndef FRONT_H\n#error include front.h\n#endif\n",
    }
    assert statuses(write_tree(tmp_path / "include", files), ["front.h"], targets=("host",)) == {
        "front.h": "pass"
    }
    assert cuts == [True]


def test_the_precompiled_preamble_serves_both_passes(tmp_path, monkeypatch):
    made, real = [], sharing.precompile
    monkeypatch.setattr(sharing, "precompile", lambda *given: made.append(real(*given)) or made[-1])
    files = {
        f"fine{number}.h": "__attribute__((device)) float f() { return sinf(1); }\n" for number in range(6)
    }
    files["host.h"] = "#ifndef __HIP_DEVICE_COMPILE__\nHost a;\n#endif\n"
    files["device.h"] = "#ifdef __gfx90a__\nDevice a;\n#endif\n"
    found = statuses(write_tree(tmp_path / "include", files))
    assert {name: error for name, error in found.items() if error != "pass"} == {
        "host.h": "host.h:2:1: error: unknown type name 'Host'",
        "device.h": "device.h:2:1: error: unknown type name 'Device'",
    }
    assert len(set(made)) == 2 and all(made)


def tangle(chance, size):
    """Headers that include each other at random, with code and macros that depend on what came before."""

    def line(depth):
        other = chance.randrange(size)
        simple = [
            f'#include "h{other}.h"',
            f"#include <h{other}.h>",
            f"#define NEXT <h{other}.h>\n#include NEXT\n#undef NEXT",
            f"#define M{other % 5} 1",
            f"#undef M{other % 5}",
            f"struct S{other};",
            "/* a\n comment */",
            "#include <stddef.h>",
        ]
        rare = [f"extern S{other}* p{other};", "extern size_t size;", f"int once{other};"]
        if depth < 2 and chance.random() < 0.2:
            test = chance.choice([f"ifdef M{other % 5}", f"if !M{other % 5}", f"ifndef G{other}"])
            return f"#{test}\n{lines(depth + 1)}\n#else\n{lines(depth + 1)}\n#endif"
        return chance.choice(rare if chance.random() < 0.06 else simple)

    def lines(depth):
        return "\n".join(line(depth) for _ in range(chance.randrange(5 - depth)))

    return {
        f"h{number}.h": chance.choice([ONCE + lines(0) + "\n", guarded(f"G{number}", lines(0))])
        for number in range(size)
    }


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(12))
def test_random_tangles(tmp_path, monkeypatch, seed):
    files = tangle(random.Random(seed), 30)
    tree = write_tree(tmp_path / "include", files)
    expected = plain(tree, files)
    for threshold in (2, -1):
        monkeypatch.setattr(sharing, "_OPAQUE", threshold)
        assert statuses(tree, list(files), targets=("host",)) == expected
