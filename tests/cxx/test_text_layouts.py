"""The layouts that are worked out from text, held to what the compiler says."""

import pytest

from hipship import AuditOptions
from hipship.cache import open_cache
from hipship.cxx.abi.exports import Export
from hipship.cxx.abi.text import read_text
from hipship.cxx.parse.analysis import Analyser
from hipship.cxx.parse.index import HeaderIndex
from hipship.packages import open_inventory
from tests.support.compiling import shell
from tests.support.packaging import write_tree

HEADER = """
#include <array>
#include <atomic>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>
#define LANES 3
#define PACKED __attribute__((packed))
enum { COUNT = LANES + 2 };
enum Wide { HUGE_ONE = 1LL << 40 };
enum PACKED Small { TINY = 200 };
typedef float four __attribute__((vector_size(16)));
typedef struct Node Node;
struct Node { Node *next; char tag; };
struct Bits { char a; int b : 3, : 0; uint32_t : 5; short c : 12; long d : 60; char z; };
typedef struct { char a; long b; } PACKED Tight;
#pragma pack(push, 2)
struct Two { char a; double b; char c; };
#pragma pack(pop)
struct Aligned { char a; alignas(16) char b; alignas(double) char c; } __attribute__((aligned(32)));
struct Arrays { char a[LANES][COUNT]; void (*b[2])(int x); int (*c)[4]; char d[sizeof(Node) + 1]; Small e; Wide f; };
struct Unnamed { char a; union { short i; struct { char p; long q; }; }; struct { int x; } many[2]; char z; };
struct Empty {};
struct Plain { long a; char b; };
class Hidden { long a; char b; };
struct AfterPlain : Empty, Plain { char c; };
struct AfterHidden : Hidden { char c; };
struct Dynamic { virtual ~Dynamic(); int a; };
struct Both : Plain, Dynamic { int c; };
template <class T, int N = 2> struct Box { using Item = T; Item items[N]; Box *other; };
struct Holder { char a; Box<short, 3> b; Box<Plain>::Item c; four v;
    long double d; int Plain::*m; void (Plain::*f)(); };
struct Standard {
    char a; std::string b; std::vector<int> c; std::map<int, int> d; std::unique_ptr<Node> e; std::shared_ptr<Node> f;
    std::function<void()> g; std::array<char, 3> h; std::atomic<short> i; std::optional<int> j; std::pair<char, long> k;
    char z;
};
struct Branches {
#ifdef _WIN32
    char a[100];
#else
    char a;
#endif
    static int shared;
    int b;
};
"""
NAMES = ["Node", "Bits", "Tight", "Two", "Aligned", "Arrays", "Unnamed", "AfterPlain", "AfterHidden", "Both"]
NAMES += ["Holder", "Standard", "Branches"]


def laid_out(folder, header, names):
    takers = "".join(f'extern "C" void take{name}({name} *);' for name in names)
    write_tree(folder, {"include/k.h": header + takers})
    with open_inventory([folder], contents=True) as inventory, open_cache(None, "headers") as cache:
        index = HeaderIndex(inventory, Analyser(cache, 1), AuditOptions())
        return read_text(index, [Export(f"take{name}", "", f"take{name}") for name in names], lambda _: False)


def test_sizes_alignments_and_offsets_are_the_compilers(tmp_path):
    abi = laid_out(tmp_path, HEADER, NAMES)
    claims = []
    for name in NAMES:
        record = abi.record(abi.interfaces[f"take{name}"].type.parts[1].parts[0])
        assert record.is_exact, name
        claims += [f"sizeof({name}) == {record.size}", f"alignof({name}) == {record.alignment}"]
        fields = [
            one for one in abi.members(record) if one.name.isidentifier() and not (one.bits or one.is_base)
        ]
        claims += [f"__builtin_offsetof({name}, {one.name}) == {one.offset // 8}" for one in fields]
    assert len(claims) > 70
    write_tree(
        tmp_path, {"k.cpp": "#include <k.h>\n" + "".join(f"static_assert({one});\n" for one in claims)}
    )
    shell("g++ -w -std=c++17 -fsyntax-only -Iinclude k.cpp", tmp_path)


@pytest.mark.parametrize(
    "header",
    [
        "struct S { other_packages_t a; };",
        "struct S { char a[NOT_DEFINED]; };",
        "struct S { S a; };",
        "typedef B A; typedef A B; struct S { A a; };",
        "template <class T> struct G { G<G<T>> *a; G<G<T>> b; }; struct S { G<int> a; };",
        "struct S { decltype(f(1)) a; };",
    ],
)
def test_what_the_text_does_not_show_is_marked_as_a_guess(header, tmp_path):
    abi = laid_out(tmp_path, header, ["S"])
    assert [one.is_exact for one in abi.records.values() if one.name == "S"] == [False]
