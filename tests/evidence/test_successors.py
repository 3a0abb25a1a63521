"""Successors and severities under the maintainers' settings, and on whole libraries."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from app.demo.careless_import import write_careless_import
from hipship import audit
from tests.support.packaging import write_tree

ROOT = Path(__file__).parents[2]
CASES = ROOT / "tests/cases"


def audit_with_settings(tmp_path, case, settings):
    (tmp_path / "hipship.toml").write_text(settings)
    command = [Path(sys.executable).with_name("hipship"), "audit", CASES / case / "old", CASES / case / "new"]
    environment = {
        **os.environ,
        "HIPSHIP_HOME": str(tmp_path),
        "HIPSHIP_CONFIG": str(tmp_path / "hipship.toml"),
    }
    return subprocess.run([*command, "--format", "json"], env=environment, capture_output=True, text=True)


def replacements(findings):
    return {
        finding["subject"].rpartition("/")[2]: [
            (one["header"].rpartition("/")[2], one["drop_in"]) for one in finding["details"]["replacements"]
        ]
        for finding in findings
        if finding["kind"] == "header-removed"
    }


def test_a_maintainer_corrects_replacements_but_not_whether_they_are_drop_in(tmp_path):
    settings = '[replacements]\n"lib/trace.hpp" = "lib/math.hpp"\n"lib/scan.hpp" = []\n'
    found = replacements(json.loads(audit_with_settings(tmp_path, "fates", settings).stdout)["findings"])
    assert (found["trace.hpp"], found["scan.hpp"]) == ([("math.hpp", False)], [])
    assert found["pool.hpp"] == [("pool.hpp", True)]


def test_a_replacement_that_is_not_shipped_is_an_error(tmp_path):
    result = audit_with_settings(tmp_path, "fates", '[replacements]\n"lib/trace.hpp" = "lib/typo.hpp"\n')
    assert result.returncode == 2
    assert "lib/typo.hpp, which is not in the new release" in " ".join(
        (result.stderr + result.stdout).split()
    )


def test_the_internal_names_are_a_setting(tmp_path):
    report = json.loads(audit_with_settings(tmp_path, "internal-names", 'internal_names = ["impl"]').stdout)
    breaks = {finding["subject"] for finding in report["findings"] if finding["severity"] == "break"}
    assert breaks == {"lib/detail/a.hpp", "lib::a", "lib::internal::c"}


def test_replacements_that_are_equally_good_come_in_the_same_order_on_every_run(tmp_path):
    def functions(name, parts, words):
        return "".join(
            f"int {name}_{part}({', '.join(f'int {part[0]}{n}' for n in range(words))});\n" for part in parts
        )

    # These give each word its own rarity, so that the order of a sum shows in its last digit.
    names = ("aa", "bb", "cc")
    others = {f"include/lib/other{n}.hpp": functions(f"other{n}", names, 50 * n) for n in range(1, 12)}
    parts = {f"include/lib/scan_{name}.hpp": functions("scan", [name], 600) for name in names}
    old = write_tree(tmp_path / "old", others | {"include/lib/scan.hpp": "".join(parts.values())})
    new = write_tree(tmp_path / "new", others | parts)
    command = [Path(sys.executable).with_name("hipship"), "audit", old, new, "--format", "json"]
    for seed in range(6):
        environment = {**os.environ, "HIPSHIP_HOME": str(tmp_path), "PYTHONHASHSEED": str(seed)}
        report = json.loads(subprocess.run(command, env=environment, capture_output=True).stdout)
        found = [header for header, _ in replacements(report["findings"])["scan.hpp"]]
        assert found == ["scan_aa.hpp", "scan_bb.hpp", "scan_cc.hpp"]


def test_the_careless_import_has_one_drop_in_rename_and_four_headers_gone(tmp_path):
    write_careless_import(ROOT / "ck_kernels/include", tmp_path / "include")
    found = replacements(audit(ROOT / "ck_kernels/include", tmp_path / "include").to_json()["findings"])
    assert found.pop("device_batched_gemm_tiled.hpp") == [("device_batched_gemm_lds.hpp", True)]
    assert list(found.values()) == [[]] * 4


@pytest.mark.skipif(not os.environ.get("HIPSHIP_CORPUS"), reason="HIPSHIP_CORPUS is not set")
def test_headers_for_another_platform_are_not_replaced_by_their_counterparts():
    folder = Path(os.environ["HIPSHIP_CORPUS"]) / "debian"
    old, new = (next(folder.glob(f"libamdhip64-dev_{version}*")) for version in ("5.7.1", "6.4.3"))
    found = replacements(audit(old, new).to_json()["findings"])
    assert [found[name] for name in found if name.startswith("nvidia_")] == [[]] * 12
