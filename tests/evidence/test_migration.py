"""The migration patch: git applies it, and the plain compiler judges what comes of it."""

import subprocess

import pytest

from hipship import AuditOptions, Depth, audit
from hipship.consumers.migration.patch import patch_bytes, patch_text
from tests.support.header_pairs import lay_out
from tests.support.packaging import hipship

TILES = "namespace lib {\n" + "".join(f"int tile_{n}(int rows);\n" for n in range(8)) + "}"
POOL = "namespace lib { struct Pool { int size; }; }"
NORM = "namespace lib {{ template <class X, class {}, class {}> struct {} {{ X x; Y y; int eps; void run(); }}; }}"
OPS = """namespace {} {{
struct Gemm {{ int m; }};
struct Conv {{ int k; }};
enum Layout {{ Row, Column }};
int launch(int grid);
}}"""
API = """namespace lib {{
struct {} {{ int rows; int columns; int area() const; }};
int {}(int device);
int scale(int by{});
struct Queue {{ void {}(int job); }};
}}"""
OLD = {
    "tiles.h": TILES,
    "pool.h": POOL,
    "factory.h": '#include "pool.h"\nnamespace lib { Pool* make(); }',
    "norm.h": NORM.format("Compute", "Y", "Norm"),
    "ops.h": OPS.format("lib::ops"),
    "api.h": API.format("Shape", "device_clock_min", "", "submit_job"),
}
NEW = {
    "v2/tiles.h": TILES,
    "pool.h": POOL,
    "factory.h": "namespace lib { void* make(); }",
    "norm_fwd.h": NORM.format("Y", "Mean", "NormFwd"),
    "ops.h": OPS.format("lib::kernels"),
    "api.h": API.format("TileShape", "device_clock_max", ", bool fast", "submit_job_now"),
}
MOVED = b"#include <lib/tiles.h>\nint a = lib::tile_1(2);\n"
FOLLOWED = MOVED.replace(b"lib/tiles", b"lib/v2/tiles")
API_H, OPS_H = b"#include <lib/api.h>\n", b"#include <lib/ops.h>\n"
# Each file, and what the patch must make of it.
REWRITTEN = {
    "moved.cpp": (MOVED, FOLLOWED),
    "added.cpp": (
        b'#include "lib/factory.h" /* a\n b */\nlib::Pool a;\nlib::Pool c;\n',
        b'#include "lib/factory.h" /* a\n b */\n#include "lib/pool.h"\nlib::Pool a;\nlib::Pool c;\n',
    ),
    "renamed.cpp": (
        API_H + b'/* lib::Shape */ lib::Shape a; auto b = "lib::Shape"; lib::Shape c; // lib::Shape\n'
        b"namespace app { struct Shape {}; Shape d; }\n",
        API_H + b'/* lib::Shape */ lib::TileShape a; auto b = "lib::Shape"; lib::TileShape c; // lib::Shape\n'
        b"namespace app { struct Shape {}; Shape d; }\n",
    ),
    "derived.cpp": (
        API_H + b"struct Mine : lib::Shape { using lib::Shape::Shape; };\n",
        API_H + b"struct Mine : lib::TileShape { using lib::TileShape::TileShape; };\n",
    ),
    "qualified.cpp": (
        OPS_H + b"lib::ops::Gemm a;\nint b = ::lib::ops::launch(lib::ops::Row); // lib::ops::Row\n",
        OPS_H
        + b"lib::kernels::Gemm a;\nint b = ::lib::kernels::launch(lib::kernels::Row); // lib::ops::Row\n",
    ),
    "opened.cpp": (
        OPS_H + b"using namespace lib::ops;\nnamespace o = lib::ops;\nGemm a;\no::Conv b;\n",
        OPS_H + b"using namespace lib::kernels;\nnamespace o = lib::kernels;\nGemm a;\no::Conv b;\n",
    ),
    "using.cpp": (
        OPS_H + b"using lib::ops::Gemm;\nGemm a;\n",
        OPS_H + b"using lib::kernels::Gemm;\nGemm a;\n",
    ),
    "member.cpp": (
        API_H + b"void f(lib::Queue& queue) { queue.submit_job(1); }\n",
        API_H + b"void f(lib::Queue& queue) { queue.submit_job_now(1); }\n",
    ),
    "shared.h": (b"#pragma once\n" + MOVED, b"#pragma once\n" + FOLLOWED),
    "crlf.cpp": (
        b"#include <lib/factory.h>\r\nlib::Pool a;",
        b"#include <lib/factory.h>\r\n#include <lib/pool.h>\r\nlib::Pool a;",
    ),
    "bom.cpp": (b"\xef\xbb\xbf" + MOVED, b"\xef\xbb\xbf" + FOLLOWED),
    "latin.cpp": (
        API_H + b"/* d\xe9j\xe0 Shape */ lib::Shape a; // caf\xe9\n",
        API_H + b"/* d\xe9j\xe0 Shape */ lib::TileShape a; // caf\xe9\n",
    ),
    "a folder/caf\u00e9 \\ 1.cpp": (MOVED, FOLLOWED),
}
LEFT = {
    "reader.cpp": b'#include "shared.h"\n',
    "trap.cpp": b"#include <lib/norm.h>\nlib::Norm<int, float, char> a;\n",
    "namesake.cpp": API_H + b"int a = lib::device_clock_min(0);\n",
    "changed.cpp": API_H + b"\nint a = lib::scale(2);\n",
    "sound.cpp": b"#include <lib/pool.h>\nlib::Pool a;\n",
}


def write(folder, files):
    for name, data in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)
    return folder


def apply(patch, folder):
    subprocess.run(["git", "apply", "--whitespace=nowarn"], input=patch, cwd=folder, check=True)


def migrate(tmp_path, files, depth=Depth.STATIC, old=OLD, new=NEW):
    """The consumer lies below the top of its repository, as a project's examples do."""
    folder = write(tmp_path / "repo/app", files)
    subprocess.run(["git", "init", "-q", folder.parent], check=True)
    options = AuditOptions(depth=depth, consumers=(folder,), wants_migration=True, targets=("host",))
    (migration,) = audit(*lay_out(tmp_path, old, new), options).migrations
    if migration.patch:
        apply(patch_bytes(migration.patch), folder)
    return migration, {name: (folder / name).read_bytes() for name in files}


@pytest.fixture(scope="module", params=[Depth.STATIC, pytest.param(Depth.COMPILE, marks=pytest.mark.slow)])
def migrated(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("migration")
    files = {name: before for name, (before, _) in REWRITTEN.items()} | LEFT
    migration, after = migrate(folder, files, request.param)
    assert migration.compiled == (request.param is Depth.COMPILE)
    return folder, migration, after


@pytest.mark.parametrize("name", REWRITTEN)
def test_code_is_rewritten_and_every_other_byte_is_kept(migrated, name):
    assert migrated[2][name] == REWRITTEN[name][1]


def test_the_rewritten_files_compile_against_the_new_release(migrated):
    folder, migration, _ = migrated
    assert sorted(migration.files) == sorted(REWRITTEN)
    command = ["c++", "-std=c++17", "-w", "-fsyntax-only", f"-I{folder}/new/include", *migration.files]
    subprocess.run(command, cwd=folder / "repo/app", check=True)


def test_what_is_not_drop_in_is_left_for_a_person_with_both_signatures(migrated):
    _, migration, after = migrated
    assert {name: after[name] for name in LEFT} == LEFT
    manual = {(edit.file, edit.line): edit for edit in migration.manual}
    assert manual.keys() == {("changed.cpp", 3), ("namesake.cpp", 2), ("trap.cpp", 1), ("trap.cpp", 2)}
    changed, include = manual["changed.cpp", 3], manual["trap.cpp", 1]
    assert (changed.old, changed.new) == ("int scale(int by)", "int scale(int by, bool fast)")
    assert (include.old, include.new) == ("#include <lib/norm.h>", "#include <lib/norm_fwd.h>")
    assert "template parameter 2" in include.reason


@pytest.mark.parametrize(
    ("old", "new", "name"),
    [
        ("int get_temp(int device);", "int get_temperature(int device);", "get_temperature"),
        (
            "inline int get_temp(int d) { return d; }",
            "inline int read_heat(int d) { return d; }",
            "read_heat",
        ),
        ('[[deprecated("use set_temp")]] int get_temp(int d);', "int set_temp(int d);", "set_temp"),
        ("int get_temp(int device);", "int set_temp(int device);", "get_temp"),
        ("int get_temp(int device);", "int get_tmp(int device);", "get_tmp"),
        ("int get_temp(int device);", "int get_tep(int device);", "get_temp"),
        (
            'int heat(int); [[deprecated("Use heat() instead.")]] int get_temp(int d);',
            "int heat(int);",
            "heat",
        ),
        (
            'int heat(int); [[deprecated("use heat and add 32")]] int get_temp(int d);',
            "int heat(int);",
            "get_temp",
        ),
        ('int heat(char); [[deprecated("use heat")]] int get_temp(int d);', "int heat(char);", "get_temp"),
        (
            "inline int get_temp(int d) { return d; }",
            "inline int get_temp_f(int d) { return 32; }",
            "get_temp",
        ),
        ("int get_temp(int device);", "int get_temperature(char* device);", "get_temp"),
    ],
)
def test_a_function_is_renamed_only_where_something_shows_that_it_is_the_same(tmp_path, old, new, name):
    migration, after = migrate(tmp_path, {"a.cpp": API_H + b"int a = get_temp(1);\n"}, old=old, new=new)
    assert after["a.cpp"] == API_H + f"int a = {name}(1);\n".encode()
    assert len(migration.manual) == (name == "get_temp")


def test_no_using_directive_is_made_to_lead_to_a_name_that_is_not_drop_in(tmp_path):
    old = {"ops.h": OPS.format("lib::ops") + NORM.format("Compute", "Y", "Norm").replace("lib", "lib::ops")}
    new = {
        "ops.h": OPS.format("lib::kernels") + NORM.format("Y", "Mean", "Norm").replace("lib", "lib::kernels")
    }
    files = {"main.cpp": OPS_H + b"using namespace lib::ops;\nNorm<int, float, char> a;\n"}
    migration, after = migrate(tmp_path, files, old=old, new=new)
    assert after == files
    assert {edit.line for edit in migration.manual} == {2, 3}


def test_odd_names_are_patched_and_utf_16_is_left_for_a_person(tmp_path):
    names = ["-a .cpp", 'a"\tb.cpp']
    wide = MOVED.decode().encode("utf-16")
    migration, after = migrate(tmp_path, dict.fromkeys(names, MOVED) | {"wide.cpp": wide})
    assert after == dict.fromkeys(names, FOLLOWED) | {"wide.cpp": wide}
    assert [(edit.file, "UTF-16" in edit.reason) for edit in migration.manual] == [("wide.cpp", True)]


def test_an_include_is_added_where_the_old_one_stood_or_below_the_guard(tmp_path):
    files = {
        "optional.cpp": b"#if 1 + USE\n#include <lib/factory.h>\nlib::Pool a;\n#endif\n",
        "part.h": b"// Notice.\n#ifndef PART_H\n#define PART_H\n\nlib::Pool a;\n#endif\n",
        "main.cpp": b'#include <lib/factory.h>\n#include "part.h"\n',
        "twice.cpp": b"#include <lib/v2/tiles.h>\n" + MOVED,
    }
    after = migrate(tmp_path, files)[1]
    added = b"#include <lib/pool.h>\n"
    assert after["optional.cpp"] == files["optional.cpp"].replace(b"lib::Pool", added + b"lib::Pool")
    assert after["part.h"] == files["part.h"].replace(b"\n\n", b"\n" + added + b"\n")
    assert after["twice.cpp"] == FOLLOWED


@pytest.mark.slow
def test_an_edit_is_not_offered_if_its_file_still_fails_or_another_stops_compiling(tmp_path):
    files = {
        "half.cpp": MOVED + API_H + b"int b = lib::scale(2);\n",
        "shared.h": b"#pragma once\n#include <lib/factory.h>\n#ifdef POOL\nlib::Pool pool;\n#endif\n",
        "helped.cpp": b'#define POOL\n#include "shared.h"\n',
        "harmed.cpp": b'#define size 1 +\n#include <lib/api.h>\n#ifdef LIB_2\n#include "shared.h"\n#endif\n',
        "whole.cpp": MOVED,
    }
    migration, after = migrate(
        tmp_path, files, Depth.COMPILE, new=NEW | {"api.h": f"#define LIB_2\n{NEW['api.h']}"}
    )
    assert after == files | {"whole.cpp": FOLLOWED}
    reasons = {(edit.file, edit.line): edit.reason for edit in migration.manual}
    assert "does not compile with it either" in reasons["half.cpp", 1]
    assert "harmed.cpp would stop compiling" in reasons["shared.h", 4]


@pytest.mark.slow
def test_the_compiler_s_errors_add_standard_headers_or_go_to_a_person(tmp_path):
    old = "#include <cstdint>\n#include <vector>\n#include <cmath>\nint get();"
    files = {
        "a.cpp": API_H + b"std::vector<int> a;\nuint32_t b;\n",
        "b.cpp": API_H + b"\ndouble c = sqrt(2.0);\n",
    }
    migration, after = migrate(tmp_path, files, Depth.COMPILE, old, "int get();")
    added = b"#include <vector>\n#include <stdint.h>\n"
    assert after == files | {"a.cpp": files["a.cpp"].replace(API_H, API_H + added)}
    assert [(edit.file, edit.line, "sqrt" in edit.reason) for edit in migration.manual] == [
        ("b.cpp", 3, True)
    ]


@pytest.mark.parametrize("data", [b"plain", b"\xe9\xff", "\uef80 \U0001f600".encode() + b"\x80"])
def test_a_report_holds_any_bytes_of_a_patch_as_text(data):
    assert patch_bytes(patch_text(data).encode().decode()) == data


def test_each_of_several_consumers_gets_a_patch_for_its_own_tree(tmp_path):
    one, two = write(tmp_path / "one", {"a.cpp": MOVED}), write(tmp_path / "two", {"b.cpp": MOVED})
    consumers = ("--consumer", one, "--consumer", two)
    done = hipship(
        "audit", *lay_out(tmp_path, OLD, NEW), *consumers, "--write-migration", tmp_path / "m.patch"
    )
    assert done.returncode == 1, done.stderr
    for folder, name in ((one, "a.cpp"), (two, "b.cpp")):
        apply((tmp_path / f"m-{folder.name}.patch").read_bytes(), folder)
        assert (folder / name).read_bytes() == FOLLOWED


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("--write-migration m.patch", "needs a --consumer"),
        ("--consumer app.rpm --write-migration m.patch", "needs a --consumer"),
        ("--consumer . --write-migration m.patch --depth files", "needs depth static"),
        ("--consumer . --write-migration none/m.patch", "does not exist"),
        ("--consumer typo", "typo: no such file"),
    ],
)
def test_a_slip_is_told_before_either_side_is_read(tmp_path, arguments, words):
    (tmp_path / "app.rpm").touch()
    done = hipship("audit", "no-old", "no-new", *arguments.split(), cwd=tmp_path)
    assert (done.returncode, words in done.stderr) == (2, True), done.stderr


def test_a_test_of_a_macro_that_is_gone_needs_a_person_though_it_compiles(tmp_path):
    files = {"a.cpp": API_H + b"#ifdef LIB_FAST\nint fast;\n#endif\n"}
    migration, after = migrate(tmp_path, files, Depth.COMPILE, "#define LIB_FAST 1", "")
    assert after == files
    assert [(edit.file, edit.line) for edit in migration.manual] == [("a.cpp", 2)]


@pytest.mark.parametrize("depth", [Depth.STATIC, Depth.COMPILE])
def test_a_folder_with_no_code_gets_a_note_and_an_empty_patch(tmp_path, depth):
    folder = write(tmp_path / "app", {"README": b""})
    options = AuditOptions(depth=depth, consumers=(folder,), wants_migration=True, targets=("host",))
    report = audit(*lay_out(tmp_path, "int f();", "int f();"), options)
    assert (report.verdict, report.consumers, report.migrations[0].patch) == ("pass", (), "")
    assert "The consumer app holds no C, C++ or HIP file of its own." in report.notes


def test_markdown_shows_a_consumers_line_as_one_piece_of_code(tmp_path):
    folder = write(tmp_path / "app", {"a.cpp": API_H + b"int a() { return gone(); }\n"})
    result = hipship(
        "audit", *lay_out(tmp_path, "int gone();", ""), "--consumer", folder, "--format", "markdown"
    )
    assert "`int a() { return gone(); }`" in result.stdout
