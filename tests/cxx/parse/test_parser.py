import pytest

from hipship.cxx.parse.declarations import Kind, Parameter
from hipship.cxx.parse.directives import without_comments
from hipship.cxx.parse.macros import defined_macros, structural_macros
from hipship.cxx.parse.parser import parse


def read(source):
    data = source.encode()
    return parse(data, structural_macros(defined_macros(without_comments(data))))


def names(parsed):
    shown = (one for one in parsed.declarations if one.kind not in (Kind.NAMESPACE, Kind.MACRO))
    return "; ".join(f"{one.kind} {one.name}" for one in shown)


def last(source):
    parsed = read(source)
    assert not parsed.problems
    return parsed.declarations[-1]


READABLE = {
    # Scopes
    "namespace a::b { int x; } int y;": "variable a::b::x; variable y",
    "namespace a { inline namespace v1 { int x; } namespace { int y; } }": "variable a::x; variable a::y",
    "namespace a::inline v1 { int x; }": "variable a::x",
    "namespace std VISIBILITY(hidden) { int x; }": "variable std::x",
    "namespace [[deprecated]] a { int x; }": "variable a::x",
    "#define BEGIN namespace a {\n#define END }\nBEGIN int x; END int y;": "variable a::x; variable y",
    "struct A::B { int x; };": "class A::B; variable A::B::x",
    '#ifdef __cplusplus\nextern "C" {\n#endif\nint f(void);\n#ifdef __cplusplus\n}\n#endif': "function f",
    # Attributes, and macros of other packages
    "[[nodiscard]] int f([[maybe_unused]] int a) __attribute__((pure));": "function f",
    "__global__ void __launch_bounds__(256, 2) k(float* __restrict__ p) {}": "function k",
    "struct alignas(16) [[deprecated]] A final : B<int> {} __attribute__((packed));": "class A",
    "class LIB_API A; class LIB_API Box LIB_FINAL : B {};": "class A; class Box",
    "struct ALIGNED(8) A {};": "class A",
    "using T [[deprecated]] = int; using U LIB_OLD = int;": "alias T; alias U",
    "enum E { a [[deprecated]] = 1, b LIB_OLD = 2, c };": "enum E; enumerator a; enumerator b; enumerator c",
    "__BEGIN_DECLS\nextern int f(int) __THROW __nonnull((1));\n__END_DECLS": "function f",
    "int count GUARDED_BY(lock); int y LIB_UNUSED = 1;": "variable count; variable y",
    "unsigned long MAX_SIZE; size_t MIN_SIZE; const size_t A_B = 1;": (
        "variable MAX_SIZE; variable MIN_SIZE; variable A_B"
    ),
    "typedef void (CALL *handler)(int);": "alias handler",
    'int f() __attribute__((deprecated("a \\\n (b"))); int g();': "function f; function g",
    # Declarators
    "char a[6], *b, c = 1; int f(int), g(int, int);": (
        "variable a; variable b; variable c; function f; function g"
    ),
    "void (*signal(int, void (*)(int)))(int); int (A::*p)(); int (max)(int);": (
        "function signal; variable p; function max"
    ),
    "typedef struct { int x; } A, *P;": "class A; variable A::x; alias A; alias P",
    "struct A { int a : 3, : 0; A() : a{1} {} ~A(); };": "class A; variable A::a; function A::A; function A::~A",
    "struct A { bool operator>=(A); A operator,(A); operator int(); int operator()(); };": (
        "class A; function A::operator>=; function A::operator,; function A::operator int; function A::operator()"
    ),
    "auto p = &A::operator+; int f();": "variable p; function f",
    "auto l = [](int a) { return a; }; int x{1}, y;": "variable l; variable x; variable y",
    "void f() try { g(); } catch (...) {} int x;": "function f; variable x",
    "using a::b, c::d; using namespace e;": "using b; using d; using namespace ",
    # Templates
    "template <int N, enable_if_t<N >= 1 && N <= 3, bool> = false> struct A {};": "class A",
    "template <int N, enable_if_t<N < 3,\n bool> = false> struct A {};": "class A",
    "template <int N,\n bool = N < size<int>()>\nstruct A {};": "class A",
    "template <int N,\n bool = N < 3,\n int = 0> struct A {};": "class A",
    "template <class T> struct A<T*, 1> {};": "class A<$0 *, 1>",
    "template <> int f<int>(int); template <> int f(char); template <> bool v<int> = true;": (
        "function f<int>; function f<>; variable v<int>"
    ),
    "template <class T> void A<T>::f() {} template struct A<int>; A(int) -> A<int>;": "",
    # C++20
    "template <class T> concept C = requires(T a) { a.f(); }; int x;": "concept C; variable x",
    "template <class T> requires C<T> && (N > 1) || a::b<T> struct A {};": "class A",
    "template <class T> requires requires(T a) { a; } int f(T) {} int x;": "function f; variable x",
    "template <class T> int f(T) requires requires { T::a; } {} int x;": "function f; variable x",
    "struct A { explicit(B<int>) A(int); auto operator<=>(const A&) const = default; };": (
        "class A; function A::A; function A::operator<=>"
    ),
    # Branches and macros
    "#if A\nint x;\n#elif B\nint y;\n#else\nint z;\n#endif": "variable x; variable y; variable z",
    "#if 0\nit's { prose\n#else\nint x;\n#endif": "variable x",
    "#if A\nvoid f(int) {\n#else\nvoid f(long) { g();\n#endif\n} int x;": "function f; variable x",
    "void f()\n#if A\n{ a; }\n#else\n{ b; }\n#endif\nint x;": "function f; variable x",
    "enum E {\n#if A\na,\n#else\nb,\n#endif\n};": "enum E; enumerator a; enumerator b",
    "#define D(n) int n();\n#if A\nint x;\n#else\nint y;\nD(f)\n#endif": "variable x; variable y; function f",
    "#define D(n) int n##_a;\nD(x)\n#undef D\n#define D(n) int n##_b;\nD(x)": "variable x_a; variable x_b",
    "int f(int);\n#define f(a) (__extension__ ({ g(a); }))": "function f",
    "const char* s = R\"(}\n#if)\"; /* {\n#if */ char c = '{';": "variable s; variable c",
}


@pytest.mark.parametrize("source", READABLE)
def test_declarations_are_found_in_their_scopes(source):
    parsed = read(source)
    assert (names(parsed), parsed.problems) == (READABLE[source], ())


@pytest.mark.parametrize(
    ("source", "problem"),
    [
        ("namespace a {\nint x;", "line 2: the braces of a are not closed"),
        ("int x;\n}", "line 2: unmatched closing brace"),
        ("int x;\nvoid f() { {", "line 2: the brackets do not match"),
        ("int x;\nint y", "line 2: the file ends inside a declaration"),
        ("int x;\n{ int y; }", "line 2: a block belongs to no declaration"),
        ("int x;\nDECLARE_THING(y)\n", "line 2: the macro DECLARE_THING is not defined"),
        ("int x;\nOTHER_BEGIN_NAMESPACE\nclass A;", "line 2: the macro OTHER_BEGIN_NAMESPACE"),
        ("int x;\n#if A\n", "line 2: #if has no #endif"),
        ("int x;\n#if A\nnamespace a {\n#else\nint y; namespace b {\n#endif\n}", "line 5: this #if branch"),
        ("int x;\n#define A static B B\n#define B static A A\nA", "line 4: macros expand to too much"),
        ("int x;\nint " + "(*" * 2000 + "p" + ")" * 2000 + ";", "nest too deeply"),
        ("int x;\n" + "struct A {" * 2000, "nest too deeply"),
        ("int x;\n" + "#if A\n" * 2000, "#if is nested too deeply"),
    ],
    ids=lambda text: text[:40],
)
def test_what_cannot_be_read_is_a_problem_and_what_came_before_is_kept(source, problem):
    parsed = read(source)
    assert problem in parsed.problems[0]
    assert "variable" in names(parsed)


@pytest.mark.parametrize(
    ("source", "field", "expected"),
    [
        ("int a, b;", "type", "int"),
        ("map<int, char*> *a[2], b;", "type", "map < int , char * >"),
        ("auto f(P p) noexcept(noexcept(p->x)) -> long;", "type", "long"),
        ("int f(P p) noexcept(noexcept(p->x));", "type", "int"),
        ("enum E { a = 1 << 3, b };", "type", "9"),
        ("enum E { a = N, b };", "type", "( N ) + 1"),
        ("constexpr int n{2 * M};", "value", "{ 2 * M }"),
        ("auto n = Number<4>{};", "value", "Number < 4 > { }"),
        ("template <class T> requires A<T> void f() requires B<T>;", "constraint", "A < T > && B < T >"),
        ("class A : B, virtual public C {};", "type", "private B , public C"),
        ("class A { friend bool operator==(A, A) { return 1; } };", "flags", ("defined", "friend", "member")),
        ("struct A { int f() && noexcept; };", "flags", ("member", "noexcept", "rvalue")),
        ("int f() noexcept(N > 1);", "flags", ()),
        ("struct A { union { int a; float b; }; };", "flags", ("member", "overlaid")),
        ("struct A { LIB_HOST A(int); };", "type", ""),
        ("int f()\n{\n}", "end", 3),
        ('[[deprecated("use " "g")]] int f();', "notice", "use g"),
        ('LIB_DEPRECATED("use g")\nint f();', "notice", "use g"),
        ("int f() LIB_DEPRECATED;", "flags", ("deprecated",)),
        ("struct LIB_DEPRECATED A {};", "flags", ("defined", "deprecated")),
        ("enum E { a [[deprecated]] = 1 };", "flags", ("deprecated",)),
        ("const int MODE_DEPRECATED = 1;", "word", "MODE_DEPRECATED"),
        ("enum E { a, MODE_DEPRECATED };", "flags", ()),
        (
            "int f(size_t, T b = {1, 2});",
            "parameters",
            (Parameter("size_t", ""), Parameter("T", "b", "{ 1 , 2 }")),
        ),
        ("template <class... T> struct A;", "template", (Parameter("typename ...", "T"),)),
        (
            "class A { virtual int f() const = 0; };",
            "flags",
            ("const", "member", "private", "pure", "virtual"),
        ),
        ("struct A { void f() requires C<T> = delete; };", "flags", ("deleted", "member")),
        ('extern "C" { __global__ void k(); }', "flags", ("c", "kernel")),
        ("#ifndef G\n#define G\n#if A\n#elif B\nint x;\n#endif\n#endif", "condition", "!(A) && (B)"),
        ("#ifdef A\n#define M 1\n#endif", "condition", "(defined ( A ))"),
        ("/*\n\n*/\n#pragma a \\\n b\nint x;", "line", 6),
    ],
)
def test_facts(source, field, expected):
    assert getattr(last(source), field) == expected


def test_shape_is_blind_to_names_but_not_to_the_body():
    shape = last("template <class T> T f(T) { return T(1); }").shape
    assert shape == last("template <class U>\nU g(U) { return U(1); }").shape
    assert shape != last("template <class T> T f(T) { return T(2); }").shape
