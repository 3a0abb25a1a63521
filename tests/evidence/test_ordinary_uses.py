"""Each edit is judged by the compiler: with what the static comparison says of it, and with nothing said."""

from contextlib import ExitStack

import pytest

from hipship import AuditOptions, Depth
from hipship.auditing import _read
from hipship.auditing.steps import run_steps
from hipship.checks.headers import declarations
from hipship.checks.side import Workspace
from hipship.evidence import witnesses
from tests.support.packaging import write_tree

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("ordinary-uses")]

# `[[old|new]]` is an edit.
HARMFUL = {
    "aggregate_gained_constructor": "struct S { int m, n; [[|S() {}]] };",
    "aggregate_gained_virtual": "struct S { int m, n; [[|virtual void f() {}]] };",
    "aggregate_gained_private_field": "struct S { int m, n; [[|private: int k = 0;]] };",
    "aggregate_gained_first_field": "struct S { [[|const char* name;]] int m; };",
    "aggregate_reordered": "struct S { [[int m; float* p;|float* p; int m;]] };",
    "constructor_explicit": "struct S { [[|explicit]] S(int n); };",
    "constructor_of_two_explicit": "struct S { [[|explicit]] S(int n, int m); };",
    "default_constructor_explicit": "struct S { [[|explicit]] S(); };",
    "default_constructor_lost": "struct S { void f(); [[|S(int n);]] };",
    "conversion_explicit": "struct S { [[|explicit]] operator bool() const; };",
    "copy_deleted": "struct S { S(); [[|S(const S&) = delete;]] };",
    "copy_lost_to_a_move": "struct S { S(); [[|S(S&&);]] };",
    "copy_lost_to_a_field": "struct Once { Once(); Once(Once&&); }; class S { int n; [[|Once once;]] };",
    "placement_new_removed": "struct S { [[static void* operator new(decltype(sizeof 0), int pool);|]] };",
    "copy_lost_to_an_element": """struct Once { Once(); Once(Once&&); };
        template <class T> struct Box { T* item; Box(); Box(const Box& from) : item(new T(*from.item)) {} };
        class S { Box<[[int|Once]]> box; };""",
    "assignment_deleted": "struct S { [[|S& operator=(const S&) = delete;]] };",
    "destructor_protected": "struct S { [[|protected:]] ~S(); };",
    "destructor_not_virtual": "struct S { [[virtual|]] ~S(); };",
    "field_const": "struct S { [[|const]] int n = 0; };",
    "field_not_mutable": "struct S { [[mutable|]] int n; };",
    "field_private": "struct S { int m; [[|private:]] int n; };",
    "field_type": "struct S { [[int|int*]] n; };",
    "field_removed": "struct S { int m; [[int n;|]] };",
    "array_shortened": "struct S { int n[ [[4|2]] ]; };",
    "base_lost": "struct A {}; struct B {}; struct S : A [[, B|]] {};",
    "internal_base_lost_member": "namespace detail { struct A { [[int f();|]] }; } struct S : detail::A {};",
    "internal_base_changed_member": """namespace detail { template <class T> struct A { void f(T t [[|, int n]]); }; }
        template <class T> struct S : detail::A<T> {};""",
    "base_private": "struct A {}; struct S : [[public|private]] A {};",
    "base_of_template_lost": "template <class T> struct A {}; template <class T> struct S [[: A<T>|]] {};",
    "class_final": "struct S [[|final]] {};",
    "class_only_declared": "struct S [[{ int n; }|]];",
    "class_abstract": "struct S { virtual void f(); [[|virtual void g() = 0;]] };",
    "virtual_final": "struct S { virtual void f() [[|final]]; };",
    "virtual_noexcept": "struct S { virtual void f() [[|noexcept]]; };",
    "virtual_const": "struct S { virtual void f() [[|const]]; };",
    "virtual_lost": "struct S { [[virtual|]] void f(); };",
    "method_not_const": "struct S { int f() [[const|]]; };",
    "method_for_lvalues": "struct S { int f() [[|&]]; };",
    "method_not_static": "struct S { [[static|]] int f(); };",
    "method_protected": "struct S { [[|protected:]] int f(); };",
    "method_hidden": "struct A { void f(int); }; struct S : A { [[|void f(char*);]] };",
    "protected_method_private": "struct S { [[protected|private]]: int f(); };",
    "hidden_friend_removed": "struct S { [[friend bool operator==(S, S) { return true; }|]] };",
    "operator_removed": "struct S {}; [[S operator+(S, S);|]]",
    "constexpr_lost": "[[constexpr|inline]] int f(int n) { return n; }",
    "constexpr_constructor_lost": "struct S { [[constexpr|]] S(int n) : n(n) {} int n; };",
    "constexpr_method_lost": "struct S { [[constexpr|]] int f() const { return 1; } };",
    "constexpr_template_lost": "template <class T> [[constexpr|]] T f(T n) { return n; }",
    "constant_lost": "[[constexpr int n = 1;|extern const int n;]]",
    "parameter_not_const": "void f([[const|]] int* p);",
    "parameter_lvalue": "void f(int[[|&]] n);",
    "parameter_rvalue": "struct A {}; void f([[const A&|A&&]] a);",
    "parameter_added": "void f(int n [[|, int m]]);",
    "default_lost": "void f(int n, int m [[= 1|]]);",
    "varargs_lost": "void f(const char* format [[, ...|]]);",
    "overload_ambiguous": "void f(int n); [[|void f(int n, int m = 0);]]",
    "overload_gap": "[[void f(int a, int b = 0, int c = 0);|void f(int a); void f(int a, int b, int c);]]",
    "result_void": "[[int|void]] f();",
    "result_const": "[[|const]] int* f();",
    "result_by_value": "struct S { int[[&|]] at(int n); };",
    "function_deleted": "void f(int n) [[|= delete]];",
    "function_needs_argument": "[[|template <class T>]] void f(int n);",
    "template_constrained": "template <class T [[|, std::enable_if_t<sizeof(T) == 3, int> = 0]]> void f(T t);",
    "explicit_argument_lost": "template <class T [[, int N = 1|]]> void f(T t);",
    "deduction_lost": """template <class T> struct Same { using type = T; };
        template <class T> struct S { S([[T|typename Same<T>::type]] t); };""",
    "deduced_result": "inline auto f() { return [[1|nullptr]]; }",
    "template_template_member": "template <template <class> class C> struct S { [[C<int> f();|]] };",
    "template_default_lost": "template <class T, int N [[= 1|]]> struct S {};",
    "template_kind": "template <[[class|int]] T> struct S {};",
    "template_method_not_const": "template <class T> struct S { T f() [[const|]]; };",
    "specialisation_removed": "template <class T> struct S; [[template <> struct S<int> { int n; };|]]",
    "specialisation_member": "template <class T> struct S; template <class T> struct S<T*> { [[int n;|]] };",
    "alias_removed": "struct S { [[using Id = int;|]] };",
    "alias_retargeted": "struct A {}; struct B {}; using S = [[A|B]];",
    "enum_scoped": "enum [[|class]] E { a, b };",
    "enum_unscoped_name": "enum class E { a [[, b|]] };",
}
HARMLESS = {
    "own_allocation_removed": """struct S { [[static void* operator new(decltype(sizeof 0));
        static void operator delete(void*); static void* operator new[](decltype(sizeof 0));|]] };""",
    "reserved_field_taken": "struct S { int n; [[int reserved;|float* scale;]] };",
    "field_kept_by_a_macro": """struct Time { long sec; };
        class S { int n; public: [[long seconds;|Time time;]] };\n[[|#define seconds time.sec]]\n""",
    "aggregate_gained_method": "struct S { int m, n; [[|int area() const { return m * n; }]] };",
    "aggregate_gained_last_field": "struct S { int m; [[|int n = 0;]] };",
    "aggregate_gained_constructors": "struct S { int m, n; [[|constexpr S(int m = 0, int n = 0) : m(m), n(n) {}]] };",
    "constructor_implicit": "struct S { [[explicit|]] S(int n); };",
    "copy_defaulted": "struct S { S(); [[|S(const S&) = default;]] };",
    "field_in_union": "struct S { [[int n;|union { int n; float x; };]] };",
    "field_initialised": "struct S { int n [[|= 0]]; };",
    "member_moved_to_base": "[[struct S { int f(); };|struct A { int f(); }; struct S : A {};]]",
    "internal_base_renamed": "namespace detail { struct [[A|B]] { int f(); }; } struct S : detail::[[A|B]] {};",
    "base_indirect": "struct A {}; struct B : A {}; struct S : [[A|B]] { S(); };",
    "method_const": "struct S { int f() [[|const]]; };",
    "method_static": "struct S { [[|static]] int f(); };",
    "friend_made_free": "[[struct S { friend bool operator==(S, S); };|struct S {}; bool operator==(S, S);]]",
    "operator_made_member": "[[struct S {}; S operator+(S, S);|struct S { S operator+(S) const; };]]",
    "constexpr_gained": "[[inline|constexpr]] int f(int n) { return n; }",
    "noexcept_gained": "void f() [[|noexcept]];",
    "parameter_const": "void f([[|const]] int* p);",
    "parameter_by_reference": "struct A {}; void f([[A|const A&]] a);",
    "parameter_renamed": "void f(int [[n|count]]);",
    "parameter_optional": "void f(int n [[|, int m = 0]]);",
    "overload_split": "[[void f(int a, int b = 0);|void f(int a); void f(int a, int b);]]",
    "overload_added": "void f(int n); [[|void f(const char* name);]]",
    "function_widened": "[[void f(int n);|template <class T> void f(T n);]]",
    "template_forwards": "template <class T> void f([[T|T&&]] t);",
    "deduced_result_wider": "inline auto f() { return [[1|1L]]; }",
    "result_trailing": "[[int f();|auto f() -> int;]]",
    "result_gained": "[[void|int]] f();",
    "constraint_moved": """[[template <class T> std::enable_if_t<std::is_integral_v<T>, T> f(T t);|
        template <class T, std::enable_if_t<std::is_integral_v<T>, int> = 0> T f(T t);]]""",
    "template_default_added": "template <class T [[|, int N = 1]]> struct S { T n; };",
    "members_in_specialisations": """template <class T, class = void> struct S { [[int n;|]] };
        [[|template <class T> struct S<T, void> { int n; };]]""",
    "class_behind_alias": "[[struct S { int n; };|struct T { int n; }; using S = T;]]",
    "alias_respelled": "[[typedef unsigned S;|using S = unsigned int;]]",
    "enumerators_respelled": "enum E { a = [[1|1 << 0]], b = [[2|a << 1]] };",
    "enumerator_added": "enum class E { a [[|, b]] };",
    "private_changed": "class S { [[int n;|long m; void f();]] public: S(); };",
}
HARMFUL_IN_C = {
    "c_parameter_added": "int c_add(int n [[|, int m]]);",
    "c_pointer_type": "int c_point([[int|float]]* p);",
    "c_field_const": "struct c_fixed { [[|const]] int n; };",
    "c_field_removed": "typedef struct { int m; [[int n;|]] } c_pair;",
    "c_tag_renamed": "typedef struct [[c_old|c_new]] { int n; } c_tagged;",
    "c_struct_opaque": "struct c_open [[{ int n; }|]];",
    "c_macro_arity": "#define C_ADD(a [[|, b]]) (a)",
}
HARMLESS_IN_C = {
    "c_parameter_const": "int c_read([[|const]] int* p);",
    "c_field_added": "struct c_grown { int n; [[|int m;]] };",
    "c_function_now_macro": "int c_real(int n);\n[[int c_front(int n);|#define c_front(n) c_real(n)]]",
    "c_enumerator_added": "enum c_mode { C_FAST [[|, C_SLOW]] };",
}


def side(text, number):
    first, *rest = text.split("[[")
    edits = [part.rpartition("]]") for part in rest]
    return first + "".join(edit.split("|", 1)[number] + after for edit, _, after in edits)


def headers(number):
    files = {f"{name}.h": side(text, number) for name, text in (HARMFUL_IN_C | HARMLESS_IN_C).items()}
    for name, text in (HARMFUL | HARMLESS).items():
        traits = "#include <type_traits>\n" * ("std::" in text)
        files[f"{name}.hpp"] = f"{traits}namespace {name} {{\n{side(text, number)}\n}}"
    return {f"include/lib/{name}": f"#pragma once\n{text}\n" for name, text in files.items()}


@pytest.fixture(scope="module")
def judged(tmp_path_factory):
    """The standing breaks of each edit: after the static comparison, and with the compiler alone."""
    folder = tmp_path_factory.mktemp("edits")
    trees = [write_tree(folder / str(number), headers(number)) for number in (0, 1)]
    options = AuditOptions(depth=Depth.COMPILE, targets=("host",), cache_dir=folder / "cache")
    return {
        "both": findings_of(trees, options, [declarations.CHECK, witnesses.STAGE]),
        "compiler": findings_of(trees, options, [witnesses.STAGE]),
    }


def findings_of(trees, options, steps):
    with ExitStack() as stack:
        inventories = (next(iter(one.values())) for one in _read(*trees, options, stack))
        return run_steps(*Workspace(options, stack).sides(*inventories), steps).findings


def breaks(findings, name):
    in_header = [one for one in findings if one.details.get("header", "").startswith(f"lib/{name}.")]
    return [one for one in in_header if one.fails_gate]


@pytest.mark.parametrize("judge", ["both", "compiler"])
@pytest.mark.parametrize("name", HARMFUL | HARMFUL_IN_C)
def test_a_harmful_edit_is_a_confirmed_break(judged, judge, name):
    assert "confirmed" in [one.details["proof"] for one in breaks(judged[judge], name)]


@pytest.mark.parametrize("judge", ["both", "compiler"])
@pytest.mark.parametrize("name", HARMLESS | HARMLESS_IN_C)
def test_a_harmless_edit_is_no_break(judged, judge, name):
    assert [(one.message, dict(one.details)) for one in breaks(judged[judge], name)] == []
