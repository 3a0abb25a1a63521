"""The records that `hipship build` writes beside the packages."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from hipship.recipe import Recipe
    from worker.build import BuildResult

_PROVENANCE, _SBOM, _STATEMENT = "provenance.json", "sbom.cdx.json", "slsa.intoto.json"


def write_records(result: "BuildResult", out: Path, recipe: "Recipe") -> None:
    from worker.records.local import make_record
    from worker.records.sbom import write_sbom
    from worker.records.slsa import write_statement

    for name in (_PROVENANCE, _SBOM, _STATEMENT):  # An earlier build's would pass for this one's.
        (out / name).unlink(missing_ok=True)
    if result.provenance is None:
        return
    checksums = {}
    if result.packages:
        build = make_record(result, recipe)
        (out / _SBOM).write_bytes(write_sbom(build))
        (out / _STATEMENT).write_bytes(write_statement(build))
        checksums = {package.file_name: package.sha256 for package in build.packages}
    record: dict[str, Any] = asdict(result.provenance)
    record["packages"] = [{"name": one.name, "sha256": checksums[one.name]} for one in result.packages]
    (out / _PROVENANCE).write_text(json.dumps(record, indent=2) + "\n")
