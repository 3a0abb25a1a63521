"""Changes between two releases that are easy to misjudge, each on libraries of a few lines."""

import re

import pytest

from hipship import AuditOptions, Depth, audit
from hipship.binaries import names
from tests.support.compiling import shell
from tests.support.packaging import write_tree

SHARED = "$CXX -shared -fPIC k.cpp -o lib/libk.so"
KINDS = re.compile(r"symbol|gpu-target-removed|kernel-resources|size|binary")


def compare(tmp_path, files, script=SHARED, options=None):
    """A file's text may be a pair: the old one and the new one."""
    for number, side in enumerate(("OLD", "NEW")):
        texts = {name: text[number] if isinstance(text, tuple) else text for name, text in files.items()}
        shell(f"mkdir -p lib\n{script}\nrm -f *.*", write_tree(tmp_path / side, texts), side)
    return audit(tmp_path / "OLD", tmp_path / "NEW", options)


def lines(report, kinds=KINDS):
    return sorted(f"{f.severity} {f.kind} {f.subject}" for f in report.findings if re.match(kinds, f.kind))


def test_a_namesake_is_no_definition(tmp_path):
    header = """namespace k { void run(); void go(); void scale(int); void scale(char); void scale(long);
        namespace part { void run(); }
        struct Conv2 { Conv2(); Conv2(int); ~Conv2(); static bool ok(); };
        inline Conv2::~Conv2() = default;
        inline void use() { if (Conv2::ok()) {} } }
        inline namespace v1 { void global(); }
        extern "C" int k_init();"""
    source = """namespace k { namespace part { void run() {} } void scale(int) {}
        struct Conv2 { Conv2(); Conv2(int); static bool ok(); }; Conv2::Conv2() {} }
        inline namespace v1 { void global() {} }
        extern "C" void go() {}
        #ifdef OLD
        namespace k { void run() {} void go() {} void scale(char) {}
            Conv2::Conv2(int) {} bool Conv2::ok() { return 1; } }
        extern "C"
        #endif
        int k_init() { return 0; }"""
    report = compare(tmp_path, {"include/k.h": header, "k.cpp": source})
    undefined = "k::Conv2::Conv2 k::Conv2::ok k::go k::run k::scale k_init"
    assert lines(report, "symbol-undefined") == [
        f"break symbol-undefined {name}" for name in undefined.split()
    ]
    assert lines(report).count("break symbol-removed k::Conv2::Conv2(int)") == 1
    assert "no library defines one of its overloads" in report.changelog


@pytest.mark.parametrize(
    "macros",
    [
        "#define k_add k_add_72",
        "#define paste(a, b) a##b\n#define join(a, b) paste(a, b)\n#define V _72\n#define k_add join(k_add, V)",
        "#ifdef K_WIDE\n#define k_add k_add_wide\n#else\n#define k_add k_add_72\n#endif",
    ],
)
@pytest.mark.parametrize("is_defined", [True, False])
def test_a_macro_renames_a_function(tmp_path, macros, is_defined):
    start, added = 'extern "C" void k_run()', f'\n{macros}\nextern "C" void k_add()'
    files = {
        "include/k.h": (f"{start};", f"{start};{added};"),
        "k.cpp": (f"{start} {{}}", f"{start} {{}}" + f"{added} {{}}" * is_defined),
    }
    report = compare(tmp_path, files, options=AuditOptions(depth=Depth.COMPILE, targets=("host",)))
    assert lines(report) == ([] if is_defined else ["break symbol-undefined k_add"])
    assert report.verdict == ("pass" if is_defined else "fail")


@pytest.mark.parametrize("keyword", ["asm", "__asm__"])
def test_an_asm_label_is_no_definition(tmp_path, keyword):
    header = ("void run();\n", f'void run();\nvoid add() {keyword}("add_v2");\n')
    source = [f'#include "include/k.h"\nvoid run() {{}} {more}' for more in ("", "void add() {}")]
    report = compare(tmp_path, {"include/k.h": header, "k.cpp": tuple(source)})
    assert [one.message for one in report.findings if one.severity != "info"] == []


def test_options_reach_a_fragment_through_its_includer(tmp_path):
    config = "#define K_F16 1\n#ifndef K_LEVEL\n#define K_LEVEL -1\n#define K_ONE 1\n#endif\n#define K_INT8 "
    files = {
        "include/config.h": (config + "1\n#define K_DL\n", config + "0\n"),
        "include/k.h": '#include "config.h"\n#include "xdl.inc"\n#ifdef K_DL\n#include "dl.inc"\n#endif\n',
        "include/xdl.inc": "#if K_F16 && K_LEVEL < 0 && K_ONE\nvoid f16();\n#endif\n#if K_INT8\nvoid int8();\n#endif\n",
        "include/dl.inc": "void dl();\n",
        "k.cpp": ("void f16() {} void int8() {} void dl() {}", ""),
    }
    assert lines(compare(tmp_path, files)) == [
        *(f"break symbol-removed {name}()" for name in ("dl", "f16", "int8")),
        "break symbol-undefined f16",
    ]


def test_a_guard_around_part_of_a_header_turns_nothing_off(tmp_path):
    header = "struct Plan;\n#ifndef K_H\n#define K_H\nvoid run();\n#endif\n"
    report = compare(tmp_path, {"include/k.h": header, "k.cpp": ("void run() {}", "")})
    assert lines(report, "symbol-undefined") == ["break symbol-undefined run"]


def test_functions_of_other_packages_are_no_break(tmp_path):
    header = 'extern "C" { int k_run();\n'
    files = {
        "include/k.h": (header + "}", header + "int hipInit(unsigned); int k_new(); }"),
        "include/blas.h": ("", 'extern "C" void sgemm_();'),
        "k.cpp": 'extern "C" { int hipInit(unsigned); int k_run() { return hipInit(0); } }',
    }
    assert lines(compare(tmp_path, files)) == [
        "break symbol-undefined k_new",
        "warning symbol-undefined hipInit",
        "warning symbol-undefined sgemm_",
    ]


def test_with_no_old_library_nothing_is_said_to_be_as_before(tmp_path):
    files = {"include/k.h": "void run(); void lost();", "k.cpp": "void run() {}"}
    report = compare(tmp_path, files, f"[ $SIDE = OLD ] || {SHARED}")
    assert lines(report) == ["warning symbol-undefined lost"]


def test_the_linker_confirms_a_name_too_long_for_it_to_demangle(tmp_path):
    name = "Layout" * 200
    header = (
        f"struct {name}; namespace k {{ void add({name}*); class Plan {{ protected: void step(); }}; }}\n"
    )
    files = {"include/k.h": ("", header), "k.cpp": "void run() {}"}
    report = compare(tmp_path, files, options=AuditOptions(depth=Depth.COMPILE, targets=("host",)))
    proofs = {f.subject: f.details["proof"] for f in report.findings if f.kind == "symbol-undefined"}
    assert proofs == {"k::add": "confirmed", "k::Plan::step": "unconfirmed"}


def test_symbols_that_move_between_libraries(tmp_path):
    files = {
        "k.cpp": (
            "void deep() {} void aside() {} void hidden() {}",
            '[[gnu::visibility("hidden")]] void hidden() {}',
        ),
        "c.cpp": ("", "void deep() {}"),
        "d.cpp": ("", "void aside() {}"),
    }
    script = """$CXX -fPIC -c k.cpp c.cpp d.cpp; ar rc lib/libk.a k.o
        link="g++ -shared -s -Llib -Wl,--no-as-needed"
        $link c.o -o lib/libc2.so; $link d.o -o lib/libd.so; $link -lc2 -o lib/libb.so; $link k.o -lb -o lib/libk.so"""
    report = compare(tmp_path, files, script)
    assert {f.subject: f.message for f in report.findings if f.details.get("library") == "lib/libk.so"} == {
        "aside()": "Moved from lib/libk.so to lib/libd.so.",
        "hidden()": "No longer exported by lib/libk.so.",
    }


def test_own_undefined_templates_and_c_functions(tmp_path):
    source = """namespace k { template <class T> void gemm(); void run() {} }
        extern "C" { void k_part(); void z_part(); void k_run() {
        #ifdef NEW
        k::gemm<int>(); k_part(); z_part();
        #endif
        } }"""
    assert lines(compare(tmp_path, {"k.cpp": source})) == [
        "break symbol-undefined k_part",
        "break symbol-undefined void k::gemm<int>()",
        "break symbol-undefined z_part",
    ]


def test_a_symbol_that_now_comes_from_another_package_is_not_called_undefined(tmp_path):
    files = {"k.cpp": "void unzip(); void run() { unzip(); }", "z.cpp": "void unzip() {}"}
    script = (
        f"$CXX -shared -fPIC z.cpp -o libz9.so; {SHARED} $([ $SIDE = OLD ] && echo z.cpp || echo -L. -lz9)"
    )
    assert lines(compare(tmp_path, files, script), "symbol-undefined") == ["warning symbol-undefined unzip()"]


@pytest.mark.parametrize(
    ("called", "expected"),
    [("deflate()", []), ("z::pack()", []), ("kit::half()", ["warning symbol-undefined kit::half()"])],
)
def test_what_an_unversioned_dependency_may_define_is_no_break(tmp_path, called, expected):
    zip_code = 'extern "C" void deflate() {} namespace z { void open() {} void pack() {} }'
    start = zip_code.replace(" {}", ";") + "namespace kit { void half(); } void run() { z::open(); "
    files = {"k.cpp": (start + "}", f"{start}{called}; }}"), "z.cpp": zip_code}
    script = f"$CXX -shared -fPIC z.cpp -o libz9.so; {SHARED} -L. -lz9"
    assert lines(compare(tmp_path, files, script)) == expected


def test_a_program_does_not_hide_the_glibc_that_a_library_needs(tmp_path):
    files = {
        "k.cpp": ("int run() { return 1; }", "#include <unistd.h>\nint run() { return gettid(); }"),
        "main.cpp": "#include <unistd.h>\nint main() { return gettid(); }",
    }
    report = compare(tmp_path, files, f"{SHARED}; mkdir bin; $CXX main.cpp -o bin/tool")
    assert lines(report, "runtime") == ["warning runtime-raised GLIBC"]


@pytest.mark.parametrize(("new_flags", "loads"), [("", False), ("-lkit", True)])
def test_a_library_that_no_longer_loads_its_sibling(tmp_path, new_flags, loads):
    files = {"k.cpp": "int half(); int run() { return half(); }", "kit.cpp": "int half() { return 0; }"}
    script = f"""$CXX -shared -fPIC kit.cpp -o lib/libkit.so
        {SHARED} -Llib $([ $SIDE = OLD ] && echo -lkit || echo {new_flags})"""
    assert lines(compare(tmp_path, files, script)) == ([] if loads else ["break symbol-undefined half()"])
    assert (
        "undefined symbol" not in shell("LD_LIBRARY_PATH=lib ldd -r lib/libk.so 2>&1", tmp_path / "NEW")
    ) == loads


def test_a_plugin_may_take_more_from_its_program(tmp_path):
    start = 'extern "C" { void PyA(), PyB(); } void run() { PyA(); '
    assert lines(compare(tmp_path, {"k.cpp": (start + "}", start + "PyB(); }")})) == []


@pytest.mark.parametrize("library", ["libk.so", "libk.a"])
def test_an_assembly_file_makes_the_stack_executable(tmp_path, library):
    files = {
        "k.cpp": "void run() {}",
        "blob.s": ('.section .note.GNU-stack,"",@progbits\n', ".data\n.byte 1\n"),
    }
    link = "g++ -shared -o" if library.endswith(".so") else "ar rc"
    report = compare(tmp_path, files, f"g++ -c k.cpp blob.s; {link} lib/{library} k.o blob.o")
    assert lines(report, "stack") == [f"warning stack-executable lib/{library}"]
    assert lines(audit(tmp_path / "NEW", tmp_path / "NEW"), "stack") == []


@pytest.mark.parametrize(
    ("table", "flags", "links"),
    [("static", "", False), ("inline", "", True), ("static", "-mcmodel=medium", True)],
)
def test_an_archive_that_overflows_relocations(tmp_path, table, flags, links):
    source = f"{table} char table[1200000000]; char *NAME() {{ return table; }}"
    main = "char *a(), *b(), *c(); int main() { return a() == b() || c(); }"
    write_tree(tmp_path, {"k.cpp": source, "main.cpp": main})
    script = f"""mkdir -p tree/lib; for n in a b c; do g++ {flags} -DNAME=$n -c k.cpp -o $n.o; done
        ar rc tree/lib/libk.a a.o b.o c.o; g++ main.cpp tree/lib/libk.a && echo linked || true"""
    assert ("linked" in shell(script, tmp_path)) == links
    assert lines(audit(None, tmp_path / "tree")) == ([] if links else ["warning size-near-limit lib/libk.a"])


@pytest.mark.parametrize(
    ("tool", "problem"),
    [
        (None, "install binutils"),
        ("kill -9 $$", "was killed"),
        ("exit 0", "after 0 of 1 names"),
        ("exec /bin/sleep 9", "timed out"),
        ('[ -e "$0.ran" ] && exec /usr/bin/c++filt; : > "$0.ran"; kill -9 $$', None),
    ],
)
def test_a_demangler_that_gives_no_answer_is_a_gap(tmp_path, monkeypatch, tool, problem):
    expected = compare(tmp_path, {"k.cpp": ("namespace detail { void run() {} }", "")})
    tools = write_tree(tmp_path / "tools", {"llvm-cxxfilt": f"#!/bin/sh\n{tool}\n"})
    (tools / "llvm-cxxfilt").chmod(0o755 if tool else 0o644)
    monkeypatch.setenv("PATH", str(tools))
    monkeypatch.setattr(names, "_DEMANGLER_SECONDS", 1)
    report = audit(tmp_path / "OLD", tmp_path / "NEW")
    assert [(f.id, f.severity) for f in report.findings] == [(f.id, f.severity) for f in expected.findings]
    assert report.verdict == ("incomplete" if problem else "pass")
    assert all(problem in check.reason for check in report.checks if check.is_gap)


def test_a_library_that_moved_from_lib_to_usr_lib_is_still_there(tmp_path):
    script = f"mkdir -p usr/lib; {SHARED}; [ $SIDE = OLD ] || mv lib/libk.so usr/lib"
    report = compare(tmp_path, {"usr/include/k.h": "void run();", "k.cpp": "void run() {}"}, script)
    assert report.findings == ()


def test_a_linker_script_is_not_a_corrupt_library(tmp_path):
    script = f"{SHARED}; [ $SIDE = OLD ] || {{ mv lib/libk.so lib/libk.so.1; echo 'INPUT(libk.so.1)' > lib/libk.so; }}"
    report = compare(tmp_path, {"k.cpp": "void run() {}"}, script)
    assert (lines(report), report.verdict) == ([], "pass")


@pytest.fixture(scope="module")
def gpu(tmp_path_factory):
    source = """#include "hip_stub.h"
        #ifdef HEAVY
        __attribute__((device, used)) extern const char table[80000] = {1};
        __global__ void fill() { asm volatile("" ::: "v99"); }
        #else
        __global__ void fill() {}
        #endif"""
    folder = write_tree(tmp_path_factory.mktemp("gpu"), {"a.hip": source, "b.hip": source})
    shell(
        """$HIP --offload-arch=gfx90a --offload-arch=gfx1030 -c a.hip --save-temps
        $HIP --offload-arch=gfx90a -DHEAVY -c b.hip --save-temps
        echo 'char padding[2000000] = {1};' | $CXX -c - -o padding.o
        mv a-*gfx90a.out gfx90a; mv a-*gfx1030.out gfx1030; mv b-*gfx90a.out heavy
        for one in a b; do g++ -shared $one.o padding.o -o $one.so; done
        g++ -shared padding.o -o none.so""",
        folder,
    )
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def between(tmp_path, old, new):
    return audit(write_tree(tmp_path / "old", old), write_tree(tmp_path / "new", new))


def without_sections(elf):
    return elf[:40] + bytes(8) + elf[48:58] + bytes(6) + elf[64:]


def test_a_folder_of_loose_code_loses_a_target_that_the_library_keeps(gpu, tmp_path):
    new = {"lib/libk.so": gpu["a.so"], "lib/k/a_gfx90a.hsaco": without_sections(gpu["gfx90a"])}
    report = between(tmp_path, new | {"lib/k/a_gfx1030.co": gpu["gfx1030"]}, new)
    assert lines(report) == ["break gpu-target-removed gfx1030"]
    assert not any(check.is_gap for check in report.checks)


@pytest.mark.parametrize("name", ["unknown.co", "empty.hsaco", "libbare.so", "libzeros.a"])
def test_what_cannot_be_read_is_named_and_does_not_pass(gpu, tmp_path, name):
    content = {
        "unknown.co": b"FUTURE",
        "empty.hsaco": b"",
        "libbare.so": without_sections(gpu["a.so"]),
        "libzeros.a": bytes(99),
    }[name]
    old = {"lib/libk.so": gpu["a.so"]}
    report = between(tmp_path, old, old | {f"lib/{name}": content})
    assert report.verdict == "incomplete"
    assert all(name in check.reason for check in report.checks if check.is_gap)


def test_a_file_that_was_always_corrupt_hides_no_lost_target(gpu, tmp_path):
    old, new = ({"lib/libk.so": gpu[name], "lib/x.co": gpu["gfx90a"][:99]} for name in ("a.so", "b.so"))
    assert "break gpu-target-removed gfx1030" in lines(between(tmp_path, old, new))


@pytest.mark.parametrize("is_moved", [True, False])
def test_a_library_without_its_gpu_code(gpu, tmp_path, is_moved):
    old = {"lib/libk.so": gpu["a.so"], "lib/libb.so": gpu["none.so" if is_moved else "a.so"]}
    report = between(tmp_path, old, {"lib/libk.so": gpu["none.so"], "lib/libb.so": gpu["a.so"]})
    assert len(lines(report, "gpu-target-removed")) == (0 if is_moved else 2)
    assert lines(report, "symbol") == ["break symbol-removed fill()"]


def test_a_kernel_is_compared_within_its_file(gpu, tmp_path):
    old, new = ({"lib/a.co": gpu[name], "lib/b.co": gpu["gfx90a"]} for name in ("gfx90a", "heavy"))
    assert "warning kernel-resources fill()" in lines(between(tmp_path, old, new))


def test_one_target_grows_and_the_id_outlasts_the_version(gpu, tmp_path):
    reports = [
        between(tmp_path / minor, {"lib/libk.so.1.0": gpu["a.so"]}, {f"lib/libk.so.1.{minor}": gpu["b.so"]})
        for minor in "12"
    ]
    first, second = (f for report in reports for f in report.findings if f.kind == "size-grown")
    assert first.message.startswith("Its code for gfx90a grew by") and first.id == second.id
