"""A file gives the same result however it was saved."""

import io
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hipship import AuditOptions, Depth, audit
from hipship.changelog.sections import read_changelog
from hipship.config_file import read_config
from hipship.cxx.parse.source_tree import files_in
from hipship.options import Changelog, Release
from hipship.packages import open_inventory
from hipship.packages.cmake_files import read_exports
from hipship.recipe import Recipe
from hipship.text import decode_saved_text, stream_saved_text
from worker.build.recipe_file import load_recipe

MIB = 1 << 20


@pytest.fixture(
    params=[
        ("utf-8", "\r"),
        ("utf-8-sig", "\r\n"),
        ("cp1252", "\r\n"),
        ("utf-16", "\r\n"),
        ("utf-16-le", "\n"),
        ("utf-16-be", "\r"),
        ("utf-32", "\n"),
    ],
    ids=ascii,
)
def save(request, tmp_path):
    encoding, line_end = request.param

    def save(name, text):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding, newline=line_end)
        return path

    return save


def streamed(data):
    return "".join(stream_saved_text(io.BytesIO(data)))


@pytest.mark.parametrize("text", ["", "/usr/include\n", "/usr/café", "- “ck/b.hpp” costs 5 €\n\nnaïve\n"])
def test_saved_text(save, text):
    data = save("file", text).read_bytes()
    assert decode_saved_text(data) == streamed(data) == text


@settings(derandomize=True, max_examples=100, deadline=None, database=None)
@given(
    start=st.sampled_from(["a", "%PDF-", "+/v8", "\x1b[0m", "# coding: cp1252\n", '<meta charset="utf-16">']),
    rest=st.text(st.characters(codec="utf-8", exclude_characters="\0\r")),
)
def test_utf_8_is_never_misread(start, rest):
    assert decode_saved_text((start + rest).encode()) == start + rest


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
@pytest.mark.parametrize("at", [MIB - 1, 2 * MIB + 5])
def test_the_only_letter_that_shows_the_encoding_comes_late(encoding, at):
    text = "a" * at + "€\n"
    assert decode_saved_text(text.encode(encoding))[at:] == "€\n"
    assert streamed(text.encode(encoding))[at:] == "€\n"


def test_a_line_end_across_two_pieces_of_a_stream():
    assert streamed(b"a" * (MIB - 1) + b"\r\nb\r")[MIB - 1 :] == "\nb\n"


def test_binary_data_keeps_its_zero_bytes():
    assert decode_saved_text(b"\x7fELF\2\1\1\0\0\0\0\xff") == "\x7fELF\2\1\1\0\0\0\0\\xff"


def test_a_bom_before_windows_1252():
    assert decode_saved_text(b"\xef\xbb\xbf#pragma once\n// \xa9\n") == "#pragma once\n// ©\n"


def test_ascii_does_not_import_chardet():
    code = "import sys, hipship.text as t; t.decode_saved_text(b'int f();'); print('chardet' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"


def test_settings_and_recipes(save):
    path = save("hipship.toml", '# Zoë\nprefix = "/opt/café"\n')
    assert read_config(path) == {"prefix": "/opt/café"}
    assert load_recipe(path, {}, Recipe()).prefix == "/opt/café"


def test_a_consumers_source(save, tmp_path):
    save("main.cpp", '// © Zoë\n#include "lib/café.hpp"\nint main() {}\n')
    [file] = files_in(tmp_path)
    assert [(include.name, include.line) for include in file.includes] == [("lib/café.hpp", 2)]
    assert file.line(2) == '#include "lib/café.hpp"'


def test_a_cmake_file(save, tmp_path):
    save("lib/cmake/lib/lib-config.cmake", "# © Zoë\nadd_library(lib::core INTERFACE IMPORTED)\n")
    with open_inventory([tmp_path], contents=True) as inventory:
        assert list(read_exports(inventory).targets) == ["lib::core"]


def test_a_function_that_a_header_loses(save, tmp_path):
    kept = "// © Zoë\n#pragma once\nint kept();\n"
    save("old/include/lib/api.hpp", f"{kept}int lost();\n")
    save("new/include/lib/api.hpp", kept)
    report = audit(tmp_path / "old", tmp_path / "new")
    assert [f.subject for f in report.findings if f.kind == "declaration-removed"] == ["lost"]


def test_a_list_and_a_changelog(save, tmp_path):
    old = save("old.txt", "/usr/include/ck/café.hpp\n/usr/include/ck/b.hpp\n")
    (tmp_path / "new.txt").write_text("/usr/include/ck/café.hpp\n", "utf-8")
    changelog = read_changelog(save("CHANGELOG.md", "## Unreleased\n### Removed\n- “ck/b.hpp” is gone\n"))
    options = AuditOptions(depth=Depth.FILES, release=Release.MINOR, changelog=changelog)
    report = audit(old, tmp_path / "new.txt", options)
    assert [(f.subject, f.excuse and f.excuse.kind) for f in report.findings] == [("ck/b.hpp", "documented")]


@pytest.mark.parametrize("shipped", ["caf\u00e9", "cafe\u0301"], ids=ascii)
@pytest.mark.parametrize("written", ["caf\u00e9", "cafe\u0301"], ids=ascii)
def test_a_changelog_names_an_accented_header_in_either_unicode_form(tmp_path, shipped, written):
    (tmp_path / "old").write_text(f"/usr/include/ck/a.hpp\n/usr/include/ck/{shipped}.hpp\n", "utf-8")
    (tmp_path / "new").write_text("/usr/include/ck/a.hpp\n")
    changelog = Changelog("NEWS", f"## Unreleased\n- Removed ck/{written}.hpp\n")
    options = AuditOptions(depth=Depth.FILES, release=Release.MINOR, changelog=changelog)
    [finding] = audit(tmp_path / "old", tmp_path / "new", options).findings
    assert finding.excuse.kind == "documented"
