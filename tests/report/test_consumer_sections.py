"""What each format shows of consumers and their migrations."""

import io
import json
from dataclasses import replace
from xml.etree import ElementTree

import pytest
from rich.console import Console

from hipship.findings import Verdict
from hipship.findings.consumers import ConsumerFile, ConsumerResult, FileState, ManualEdit, Migration
from hipship.report import markdown
from hipship.report.catalogue import Catalogue, Filter
from hipship.report.formats import Format, render_report
from hipship.report.terminal import print_report
from tests.report.test_formats import GONE, WAIVER, declaration, report_of

SCALE = declaration("lib::scale")
FILES = [
    ConsumerFile("a_old.cpp", FileState.ALREADY_BROKEN, "expected a semicolon"),
    ConsumerFile("b_mpi.cpp", FileState.NOT_CHECKED, "mpi.h is missing"),
    ConsumerFile("main.cpp", FileState.BROKEN, "no member named scale", "main.cpp:12", [SCALE.id]),
]
EDIT = ManualEdit("main.cpp", 12, "It takes one more.", SCALE.id, "scale(int)", "scale(int, bool)")


def with_consumer(files=FILES, name="app"):
    return report_of(
        GONE,
        SCALE,
        consumers=(ConsumerResult(name, "compiler", len(files) + 6, files),),
        migrations=(Migration(name, "", [], True, [EDIT]),),
    )


def many(number):
    return [
        ConsumerFile(f"src/f{n:05}.cpp", FileState.BROKEN, "it fails", None, [SCALE.id])
        for n in range(number)
    ]


def shown(report, output, everything=False):
    if output is not Format.TEXT:
        return render_report(report, output, everything)
    text = io.StringIO()
    print_report(report, Console(file=text, force_terminal=False), everything)
    return text.getvalue()


@pytest.mark.parametrize("output", [Format.TEXT, Format.MARKDOWN, Format.HTML, Format.JUNIT])
def test_a_consumer_s_files_come_worst_first_with_reason_cause_and_signatures(output):
    text = shown(with_consumer(), output).replace("`", "").replace("<ins>", "").replace("</ins>", "")
    assert "1 of 9 files broken, 1 not checked, 1 already broken" in text
    places = [text.index(file.reason) for file in reversed(FILES)]
    assert places == sorted(places)
    assert text.index(SCALE.id) < places[1]
    assert "main.cpp:12" in text
    assert "scale(int, bool)" in text


@pytest.mark.parametrize("output", [Format.TEXT, Format.MARKDOWN])
def test_a_long_list_is_counted_unless_all_is_asked_for(output):
    report = with_consumer(many(100))
    assert shown(report, output).count("src/f") == 20
    assert "and 80 more" in shown(report, output)
    assert shown(report, output, everything=True).count("src/f") == 100


def test_a_comment_still_fits_with_many_large_consumers():
    consumers = tuple(ConsumerResult(f"app{n}", "text", 900, many(900)) for n in range(300))
    text = markdown.render(report_of(GONE, SCALE, consumers=consumers), everything=True)
    assert len(text.encode()) <= markdown.LIMIT
    assert "more consumers do not fit" in text
    assert "lib/gone.h" in text


def test_a_break_that_hits_a_consumer_comes_first():
    for report, first in ((report_of(GONE, SCALE), GONE), (with_consumer(), SCALE)):
        catalogue = Catalogue(report)
        assert catalogue.sections(Filter())[0].groups[0].entry.id == first.id
        assert catalogue.select(Filter())[0] == first
    result = json.loads(shown(with_consumer(), Format.SARIF))["runs"][0]["results"][0]
    assert result["relatedLocations"][0]["physicalLocation"] == {
        "artifactLocation": {"uri": "main.cpp"},
        "region": {"startLine": 12},
    }


def test_a_broken_file_fails_in_junit_only_while_its_cause_does():
    def outcomes(report):
        suite = ElementTree.fromstring(shown(report, Format.JUNIT))[0]
        return [case[0].tag for case in suite[1:]]

    report = with_consumer()
    assert outcomes(report) == ["failure", "skipped", "skipped"]
    waived = replace(report, findings=(GONE, replace(SCALE, excuse=WAIVER)))
    assert outcomes(waived) == outcomes(replace(report, verdict=Verdict.PASS)) == ["skipped"] * 3
