"""The comparison lets additions through, and nothing else."""

import pytest
from pydantic import Field, create_model

from tests.compatibility.audits import without_wording
from tests.compatibility.comparison import assert_holds, differences
from tests.compatibility.surface import accepted, returned

RELEASED = {"name": (str, ...), "count": (int, Field(default=1, ge=1, le=9))}


def changes(describe, fields):
    schemas = [create_model("Body", **each).model_json_schema() for each in (RELEASED, fields)]
    return [path for path, _ in differences(*(describe(each, each) for each in schemas), "body")]


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"more": (str, "")}, []),
        ({"name": (str | None, None)}, []),
        ({"count": (int, Field(default=1, ge=0))}, []),
        ({"more": (str, ...)}, ["body > object > required"]),
        ({"name": (int, ...)}, ["body > object > name > string"]),
        ({"name": (str, Field(max_length=5))}, ["body > object > name > string > maxLength"]),
        ({"count": (int, Field(default=2, ge=1))}, ["body > object > count > default"]),
        ({"count": (int, Field(default=1, le=8))}, ["body > object > count > integer > maximum"]),
    ],
)
def test_a_request(fields, expected):
    assert changes(accepted, RELEASED | fields) == expected


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"more": (str, ...)}, []),
        ({"name": (str | None, ...)}, ["body > name > types"]),
        ({"name": (str, "")}, ["body > name (always)"]),
    ],
)
def test_a_response(fields, expected):
    assert changes(returned, RELEASED | fields) == expected


def test_a_report_may_gain_findings_and_change_its_wording():
    finding = {
        "kind": "header-removed",
        "subject": "a.h",
        "id": "1",
        "message": "Gone.",
        "details": {"line": 1},
    }

    def changed(*findings):
        reports = (without_wording({"findings": list(each)}) for each in ([finding], findings))
        return [path for path, _ in differences(*reports, "report")]

    assert changed(finding | {"id": "2"}, finding | {"message": "Removed."}) == []
    assert changed(finding | {"id": "2"}) == ["report > findings > header-removed a.h 1"]
    assert changed(finding | {"details": {"line": 2}}) == [
        "report > findings > header-removed a.h 1 > details > line"
    ]


def test_a_correction_excuses_its_own_path_and_must_be_needed(tmp_path):
    (tmp_path / "corrections.toml").write_text('"audits > a" = "It was wrong."')
    released = {"a": {"verdict": "fail"}, "ab": 1}
    assert_holds(tmp_path, "audits", released, {"a": {"verdict": "pass"}, "ab": 1})
    with pytest.raises(AssertionError, match="audits > ab: was 1, is 2"):
        assert_holds(tmp_path, "audits", released, {"a": {"verdict": "pass"}, "ab": 2})
    with pytest.raises(AssertionError, match="has not changed"):
        assert_holds(tmp_path, "audits", released, released)
