"""Small C libraries for the host compiler, each of which may use another."""

from tests.support.packaging import write_tree

_LISTS = """\
cmake_minimum_required(VERSION 3.21)
project({name} VERSION {version} LANGUAGES C)
add_library({name} SHARED {name}.c)
set_target_properties({name} PROPERTIES SOVERSION 1)
target_include_directories({name} PUBLIC $<BUILD_INTERFACE:${{CMAKE_SOURCE_DIR}}/include> $<INSTALL_INTERFACE:include>)
# With no C library to require, dnf and apt can resolve the packages in an empty root.
target_link_options({name} PRIVATE -nostdlib)
install(TARGETS {name} EXPORT {name} LIBRARY DESTINATION lib)
install(EXPORT {name} FILE {name}-config.cmake DESTINATION lib/cmake/{name})
install(DIRECTORY include/ DESTINATION include)
{more}
"""


def write_library(folder, name, version, headers, source, more=""):
    files = {f"include/{name}/{header}": f"#pragma once\n{text}\n" for header, text in headers.items()}
    files |= {
        f"{name}.c": source + "\n",
        "CMakeLists.txt": _LISTS.format(name=name, version=version, more=more),
    }
    for stale in (folder / name).glob("include/*/*"):
        stale.unlink()
    write_tree(folder / name, files)
    return folder / name


def write_core(folder, version="1.0.0", *, legacy=True):
    headers = {"core.h": "int core_add(int a, int b);"}
    if legacy:
        headers["legacy.h"] = "#define CORE_LEGACY 1"
    return write_library(folder, "core", version, headers, "int core_add(int a, int b) { return a + b; }")


def write_blas(folder, version="1.0.0", *, legacy=True):
    """Its header includes those of core, and its library links core's."""
    includes = "#include <core/core.h>\n" + ("#include <core/legacy.h>\n" if legacy else "")
    source = "#include <blas/blas.h>\nint blas_twice(int a) { return core_add(a, a); }"
    more = "find_package(core REQUIRED)\ntarget_link_libraries(blas PRIVATE core)"
    return write_library(
        folder, "blas", version, {"blas.h": includes + "int blas_twice(int a);"}, source, more
    )
