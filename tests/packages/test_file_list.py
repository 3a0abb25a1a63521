"""Saved file lists, against the packages that they list."""

import gzip
import io
import os
import re
import shutil
import subprocess
import tarfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hipship.errors import InputError
from hipship.options import Limits
from hipship.packages import open_inventory
from hipship.packages.file_list import looks_like_text, read_file_list
from hipship.packages.intake import Damaged, Intake, Refused
from hipship.packages.list_types import infer_types

PLAIN = "/usr/include\n/usr/include/a b.h\n/usr/include/café.h\n"
LISTED = {
    "/usr/include": ("dir", 0, None),
    "/usr/include/a b.h": ("file", None, None),
    "/usr/include/café.h": ("file", None, None),
}
VERBOSE = {
    "gnu": "drwxr-xr-x root/root 0 2024-01-02 03:04 ./inc/\n"
    "-rw-r--r-- root/domain users 12 2024-01-02 03:04 ./inc/a b.h\n"
    "lrwxrwxrwx 0/0 0 2024-01-02 03:04:05 ./inc/l.h -> a b.h\n",
    "bsd": "drwxr-xr-x  0 root   root        0 Jan  2  2024 inc/\n"
    "-rw-r--r--  0 root   root       12  2 janv. 03:04 inc/a b.h\n"
    "lrwxrwxrwx  0 0      0           0 Jan  2 03:04 inc/l.h -> a b.h\n",
    "rpm": "drwxr-xr-x    2 root     root        0 Jan  2  2024 /inc\n"
    "-rw-r--r--    1 mockbuildmockbuild  12 Jan  2  2024 /inc/a b.h\n"
    "lrwxrwxrwx    1 root     root        5 Jan  2 03:04 /inc/l.h -> a b.h\n",
    "dump": f"/inc 0 1704164640 {'0' * 64} 040755 root root 0 0 0 X\n"
    f"/inc/a b.h 12 1704164640 {'e' * 64} 0100644 root root 0 0 0 X\n"
    f"/inc/l.h 5 1704164640 {'0' * 64} 0120777 root root 0 0 0 a b.h\n",
}
seeded = settings(derandomize=True, max_examples=100, deadline=None, database=None)


def facts(entries):
    return {e.path: (e.type, e.size, e.link) for e in entries}


def read(data, limits=None):
    stream = io.BytesIO(data.encode() if isinstance(data, str) else data)
    return facts(read_file_list(stream, "list.txt", Intake(None, limits or Limits(), None, False)).entries)


def opened(path):
    with open_inventory([path]) as inventory:
        return facts(inventory.entries.values())


def output(*command, **options):
    env = {**os.environ, "LC_ALL": "C"}
    done = subprocess.run(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, env=env, check=True, **options
    )
    return done.stdout


@pytest.fixture
def stage(tmp_path):
    include = tmp_path / "stage" / "include"
    (include / "empty").mkdir(parents=True)
    for name in ("a b.h", "café.h", "back\\slash.h", "tab\t.h", os.fsdecode(b"\xe9.h")):
        (include / name).write_text("int x;\n")
    (include / "link.h").symlink_to("café.h")
    os.link(include / "a b.h", include / "hard.h")
    with tarfile.open(tmp_path / "stage.tar", "w", format=tarfile.GNU_FORMAT) as archive:
        archive.add(include, "include")
    return tmp_path / "stage"


@pytest.mark.parametrize("tar", ["tar", "bsdtar"])
def test_tar_lists_what_the_archive_holds(stage, tar):
    if not shutil.which(tar):
        pytest.skip(f"{tar} is not installed")
    archive = stage.with_suffix(".tar")
    assert read(output(tar, "-tvf", archive)) == opened(archive)
    assert read(output(tar, "-tf", archive)).keys() == opened(archive).keys()


@pytest.mark.parametrize(("start", "top"), [(".", ""), ("include", ""), ("../stage", "/stage"), (None, None)])
def test_find_from_anywhere(stage, start, top):
    # find prints a name's bytes as they are, and a list with this byte in it is Windows-1252 text.
    (stage / "include" / os.fsdecode(b"\xe9.h")).unlink()
    listed = read(output("find", start or stage, cwd=stage))
    top = str(stage) if top is None else top
    assert listed.keys() - {top} == {top + path for path in opened(stage)}
    assert listed[f"{top}/include"][0] == "dir"


def test_corpus_lists_match_their_packages(corpus):
    packages = [*corpus.glob("rpm/*.rpm"), *corpus.glob("debian/*.deb")]
    assert packages
    for package in packages:
        expected = opened(package)
        if package.suffix == ".deb":
            assert read(output("dpkg-deb", "-c", package)) == expected, package.name
        elif expected:
            for flag in ("-lv", "--dump"):
                assert read(output("rpm", "-qp", flag, package)) == expected, package.name
            assert read(output("rpm", "-qpl", package)).keys() == expected.keys(), package.name


@pytest.mark.parametrize("tool", VERBOSE)
def test_verbose_lists_keep_sizes_and_targets(tool):
    assert read(VERBOSE[tool]) == {
        "/inc": ("dir", 0, None),
        "/inc/a b.h": ("file", 12, None),
        "/inc/l.h": ("symlink", 5, "a b.h"),
    }


@pytest.mark.parametrize("tool", VERBOSE)
def test_a_verbose_list_pasted_with_no_break_spaces(tool):
    assert read(VERBOSE[tool].replace(" ", "\xa0")) == read(VERBOSE[tool])


def test_a_no_break_space_in_a_name_is_kept():
    assert list(read("-rw-r--r-- 0/0 7 2024-01-02 03:04 ./a\xa0b.h")) == ["/a\xa0b.h"]


@pytest.mark.parametrize("tool", VERBOSE)
def test_a_verbose_list_needs_no_last_line_end(tool):
    assert read(VERBOSE[tool].rstrip("\n")) == read(VERBOSE[tool])
    assert read(f"me@host:~$ cat list\n{VERBOSE[tool].rstrip()}me@host:~$ ") == read(VERBOSE[tool])


@pytest.mark.parametrize("tool", VERBOSE)
@pytest.mark.parametrize("line_end", ["", "\n"])
def test_a_verbose_line_that_lacks_columns_is_refused(tool, line_end):
    first, *others = VERBOSE[tool].splitlines()
    for line in others:
        last_column = re.search(r"(a b\.h|X)$" if line[0] in "l/" else r"\S*inc/a b\.h$", line).start()
        for end in range(1, last_column + 1):
            with pytest.raises(Damaged, match="line 2 "):
                read(f"{first}\n{line[:end]}{line_end}")


@pytest.mark.parametrize(
    "line",
    [
        "[me@host ~]$ rpm -ql foo",
        "(venv) me@host:~/my work$ dpkg -L foo",
        "\x1b]0;title\x07\x1b[01;32mme@host\x1b[00m:~$ ",
        "me@mac work % tar -tf foo.tar",
        "bash-5.2# find /usr",
        "$",
        "/ # find /usr",
        "+ rpm -ql foo",
        "PS C:\\Users\\me> wsl rpm -ql foo",
        "warning: foo.rpm: Header V4 RSA/SHA512 Signature, key ID 30d073b5: NOKEY",
        "Last metadata expiration check: 0:01:02 ago on Tue 02 Jan 2024.",
        "ROCm 6.2          1.2 MB/s | 600 kB     00:00",
        "/.",
        "diverted by bar to: /usr/include/old.h",
        "package diverts others to: /usr/include/old.h",
        "locally diverted to: /usr/include/old.h",
    ],
)
def test_what_surrounds_a_list_is_passed_over(line):
    assert read(f"{line}\n{PLAIN}{line}") == LISTED


def test_a_prompt_on_the_last_line_of_a_manifest():
    assert read(f"me@host:~$ cat install_manifest.txt\n{PLAIN.strip()}me@host:~$ ") == LISTED
    with pytest.raises(Refused, match=r"line 3 .* prompt"):
        read(f"{PLAIN.strip()}me@host:~$ ")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("# foo\n\nA library of kernels.\n", "line 3 "),
        ("See docs/index.md\n", "line 1 "),
        ("Install it with\n/usr/bin/make\n", "line 1 "),
        ("// Copyright\n#pragma once\nint f();\n", "line 1 "),
        ("/* nothing */\n", "line 1 "),
        ("<html>\n<h1>404 Not Found</h1>\n</html>\n", "line 1 "),
        ("Forbidden", "line 1 "),
        ("6.2.0\n", "line 1 "),
        ("https://example.org/foo.rpm\n", "line 1 "),
        ("foo-6.2.0-1.el9.x86_64\nbar-6.2.0-1.el9.noarch\n", "line 1 "),
        ("package foo is not installed\n", "line 1 .* error"),
        (PLAIN + "package foo is not installed\n", "line 4 .* error"),
        ("./a.h\nfind: './b': Permission denied\n", "line 2 .* error"),
        ("a/b.h\ntar: Unexpected EOF in archive\n", "line 2 .* error"),
        (PLAIN + "...\n", "line 4 "),
        (PLAIN + "\0\0\0", "line 4 .* not text"),
        ("/a" * 6000, "line 1 .* too long"),
        ("(contains no files)\n", "no paths"),
        ("$ dpkg -L foo\n/.\n\n", "no paths"),
        pytest.param("\n" * 20_000, "name no file", id="blank"),
        ("-rw-r--r-- 0/0 1 2024-01-02 03:04 ../a.h\n", "line 1, .* climbs"),
        ("hrw-r--r-- 0/0 0 2024-01-02 03:04 a.h link to b.h\n", "line 1 .* hard link"),
        (PLAIN.encode("utf-16")[:-1], "UTF-16 text is cut short"),
    ],
    ids=lambda value: ascii(value[:24]),
)
def test_what_is_no_whole_list_is_refused(text, message):
    with pytest.raises((Refused, Damaged), match=message):
        read(text)


def test_the_limit_on_files_holds():
    with pytest.raises(Refused, match="max_files"):
        read(PLAIN, Limits(max_files=2))


def test_a_list_is_known_by_its_content(tmp_path):
    (tmp_path / "old.rpm").write_bytes(gzip.compress(PLAIN.encode("utf-16")))
    assert opened(tmp_path / "old.rpm") == LISTED
    (tmp_path / "page").write_text("<html>\n")
    with pytest.raises(InputError, match="page is refused: it is not a file list: line 1"):
        opened(tmp_path / "page")
    (tmp_path / "zero").write_text("/usr/a\0.h\n")
    with pytest.raises(InputError, match="text with a control character"):
        opened(tmp_path / "zero")
    assert not looks_like_text(b"\x7fELF\x02\x01\x01\0")


part = st.from_regex(r"[a-cé][a-c é_.+-]{0,4}[a-c]", fullmatch=True)


@seeded
@given(
    files=st.lists(
        st.lists(part, max_size=3).map(lambda parts: "/".join(["top", *parts, "x.h"])), min_size=1
    ),
    form=st.sampled_from(["/{}", "./{}", "{}", "../{}", "-rw-r--r-- 0/0 7 2024-01-02 03:04 ./{}"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]),
    end=st.sampled_from(["\n", "\r\n", "\r", "\r\r\n", " \t\n  ", "\n\n"]),
    above=st.sampled_from(["", "$ list", "warning: NOKEY"]),
)
def test_however_a_list_is_saved_it_reads_the_same(files, form, encoding, end, above):
    data = end.join([above, *map(form.format, files * 2), ""]).encode(encoding)
    assert looks_like_text(data[:4096])
    size = 7 if form.startswith("-") else None
    assert read(data) == {f"/{file}": ("file", size, None) for file in files}


@seeded
@given(text=st.sampled_from([PLAIN, *VERBOSE.values()]), at=st.integers(0, 300), junk=st.binary(max_size=8))
def test_damage_gives_a_refusal_or_clean_paths(text, at, junk):
    data = text.encode()
    try:
        paths = read(data[:at] + junk + data[at + 4 :])
    except (Refused, Damaged):
        return
    assert all(path.startswith("/") and not {"", ".", ".."} & set(path[1:].split("/")) for path in paths)


def test_a_plain_list_borrows_only_the_types_that_hide_no_break(tmp_path):
    names = ["include/real/a.h", "include/alias", "include/empty", "include/vector", "include/b.h", "var/log"]
    (tmp_path / "old").write_text("".join(f"/opt/foo-1.0/{name}\n" for name in names))
    lines = [
        ("-rw-r--r--", "include/real/a.h"),
        ("lrwxrwxrwx", "include/alias -> real"),
        ("drwxr-xr-x", "include/empty"),
        ("-rw-r--r--", "include/vector/impl.h"),
        ("lrwxrwxrwx", "include/b.h -> gone.h"),
        ("----------", "var/log"),
    ]
    (tmp_path / "new").write_text("".join(f"{mode} 1 a a 0 Jan 2 2024 /usr/{name}\n" for mode, name in lines))
    with open_inventory([tmp_path / "old"]) as old, open_inventory([tmp_path / "new"]) as new:
        entries = infer_types(old, new).entries
        assert infer_types(new, old) is new
    types = [entries[f"/opt/foo-1.0/{name}"].type for name in names]
    assert types == ["file", "symlink", "dir", "file", "file", "ghost"]
