"""Each form in which a consumer is given."""

import shutil

import pytest

from hipship import AuditOptions, audit
from hipship.consumers.commands import read_command
from hipship.consumers.model import Language
from hipship.consumers.opening import open_consumers
from hipship.errors import InputError
from hipship.options import NamedConsumer
from tests.support.consumer_sides import API, database, sides_with
from tests.support.header_pairs import lay_out
from tests.support.packaging import write_tree


def opened(tmp_path, *given):
    with sides_with(tmp_path, "int f();", "int g();", *given) as sides:
        return open_consumers(*sides)


def test_each_file_of_a_folder_gets_the_nearest_folders_that_its_includes_need(tmp_path):
    files = {
        "a/src/main.cpp": '#include "options.h"\n#include <string.h>\n' + API,
        "a/include/options.h": "#include <app/version.h>\n",
        "b/include/options.h": "",
        "b/main.c": '#include "options.h"\n#include "table.txt"\n',
        "b/table.txt": "",
        "cmake/app/version.h.in": "#cmakedefine HAS_LIB\n",
        "compat/string.h": "",
        "build/CMakeFiles/id.cpp": "",
    }
    [app] = opened(tmp_path, write_tree(tmp_path / "app", files))
    assert {unit.path: (unit.include_dirs, unit.language) for unit in app.units} == {
        "a/src/main.cpp": (("a/include", "cmake"), None),
        "b/main.c": (("b/include",), Language.C),
        "compat/string.h": ((), None),
    }
    assert "b/table.txt" in app.files
    assert app.generated == {"cmake/app/version.h"}
    assert app.files["cmake/app/version.h"].data == b"#define HAS_LIB\n"


def test_a_copy_of_the_library_is_left_out_and_a_namesake_is_not(tmp_path):
    files = {"main.cpp": API, "vendor/lib/api.h": "", "src/lib/api.h": "", "src/lib/own.h": ""}
    [app] = opened(tmp_path, write_tree(tmp_path / "app", files))
    assert set(app.files) == {"main.cpp", "src/lib/api.h", "src/lib/own.h"}


def test_a_name_that_both_have_is_the_librarys_in_a_file_that_shortens_its_spellings(tmp_path):
    files = {
        "short.cpp": "#include <config.h>\n#include <api.h>",
        "own.cpp": "#include <config.h>",
        "own/config.h": "",
    }
    library = {"api.h": "", "config.h": ""}
    with sides_with(tmp_path, library, library, write_tree(tmp_path / "app", files)) as sides:
        found = {
            unit.path: (unit.include_dirs, unit.library_dirs) for unit in open_consumers(*sides)[0].units
        }
    assert found == {"own.cpp": (("own",), ()), "short.cpp": ((), ("lib",))}


def test_nothing_outside_a_folder_is_read(tmp_path):
    write_tree(tmp_path, {"outside.h": "", "app/main.cpp": '#include "../outside.h"\n#include "link.h"\n'})
    (tmp_path / "app/link.h").symlink_to("../outside.h")
    assert set(opened(tmp_path, tmp_path / "app")[0].files) == {"main.cpp"}


def test_a_package_is_its_headers_and_names_are_kept_apart(tmp_path):
    tree = write_tree(
        tmp_path / "tree", {"include/app/app.h": API, "include/lib/api.h": "", "lib/libapp.a": ""}
    )
    archive = shutil.make_archive(tmp_path / "app-1.0", "gztar", tree)
    other = shutil.make_archive(
        tmp_path / "more-1.0", "gztar", write_tree(tmp_path / "m", {"include/m.h": ""})
    )
    folder = write_tree(tmp_path / "app", {"main.cpp": ""})
    found = opened(tmp_path, archive, folder, NamedConsumer("both", (archive, other)), tree)
    assert [(each.name, [unit.path for unit in each.units], each.folder) for each in found] == [
        ("app", ["app/app.h"], None),
        ("app-2", ["main.cpp"], folder),
        ("both", ["app/app.h", "m.h"], None),
        ("tree", ["app/app.h"], None),
    ]


def test_a_database_gives_each_file_its_own_flags(tmp_path):
    files = {
        "app/src/a.cpp": '#include "own.h"\n#include "made.h"\n',
        "app/src/b.c": "",
        "app/src/k.cpp": "",
        "app/src/unused.cpp": "",
        "app/include/own.h": "",
        "app/include/first.h": "",
        "out/gen/made.h": "",
        "out/flags.rsp": "-I gen '-DNAME=a b'",
        "out/CMakeCache.txt": f"CMAKE_HOME_DIRECTORY:INTERNAL={tmp_path}/app\n",
        "prefix/include/lib/api.h": "",
    }
    write_tree(tmp_path, files)
    commands = {
        "../app/src/a.cpp": "ccache g++ -isystem ../prefix/include -I../app/include @flags.rsp -include first.h",
        "../app/src/b.c": ["cc", "-std=c11", "-I", "../prefix/include/lib"],
        "../app/src/k.cpp": "/opt/rocm/bin/hipcc --offload-arch=gfx908",
        "../app/src/gone.cpp": "c++",
        "../app/src/start.S": "cc",
    }
    [app] = opened(tmp_path, database(tmp_path / "out", commands))
    a, b, k = app.units
    assert (app.name, app.folder, app.unread) == ("app", tmp_path / "app", ("src/gone.cpp",))
    assert (a.include_dirs, a.flags, a.preludes) == (
        ("include", "../out/gen"),
        ("-DNAME=a b",),
        ("include/first.h",),
    )
    assert a.system_dirs == (tmp_path / "prefix/include",)
    assert (b.flags, b.library_dirs, k.targets) == (("-std=c11",), ("lib",), ("gfx908",))
    assert [unit.language for unit in app.units] == [Language.CXX, Language.C, Language.HIP]
    assert app.generated == {"../out/gen/made.h"}


def test_no_flag_that_runs_or_writes_anything_is_kept(tmp_path):
    dropped = """-o -Dout -MD -MF -Ideps -fplugin=p.so -Xclang -load -Xclang p.so -B/bin -specs=s -wrapper w
        -save-temps -ftime-trace -Wp,-MD,x.d --config c -mllvm -Dx -fmodules -include-pch x.pch -Wall"""
    kept = "-DA -D B=1 -Wp,-DC --std c++20 -fno-rtti -Wno-narrowing -x hip"
    command = read_command(f"c++ {dropped} {kept}".split(), tmp_path)
    assert command.flags == ["-DA", "-DB=1", "-DC", "-std=c++20", "-fno-rtti", "-Wno-narrowing"]
    assert (command.folders, command.preludes, command.language) == ([], [], Language.HIP)


ENTRY = '[{"directory": ".", "file": "a.cpp", %s}]'
BAD = {
    "does not exist": ("nothing", {}),
    "not a compilation database: JSON is malformed": ("c.json", {"c.json": "[nope"}),
    "missing required field `file`": ("c.json", {"c.json": '[{"directory": "."}]'}),
    "names no C": ("c.json", {"c.json": "[]"}),
    "no command or arguments for a.cpp": ("c.json", {"c.json": ENTRY % '"output": "a.o"'}),
    "No closing quotation": ("c.json", {"c.json": ENTRY % '"command": "cc \'"'}),
    "is on this machine": ("c.json", {"c.json": ENTRY % '"command": "cc"'}),
    "f.rsp does not exist": ("c.json", {"c.json": ENTRY % '"command": "cc @f.rsp"'}),
    "includes itself": ("c.json", {"c.json": ENTRY % '"command": "cc @f.rsp"', "f.rsp": "@f.rsp"}),
    "not a source folder, a compile_commands.json or a package": ("list", {"list": "/usr/include/a.h\n"}),
}


@pytest.mark.parametrize("message", BAD)
def test_a_bad_consumer_is_refused(tmp_path, message):
    given, files = BAD[message]
    write_tree(tmp_path, files)
    with pytest.raises(InputError, match=f"consumer.*{message}"):
        audit(*lay_out(tmp_path, "", ""), AuditOptions(consumers=(tmp_path / given,)))


def test_a_file_whose_name_is_not_utf_8_is_read(tmp_path):
    [app] = opened(tmp_path, write_tree(tmp_path / "app", {"caf\udce9.cpp": API}))
    assert [unit.path for unit in app.units] == ["caf\\xe9.cpp"]
