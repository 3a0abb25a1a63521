"""The share of clang's namespace-level declarations that a parser finds, on a seeded sample of headers.

    python -m benchmarks.declarations INCLUDE_FOLDER... [--seed 1] [--misses]

Needs clang++-15 and HIP's headers. With tree-sitter and tree-sitter-cpp
installed, it measures that parser too. docs/performance.md says what is counted.
"""

import argparse
import importlib
import importlib.util
import random
import re
import subprocess
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from hipship.cxx.parse.directives import without_comments
from hipship.cxx.parse.macros import Macro, defined_macros, structural_macros
from hipship.cxx.parse.parser import parse

_HIP = "-x hip --offload-arch=gfx90a --rocm-path=/usr --hip-version=5.2.21153 -nogpulib --cuda-host-only"
_CLANG_KINDS = {
    "class": "STRUCT_DECL CLASS_DECL UNION_DECL CLASS_TEMPLATE CLASS_TEMPLATE_PARTIAL_SPECIALIZATION",
    "function": "FUNCTION_DECL FUNCTION_TEMPLATE CXX_METHOD CONSTRUCTOR DESTRUCTOR CONVERSION_FUNCTION",
    "alias": "TYPEDEF_DECL TYPE_ALIAS_DECL TYPE_ALIAS_TEMPLATE_DECL NAMESPACE_ALIAS",
    "enum": "ENUM_DECL",
    "variable": "VAR_DECL UNEXPOSED_DECL",  # libclang has no kind of its own for a variable template
    "using": "USING_DECLARATION",
}
_TREE_KINDS = {
    "class": "struct_specifier class_specifier union_specifier",
    "alias": "alias_declaration namespace_alias_definition",
    "enum": "enum_specifier",
}
_HIP_ATTRIBUTE = re.compile(
    r"\b__(?:host|device|global|forceinline|shared|constant)__\b|\b__launch_bounds__\((?:[^()\n]|\([^()]*\))*\)"
)
_LINES_OF_ATTRIBUTES = 2  # clang's extent leaves out the attributes that a declaration starts with


class Found(NamedTuple):
    kind: str
    name: str  # qualified, without template arguments or spaces
    first: int
    last: int


Parser = Callable[[bytes, Mapping[str, Macro]], Iterable[Found]]


def _found(kind: str, scope: str, word: str, first: int, last: int) -> Found:
    own = word if word.startswith("operator") else word.partition("<")[0]
    return Found(kind, "".join(f"{scope}::{own}".split()).lstrip(":"), first, last)


def _kind(kinds: Mapping[str, str], name: str) -> str:
    return next((kind for kind, names in kinds.items() if name in names.split()), "")


@cache
def _clang_flags() -> list[str]:
    resources = subprocess.check_output(["clang++-15", "-print-resource-dir"], text=True).strip()
    return [*_HIP.split(), "-std=c++17", "-resource-dir", resources, "-include", "hip/hip_runtime.h"]


def by_clang(header: Path, root: Path) -> list[Found] | None:
    """None if the header does not compile alone. What is not counted has a kind in brackets."""
    cindex = importlib.import_module("clang.cindex")
    unit = cindex.Index.create().parse(
        "main.hip",
        [*_clang_flags(), f"-I{root}"],
        [("main.hip", f'#include "{header}"\n')],
        cindex.TranslationUnit.PARSE_SKIP_FUNCTION_BODIES,
    )
    if any(diagnostic.severity >= diagnostic.Error for diagnostic in unit.diagnostics):
        return None
    return list(_clang_scope(unit.cursor, "", header))


def _clang_scope(parent: Any, scope: str, header: Path) -> Iterator[Found]:
    for cursor in parent.get_children():
        if not cursor.location.file or not _is_same(cursor.location.file.name, header):
            continue
        name, word = cursor.kind.name, cursor.spelling
        lines = cursor.extent.start.line, cursor.extent.end.line
        if name in ("NAMESPACE", "LINKAGE_SPEC") or (name == "UNEXPOSED_DECL" and not word):
            # Code names what is in an inline namespace as if it stood outside.
            start = header.read_bytes()[cursor.extent.start.offset :]
            named = word and not start.startswith(b"inline")
            yield from _clang_scope(cursor, f"{scope}::{word}" if named else scope, header)
        elif not (kind := _kind(_CLANG_KINDS, name)) or not word or word.startswith(("<", "(")):
            yield _found("(nameless: static_assert, using namespace, unnamed type)", scope, word, *lines)
        elif _kind(_CLANG_KINDS, cursor.semantic_parent.kind.name) == "class":
            yield _found("(member defined outside its class)", scope, word, *lines)
        else:
            yield _found(kind, scope, word, *lines)


@cache
def _is_same(name: str, header: Path) -> bool:
    return Path(name).resolve() == header


def by_hipship(source: bytes, macros: Mapping[str, Macro]) -> Iterator[Found]:
    for one in parse(source, macros).declarations:
        if not one.is_member:
            yield _found(one.kind.value, one.scope, one.word, one.line, one.line)


def by_tree_sitter(source: bytes, macros: Mapping[str, Macro]) -> Iterator[Found]:
    """It has no preprocessor, so it is given the text with the same macros expanded and no HIP attributes."""
    plain = {name: macro.body for name, macro in macros.items() if macro.parameters is None}
    lines = source.decode(errors="replace").split("\n")
    for number, line in enumerate(lines):
        if not line.lstrip().startswith("#"):
            for _ in range(3):
                line = re.sub(r"\w+", lambda word: plain.get(word[0], word[0]), line)
            lines[number] = _HIP_ATTRIBUTE.sub("", line)
    tree_sitter = importlib.import_module("tree_sitter")
    language = tree_sitter.Language(importlib.import_module("tree_sitter_cpp").language())
    return _tree_scope(tree_sitter.Parser(language).parse("\n".join(lines).encode()).root_node, "")


def _tree_scope(parent: Any, scope: str) -> Iterator[Found]:
    for node in parent.named_children:
        name, line = node.child_by_field_name("name"), node.start_point[0] + 1
        if node.type == "namespace_definition":
            named = name and not node.text.startswith(b"inline")
            yield from _tree_scope(node, f"{scope}::{name.text.decode()}" if named else scope)
        elif kind := _kind(_TREE_KINDS, node.type):
            yield _found(kind, scope, name.text.decode() if name else "", line, line)
        elif node.type == "using_declaration":
            yield _found("using", scope, node.text.decode().rpartition("::")[2].rstrip(";"), line, line)
        elif node.type in ("declaration", "function_definition", "type_definition"):
            yield from _tree_scope(node, scope)  # for a type that it defines on the way
            for declarator in node.children_by_field_name("declarator"):
                kind, word = _tree_declarator(declarator)
                yield _found("alias" if node.type == "type_definition" else kind, scope, word, line, line)
        elif node.type not in ("compound_statement", "template_parameter_list"):
            yield from _tree_scope(node, scope)  # templates, #if branches, extern "C" and errors


def _tree_declarator(node: Any) -> tuple[str, str]:
    kind = "variable"
    while node.type.endswith("declarator") and node.named_children:
        kind = "function" if node.type == "function_declarator" else kind
        node = node.child_by_field_name("declarator") or node.named_children[0]
    return kind, node.text.decode()


def missed(expected: Iterable[Found], found: Iterable[Found]) -> Iterator[Found]:
    """Kind, qualified name and place must agree, and one find answers for one declaration only."""
    unused = list(found)
    for wanted in expected:
        lines = range(wanted.first - _LINES_OF_ATTRIBUTES, wanted.last + 1)
        if match := next((one for one in unused if one[:2] == wanted[:2] and one.first in lines), None):
            unused.remove(match)
        else:
            yield wanted


def measure(root: Path, seed: int, size: int, show_misses: bool) -> None:
    headers = sorted(path for path in root.rglob("*") if path.suffix in (".h", ".hpp") and path.is_file())
    texts = (without_comments(header.read_bytes()) for header in headers)
    macros = structural_macros([macro for text in texts for macro in defined_macros(text)])
    parsers: dict[str, Parser] = {"hipship": by_hipship}
    if importlib.util.find_spec("tree_sitter_cpp"):
        parsers["tree-sitter-cpp"] = by_tree_sitter
    random.Random(seed).shuffle(headers)
    kinds: Counter[str] = Counter()
    misses: Counter[str] = Counter()
    sampled = failed = total = 0
    for header in headers:
        if sampled == size:
            break
        if (declarations := by_clang(header, root)) is None:
            failed += 1
            continue
        counted = [one for one in declarations if not one.kind.startswith("(")]
        kinds.update(one.kind for one in declarations)
        sampled += bool(counted)
        total += len(counted)
        for name, parser in parsers.items():
            for one in missed(counted, parser(header.read_bytes(), macros)):
                misses[name] += 1
                if show_misses:
                    print(f"  {name} missed {header.relative_to(root)}:{one.first}: {one.kind} {one.name}")
    if not total:
        raise SystemExit(f"No header under {root} both compiles and declares anything.")
    print(f"{root}, seed {seed}: {sampled} headers; {failed} more were drawn and do not compile alone")
    print("  " + ", ".join(f"{count} {kind}" for kind, count in kinds.most_common()))
    for name in parsers:
        print(f"  {name}: {total - misses[name]} of {total}, {1 - misses[name] / total:.1%}", flush=True)


def main() -> None:
    arguments = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    arguments.add_argument("folders", nargs="+", type=Path)
    arguments.add_argument("--seed", type=int, default=1)
    arguments.add_argument("--headers", type=int, default=30, help="how many to sample from each folder")
    arguments.add_argument("--misses", action="store_true", help="list each declaration that was not found")
    options = arguments.parse_args()
    for folder in options.folders:
        measure(folder.resolve(), options.seed, options.headers, options.misses)


if __name__ == "__main__":
    main()
