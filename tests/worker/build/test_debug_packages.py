import shutil
import tarfile
from pathlib import Path

import pytest

import hipship
from hipship.recipe import Recipe
from tests.support.built_packages import (
    KINDS,
    ROCK,
    ROCK_HEAD,
    WITHOUT_CORE,
    by_name,
    dpkg_install,
    listing,
    made,
    rpm_lacks,
)
from worker.build import BuildRequest, run_build
from worker.build.packaging.programs import required_tools

pytestmark = pytest.mark.slow

TINY = Path(__file__).parents[2] / "projects" / "tiny"
# As real projects do: flags of their own, and a strip after the link.
MORE = """
    set(CMAKE_C_FLAGS -O2)
    add_custom_command(TARGET rock POST_BUILD COMMAND ${CMAKE_STRIP} $<TARGET_FILE:rock>)
    add_library(parts STATIC rock.c)
    install(TARGETS parts ARCHIVE DESTINATION lib COMPONENT devel)
"""


def unpack(paths, folder, output):
    folder.mkdir()
    for path in paths:
        if path.suffix == ".rpm":
            output("sh", "-c", 'rpm2archive - <"$1" | tar -xzC "$2"', "sh", path, folder)
        elif path.suffix == ".deb":
            output("dpkg-deb", "-x", path, folder)
        else:
            output("tar", "-xzf", path, "-C", folder)
    return folder


def test_only_debug_packages_need_objcopy():
    assert "objcopy" in required_tools(Recipe(debug_packages=True))
    assert "objcopy" not in required_tools(Recipe())


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("gdb"), reason="needs gdb")
@pytest.mark.parametrize("kind", KINDS)
def test_gdb_finds_the_debug_files_of_a_stripped_library(project, build, output, tmp_path, kind):
    source = project(listing(kind, before_packaging=MORE), ROCK, ROCK_HEAD)
    result, again = (build(source, name, debug_packages=True, cmake_options=WITHOUT_CORE) for name in "ab")

    assert [path.read_bytes() for path in made(result, "")] == [path.read_bytes() for path in made(again, "")]
    assert "rock-debuginfo" in by_name(result, ".rpm")
    assert "rock-dbgsym" in by_name(result, ".deb")
    assert rpm_lacks(tmp_path / "rpmdb", *made(result, ".rpm")) == []
    assert dpkg_install(tmp_path / "root", *made(result, ".deb")).returncode == 0
    (tmp_path / "main.c").write_text("double rock(double);\nint main(void) { return rock(0) != 1; }\n")
    for suffix in (".rpm", ".deb", ".gz"):
        root = unpack(made(result, suffix), tmp_path / suffix[1:], output)
        (library,), (archive,) = root.rglob("librock.so.1"), root.rglob("libparts.a")
        sections = output("readelf", "-SW", library)
        assert ".debug_info" not in sections
        assert ".symtab" not in sections
        look_in = f"set debug-file-directory {root}/usr/lib/debug"
        assert "rock.c" in output("gdb", "-batch", "-nx", "-iex", look_in, "-ex", "info line rock", library)
        output("cc", tmp_path / "main.c", archive, "-lm", "-o", root / "main")
        output(root / "main")


@pytest.mark.slow
def test_the_audit_reads_the_debug_packages(project, build):
    results = []
    for name, members in (("old", "int a; int b;"), ("new", "long a; int b;")):
        code = f"struct state {{ {members} }};\nint rock(struct state *s) {{ return s->b; }}\n"
        source = project(listing("none").replace("install(FILES", "# "), ROCK | {"rock.c": code}, ROCK_HEAD)
        results.append(build(source, name, debug_packages=True))

    for suffix in (".rpm", ".deb", ".gz"):
        old, new = (made(result, suffix) for result in results)
        assert "layout-changed" in {finding.kind for finding in hipship.audit(old, new).findings}
        assert "layout-changed" not in {
            finding.kind for finding in hipship.audit(old[:-1], new[:-1]).findings
        }


@pytest.mark.slow
def test_the_gpu_code_is_as_without_debug_packages(tmp_path, output):
    sections = []
    for name, wanted in (("plain", False), ("debug", True)):
        recipe = Recipe(source=str(TINY), gpu_targets=("gfx90a",), formats=("tar",), debug_packages=wanted)
        result = run_build(BuildRequest(recipe), tmp_path / name, ccache_dir=None)
        root = unpack(made(result, ".gz"), tmp_path / f"{name}-root", output)
        library = next(path for path in root.rglob("*.so*") if not path.is_symlink())
        output("objcopy", "-O", "binary", "--only-section=.hip_fatbin", library, root / "fatbin")
        sections.append((root / "fatbin").read_bytes())

    assert len(sections[0]) == len(sections[1]) > 1000
    assert b".debug_" not in sections[1]
    (debug_file,) = root.rglob("*.debug")
    assert ".debug_info" in output("readelf", "-SW", debug_file)


@pytest.mark.slow
def test_a_library_without_debug_information_is_named_and_left(project, build):
    source = project(listing("none") + "target_link_options(rock PRIVATE -s)", ROCK, ROCK_HEAD)
    result = build(source, debug_packages=True, formats=("tar",))

    with tarfile.open(*made(result, ".gz")) as archive:
        assert "opt/rocm/lib/librock.so.1" in archive.getnames()
    assert "/opt/rocm/lib/librock.so.1 has no debug information" in result.log.read_text()
