"""A comparison of headers comes from the cache only while all that it depends on is the same."""

from dataclasses import replace

import pytest

from hipship import AuditOptions, audit
from hipship.checks.headers import declarations
from hipship.options import CompileSetup
from tests.support.packaging import write_tree

API = '#include "base.hpp"\nstruct Plan : Base { %s };\nint run(int%s);\n'
BASE = "struct Base {\n#ifdef _WIN32\n%s\n#endif\n%s\n};\n"


def release(folder, members="", parameter="", inherited=""):
    base = BASE % ("int width();", inherited)
    return write_tree(folder, {"include/api.hpp": API % (members, parameter), "include/base.hpp": base})


def test_a_second_audit_compares_nothing_and_says_the_same(tmp_path, monkeypatch):
    old, new = release(tmp_path / "old", "int size();"), release(tmp_path / "new", parameter=", int")
    options = AuditOptions(cache_dir=tmp_path / "cache")
    first = audit(old, new, options).findings
    assert {"Plan::size", "run"} <= {finding.subject for finding in first}
    monkeypatch.delattr(declarations, "_differences")
    assert audit(old, new, options).findings == first


@pytest.mark.parametrize("changed", ["a header that is the same on both sides", "a define"])
def test_the_cache_does_not_answer_after_a_change(tmp_path, changed):
    options = AuditOptions(cache_dir=tmp_path / "cache")
    members = "int size(); int width();"
    first = audit(release(tmp_path / "a", members), release(tmp_path / "b"), options).findings
    inherited = "" if changed == "a define" else "int size();"
    if not inherited:
        options = replace(options, setup=CompileSetup(defines=("_WIN32",)))
    sides = (
        release(tmp_path / "c", members, inherited=inherited),
        release(tmp_path / "d", inherited=inherited),
    )
    assert (
        first != audit(*sides, options).findings == audit(*sides, replace(options, cache_dir=None)).findings
    )
