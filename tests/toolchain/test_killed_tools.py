"""Real tools behind wrappers that kill them. Killed once, the answer is right. Killed always, there is none."""

import json
import os
import shutil
import signal
import subprocess
from dataclasses import replace

import pytest

from hipship import AuditOptions, Depth, audit
from hipship.cache import open_cache
from hipship.checks.headers import compiles
from hipship.cxx.parse import analysis
from hipship.errors import ToolchainError
from hipship.evidence.clang_format import formatted
from hipship.packages import open_inventory
from hipship.report.header_states import compare_headers
from hipship.toolchain import compiler, running, sandbox
from hipship.toolchain.discovery import find_toolchain
from hipship.toolchain.running import Confinement
from tests.support.packaging import hipship, write_tree

needs_sandbox = pytest.mark.skipif(bool(sandbox.sandbox_problem()), reason="needs bubblewrap")

SIGNAL = "kill -KILL $$"
ROCM = "exit 254"
GCC = "echo 'g++: fatal error: Killed signal terminated program cc1plus' >&2; exit 1"
LINKER = "echo 'collect2: fatal error: ld terminated with signal 9 [Killed]' >&2; exit 1"
CRASH = "echo 'a.hpp:1:1: internal compiler error: Segmentation fault' >&2; exit 4"
FINE = {f"include/lib/fine{number}.hpp": f"struct Fine{number};\n" for number in range(2)}


def wrapper(folder, tool, when, once, death=SIGNAL, marker="$TMPDIR/died"):
    """In `when`, $last is the last argument and $side is the release's side.hpp."""
    script = folder / "bin" / os.path.basename(tool)
    script.parent.mkdir(exist_ok=True)
    script.write_text(
        "#!/bin/sh\n"
        'for last; do case "$last" in -I*) side=${side:-$(cat "${last#-I}/lib/side.hpp" 2>/dev/null)};; esac; done\n'
        'given() { case " $arguments " in *" $1 "*) true;; *) false;; esac; }; arguments=$*\n'
        f"if {when} && {f'mkdir {marker} 2>/dev/null' if once else 'true'}; then {death}; fi\n"
        f'exec {shutil.which(tool)} "$@"\n'
    )
    script.chmod(0o755)
    return str(script)


def releases(folder, old, new):
    return [write_tree(folder / side, FINE | files) for side, files in (("old", old), ("new", new))]


def marked(folder, old, new):
    """Each has a header that tells the wrapper which one it is."""
    trees = releases(folder, old, new)
    for tree in trees:
        (tree / "include/lib/side.hpp").write_text(f"//{tree.name}")
    return trees


def on(side, word):
    return f'[ "$side" = //{side} ] && grep -qs -- "{word}" "$last"'


def options(tool, **more):
    return AuditOptions(depth=Depth.COMPILE, targets=("host",), compiler=tool, **more)


def gaps(report):
    return [check.id for check in report.checks if check.is_gap]


def standing(report):
    return [(one.kind, one.subject) for one in report.findings if one.severity != "info" and not one.excuse]


@pytest.mark.parametrize(("side", "death"), [("old", SIGNAL), ("new", ROCM), ("old", GCC)])
@pytest.mark.parametrize("once", [True, False])
def test_a_header_that_broke(tmp_path, side, death, once):
    old, new = marked(
        tmp_path, {"include/lib/a.hpp": "// a\n"}, {"include/lib/a.hpp": "static_assert(false);\n"}
    )
    report = audit(old, new, options(wrapper(tmp_path, "g++", on(side, "a.hpp"), once, death)))
    state = next(one.state for one in compare_headers(report, ()) if one.header == "lib/a.hpp")
    if once:
        assert (standing(report), gaps(report), state) == ([("header-broken", "lib/a.hpp")], [], "regressed")
    else:
        assert (report.verdict, state) == ("incomplete", "unchecked")
        assert compiles.HEADER_BROKEN.select(report.findings) == []


@pytest.mark.parametrize(
    ("once", "death", "verdict"), [(True, ROCM, "pass"), (False, ROCM, "incomplete"), (False, CRASH, "pass")]
)
def test_a_header_that_did_not_change_may_crash_the_compiler_but_not_be_killed(
    tmp_path, once, death, verdict
):
    files = {"include/lib/a.hpp": "struct A;\n"}
    tool = wrapper(tmp_path, "g++", 'grep -qs -- a.hpp "$last"', once, death)
    report = audit(*releases(tmp_path, files, files), options(tool))
    assert (report.verdict, standing(report)) == (verdict, [])


def test_a_header_that_crashes_the_compiler_only_now_is_unchecked(tmp_path):
    files = {"include/lib/a.hpp": "#define SIDE <lib/side.hpp>\n#include SIDE\n"}
    tool = wrapper(tmp_path, "g++", on("new", "a.hpp"), False, CRASH)
    assert audit(*marked(tmp_path, files, files), options(tool)).verdict == "incomplete"


@pytest.mark.parametrize(("death", "is_passed_over"), [(SIGNAL, False), (ROCM, False), ("exit 127", True)])
def test_a_killed_compiler_is_not_swapped_for_another(tmp_path, monkeypatch, death, is_passed_over):
    write_tree(tmp_path, {"bin/amdclang++": f"#!/bin/sh\n{death}\n"})
    (tmp_path / "bin/amdclang++").chmod(0o755)
    monkeypatch.setenv("ROCM_PATH", str(tmp_path))
    if is_passed_over:
        assert not find_toolchain.__wrapped__(hip=False).compiler.is_relative_to(tmp_path)
    else:
        with pytest.raises(ToolchainError, match="was killed 3 times"):
            find_toolchain.__wrapped__(hip=False)


@pytest.mark.parametrize(("once", "status"), [(True, "pass"), (False, "fail")])
def test_a_branch_of_the_forking_compiler(tmp_path, once, status):
    """A limit on the size of files has the kernel kill the one branch that writes a message."""
    loud = '#pragma message("' + "x" * 3000 + '")\n'
    files = {f"lib/{name}.hpp": "#include <lib/core.hpp>\n" for name in "ab"}
    tree = write_tree(tmp_path / "include", {**files, "lib/core.hpp": "#pragma once\n", "lib/loud.hpp": loud})
    when = '[ "$HIPSHIP_PLAN" ]' if once else "given -fsyntax-only"
    tool = wrapper(tmp_path, str(find_toolchain().compiler), when, False, "ulimit -f 1")
    chosen = options(tool, setup=replace(AuditOptions().setup, flags=("-Werror=vla",)))
    with open_inventory([tree], contents=True) as inventory, compiler.open_compiler(chosen) as session:
        results = session.check_headers(session.lay_out(inventory), list(inventory.headers))
    assert {one.header: (one.status, one.settled) for one in results} == {
        **dict.fromkeys([*files, "lib/core.hpp"], ("pass", True)),
        "lib/loud.hpp": (status, once),
    }


def test_compile_check_exits_2_and_keeps_nothing(tmp_path):
    tree = write_tree(tmp_path / "tree", {**FINE, "include/lib/a.hpp": "struct A;\n"})
    # A file decides whether it dies, so that it stays the same compiler to the cache.
    dies = write_tree(tmp_path / "in-view", {"dies": ""}) / "dies"
    tool = wrapper(tmp_path, "g++", f'[ -e {dies} ] && grep -qs -- a.hpp "$last"', False, ROCM)
    command = ("compile-check", tree, "--compiler", tool, f"--flag=-I{dies.parent}")
    done = hipship(*command)
    assert done.returncode == 2
    assert "Not checked: the compiler ended with status 254" in done.stdout
    dies.unlink()
    done = hipship(*command, "--format", "json")
    assert (done.returncode, {one["status"] for one in json.loads(done.stdout)["results"]}) == (0, {"pass"})


@pytest.mark.parametrize("side", ["old", "new"])
@pytest.mark.parametrize("once", [True, False])
def test_the_restore_experiment(tmp_path, side, once):
    gone = {"include/lib/gone.hpp": "#include <lib/a.hpp>\nstruct Gone { static_assert(LEVEL == 1); };\n"}
    old, new = marked(
        tmp_path,
        {**gone, "include/lib/a.hpp": "#define LEVEL 1\n"},
        {"include/lib/a.hpp": "#define LEVEL 2\n"},
    )
    report = audit(old, new, options(wrapper(tmp_path, "g++", on(side, "gone.hpp"), once)))
    details = next(one.details for one in report.findings if one.kind == "header-removed")
    assert (details.get("restore", {}).get("status"), details["proof"], gaps(report)) == (
        ("fails", "confirmed", []) if once else (None, "unconfirmed", ["restore", "witnesses"])
    )


@pytest.mark.parametrize("side", ["old", "new"])
@pytest.mark.parametrize("once", [True, False])
def test_witnesses(tmp_path, side, once):
    old, new = marked(
        tmp_path,
        {"include/lib/a.hpp": "namespace lib { int f(int n); }\n"},
        {"include/lib/a.hpp": "namespace lib { int f(int n, int m = 0); }\n"},
    )
    report = audit(old, new, options(wrapper(tmp_path, "g++", on(side, "witness"), once, ROCM)))
    assert (standing(report), gaps(report)) == ([], [] if once else ["witnesses"])


@pytest.mark.parametrize("once", [True, False])
def test_a_compatibility_header(tmp_path, once):
    text = "#pragma once\nnamespace lib { struct Shape { int sides; }; int area(Shape shape); }\n"
    old, new = releases(tmp_path, {"include/lib/a.hpp": text}, {"include/lib/geometry/a.hpp": text})
    tool = wrapper(tmp_path, "g++", 'given -std=c++20 && grep -qs -- a.hpp "$last"', once)
    report = audit(old, new, options(tool))
    details = next(one.details for one in report.findings if one.kind == "header-removed")
    assert ("fix" in details, "no_fix" in details, gaps(report)) == (once, False, [] if once else ["fixes"])


@pytest.mark.parametrize(
    ("when", "death"),
    [("given -r", LINKER), ('given -c && [ "$side" = //old ]', SIGNAL)],
    ids=["ld", "old"],
)
@pytest.mark.parametrize("once", [True, False])
def test_linking_a_header_twice(tmp_path, when, death, once):
    old, new = marked(
        tmp_path,
        {"include/lib/a.hpp": "inline int f() { return 1; }\n"},
        {"include/lib/a.hpp": "int f() { return 1; }\n"},
    )
    report = audit(old, new, options(wrapper(tmp_path, "g++", when, once, death)))
    found = [one.severity for one in report.findings if one.kind == "definition-not-inline"]
    assert (found, gaps(report)) == ((["break"], []) if once else ([], ["headers-link"]))


def cmake_releases(folder, old_links, new_links):
    config = (
        "find_package(Threads REQUIRED)\nadd_library(lib::lib INTERFACE IMPORTED)\n"
        'set_target_properties(lib::lib PROPERTIES INTERFACE_LINK_LIBRARIES "{}")\n'
    )
    return releases(
        folder, *({"lib/cmake/lib/lib-config.cmake": config.format(each)} for each in (old_links, new_links))
    )


@needs_sandbox
@pytest.mark.parametrize(
    ("when", "death"),
    [
        ("given hipship_consumer", ROCM),
        ("given hipship_consumer", LINKER),
        ("given -DCMAKE_HAVE_LIBC_PTHREAD", SIGNAL),
    ],
    ids=["rocm", "ld", "try_compile"],
)
@pytest.mark.parametrize("once", [True, False])
def test_the_compiler_under_cmake(tmp_path, when, death, once):
    old, new = cmake_releases(tmp_path, "m", "m;dl")
    config = new / "lib/cmake/lib/lib-config.cmake"
    config.write_text(
        config.read_text() + "if(NOT CMAKE_HAVE_LIBC_PTHREAD)\nmessage(FATAL_ERROR old)\nendif()\n"
    )
    report = audit(old, new, options(wrapper(tmp_path, "g++", when, once, death)))
    assert (standing(report), gaps(report)) == ([], [] if once else ["cmake-consumer"])


@needs_sandbox
def test_cmake_killed_on_the_old_side_excuses_nothing(tmp_path):
    old, new = cmake_releases(tmp_path, "m", "lib::gone")
    (old / "lib/cmake/lib/lib-config.cmake").write_text('execute_process(COMMAND sh -c "kill -KILL $PPID")\n')
    report = audit(old, new, options("g++"))
    assert (report.verdict, gaps(report)) == ("incomplete", ["cmake-consumer"])
    assert [one for one in report.findings if one.kind == "cmake-consumer-broken"] == []


def test_the_cmake_consumer_without_bubblewrap(tmp_path, monkeypatch):
    for module in (compiler, running, sandbox):
        monkeypatch.setattr(module, "sandbox_problem", lambda: "bubblewrap is not installed")
    old, new = cmake_releases(tmp_path, "m", "lib::gone")
    assert gaps(audit(old, new, options("g++"))) == ["cmake-consumer"]
    assert audit(old, old, options("g++")).verdict == "pass"
    trusting = audit(old, new, options("g++", allow_unsandboxed=True))
    assert standing(trusting) == [("cmake-consumer-broken", "lib::lib")]


def test_an_error_that_names_bad_alloc_is_an_answer(tmp_path):
    source = write_tree(tmp_path, {"a.cpp": "namespace std {}\nstd::bad_alloc error;\n"}) / "a.cpp"
    outcome = Confinement((), tmp_path, 60, 8 << 30).run(
        ["g++", "-fsyntax-only", str(source)], tmp_path / "log"
    )
    assert (outcome.passed, outcome.settled) == (False, True)


def test_a_driver_that_dies_after_many_errors_gave_no_answer(tmp_path):
    script = f"yes 'a.hpp:1:1: error: wrong' | head -n 5000 >&2; {GCC}"
    assert not Confinement((), tmp_path, 60, 8 << 30).run(["sh", "-c", script], tmp_path / "log").settled


@pytest.fixture
def killed(tmp_path, monkeypatch):
    """Puts a wrapper of a tool first on PATH."""

    def install(tool, when, once):
        wrapper(tmp_path, tool, when, once, marker=tmp_path / "died")
        monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}:{os.environ['PATH']}")

    return install


@needs_sandbox
def test_bubblewrap_killed_once_is_still_used(killed):
    killed("bwrap", "true", once=True)
    assert sandbox.sandbox_problem.__wrapped__() is None


@pytest.mark.skipif(not shutil.which("clang-format"), reason="needs clang-format")
def test_clang_format_killed_once(tmp_path, killed):
    killed("clang-format", "true", once=True)
    write_tree(tmp_path, {".clang-format": "BasedOnStyle: LLVM\n"})
    assert formatted("int   a;\n", tmp_path / "a.hpp") == "int a;\n"


@pytest.mark.parametrize("command", ["--verify", "cat-file"])
@pytest.mark.parametrize("once", [True, False])
def test_git(tmp_path, killed, command, once):
    tree = write_tree(tmp_path / "repository", FINE)
    script = "git init -q && git add . && git -c user.name=a -c user.email=a@example.invalid commit -qm a"
    subprocess.run(script, shell=True, cwd=tree, check=True)
    killed("git", f"given {command}", once)
    done = hipship("audit", f"git:{tree}@HEAD", tree)
    assert (done.returncode, "git was killed 3 times" in done.stderr) == ((0, False) if once else (2, True))


def test_a_killed_process_of_the_parser(tmp_path, monkeypatch):
    parent, analyse = os.getpid(), analysis._analyse
    monkeypatch.setattr(analysis, "_WORTH_A_PROCESS", 1)
    monkeypatch.setattr("threading.active_count", lambda: 1)
    monkeypatch.setattr(
        analysis,
        "_analyse",
        lambda job: analyse(job) if os.getpid() == parent else signal.raise_signal(signal.SIGKILL),
    )
    with (
        open_inventory([write_tree(tmp_path, FINE)], contents=True) as inventory,
        open_cache(None, "") as cache,
    ):
        outlines = analysis.Analyser(cache, jobs=2).outlines(list(inventory.headers.values()))
    assert [("Fine0" in one.words, "Fine1" in one.words) for one in outlines] == [
        (True, False),
        (False, True),
    ]
