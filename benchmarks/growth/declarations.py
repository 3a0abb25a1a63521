"""Shapes within one header."""

from benchmarks.growth.case import Case, each, header, shape

REMOVED, CHANGED = "declaration-removed", "declaration-changed"


def _edit(count: int, old: str, new: str, around: str = "%s") -> tuple[dict[str, str], dict[str, str]]:
    return header(around % each(count, old)), header(around % each(count, new))


@shape(400)
def overloads_kept(n: int) -> Case:
    kept = each(n, "struct T#N {}; void put(T#N value);")
    added = each(n, "struct U#N {}; void put(U#N value);")
    return Case(header(kept + "void gone();"), header(kept + added), {REMOVED: 1, CHANGED: 0})


@shape(250)
def overloads_changed(n: int) -> Case:
    old, new = "struct T#N {}; void put(T#N value);", "struct T#N {}; void put(T#N value, int flags);"
    return Case(*_edit(n, old, new), {CHANGED: n})


@shape(150)
def overloads_removed(n: int) -> Case:
    kept = "struct T#N {}; struct U#N {}; void put(const T#N& value);"
    return Case(*_edit(n, kept + " void put(const U#N& value);", kept), {CHANGED: n})


@shape(150)
def overloads_of_a_member(n: int) -> Case:
    types = each(n, "struct T#N {};")
    old, new = "void put(int at, T#N* value) const;", "void put(int at, T#N* value);"
    return Case(*_edit(n, old, new, types + "struct Sink { %s };"), {CHANGED: n})


@shape(150)
def overloads_on_tags(n: int) -> Case:
    around = "template <int N> struct Tag { Tag(int); }; %s"
    return Case(*_edit(n, "int put(Tag<#N>);", "void put(Tag<#N>);", around), {CHANGED: n})


@shape(100)
def overloads_of_an_operator(n: int) -> Case:
    kept = "enum E#N { e#N }; struct T#N {}; Out& operator<<(Out&, E#N);"
    return Case(
        *_edit(n, kept + " Out& operator<<(Out&, const T#N&);", kept, "struct Out {}; %s"), {CHANGED: n}
    )


@shape(150)
def overloads_removed_with_their_types(n: int) -> Case:
    kept = "struct T#N {}; void put(T#N);"
    return Case(*_edit(n, kept + " struct U#N {}; void put(U#N);", kept), {CHANGED: n, REMOVED: n})


@shape(100)
def overloads_deprecated(n: int) -> Case:
    """All of one name, and half of another."""
    text = "struct T#N {}; MARK void put(T#N); MARK void set(T#N); void set(T#N*);"
    old, new = (text.replace("MARK", mark) for mark in ("", "[[deprecated]]"))
    return Case(*_edit(n, old, new), {"declaration-deprecated": n + 1})


@shape(200)
def overloaded_templates(n: int) -> Case:
    old = "struct T#N {}; template <class U> int put(T#N, U u) { return u.size; }"
    return Case(*_edit(n, old, old.replace("U u)", "U u, int more)")), {CHANGED: n})


@shape(200)
def internal_declarations(n: int) -> Case:
    kept = "struct C#N { int a; }; using A#N = C#N;"
    old = kept.replace("int a;", "int a; void f();") + " void @();"
    return Case(*_edit(n, old, kept, "namespace detail { %s }"), {REMOVED: 2 * n})


@shape(400)
def moved_to_another_namespace(n: int) -> Case:
    functions = each(n, "int @(int key);")
    return Case(
        header(functions), header(f"namespace v2 {{ {functions} }}"), {REMOVED: n, "namespace-changed": 1}
    )


@shape(300)
def renamed_functions(n: int) -> Case:
    return Case(*_edit(n, "int get_@(int key);", "int get2_@(int key);"), {"renamed": n})


@shape(250)
def renamed_classes(n: int) -> Case:
    old, new = ("struct NAME_@ { int a#N; int b#N; };".replace("NAME", name) for name in ("Old", "New"))
    return Case(*_edit(n, old, new), {"renamed": n})


@shape(800)
def removed_functions(n: int) -> Case:
    return Case(header(each(n, "int @(int key);")), header(""), {REMOVED: n})


@shape(300)
def members_removed(n: int) -> Case:
    kept = "int kept#N;"
    return Case(*_edit(n, kept + " void @(); int field#N;", kept, "struct Big { %s };"), {REMOVED: 2 * n})


@shape(500)
def members_changed(n: int) -> Case:
    around = "template <class T> struct Big { %s };"
    return Case(*_edit(n, "virtual T @(T a);", "virtual T @(T a, T b);", around), {CHANGED: n})


@shape(600)
def new_pure_virtuals(n: int) -> Case:
    kept = "virtual void kept#N() = 0;"
    return Case(*_edit(n, kept, kept + " virtual void @() = 0;", "struct Big { %s };"), {CHANGED: n})


@shape(200)
def classes_changed(n: int) -> Case:
    old, new = "struct C#N { int a; int b; };", "struct C#N { int b; int a; };"
    return Case(*_edit(n, old, new), {CHANGED: n})


@shape(400)
def templates_changed(n: int) -> Case:
    old, new = "template <class T, class U> T @(T a);", "template <class T> T @(T a);"
    return Case(*_edit(n, old, new), {CHANGED: n})


@shape(400)
def enumerators(n: int) -> Case:
    return Case(*_edit(n, "kept#N, @,", "kept#N,", "enum Big { %s };"), {REMOVED: n})


@shape(100)
def constants_in_a_chain(n: int) -> Case:
    chain = "constexpr int c0 = 0;\n" + each(n, "constexpr int c#N = c#B + 1;", 1)
    return Case(header(chain), header(chain.replace(" + 1", " + 0x1") + "void added();"), {CHANGED: 0})


@shape(200)
def specialisations(n: int) -> Case:
    kept = "template <> struct Trait<2 * #N> { int a; };"
    old = kept + " template <> struct Trait<2 * #N + 1> { int a; };"
    return Case(*_edit(n, old, kept, "template <int N> struct Trait; %s"), {REMOVED: n})


@shape(100)
def base_chain(n: int) -> Case:
    kept = "struct C#N : C#B { int kept#N;"
    root = "struct C0 {};\n"
    old, new = (header(root + each(n + 1, kept + rest, 1)) for rest in (" void @(); };", " };"))
    return Case(old, new, {REMOVED: n})


@shape(300)
def heirs_of_one_base(n: int) -> Case:
    heirs = each(n, "struct C#N : detail::Base { int own#N; };")
    old, new = (
        header(f"namespace detail {{ struct Base {{ {body} }}; }}\n{heirs}") for body in ("void f();", "")
    )
    return Case(old, new, {REMOVED: n + 1})


def _nested(depth: int, opening: str, closing: str) -> Case:
    """The parser stops at 100 levels, so there are many stacks. Each level loses a function."""
    stacks = 50

    def side(inside: str) -> dict[str, str]:
        levels = (each(depth, f"{opening}\n{inside}".replace("#S", str(stack))) for stack in range(stacks))
        return header("".join(level + f"{closing}\n" * depth for level in levels))

    return Case(side("void f#S_#N();"), side(""), {REMOVED: depth * stacks})


@shape(9)
def nested_namespaces(n: int) -> Case:
    return _nested(n, "namespace n#S_#N {", "}")


@shape(9)
def nested_classes(n: int) -> Case:
    return _nested(n, "struct C#S_#N {", "};")


@shape(9)
def nested_templates(n: int) -> Case:
    return _nested(n, "template <class T#N> struct C#S_#N {", "};")


@shape(9)
def nested_conditions(n: int) -> Case:
    return _nested(n, "#ifndef NO_#S_#N", "#endif")


@shape(9)
def nested_template_arguments(n: int) -> Case:
    nest = f"{'Box<' * n}int{'>' * n}"
    around = "template <class T> struct Box {}; %s"
    return Case(*_edit(400, f"void @({nest} a);", f"void @({nest} a, int b);", around), {CHANGED: 400})


@shape(300)
def conditions_side_by_side(n: int) -> Case:
    old, new = (f"#ifndef NO_#N\nvoid kept#N();{more}\n#endif" for more in (" void @();", ""))
    return Case(*_edit(n, old, new, "\n%s"), {REMOVED: n})


@shape(700)
def macros_removed(n: int) -> Case:
    kept = "#define KEPT_#N #N"
    return Case(*_edit(n, kept + "\n#define LIB_@ #N", kept), {REMOVED: n})


@shape(600)
def deprecations(n: int) -> Case:
    return Case(*_edit(n, "void @();", "[[deprecated]] void @();"), {"declaration-deprecated": n})
