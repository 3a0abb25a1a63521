"""Edits to enums and constants, whose values a program has compiled in."""

from benchmarks.abi_oracle.catalogue.kind import CXX, C, breaking, exported, harmless
from benchmarks.abi_oracle.draw import Draw
from benchmarks.abi_oracle.members import Members, several
from benchmarks.abi_oracle.routes import READS, record
from benchmarks.abi_oracle.sketch import Sketch


def _enum(draw: Draw, body: str, *names: str) -> Sketch:
    """Each of `names` crosses, and the other side says which one it got."""
    scoped = draw.cxx and draw.chance(0.5)
    definition = Sketch(types=draw.define("$Tenum", body, "enum class" if scoped else "enum"))
    values = [f"$Tenum::{name}" if scoped else name for name in names]

    def told(value: str) -> str:
        return "".join(f"SHOW({value} == {each});" for each in values)

    route = draw.pick("parameter", "result", "field")
    if route == "field":
        fields = (
            Members(f"$Tenum $m{n};", f"p->$m{n} = {v};", told(f"p->$m{n}")) for n, v in enumerate(values)
        )
        return definition + record(draw, sum(fields, several(draw)))
    if route == "parameter":
        use = exported("void $F($Tenum choice)", told("choice"), "".join(f"$F({each});" for each in values))
    else:
        body = f"static const $Tenum all[] = {{{', '.join(values)}}}; return all[at];"
        use = exported("$Tenum $F(int at)", body, "".join(told(f"$F({at})") for at in range(len(values))))
    return definition + use + Sketch(route=route)


@breaking(C, CXX)
def enumerator_value_changed(draw: Draw) -> Sketch:
    body = draw.pick("$Ka = 1, $Kb = «2|3», $Kc = 8", "$Ka = 1 << 0, $Kb = 1 << «1|4», $Kc = 1 << 2")
    return _enum(draw, body, "$Ka", "$Kb", "$Kc")


@breaking(C, CXX)
def enumerator_inserted(draw: Draw) -> Sketch:
    return _enum(draw, draw.pick("$Ka, «|$Knew,» $Kb, $Kc", "$Ka, «$Kb, $Kc|$Kc, $Kb»"), "$Ka", "$Kb", "$Kc")


@breaking(C, CXX)
def enumerator_removed(draw: Draw) -> Sketch:
    return _enum(draw, "$Ka, «$Kgone,|» $Kb, $Kc", "$Ka", "$Kb", "$Kc")


def _enum_field(draw: Draw, definition: str, value: str) -> Sketch:
    field = Members("$Tenum $me;", f"p->$me = {value};", "SHOW(p->$me);")
    after = Members("char $mafter;", "p->$mafter = 33;", "SHOW(p->$mafter);")
    return Sketch(types=definition) + record(draw, several(draw, 0, 2) + field + after, READS)


@breaking(CXX)
def enum_underlying_type_changed(draw: Draw) -> Sketch:
    base = draw.pick("«|: uint8_t»", ": «uint8_t|uint32_t»", ": «int|int64_t»", "«: short|»")
    return _enum_field(draw, f"enum {draw.pick('', 'class')} $Tenum {base} {{ $Ka, $Kb }};", "$Tenum::$Kb")


@breaking(C, CXX)
def enum_resized(draw: Draw) -> Sketch:
    body, attribute = draw.pick(
        ("$Ka, $Kb«|, $Kc = 0x100000000»", ""), ("$Ka, $Kb", "«|__attribute__((packed))»")
    )
    return _enum_field(draw, draw.define("$Tenum", body, "enum", before=attribute), "$Kb")


@breaking(C, CXX)
def enum_count_sizes_array(draw: Draw) -> Sketch:
    field = Members(
        "long $mper[$Kcount];", "for (int i = 0; i < $Kcount; i++) p->$mper[i] = i;", "SHOW(p->$mper[1]);"
    )
    definition = draw.define("$Tenum", "$Ka, $Kb, «|$Knew,» $Kcount", "enum")
    return Sketch(types=definition) + record(draw, field + several(draw))


def _constant(draw: Draw, value: str) -> Sketch:
    typed = f"{'constexpr' if draw.cxx else 'static const'} int $K = {value};"
    return draw.pick(Sketch(config=f"#define $K {value}"), Sketch(types=typed))


@breaking(C, CXX)
def flag_constant_changed(draw: Draw) -> Sketch:
    use = exported("int $F(int options)", "return (options & $K) != 0;", "SHOW($F($K));")
    return _constant(draw, draw.pick("«0x2|0x4»", "(1 << «3|5»)")) + use


@breaking(C, CXX)
def buffer_constant_changed(draw: Draw) -> Sketch:
    use = exported(
        "void $F(char out[$K])", "memset(out, 1, $K);", "char* p = ROOM(char, $K); $F(p); SHOW(*p);"
    )
    return _constant(draw, draw.pick("«16|32»", "«64|256»")) + use


@harmless(C, CXX)
def enumerator_appended(draw: Draw) -> Sketch:
    return _enum(draw, draw.pick("$Ka, $Kb«|, $Knew»", "$Ka = 1, «|$Knew = 7,» $Kb = 2"), "$Ka", "$Kb")


@harmless(C, CXX)
def enum_sentinel_moved(draw: Draw) -> Sketch:
    last = draw.pick("${LIB}_KIND_COUNT", "${LIB}_KIND_LAST", "${LIB}_KIND_MAX_")
    return _enum(draw, f"$Ka, $Kb, «|$Knew,» {last}", "$Ka", "$Kb")


@harmless(C, CXX)
def enumerator_renamed(draw: Draw) -> Sketch:
    return _enum(draw, "$Ka, «$Kold|$Knew», $Kc", "$Ka", "«$Kold|$Knew»", "$Kc")


@harmless(C, CXX)
def enumerator_values_stated(draw: Draw) -> Sketch:
    stated = draw.pick("$Ka = 0, $Kb = 1, $Kc = 2", "$Kc = 2, $Ka = 0, $Kb", "$Ka, $Kb = $Ka + 1, $Kc = 0x2")
    return _enum(draw, f"«$Ka, $Kb, $Kc|{stated}»", "$Ka", "$Kb", "$Kc")


@harmless(CXX)
def enum_underlying_type_stated(draw: Draw) -> Sketch:
    head = draw.pick("enum class $Tenum «|: int»", "enum $Tenum «|: unsigned»", "enum $Tenum : «int|int32_t»")
    return _enum_field(draw, f"{head} {{ $Ka, $Kb }};", "$Tenum::$Kb")


@harmless(C, CXX)
def constant_added(draw: Draw) -> Sketch:
    return Sketch(config=f"«|#define $Knew {draw.between(1, 99)}»") + record(draw, several(draw))


@harmless(C, CXX)
def constant_removed(draw: Draw) -> Sketch:
    use = exported("int $F(int options)", "return options & 4;", "SHOW($F($K));")
    return Sketch(config=f"«#define $K {draw.between(4, 7)}|»") + use


@harmless(C, CXX)
def version_macro_raised(draw: Draw) -> Sketch:
    config = "#define ${LIB}_VERSION_MINOR «0|1»\n#define ${LIB}_VERSION «10000|10100»"
    return Sketch(config=config) + record(draw, several(draw))
