"""A build's provenance, as an in-toto Statement v1 with a SLSA provenance v1 predicate."""

from collections.abc import Iterator

from worker.build.model import Provenance
from worker.records.document import Json, encode, present, source_url
from worker.records.model import BuildRecord
from worker.records.purls import installed_purl, own_purl

_BUILD_TYPES = {"command": "cmake", "built": "cmake", "uploaded": "upload", "watched": "import"}


def write_statement(build: BuildRecord) -> bytes:
    made = build.provenance
    recipe = build.recipe and build.recipe.model_dump(mode="json", exclude_defaults=True)
    definition = {
        "buildType": f"urn:hipship:build-type:{_BUILD_TYPES[build.origin]}:v1",
        "externalParameters": present({"project": build.name, **build.request, "recipe": recipe}),
        "internalParameters": made and _settled(made),
        "resolvedDependencies": made and list(_inputs(made)),
    }
    run = {
        "invocationId": build.id and str(build.id),
        "startedOn": build.started_at and build.started_at.isoformat(),
        "finishedOn": build.finished_at and build.finished_at.isoformat(),
    }
    builder = {"id": _builder(build), "version": made and dict(sorted(made.tools.items()))}
    return encode(
        {
            "_type": "https://in-toto.io/Statement/v1",
            "subject": list(_subjects(build)),
            "predicateType": "https://slsa.dev/provenance/v1",
            "predicate": {
                "buildDefinition": present(definition),
                "runDetails": present({"builder": present(builder), "metadata": present(run)}),
            },
        }
    )


def _builder(build: BuildRecord) -> str:
    """One for each degree of trust. Not the server's address, which a request's Host header chooses."""
    place = "command" if build.origin == "command" else "service"
    if build.provenance is None:
        return f"urn:hipship:builder:{place}"
    return f"urn:hipship:builder:{place}:{'sandboxed' if build.provenance.sandboxed else 'unsandboxed'}"


def _subjects(build: BuildRecord) -> Iterator[Json]:
    for package in build.packages:
        purl = own_purl(package, build)
        yield present({"name": package.file_name, "uri": purl, "digest": {"sha256": package.sha256}})
        if signature := package.signature:
            yield {
                "name": f"signed/{package.file_name}",
                "digest": {"sha256": signature.sha256},
                "annotations": {
                    "auditedSha256": package.sha256,
                    "payloadSha256": signature.payload_sha256,
                    "signingKey": signature.key,
                },
            }


def _settled(made: Provenance) -> Json:
    return present(
        {
            "cmakeArguments": list(made.options),
            "environment": dict(sorted(made.environment.items())),
            "gpuTargets": list(made.gpu_targets),
            "sourceDateEpoch": made.source_date_epoch,
        }
    )


def _inputs(made: Provenance) -> Iterator[Json]:
    url = source_url(made.source)
    yield present(
        {
            "name": "source",
            "uri": url and f"git+{url.removeprefix('git+')}",
            # Not `sha256`, which would be taken for one file's.
            "digest": present({"gitCommit": made.commit, "hipshipTreeSha256": made.source_sha256}),
            "annotations": {"location": made.source},
        }
    )
    for patch in made.patches:
        yield {"name": f"patch/{patch.name}", "digest": {"sha256": patch.sha256}}
    for dependency in made.dependencies:
        for each in dependency.packages:
            yield {
                "name": f"depends-on/{dependency.project}/{each.file_name}",
                "digest": {"sha256": each.sha256},
                "annotations": present({"project": dependency.project, "build": dependency.build}),
            }
    yield {
        "name": "compiler",
        "digest": {"sha256": made.compiler_sha256},
        "annotations": {"toolchain": made.toolchain},
    }
    if root := made.build_root:
        notes = present({"location": root.path, "system": root.system})
        yield {"name": "build-root", "digest": {"hipshipRootSha256": root.sha256}, "annotations": notes}
        for package in root.packages:
            # SLSA wants a URI or a digest of each. The SBOM names the packages that have neither.
            if purl := installed_purl(package, root):
                yield {"name": f"build-root/{package.name}", "uri": purl}
