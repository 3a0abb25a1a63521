"""The records that `hipship build` writes beside the packages."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from worker.build import BuildResult


def write_records(result: "BuildResult", out: Path) -> None:
    from worker.build.digests import file_sha256

    path = out / "provenance.json"
    if result.provenance is None:
        path.unlink(missing_ok=True)
        return
    record: dict[str, Any] = asdict(result.provenance)
    record["packages"] = [{"name": one.name, "sha256": file_sha256(one)} for one in result.packages]
    path.write_text(json.dumps(record, indent=2) + "\n")
