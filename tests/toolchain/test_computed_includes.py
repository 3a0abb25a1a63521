"""The cache notices an edit to a file that only a macro names."""

import pytest

from hipship.options import CompileSetup
from hipship.toolchain.sources import Sources
from tests.support.packaging import write_tree
from tests.toolchain.test_compiler import statuses

QUOTE = "#define QUOTE(x) #x\n#define NAME(x) QUOTE(x)\n#define SAME(x) x\n"
# The text of lib/api.h, and the file that it reads in the end.
WAYS = {
    "words side by side": (QUOTE + "#include NAME(SAME(fast)SAME(path).h)\n", "include/lib/fastpath.h"),
    "a macro of the compiler": (QUOTE + "#include NAME(bits/__CHAR_BIT__.h)\n", "include/lib/bits/8.h"),
    "a link to a folder": ("#define PART <lib/current/part.h>\n#include PART\n", "include/lib/v2/part.h"),
    "a folder above": ('#define PART "../other/part.h"\n#include PART\n', "include/other/part.h"),
    "a header of the machine": ("#define PART <vendor.h>\n#include PART\n", "machine/vendor.h"),
    "back from the machine": ("#define PART <plugin.h>\n#include PART\n", "include/lib/hooks.h"),
}


@pytest.mark.parametrize("way", WAYS)
def test_an_edit_is_noticed(tmp_path, way):
    text, edited = WAYS[way]
    files = {"include/lib/api.h": text, "machine/plugin.h": "#include <lib/hooks.h>\n"}
    write_tree(tmp_path, {**files, "include/lib/v2/part.h": "", edited: "int fine;\n"})
    (tmp_path / "include/lib/current").symlink_to("v2")
    setup = CompileSetup(flags=(f"-I{tmp_path / 'machine'}",))

    def answer():
        options = {"targets": ("host",), "setup": setup, "cache_dir": tmp_path / "cache"}
        return statuses(tmp_path / "include", ["lib/api.h"], **options)["lib/api.h"]

    assert answer() == "pass"
    (tmp_path / edited).write_text("Unknown broken;\n")
    assert "unknown type name 'Unknown'" in answer()


@pytest.mark.parametrize(("line", "is_open"), [("#undef system", False), ("#define system other", True)])
def test_only_a_definition_on_the_machine_can_change_a_name(tmp_path, line, is_open):
    """<cstdlib> undefines `system`, which is in the name of each of Thrust's computed includes."""
    text = "#include <vendor.h>\n#define PART <system/part.h>\n#include PART\n"
    write_tree(tmp_path, {"root/api.h": text, "machine/vendor.h": f"{line}\n"})
    sources = Sources(tmp_path / "root", [tmp_path / "root", tmp_path / "machine"])
    assert sources.may_include_anything(sources.find("api.h")) is is_open
