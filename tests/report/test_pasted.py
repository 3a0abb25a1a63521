"""Searching with what people paste. The tools' own errors are made here, by the tools."""

import subprocess

import pytest

from hipship.auditing import audit
from hipship.report.catalogue import Catalogue, Filter
from hipship.report.pasted import read_pasted
from hipship.toolchain.discovery import find_toolchain
from tests.support.compiling import shell
from tests.support.packaging import write_tree

HEADER = "ck/utility/print.hpp"


@pytest.mark.parametrize(
    "text",
    [
        HEADER,
        f"#include <{HEADER}> // for print(), see 'other.hpp'",
        f'  #  include "{HEADER}" /* old */',
        f'-#include"{HEADER}"',
        f"#include {HEADER}",
        f'#include "../../{HEADER}"',
        f"#if __has_include(<{HEADER}>)",
        f"<{HEADER}>",
        f"`{HEADER}`,",
        f"“{HEADER}”",
        f"{HEADER}:12:3",
        f"{HEADER}(12): warning C4100",
        f"/opt/rocm-6.0.2/include/{HEADER}",
        f"/opt/rocm-6.0.2/lib/llvm/bin/../../../include/{HEADER}:7:1: note: declared here",
        f"In file included from /usr/include/x86_64-linux-gnu/{HEADER}:4,",
        f"library/include/{HEADER}",
        f"https://example.org/ck/blob/develop/include/{HEADER}#L10-L12",
        r"C:\rocm\include\ck\utility\print.hpp",
        f"main.cpp(3): fatal error C1083: Cannot open include file: '{HEADER}': No such file or directory",
    ],
)
def test_a_header_is_read_from(text):
    assert read_pasted(text)[-1] == HEADER


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("s_nop()", "s_nop"),
        ("`::ck::s_nop()`", "ck::s_nop"),
        ("ck::s_nop(", "ck::s_nop"),
        ("auto n = ck::load<float, (2 > 1)>(p, size(q));", "ck::load"),
        ("op->Run(arg); // once", "Run"),
        ("template <class T, int N = 2> [[nodiscard]] __device__ const T& load(T* p = f()) const", "load"),
        ("__global__ void __launch_bounds__(256, 2) kernel_gemm(Argument a)", "kernel_gemm"),
        ("std::vector<int> ck::Tile<float, 2>::sizes[abi:cxx11]() const", "ck::Tile ::sizes"),
        ("ck::Tile::~Tile()", "ck::Tile::~Tile"),
        ("bool ck::operator<(Tile const&, Tile const&)", "ck::operator<"),
        ("ck::Tile<int>::operator()(int)", "operator()"),
        ("DeviceGemm<Row, Col>", "DeviceGemm"),
        ("template <class T> struct DeviceGemm : public Base<T> {", "DeviceGemm"),
        ("using ck::half_t;", "ck::half_t"),
        ("#define CK_MAX(a, b) a", "CK_MAX"),
        ("ld.lld: error: undefined symbol: ck::scan(int)\n>>> referenced by main.cpp", "ck::scan"),
        ("./a: symbol lookup error: ./a: undefined symbol: _ZN2ck4scanEi, version CK_1", "_ZN2ck4scanEi"),
        ("main.cpp:(.text+0x9): undefined reference to `ck::scan(std::vector<int, std::alloc", "ck::scan"),
        (
            "./a: error while loading shared libraries: libck.so.1: cannot open shared object file",
            "libck.so.1",
        ),
        ("gemm f16", "gemm f16"),
        ("doesn't compile", "doesn't compile"),
    ],
)
def test_a_name_is_read_from(text, name):
    assert read_pasted(text) == [name]


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pasted")
    kept = "namespace ck { int keep(); struct Tile { int size; %s }; %s }\n"
    gone = "int rank();", "int scan(int); struct Shape {}; template <class T> struct Box {};"
    old = {f"include/{HEADER}": "", "include/ck/a.hpp": kept % gone, "lib/pkgconfig/ck.pc": "Name: ck\n"}
    write_tree(folder / "old", old | {"include/ck/b.hpp": "namespace ck { int other(); }\n"})
    write_tree(folder / "new", {"include/ck/a.hpp": kept % ("", ""), "include/ck/b.hpp": ""})
    return folder, Catalogue(audit(folder / "old", folder / "new"))


def subjects(catalogue, search):
    return {finding.subject for finding in catalogue.select(Filter(search=search))}


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
@pytest.mark.parametrize(
    ("code", "subject"),
    [
        (f"#include <{HEADER}>", HEADER),
        ("int main() { return ck::scan(1); }", "ck::scan"),
        ("using namespace ck; int main() { return scan(1); }", "ck::scan"),
        ("ck::Shape shape;", "ck::Shape"),
        ("ck::Box<int> box;", "ck::Box"),
        ("int main() { return ck::Tile().rank(); }", "ck::Tile::rank"),
        ("namespace ck { int scan(int); } int main() { return ck::scan(1); }", "ck::scan"),
    ],
)
def test_a_compiler_s_or_linker_s_error_finds_its_cause(release, tmp_path, compiler, code, subject):
    folder, catalogue = release
    compiler = compiler if compiler == "g++" else find_toolchain().compiler
    (tmp_path / "main.cpp").write_text(f"#include <ck/a.hpp>\n{code}\n")
    command = [compiler, f"-I{folder}/new/include", "main.cpp"]
    errors = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False).stderr
    line = next(line for line in errors.splitlines() if "error: " in line or "undefined" in line)
    assert subjects(catalogue, line) == subjects(catalogue, errors) == {subject}, errors


def test_the_loader_s_error_finds_the_symbol_by_its_mangled_name(tmp_path):
    source = "int keep() { return 0; }\n#ifdef OLD\nint scan(int) { return 0; }\n#endif\n"
    for side in ("OLD", "NEW"):
        tree = write_tree(tmp_path / side, {"include/k.h": "", "k.cpp": source})
        shell("mkdir lib && $CXX -shared -fPIC k.cpp -o lib/libk.so && rm k.cpp", tree, side)
    (tmp_path / "main.cpp").write_text("int scan(int); int main() { return scan(1); }")
    error = shell("g++ main.cpp -LOLD/lib -lk && ! LD_LIBRARY_PATH=NEW/lib ./a.out 2>&1", tmp_path)
    assert "_Z4scani" in error
    assert subjects(Catalogue(audit(tmp_path / "OLD", tmp_path / "NEW")), error) == {"scan(int)"}


@pytest.mark.parametrize(
    ("search", "found"),
    [
        (f"/opt/rocm-6.0.2/include/{HEADER}", {HEADER}),
        ("/opt/rocm-6.0.2/lib/pkgconfig/ck.pc", {"lib/pkgconfig/ck.pc"}),
        ("/usr/include/other/print.hpp", set()),
        ("int ck::scan(int count);", {"ck::scan"}),
        ("ck::keep()", set()),
        ("()", {"ck::Tile::rank", "ck::other"}),
        ("''", set()),
    ],
)
def test_a_search_finds_no_more_than_was_named(release, search, found):
    assert subjects(release[1], search) == found
