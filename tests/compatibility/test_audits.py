"""Audits find what each release found, and its reports and the programs that read them still work."""

import copy
import dataclasses
import json
import pickle
from xml.etree import ElementTree

import jsonschema
import pytest

from hipship import Finding, Report, Severity
from tests.compatibility.audits import run_audit, run_command_lines, without_wording, write_cases
from tests.compatibility.comparison import assert_holds, differences, recorded
from tests.compatibility.internals import Format, write_report
from tests.compatibility.running import output_of

pytestmark = pytest.mark.xdist_group("compatibility-audits")


@pytest.fixture(scope="module")
def cases(release, tmp_path_factory):
    return write_cases(recorded(release, "cases"), tmp_path_factory.mktemp("cases"))


@pytest.fixture(scope="module")
def released(release):
    return recorded(release, "audits")


@pytest.fixture(scope="module")
def reports(released, cases):
    return {name: run_audit(cases, name) for name in released}


def test_audits_differ_in_wording_alone(release, released, reports):
    today = {name: report.to_json() for name, report in reports.items()}
    assert_holds(release, "audits", without_wording(released), without_wording(today))


def test_exit_statuses_and_printed_json(release, cases):
    runs = recorded(release, "runs")
    assert_holds(release, "runs", runs, run_command_lines(cases, runs))


def test_released_reports_load_whole(released):
    for name, data in released.items():
        assert list(differences(data, Report.from_json(data).to_json(), name)) == []


def test_released_reports_fit_the_schema(released, tmp_path):
    schema = json.loads(output_of(tmp_path, "schema"))
    validator = jsonschema.validators.validator_for(schema)(schema)
    for data in released.values():
        validator.validate(data)
    assert not validator.is_valid({**data, "verdict": "perhaps"})


@pytest.mark.parametrize("output", Format)
def test_released_reports_render(released, output, capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "500")
    parse = {"json": json.loads, "sarif": json.loads, "junit": ElementTree.fromstring}.get(output, str)
    for name, data in released.items():
        write_report(Report.from_json(data), output, True)
        printed = capsys.readouterr().out
        parse(printed)
        if output == "changelog":
            assert printed.strip() == data["changelog"].strip(), name
        else:
            removed = [each["subject"] for each in data["findings"] if each["kind"] == "header-removed"]
            assert printed and [header for header in removed if header not in printed] == [], name


def test_findings_are_plain_data(released, reports):
    for report in [*reports.values(), *map(Report.from_json, released.values())]:
        assert pickle.loads(pickle.dumps(report)) == copy.deepcopy(report) == report
        for finding in report.findings:
            data = json.loads(json.dumps(finding.to_json()))
            assert json.loads(json.dumps(finding.details)) == data["details"] == {**finding.details}
            assert isinstance(finding.kind, str) and finding.kind in {data["kind"]}
            assert json.loads(json.dumps(dataclasses.asdict(finding)))["details"] == data["details"]
            assert dataclasses.replace(finding, message="Mine.").to_json() == data | {"message": "Mine."}
            assert dataclasses.replace(finding, details={"mine": 1}).details == {"mine": 1}


def test_a_program_makes_a_finding_of_a_released_kind(released):
    for data in released.values():
        for each in data["findings"]:
            stated = [each[key] for key in ("subject", "message", "remedy", "caused_by", "details", "id")]
            finding = Finding(each["kind"], Severity(each["severity"]), *stated)
            assert list(differences(each | {"excuse": None}, finding.to_json(), each["id"])) == []


@pytest.mark.parametrize("output", [each for each in Format if each != "changelog"])
def test_a_program_adds_a_finding_of_its_own_kind(released, output, capsys):
    finding = Finding("licence-changed", Severity.BREAK, "COPYING", "It differs.", details={"was": ["MIT"]})
    assert (finding.id, finding.details["was"], finding.fails_gate) == ("ef04b40c0d98", ["MIT"], True)
    report = dataclasses.replace(Report.from_json(released["header-removed static"]), findings=(finding,))
    assert Report.from_json(json.loads(json.dumps(report.to_json()))) == report
    write_report(report, output, True)
    assert "COPYING" in capsys.readouterr().out
