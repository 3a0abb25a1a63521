"""Turns a sketch into files, in the house style of one library."""

import re
from dataclasses import dataclass

from benchmarks.abi_oracle.draw import Draw
from benchmarks.abi_oracle.pairs import Release, suffix_of
from benchmarks.abi_oracle.sketch import OLD, Sketch, side

_VISIBLE = '__attribute__((visibility("default")))'
_EXPORT_MACROS = {
    "none": "",
    "plain": f"#define ${{LIB}}_API {_VISIBLE}",
    "conditional": "#if defined(_WIN32)\n#define ${LIB}_API __declspec(dllimport)\n#elif defined(__GNUC__)\n"
    f"#define ${{LIB}}_API {_VISIBLE}\n#else\n#define ${{LIB}}_API\n#endif",
    "wrapping": f"#define ${{LIB}}_API {_VISIBLE}\n#define ${{LIB}}_FUNCTION(result) ${{LIB}}_API result",
}
_RESULT = re.compile(r"\$API ([\w $*]+?) (\$F\w*\()")
_C_LINKAGE = '#ifdef __cplusplus\nextern "C" {\n#endif', "#ifdef __cplusplus\n}\n#endif"
_NAMESPACES = (
    ("", "", ""),
    ("namespace $lib {", "}", "$lib"),
    ("namespace $lib {", "}", "$lib"),
    ("namespace $lib::core {", "}", "$lib::core"),
    ("namespace $lib { inline namespace v1 {", "} }", "$lib"),
)


@dataclass(frozen=True)
class Style:
    draw: Draw
    export: str
    opening: str
    closing: str
    namespace: str
    scope_macros: bool
    several_headers: bool
    pragma_once: bool
    versioned: bool

    @staticmethod
    def of(draw: Draw) -> "Style":
        opening, closing, namespace = draw.pick(*_NAMESPACES) if draw.cxx else (*_C_LINKAGE, "")
        return Style(
            draw,
            draw.pick(*_EXPORT_MACROS),
            opening,
            closing,
            namespace,
            scope_macros=bool(opening) and draw.chance(0.25),
            several_headers=draw.chance(0.5),
            pragma_once=draw.chance(0.5),
            versioned=draw.chance(0.15),
        )

    @property
    def _extension(self) -> str:
        return ".hpp" if self.draw.cxx else ".h"

    def release(self, sketch: Sketch, which: int) -> Release:
        suffix = suffix_of("c++" if self.draw.cxx else "c")
        source = f"{self.opening}\n{sketch.source}\n{self.closing}" if self.draw.cxx else sketch.source
        files = {
            f"include/$lib/{name}{self._extension}": text for name, text in self._headers(sketch).items()
        }
        files[f"src/$lib{suffix}"] = f'{self._include("$lib")}\n#include "probe.h"\n{source}'
        files[f"src/private{suffix}"] = sketch.private
        files["src/exports.map"] = sketch.versions or ("${LIB}_1 { global: *; };" if self.versioned else "")
        spelled = {self.draw.spell(name): self._text(text, which) for name, text in files.items()}
        return Release(
            {name: text for name, text in spelled.items() if text},
            f"lib{self.draw.library}.so.{side(sketch.soname, which) or 1}",
            () if self.export == "none" else ("-fvisibility=hidden",),
        )

    def program(self, sketch: Sketch) -> str:
        using = f"using namespace {self.namespace};" if self.namespace else ""
        return self._text(
            f'{self._include("$lib")}\n#define PROBE_PROGRAM\n#include "probe.h"\n{using}\n{sketch.support}\n'
            f"int main(void) {{\n{sketch.main}\nprobe_guards(); return 0; }}",
            OLD,
        )

    def _include(self, name: str) -> str:
        return f"#include <$lib/{name}{self._extension}>"

    def _headers(self, sketch: Sketch) -> dict[str, str]:
        base = f"#include <stddef.h>\n#include <stdint.h>\n{sketch.includes}\n{_EXPORT_MACROS[self.export]}"
        config = f"{base}\n{self._scope_definitions()}\n{sketch.config}"
        if not self.several_headers:
            body = self._scoped(f"{sketch.detail}\n{sketch.types}\n{sketch.api}")
            return {"$lib": self._guarded("$lib", f"{config}\n{body}")}
        headers, previous = {"config": self._guarded("config", config)}, "config"
        for name, text in (("detail/parts", sketch.detail), ("types", sketch.types), ("$lib", sketch.api)):
            if text or name == "$lib":
                headers[name] = self._guarded(name, f"{self._include(previous)}\n{self._scoped(text)}")
                previous = name
        return headers

    def _scope_definitions(self) -> str:
        if not self.scope_macros:
            return ""
        both = "#define ${{LIB}}_BEGIN {}\n#define ${{LIB}}_END {}".format
        if self.draw.cxx:
            return both(self.opening, self.closing)
        return "\n".join(("#ifdef __cplusplus", both('extern "C" {', "}"), "#else", both("", ""), "#endif"))

    def _scoped(self, text: str) -> str:
        if self.scope_macros:
            return f"${{LIB}}_BEGIN\n{text}\n${{LIB}}_END"
        return f"{self.opening}\n{text}\n{self.closing}"

    def _guarded(self, name: str, text: str) -> str:
        guard = f"${{LIB}}_{self.draw.spell(name).upper().replace('/', '_')}_H"
        if self.pragma_once:
            return f"#pragma once\n{text}"
        return f"#ifndef {guard}\n#define {guard}\n{text}\n#endif"

    def _text(self, text: str, which: int) -> str:
        text = side(text, which)
        if self.export == "wrapping":
            text = _RESULT.sub(r"${LIB}_FUNCTION(\1) \2", text)
        return _formatted(
            self.draw.spell(text.replace("$API", "" if self.export == "none" else "${LIB}_API"))
        )


def _formatted(text: str) -> str:
    """One statement to a line, indented by its braces."""
    lines, depth = [], 0
    for line in map(str.strip, text.splitlines()):
        if line.startswith("#"):
            lines.append(line)
            continue
        for statement in re.findall(
            r"(?:for \([^;]*;[^;]*;|[^;{}]|\{[^;{}]*\}(?=\s*[;,)]))*[;{]?|\}[ \w]*;|\}", line
        ):
            if statement := " ".join(statement.split()).replace(" ;", ";"):
                depth -= statement.startswith("}")
                lines.append("    " * depth + statement)
                depth += statement.endswith("{")
    return "".join(f"{line}\n" for line in lines)
