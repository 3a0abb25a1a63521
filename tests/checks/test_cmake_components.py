"""Components that a config file offers, in each of the ways in which real ones list them."""

import pytest

from hipship import AuditOptions, Depth, audit
from hipship.packages import open_inventory
from hipship.packages.cmake_components import named_components
from hipship.toolchain.sandbox import sandbox_problem
from tests.support.packaging import write_tree

needs_sandbox = pytest.mark.skipif(bool(sandbox_problem()), reason="needs bubblewrap")

INCLUDE = 'include("${CMAKE_CURRENT_LIST_DIR}/oak-${part}.cmake")'
CHECK = """
macro(check_required_components name)
  foreach(one ${${name}_FIND_COMPONENTS})
    if(NOT ${name}_${one}_FOUND AND ${name}_FIND_REQUIRED_${one})
      set(${name}_FOUND FALSE)
    endif()
  endforeach()
endmacro()
check_required_components(oak)
"""


def listing(names, body=INCLUDE, before=""):
    return f"""set(known {names})
{before}
foreach(part ${{oak_FIND_COMPONENTS}})
  if(NOT part IN_LIST known)
    set(oak_FOUND FALSE)
    set(oak_NOT_FOUND_MESSAGE "Unsupported: ${{part}}")
  endif()
  {body}
endforeach()
"""


def release(folder, config, *parts, **texts):
    texts = {part: f"add_library(oak::{part} INTERFACE IMPORTED)\n" for part in parts} | texts
    files = {f"lib/cmake/oak/oak-{part}.cmake": text for part, text in {"config": config, **texts}.items()}
    return write_tree(folder, {"include/oak.h": "", **files})


def audited(old, new):
    return audit(old, new, AuditOptions(depth=Depth.COMPILE, compiler="g++"))


def found(old, new):
    report = audited(old, new)
    assert not [check for check in report.checks if check.is_gap]
    return [f"{one.severity} {one.kind} {one.subject}" for one in report.findings if "cmake-co" in one.kind]


@pytest.mark.parametrize(
    "config",
    [
        listing("core gemm", ""),
        listing('"core;gemm"', ""),
        listing("core ${more}", "", "list(APPEND more gemm)"),
        "set(all core gemm)\nforeach(c IN LISTS ${CMAKE_FIND_PACKAGE_NAME}_FIND_COMPONENTS)\nlist(FIND all ${c} at)",
        'set(all core gemm)\nforeach(c ${oak_FIND_COMPONENTS})\nif(NOT ";${all};" MATCHES ";${c};")',
        'foreach(c ${oak_FIND_COMPONENTS})\nif(c STREQUAL "core")\nelseif("${c}" STREQUAL gemm)',
        'foreach(c ${oak_FIND_COMPONENTS})\nif(c MATCHES "^(core|gemm)$")',
        'if("core" IN_LIST oak_FIND_COMPONENTS)\nlist(FIND oak_FIND_COMPONENTS gemm at)',
        f"set(oak_core_FOUND ON)\nforeach(c gemm)\nset(oak_${{c}}_FOUND ON)\nendforeach(){CHECK}",
        f"macro(offer name)\nset(oak_${{name}}_FOUND ON)\nendmacro()\noffer(core)\noffer(gemm){CHECK}",
        "include(${CMAKE_CURRENT_LIST_DIR}/oak-list.cmake)\nforeach(c ${oak_FIND_COMPONENTS})\nif(c IN_LIST parts)",
    ],
)
def test_how_components_are_listed(tmp_path, config):
    with open_inventory([release(tmp_path, config, list="set(parts core gemm)")], contents=True) as inventory:
        assert named_components(inventory) == {"oak": ["core", "gemm"]}


@needs_sandbox
def test_one_that_is_offered_and_not_shipped_fails_only_when_new(tmp_path):
    old = release(tmp_path / "old", listing("core"), "core")
    new = release(tmp_path / "new", listing("core gemm"), "core")
    for control, severity in ((old, "break"), (new, "info"), (None, "warning")):
        assert found(control, new) == [f"{severity} cmake-component-missing gemm"]


@needs_sandbox
@pytest.mark.parametrize(
    ("config", "texts"),
    [
        (listing("core gemm"), {"gemm": ""}),
        (listing("core"), {"gemm": "add_library(oak::gemm INTERFACE IMPORTED)"}),
        (listing("core", before="if(OFF)\nlist(APPEND known gemm)\nendif()"), {}),
        (
            listing("core gemm"),
            {"gemm": 'if(NOT TARGET oak::core)\nmessage(FATAL_ERROR "needs core")\nendif()'},
        ),
        (
            listing("core gemm", INCLUDE.replace(")", " OPTIONAL RESULT_VARIABLE oak_${part}_FOUND)"))
            + CHECK,
            {},
        ),
        (listing("core gemm"), {"gemm": "find_package(elsewhere CONFIG REQUIRED)"}),
    ],
    ids=["shipped", "not listed", "switched off", "needs another", "optional", "needs an outside package"],
)
def test_new_components_that_are_no_fault(tmp_path, config, texts):
    old = release(tmp_path / "old", listing("core"), "core")
    assert found(old, release(tmp_path / "new", config, "core", **texts)) == []


@needs_sandbox
@pytest.mark.parametrize(
    ("before", "after", "parts", "kind"),
    [
        (listing("core gemm"), listing("core"), ["core", "gemm"], "removed"),
        (listing("core gemm"), listing("core gemm"), ["core"], "missing"),
        (f"set(oak_gemm_FOUND ON){CHECK}", CHECK, ["core", "gemm"], "removed"),
    ],
    ids=["from the list", "its file", "its variable"],
)
def test_one_that_was_lost(tmp_path, before, after, parts, kind):
    old, new = release(tmp_path / "old", before, "core", "gemm"), release(tmp_path / "new", after, *parts)
    assert [line for line in found(old, new) if "component" in line] == [f"break cmake-component-{kind} gemm"]


@needs_sandbox
def test_one_that_went_with_its_target_follows_from_that(tmp_path):
    config = f"foreach(part ${{oak_FIND_COMPONENTS}})\n{INCLUDE}\nendforeach()\n".replace("oak-", "oak-part-")
    texts = {f"part-{name}": f"add_library(oak::{name} INTERFACE IMPORTED)\n" for name in ("core", "gemm")}
    old = release(tmp_path / "old", config, **texts)
    new = release(tmp_path / "new", config, **{"part-core": texts["part-core"]})
    findings = {one.kind: one for one in audited(old, new).findings}
    assert findings["cmake-component-removed"].caused_by == findings["cmake-target-removed"].id


@needs_sandbox
def test_one_that_now_needs_an_outside_package_is_not_passed(tmp_path):
    old = release(tmp_path / "old", listing("gemm"), gemm="")
    new = release(tmp_path / "new", listing("gemm"), gemm="find_package(elsewhere CONFIG REQUIRED)")
    assert [check.id for check in audited(old, new).checks if check.is_gap] == ["cmake-components"]
