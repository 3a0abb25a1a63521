"""Edits to the public fields of structs and unions."""

from benchmarks.abi_oracle.catalogue.kind import CXX, C, breaking, harmless
from benchmarks.abi_oracle.draw import Draw
from benchmarks.abi_oracle.members import (
    Members,
    added,
    among,
    array,
    newly_used,
    retyped,
    scalar,
    several,
    swapped,
    used,
)
from benchmarks.abi_oracle.routes import NOT_AS_BASE, READS, STRIDES, crossing, record
from benchmarks.abi_oracle.sketch import Sketch

WIDER = ("int", "long"), ("short", "int"), ("uint32_t", "uint64_t"), ("float", "double"), ("int", "int64_t")
NARROWER = tuple((new, old) for old, new in WIDER)
OTHER_FORMAT = ("int", "float"), ("float", "int32_t"), ("double", "int64_t"), ("long", "double")
OTHER_SIGN = ("int", "unsigned"), ("uint16_t", "short"), ("long", "size_t"), ("uint64_t", "int64_t")
SAME_TYPE = (
    ("int", "int32_t"),
    ("unsigned", "unsigned int"),
    ("long", "long int"),
    ("uint8_t", "unsigned char"),
    ("size_t", "unsigned long"),
    ("int64_t", "long"),
)


def _holed(draw: Draw) -> Members:
    """Padding follows the first field, so that packing moves the second."""
    return scalar(draw, draw.pick("uint8_t", "short")) + scalar(draw, draw.pick("long", "double"))


@breaking(C, CXX)
def field_appended(draw: Draw) -> Sketch:
    return record(draw, several(draw) + added(draw, "long", "double", "size_t"))


@breaking(C, CXX)
def field_inserted(draw: Draw) -> Sketch:
    return record(draw, among(draw, added(draw, "long", "double", "uint64_t")))


@breaking(C, CXX)
def field_added_in_padding(draw: Draw) -> Sketch:
    start = scalar(draw, "double") + scalar(draw, "short") + added(draw, "short", "int", "uint8_t")
    return record(draw, start + draw.pick(Members(), scalar(draw, "long")), READS)


@breaking(C, CXX)
def field_inserted_without_growth(draw: Draw) -> Sketch:
    return record(draw, scalar(draw, "long") + added(draw, "int", "float") + scalar(draw, "int"))


@breaking(C, CXX)
def field_removed(draw: Draw) -> Sketch:
    return record(draw, among(draw, scalar(draw).removed()))


@breaking(C, CXX)
def last_field_removed(draw: Draw) -> Sketch:
    return record(draw, several(draw) + scalar(draw).removed())


@breaking(C, CXX)
def fields_reordered(draw: Draw) -> Sketch:
    first = draw.pick("int", "double", "short")
    second = draw.pick(first, "long")
    return record(draw, among(draw, swapped(scalar(draw, first), scalar(draw, second))))


@breaking(C, CXX)
def field_widened(draw: Draw) -> Sketch:
    return record(draw, several(draw, 0, 2) + retyped(draw, *WIDER) + several(draw, 0, 2), READS)


@breaking(C, CXX)
def field_narrowed(draw: Draw) -> Sketch:
    return record(draw, among(draw, retyped(draw, *NARROWER)))


@breaking(C, CXX)
def field_format_changed(draw: Draw) -> Sketch:
    return record(draw, among(draw, retyped(draw, *OTHER_FORMAT)))


@breaking(C, CXX)
def field_sign_changed(draw: Draw) -> Sketch:
    return record(draw, among(draw, retyped(draw, *OTHER_SIGN)), READS)


@breaking(C, CXX)
def field_pointee_changed(draw: Draw) -> Sketch:
    old, new = draw.pick(*WIDER, *OTHER_FORMAT)
    write = f"static «{old}|{new}» cells[] = {{11, 22, 33, 44}}; p->$mcells = cells;"
    return record(draw, among(draw, Members(f"«{old}|{new}»* $mcells;", write, "SHOW(p->$mcells[1]);")))


@breaking(C, CXX)
def field_pointer_level_changed(draw: Draw) -> Sketch:
    stars, target = draw.pick(("«*|**»", "«&cell|&link»"), ("«**|*»", "«&link|&cell»"))
    write = f"static long cell = -5; static long* link = &cell; p->$mcell = {target};"
    return record(draw, among(draw, Members(f"long{stars} $mcell;", write, f"SHOW({stars}p->$mcell);")))


@breaking(C, CXX)
def array_bound_changed(draw: Draw) -> Sketch:
    old, new = draw.pick((4, 16), (16, 8), (8, 32))
    return record(draw, among(draw, array(draw, f"«{old}|{new}»", old, new)))


@breaking(C, CXX)
def array_macro_changed(draw: Draw) -> Sketch:
    old, new = draw.pick((8, 16), (16, 8), (16, 32))
    config, bound = draw.pick(
        (f"#define $K «{old}|{new}»", "$K"),
        (f"#define $K «{old - 1}|{new - 1}»", "$K + 1"),
        (f"#define $Kbase «{old // 2}|{new // 2}»\n#define $K (2 * $Kbase)", "$K"),
    )
    members = several(draw) + array(draw, bound, old, new) + several(draw, 0, 1)
    return Sketch(config=config) + record(draw, members)


@breaking(C, CXX)
def array_constant_changed(draw: Draw) -> Sketch:
    constant = "constexpr int $K = «4|12»;" if draw.cxx else "enum { $K = «4|12» };"
    return Sketch(types=constant) + record(draw, among(draw, array(draw, "$K", 4, 12)))


@breaking(C, CXX)
def field_typedef_changed(draw: Draw) -> Sketch:
    old, new = draw.pick(*WIDER, *OTHER_FORMAT)
    alias = f"using $Tbase = «{old}|{new}»;" if draw.cxx else f"typedef «{old}|{new}» $Tbase;"
    members = among(draw, scalar(draw, old, draw.pick("$Tbase", "$Talias")))
    return Sketch(detail=alias, types="typedef $Tbase $Talias;") + record(draw, members, READS)


@breaking(C, CXX)
def conditional_field_enabled(draw: Draw) -> Sketch:
    field = newly_used("$mextra").declared("\n#if $K\nlong $mextra;\n#endif\n")
    return Sketch(config="#define $K «0|1»") + record(draw, among(draw, field))


@breaking(C, CXX)
def macro_of_fields_changed(draw: Draw) -> Sketch:
    common = several(draw) + added(draw, "long")
    return Sketch(config=f"#define $K {common.text}") + record(draw, common.declared("$K") + several(draw))


@breaking(C, CXX)
def pragma_pack_changed(draw: Draw) -> Sketch:
    members, width = _holed(draw) + several(draw, 0, 2), draw.pick(1, 2, 4)
    push, pop = draw.pick(
        (f"«|#pragma pack(push, {width})»", "«|#pragma pack(pop)»"),
        (f"«#pragma pack({width})|»", "«#pragma pack()|»"),
        (f"#pragma pack(push, «{width}|8»)", "#pragma pack(pop)"),
    )
    return crossing(draw, f"{push}\n{draw.define('$T', members.text)}\n{pop}", members)


@breaking(C, CXX)
def packed_attribute_changed(draw: Draw) -> Sketch:
    members = _holed(draw) + several(draw, 0, 2)
    packed = draw.pick("«|__attribute__((packed))»", "«$K|»", "«|$K»")
    before, after = (packed, "") if draw.cxx or draw.chance(0.5) else ("", packed)
    definition = draw.define("$T", members.text, before=before, after=after)
    return Sketch(config="#define $K __attribute__((packed))") + crossing(draw, definition, members)


@breaking(C, CXX)
def field_alignment_raised(draw: Draw) -> Sketch:
    aligned = "alignas(16) int" if draw.cxx else "__attribute__((aligned(16))) int"
    return record(draw, scalar(draw) + scalar(draw, "int", f"«int|{aligned}»") + several(draw, 0, 2))


@breaking(C, CXX)
def alignment_raised(draw: Draw) -> Sketch:
    """Size and offsets stay. The new library loads the struct with an instruction that needs the alignment."""
    load = "typedef float lanes __attribute__((vector_size(16))); volatile lanes all = *(volatile lanes*)p;"
    members = sum((scalar(draw, "float") for _ in range(4)), Members(read=f"«|{load}»"))
    aligned = "«|alignas(16)»" if draw.cxx else "«|__attribute__((aligned(16)))»"
    definition = draw.define("$T", members.text, before=aligned)
    return crossing(draw, definition, members, ("pointer", "handle", "reference", "method"))


def _bits(width: str, name: str, value: int) -> Members:
    return Members(f"unsigned {name} : {width};", f"p->{name} = {value};", f"SHOW(p->{name});")


@breaking(C, CXX)
def bit_field_resized(draw: Draw) -> Sketch:
    first = _bits(draw.pick("«3|5»", "«6|4»", "«3|4»"), "$mlow", 5)
    return record(draw, several(draw, 0, 2) + first + _bits("7", "$mhigh", 77))


@breaking(C, CXX)
def bit_fields_reordered(draw: Draw) -> Sketch:
    return record(draw, among(draw, swapped(_bits("3", "$mlow", 5), _bits(draw.pick("3", "9"), "$mhigh", 2))))


@breaking(C, CXX)
def nested_type_changed(draw: Draw) -> Sketch:
    inner = among(draw, draw.pick(added(draw, "long"), swapped(scalar(draw, "int"), scalar(draw, "float"))))
    detail, name = draw.define("$Tinner", inner.text), "$Tinner"
    if draw.cxx:
        detail, name = f"namespace detail {{ {detail} }}", "detail::$Tinner"
    return Sketch(detail=detail) + record(draw, among(draw, inner.inside("$mpart", f"{name} $mpart;")))


@breaking(C, CXX)
def unnamed_struct_changed(draw: Draw) -> Sketch:
    inner = swapped(scalar(draw, "int"), scalar(draw, "double"))
    named = inner.inside("$mpart", f"struct {{ {inner.text} }} $mpart;")
    return record(draw, among(draw, draw.pick(named, inner.declared(f"struct {{ {inner.text} }};"))))


@breaking(CXX)
def class_template_changed(draw: Draw) -> Sketch:
    inner = added(draw, "long") + scalar(draw, "int", "Item")
    template = f"template <typename Item> struct $Tbox {{ {inner.text} }};"
    return Sketch(types=template) + record(draw, among(draw, inner.inside("$mbox", "$Tbox<int> $mbox;")))


@breaking(CXX)
def template_argument_changed(draw: Draw) -> Sketch:
    default, argument = draw.pick(("«int|double»", ""), ("int", "«int|double»"))
    template = f"template <typename Item = {default}> struct $Tbox {{ Item item; }};"
    field = used("$mbox.item", draw.value("int"), f"$Tbox<{argument}> $mbox;")
    return Sketch(types=template) + record(draw, among(draw, field))


def _union(draw: Draw, alternative: str, routes: tuple[str, ...]) -> Sketch:
    members = scalar(draw, "long") + Members(f"float $mother; {alternative}")
    return crossing(draw, draw.define("$T", members.text, "union"), members, routes)


@breaking(C, CXX)
def union_grown(draw: Draw) -> Sketch:
    return _union(draw, f"«|double $mextra[{draw.between(2, 4)}];»", STRIDES)


@breaking(C, CXX)
def union_shrunk(draw: Draw) -> Sketch:
    return _union(draw, f"«char $mextra[{draw.between(12, 40)}];|»", STRIDES)


@breaking(C, CXX)
def struct_became_union(draw: Draw) -> Sketch:
    members = scalar(draw, "long") + scalar(draw, "int")
    return crossing(draw, draw.define("$T", members.text, "«struct|union»"), members, NOT_AS_BASE)


@harmless(C, CXX)
def union_member_added(draw: Draw) -> Sketch:
    return _union(draw, f"«|{draw.pick('int', 'short', 'void*')} $mextra;»", NOT_AS_BASE)


@harmless(C, CXX)
def union_member_removed(draw: Draw) -> Sketch:
    return _union(draw, "«short $mextra;|»", NOT_AS_BASE) + Sketch(main="SHOW(sizeof ROOM($T, 1)->$mextra);")


@harmless(C, CXX)
def union_members_reordered(draw: Draw) -> Sketch:
    return _union(draw, "«int $mone; short $mtwo;|short $mtwo; int $mone;»", NOT_AS_BASE)


@harmless(C, CXX)
def field_renamed(draw: Draw) -> Sketch:
    return record(draw, among(draw, used("«$mold|$mnew»", draw.value("int"), "int «$mold|$mnew»;")))


@harmless(C, CXX)
def reserved_field_used(draw: Draw) -> Sketch:
    """The program zeroes what is reserved, as such an interface asks."""
    name = draw.pick("reserved", "reserved_", "_reserved", "unused", "padding")
    old, new = draw.pick(
        (f"uint32_t {name};", "uint32_t $mextra;"),
        (f"uint32_t {name}[4];", f"uint32_t $mextra; uint32_t {name}[3];"),
        (f"void* {name}[2];", f"size_t $mextra; void* {name}[1];"),
    )
    spare = Members(f"«{old}|{new}»", f"«memset(&p->{name}, 0, sizeof p->{name});|»")
    return record(draw, several(draw) + spare + newly_used("$mextra") + several(draw, 0, 1))


@harmless(C, CXX)
def field_respelled(draw: Draw) -> Sketch:
    return record(draw, among(draw, retyped(draw, *SAME_TYPE)))


@harmless(C, CXX)
def field_given_typedef(draw: Draw) -> Sketch:
    old = draw.pick("int", "double", "uint16_t")
    members = among(draw, scalar(draw, old, f"«{old}|$Talias»"))
    return Sketch(types=f"«|typedef {old} $Talias;»") + record(draw, members)


@harmless(C, CXX)
def field_given_equal_type(draw: Draw) -> Sketch:
    return record(draw, among(draw, retyped(draw, ("long", "long long"), ("long long", "int64_t"))))


@harmless(C, CXX)
def field_volatile_changed(draw: Draw) -> Sketch:
    return record(draw, among(draw, scalar(draw, "int", draw.pick("«|volatile» int", "«volatile|» int"))))


@harmless(C)
def field_const_changed(draw: Draw) -> Sketch:
    const, target = draw.pick(("«|const»", "«p->$mc|*(int*)&p->$mc»"), ("«const|»", "*(int*)&p->$mc"))
    field = Members(f"{const} int $mc;", f"{target} = -70000 + n;", "SHOW(p->$mc);")
    return record(draw, among(draw, field), ("pointer", "out-parameter", "array", "handle"))


@harmless(C, CXX)
def field_wrapped_in_union(draw: Draw) -> Sketch:
    field = scalar(draw, draw.pick("long", "uint32_t"))
    return record(draw, among(draw, field.declared(f"«|union {{» {field.text} «|int $mother; }};»")))


@harmless(C, CXX)
def fields_declared_together(draw: Draw) -> Sketch:
    pair = used("$mone", draw.value("int")) + used("$mtwo", draw.value("int"))
    return record(draw, among(draw, pair.declared("int $mone«; int|,» $mtwo;")))


@harmless(C, CXX)
def array_bound_respelled(draw: Draw) -> Sketch:
    config, bound = draw.pick(
        ("«|#define $K 8»", "«8|$K»"), ("#define $K «8|(1 << 3)»", "$K"), ("", "«8|2 * 4»")
    )
    return Sketch(config=config) + record(draw, among(draw, array(draw, bound, 8, 8)))


@harmless(C, CXX)
def natural_alignment_stated(draw: Draw) -> Sketch:
    members = _holed(draw) + several(draw, 0, 2)
    if draw.chance(0.5):
        return crossing(
            draw, draw.define("$T", members.text, before="«|__attribute__((aligned(8)))»"), members
        )
    definition = f"«|#pragma pack(push, 8)»\n{draw.define('$T', members.text)}\n«|#pragma pack(pop)»"
    return crossing(draw, definition, members)


@harmless(C, CXX)
def disabled_field_added(draw: Draw) -> Sketch:
    condition = draw.pick("#ifdef _WIN32", "#if 0", "#if defined(__APPLE__)")
    return record(draw, among(draw, Members(f"«|\n{condition}\nlong $mextra;\n#endif\n»")))
