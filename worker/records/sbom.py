"""A build's bill of materials, as CycloneDX 1.6."""

import re
import uuid
from collections.abc import Iterator, Mapping

from worker.build.model import DependencyRecord, Provenance, RootRecord
from worker.records.document import Json, encode, present, source_url
from worker.records.model import BuildRecord, PackageRecord
from worker.records.purls import installed_purl, own_purl

_BUILD = "build"


def write_sbom(build: BuildRecord) -> bytes:
    required, graph = _requirements(build)
    body = {
        "version": 1,
        "metadata": present(
            {
                "timestamp": build.finished_at and build.finished_at.isoformat(),
                "tools": {"components": [{"type": "application", "name": "hipship"}]},
                "component": _subject(build),
            }
        ),
        "components": [*(_package(package, build) for package in build.packages), *required],
        "dependencies": [{"ref": _BUILD, "dependsOn": [_reference(each) for each in build.packages]}, *graph],
        # Code that was copied in or linked statically leaves no trace in a package's metadata.
        "compositions": [{"aggregate": "unknown", "assemblies": [_BUILD], "dependencies": [_BUILD]}],
        "formulation": [_formula(build.provenance)] if build.provenance else None,
    }
    serial = uuid.uuid5(uuid.NAMESPACE_OID, encode(body).decode())
    return encode(
        {"bomFormat": "CycloneDX", "specVersion": "1.6", "serialNumber": serial.urn, **present(body)}
    )


def _subject(build: BuildRecord) -> Json:
    url = build.provenance and source_url(build.provenance.source)
    commit = build.provenance and build.provenance.commit
    return present(
        {
            "type": "library",
            "bom-ref": _BUILD,
            "name": build.name,
            "version": build.label,
            "externalReferences": [{"type": "vcs", "url": url}] if url else None,
            "pedigree": {"commits": [{"uid": commit}]} if commit else None,
            "properties": _properties({"origin": build.origin, "build": build.id}),
        }
    )


def _reference(package: PackageRecord) -> str:
    return f"package:{package.file_name}"


def _package(package: PackageRecord, build: BuildRecord) -> Json:
    """Its hash is that of the file that ships. A signed copy descends from the audited file."""
    recipe, signature = build.recipe, package.signature
    license = package.license or (recipe and recipe.license)
    vendor = package.vendor or (recipe and recipe.vendor)
    facts = {"file": package.file_name}
    if signature:
        facts |= {"signing-key": signature.key, "payload-sha256": signature.payload_sha256}
    return present(
        {
            "type": "library",
            "bom-ref": _reference(package),
            "name": package.name or package.file_name,
            "version": package.version,
            "purl": own_purl(package, build),
            "hashes": _hashes(signature.sha256 if signature else package.sha256),
            "licenses": [{"license": {"name": license}}] if license else None,
            "supplier": {"name": vendor} if vendor else None,
            "pedigree": {"ancestors": [_file(package.file_name, package.sha256)]} if signature else None,
            "properties": _properties(facts),
            "components": [_file(path, sha256) for path, sha256 in sorted(package.files.items())],
        }
    )


def _requirements(build: BuildRecord) -> tuple[list[Json], list[Json]]:
    """A component for each requirement from outside the build, and each package's place in the graph."""
    outside: dict[str, Json] = {}
    graph = []
    for package in build.packages:
        own = {each.name: _reference(each) for each in build.packages if each.format == package.format}
        targets = set()
        for needs, provider in _needs(package, build):
            # A provider among the build's own packages ends with that one's name.
            if not (reference := own.get((provider or needs).rpartition(" ")[2])):
                reference = f"requires:{package.format}:{needs}"
                facts = _properties({"format": package.format, "provider": provider})
                outside[reference] = {
                    "type": "library",
                    "bom-ref": reference,
                    "name": needs,
                    "properties": facts,
                }
            targets.add(reference)
        # A package with no entry has unknown dependencies. An empty entry would say that it has none.
        if targets := targets - {_reference(package)}:
            graph.append({"ref": _reference(package), "dependsOn": sorted(targets)})
    return [outside[reference] for reference in sorted(outside)], graph


def _needs(package: PackageRecord, build: BuildRecord) -> Iterator[tuple[str, str | None]]:
    """Each requirement and its provider: from the install check, else the names in an RPM's header."""
    checks = [check for check in build.installs if check.format == package.format and check.requirements]
    for check in checks:
        for each in check.requirements:
            if each.package == package.name:
                yield each.needs, each.provider or "unresolved"
    for name in () if checks else package.requires:
        yield name, None


def _formula(made: Provenance) -> Json:
    source = _file(made.source, None) | {
        "bom-ref": "source",
        "properties": _properties({"commit": made.commit, "tree-sha256": made.source_sha256}),
    }
    patches = [
        _file(patch.name, patch.sha256) | {"bom-ref": f"patch:{number}"}
        for number, patch in enumerate(made.patches, 1)
    ]
    compiler = {
        "type": "application",
        "bom-ref": "toolchain",
        "name": made.toolchain,
        "hashes": _hashes(made.compiler_sha256),
    }
    tools = [
        {"type": "application", "bom-ref": f"tool:{name}", "name": name, "version": version}
        for name, version in sorted(made.tools.items())
    ]
    facts = {
        "gpu-targets": ";".join(made.gpu_targets),
        "sandboxed": str(made.sandboxed).lower(),
        "source-date-epoch": made.source_date_epoch,
        **{f"env:{name}": value for name, value in sorted(made.environment.items())},
    }
    root = [_root(made.build_root)] if made.build_root else []
    arguments = [{"name": "hipship:cmake-argument", "value": option} for option in made.options]
    return {
        "components": [source, *patches, *map(_dependency, made.dependencies), compiler, *tools, *root],
        "properties": [*_properties(facts), *arguments],
    }


def _dependency(dependency: DependencyRecord) -> Json:
    packages = [
        present(
            {
                "type": "library",
                "name": each.name or each.file_name,
                "version": each.version,
                "hashes": _hashes(each.sha256),
                "properties": _properties({"file": each.file_name}),
            }
        )
        for each in dependency.packages
    ]
    return present(
        {
            "type": "library",
            "bom-ref": f"depends-on:{dependency.project}",
            "name": dependency.project,
            "properties": _properties({"build": dependency.build}),
            "components": packages,
        }
    )


def _root(root: RootRecord) -> Json:
    packages = [
        present(
            {
                "type": "library",
                "name": each.name,
                "version": each.version,
                "purl": installed_purl(each, root),
            }
        )
        | {"properties": _properties({"format": each.format, "architecture": each.architecture})}
        for each in dict.fromkeys(root.packages)
    ]
    return present(
        {
            "type": "operating-system",
            "bom-ref": "build-root",
            "name": root.system or root.path,
            "properties": _properties({"path": root.path, "sha256": root.sha256}),
            "components": packages,
        }
    )


def _file(name: str, sha256: str | None) -> Json:
    return present({"type": "file", "name": name, "hashes": _hashes(sha256)})


def _hashes(sha256: str | None) -> list[Json]:
    """A file's digest is a package's word, and may be any text."""
    return [{"alg": "SHA-256", "content": sha256}] if re.fullmatch("[0-9a-f]{64}", sha256 or "") else []


def _properties(facts: Mapping[str, object]) -> list[Json]:
    return [
        {"name": f"hipship:{name}", "value": str(value)} for name, value in facts.items() if value is not None
    ]
