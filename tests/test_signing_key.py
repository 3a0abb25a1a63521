"""No sandbox shows the signing key, wherever it lies."""

from tests.support.packaging import hipship, write_tree

LISTS = """cmake_minimum_required(VERSION 3.21)
project(a LANGUAGES NONE)
file(GLOB seen RELATIVE ${CMAKE_SOURCE_DIR} keys/*)
message(FATAL_ERROR "Seen: ${seen}.")
"""


def test_a_build_sees_it_neither_in_its_source_nor_in_a_readable_folder(tmp_path):
    source = write_tree(
        tmp_path / "source", {"CMakeLists.txt": LISTS, "keys/key.asc": "k", "keys/other": "o"}
    )
    (link := tmp_path / "link").symlink_to(source / "keys/key.asc")
    key = {"HIPSHIP_SIGNING_KEY": str(link)}
    assert "Seen: keys/other." in hipship("build", source, "--out", tmp_path / "out", env=key).stderr
    (recipe := tmp_path / "recipe.toml").write_text(f'source = "source"\nreadable = ["{source}/keys"]\n')
    refused = hipship("build", "--recipe", recipe, "--out", tmp_path / "out", env=key)
    assert f"builds must not see {source}/keys/key.asc" in refused.stderr


def test_an_audits_compiler_does_not_see_it_in_a_folder_that_a_flag_names(tmp_path):
    shown = write_tree(tmp_path / "shown", {"key.asc": "#error hunter2\n", "fine.h": ""})
    tree = write_tree(tmp_path / "include", {"a.h": "#include <key.asc>\n", "b.h": "#include <fine.h>\n"})
    command = ("compile-check", tree, "--target", "host", "--format", "json")
    flags = {"HIPSHIP_FLAGS": f'["-I{shown}"]'}
    hidden = hipship(*command, env=flags | {"HIPSHIP_SIGNING_KEY": str(shown / "key.asc")}).stdout
    assert "hunter2" not in hidden and "Permission denied" in hidden and '"pass"' in hidden
    assert "hunter2" in hipship(*command, env=flags | {"HIPSHIP_HOME": str(tmp_path / "home")}).stdout
