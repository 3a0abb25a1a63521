import pytest

from hipship import audit
from hipship.errors import InputError
from hipship.options import AuditOptions, Depth
from hipship.settings import load_settings
from tests.support.linking import compile_to
from tests.support.packaging import write_tree

API = '#pragma once\n#include "../parts/part.h"\n'
OLD = {
    "include/lib/api/api.h": API + '#include "../parts/extra.h"\n#define LIB_MAX_SIZE 4\n',
    "include/lib/parts/part.h": "int part();\nint kept();\n",
    "include/lib/parts/extra.h": "struct Extra {};\n",
    "include/lib/tools/tool.h": "int tool();\nint other();\n",
    "include/lib/tools/gone.h": "struct Gone {};\n",
}
NEW = {
    "include/lib/api/api.h": API,
    "include/lib/parts/part.h": "int kept();\n",
    "include/lib/parts/extra.h": "struct Extra {};\n",
    "include/lib/tools/tool.h": "int other();\n",
}


@pytest.fixture(scope="module")
def sides(tmp_path_factory):
    folder = tmp_path_factory.mktemp("policy")
    for side, files, names in (("old", OLD, "part kept tool other"), ("new", NEW, "kept other")):
        code = "".join(f"int {name}() {{ return 0; }}\n" for name in names.split())
        compile_to(write_tree(folder / side, files) / "lib/liba.so.1", code)
    return folder / "old", folder / "new"


def subjects(report, severity):
    return {each.subject for each in report.findings if each.severity == severity}


@pytest.mark.parametrize("pattern", ["lib/api", "lib/api/*.h", "include/lib/api/", "lib/api/**/*.h"])
def test_only_what_public_headers_offer_is_a_break(sides, pattern):
    report = audit(*sides, AuditOptions(public_paths=(pattern, "lib/tpyo")))
    private = {"lib/tools/gone.h", "Gone", "tool", "tool()"}
    assert subjects(report, "break") == subjects(audit(*sides), "break") - private
    assert {"LIB_MAX_SIZE", "part", "part()"} <= subjects(report, "break")
    assert private <= subjects(report, "warning")
    assert any("1 of 5 headers" in note and "lib/tpyo" in note for note in report.notes)


def test_a_policy_that_matches_nothing_passes_nothing(sides):
    report = audit(*sides, AuditOptions(depth=Depth.FILES, public_paths=("api",)))
    assert report.verdict == "incomplete" and "policy" in report.reason


def test_the_table_goes_before_the_plain_keys_and_a_variable_before_both(tmp_path, monkeypatch):
    config = tmp_path / "hipship.toml"
    config.write_text(
        'public = true\ninternal_names = ["a"]\n[replacements]\n"x.h" = "y.h"\n'
        '[policy]\npublic = ["lib/api"]\ninternal_names = ["b"]\n'
    )
    options = load_settings(config).audit_options()
    assert (options.public_paths, options.internal_names) == (("lib/api",), ("b",))
    assert options.replacements == {"x.h": ["y.h"]}
    monkeypatch.setenv("HIPSHIP_INTERNAL_NAMES", '["c"]')
    monkeypatch.setenv("HIPSHIP_PUBLIC", "false")
    options = load_settings(config).audit_options()
    assert (options.public_paths, options.internal_names) == (("lib/api",), ("c",))


@pytest.mark.parametrize(
    "line",
    ['public = ["/opt/rocm/include/lib"]', 'public = "lib"', 'internal_names = ["a::b"]', "pubic = []"],
)
def test_a_bad_policy_names_its_key(tmp_path, line):
    (tmp_path / "hipship.toml").write_text(f"[policy]\n{line}\n")
    with pytest.raises(InputError, match=f"policy.{line.split()[0]}"):
        load_settings(tmp_path / "hipship.toml")
