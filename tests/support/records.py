"""Holds a bill of materials and a SLSA statement to their makers' schemas."""

import json

from cyclonedx.schema import SchemaVersion
from cyclonedx.validation.json import JsonStrictValidator
from google.protobuf.json_format import Parse, ParseDict
from in_toto_attestation.predicates.provenance.v1.provenance_pb2 import Provenance
from in_toto_attestation.v1 import statement_pb2
from in_toto_attestation.v1.statement import Statement
from packageurl import PackageURL


def every(key, value):
    """The values of that key, at any depth."""
    if isinstance(value, dict):
        yield from ([value[key]] if key in value else [])
        value = list(value.values())
    for item in value if isinstance(value, list) else ():
        yield from every(key, item)


def valid_sbom(content):
    assert JsonStrictValidator(SchemaVersion.V1_6).validate_str(content.decode()) is None
    sbom = json.loads(content)
    references = list(every("bom-ref", sbom))
    assert len(references) == len(set(references))
    assert {name for each in sbom["dependencies"] for name in (each["ref"], *each["dependsOn"])} <= {
        *references
    }
    for purl in every("purl", sbom):
        assert PackageURL.from_string(purl).to_string() == purl
    return sbom


def valid_statement(content):
    """The parsers refuse a field that the definitions lack."""
    Statement.copy_from_pb(Parse(content, statement_pb2.Statement())).validate()
    statement = json.loads(content)
    predicate = ParseDict(statement["predicate"], Provenance())
    definition = predicate.build_definition
    assert definition.build_type and definition.external_parameters and predicate.run_details.builder.id
    assert all(each.uri or each.digest for each in definition.resolved_dependencies)
    return statement
