"""Edits to how a value is passed: in registers or in memory, and by which convention."""

from dataclasses import replace

from benchmarks.abi_oracle.catalogue.kind import CXX, C, breaking, exported, harmless
from benchmarks.abi_oracle.draw import Draw
from benchmarks.abi_oracle.members import Members, added, scalar
from benchmarks.abi_oracle.routes import BY_VALUE, record
from benchmarks.abi_oracle.sketch import Sketch

_COPY = "$T() {} «|$T(const $T& other) { __builtin_memcpy((void*)this, &other, sizeof other); }»"


def _small(draw: Draw) -> Members:
    """It fits in two registers."""
    return scalar(draw, draw.pick("int", "long", "double")) + scalar(draw, draw.pick("int", "float", "long"))


@breaking(CXX)
def destructor_triviality_changed(draw: Draw) -> Sketch:
    destructor = draw.pick("«|~$T() {}»", "«~$T() {}|»", "~$T() «= default;|{}»")
    return record(draw, Members(destructor) + _small(draw), BY_VALUE)


@breaking(CXX)
def copy_constructor_added(draw: Draw) -> Sketch:
    return record(draw, Members(_COPY) + _small(draw), BY_VALUE)


@breaking(CXX)
def field_became_non_trivial(draw: Draw) -> Sketch:
    inner = scalar(draw, "long")
    detail = f"namespace detail {{ struct $Tinner {{ «|~$Tinner() {{}}» {inner.text} }}; }}"
    return Sketch(detail=detail) + record(draw, inner.inside("$mpart", "detail::$Tinner $mpart;"), BY_VALUE)


@breaking(C, CXX)
def value_moved_between_registers_and_memory(draw: Draw) -> Sketch:
    third = draw.pick(added(draw, "long"), Members("«long $mspare;|»"))
    return record(draw, scalar(draw, "long") + scalar(draw, "double") + third, BY_VALUE)


@breaking(C, CXX)
def union_register_class_changed(draw: Draw) -> Sketch:
    """Size and offsets stay. With an integer member, the union travels in another register."""
    number = scalar(draw, "double")
    return record(draw, number.declared(f"union {{ {number.text} «|long $mbits;» }};"), ("value",))


@breaking(C, CXX)
def result_became_hidden_parameter(draw: Draw) -> Sketch:
    """The caller passes the address of a large result before the other arguments."""
    small, big = draw.pick("void", "long"), "$T all = {{1, 2, 3}}; return all;"
    little = "" if small == "void" else "return 1;"
    result, body = draw.pick((f"«{small}|$T»", f"«{little}|{big}»"), (f"«$T|{small}»", f"«{big}|{little}»"))
    types = draw.define("$T", "long $mcells[3];")
    return Sketch(types=types) + exported(f"{result} $F(long $mx)", f"SHOW($mx); {body}", "DIRTY(); $F(-5);")


def _convention(draw: Draw, attribute: str) -> Sketch:
    config, spelled = draw.pick(("", attribute), (f"#define ${{LIB}}_CALL {attribute}", "${LIB}_CALL"))
    signature = f"long {spelled} $F(long $ma, long $mb)"
    return Sketch(config=config) + exported(signature, "return $ma * 3 - $mb;", "DIRTY(); SHOW($F(5, -7));")


@breaking(C, CXX)
def calling_convention_changed(draw: Draw) -> Sketch:
    return _convention(draw, draw.pick("«|__attribute__((ms_abi))»", "«__attribute__((ms_abi))|»"))


@breaking(C)
def callback_convention_changed(draw: Draw) -> Sketch:
    return Sketch(
        types="typedef long («|__attribute__((ms_abi))» *$T)(long $ma, long $mb);",
        support="static long hook(long a, long b) { return a * 3 - b; }",
    ) + exported("long $F($T hook)", f"return hook({draw.between(2, 99)}, -7);", "SHOW($F(hook));")


@harmless(C, CXX)
def default_convention_stated(draw: Draw) -> Sketch:
    return _convention(draw, "«|__attribute__((sysv_abi))»")


@harmless(CXX)
def special_member_defaulted(draw: Draw) -> Sketch:
    member = draw.pick("~$T() = default;", "$T(const $T&) = default; $T& operator=(const $T&) = default;")
    return record(draw, Members(f"$T() {{}} «|{member}»") + _small(draw), BY_VALUE)


@harmless(CXX)
def constructor_added(draw: Draw) -> Sketch:
    return record(draw, Members("$T() {} «|explicit $T(const char*) {}»") + _small(draw), BY_VALUE)


@harmless(CXX)
def destructor_added_to_referenced_type(draw: Draw) -> Sketch:
    """No function takes or returns it by value."""
    members = Members("$T() {} «|~$T() {}»") + _small(draw)
    return record(draw, members, ("pointer", "reference", "out-parameter", "method"))


@harmless(CXX)
def non_trivial_type_gained_copy_constructor(draw: Draw) -> Sketch:
    """Its destructor already had it passed in memory."""
    members = _small(draw)
    return record(draw, replace(members, text=f"{_COPY} ~$T() {{}} {members.text}"), BY_VALUE)
