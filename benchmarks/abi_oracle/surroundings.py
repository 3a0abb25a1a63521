"""Declarations that have nothing to do with the edit, so that a pair is more than the edit."""

from benchmarks.abi_oracle.draw import SCALARS, Draw
from benchmarks.abi_oracle.members import several
from benchmarks.abi_oracle.sketch import Sketch


def surrounded(draw: Draw, edit: Sketch) -> Sketch:
    makers = (_function, _struct, _enum, _handle, _inline, *((_class, _template) if draw.cxx else ()))
    before, after = (
        sum((draw.pick(*makers)(draw) for _ in range(draw.between(1, 3))), Sketch()) for _ in range(2)
    )
    if draw.chance(0.3):  # a release seldom has one change alone
        extra = _function(draw)
        after += Sketch(api=f"«|{extra.api}»", source=f"«|{extra.source}»")
    return before + edit + after


def _function(draw: Draw) -> Sketch:
    signature = f"{draw.pick(*SCALARS)} {draw.fresh('F')}({draw.pick(*SCALARS)} {draw.fresh('m')})"
    return Sketch(api=f"$API {signature};", source=f"{signature} {{ return {draw.between(1, 99)}; }}")


def _struct(draw: Draw) -> Sketch:
    name, members = draw.fresh("T"), several(draw, 2, 4)
    signature = f"void {draw.fresh('F')}(const {name}* p)"
    return Sketch(
        types=draw.define(name, members.text),
        api=f"$API {signature};",
        source=f"{signature} {{ {members.read} }}",
    )


def _enum(draw: Draw) -> Sketch:
    name, values = draw.fresh("T"), ", ".join(draw.fresh("K") for _ in range(draw.between(2, 4)))
    signature = f"int {draw.fresh('F')}({name} choice)"
    return Sketch(
        config=f"#define {draw.fresh('K')} {draw.between(1, 512)}",
        types=draw.define(name, values, "enum"),
        api=f"$API {signature};",
        source=f"{signature} {{ return choice; }}",
    )


def _handle(draw: Draw) -> Sketch:
    name = draw.fresh("T")
    signature = f"{name}* {draw.fresh('F')}(void)"
    return Sketch(
        types=f"typedef struct {name} {name};",
        api=f"$API {signature};",
        source=f"struct {name} {{ {several(draw).text} }}; {signature} {{ static {name} one; return &one; }}",
    )


def _inline(draw: Draw) -> Sketch:
    return Sketch(api=f"static inline int {draw.fresh('F')}(int x) {{ return x * {draw.between(2, 9)}; }}")


def _class(draw: Draw) -> Sketch:
    name, method, field = draw.fresh("T"), draw.fresh("M"), draw.fresh("m")
    virtual = draw.pick("", "virtual")
    return Sketch(
        api=f"class $API {name} {{ public: {name}(); {virtual} ~{name}(); {virtual} int {method}() const;"
        f"private: int {field}; }};",
        source=f"{name}::{name}() : {field}(1) {{}} {name}::~{name}() {{}}"
        f"int {name}::{method}() const {{ return {field}; }}",
    )


def _template(draw: Draw) -> Sketch:
    name, field = draw.fresh("T"), draw.fresh("m")
    return Sketch(
        types=f"template <typename U> struct {name} {{ U {field}; U get() const {{ return {field}; }} }};"
    )
