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
