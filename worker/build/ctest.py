"""Run a tier of a project's tests with CTest."""

import json
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal
from xml.etree import ElementTree

from hipship.recipe import Tier
from worker.build.commands import CommandFailed, Runner
from worker.build.model import CTestResult, Plan
from worker.build.untrusted import is_plain_file

_TIERS = [tier.value for tier in Tier]
_GPU_LABEL = "gpu"
_NO_GPU = "It needs a GPU, and this machine has none."
# What the HIP runtime says, and programs print, where there is no GPU.
_NO_DEVICE = re.compile(r"hipErrorNoDevice|no ROCm-capable device is detected")
_MAX_DETAIL = 2000


@dataclass(frozen=True)
class _Listed:
    number: int
    name: str
    labels: tuple[str, ...]
    needs_gpu: bool


def run_tier(plan: Plan, runner: Runner, jobs: int) -> tuple[CTestResult, ...]:
    """The results of the recipe's tier. Raises CommandFailed where the tier has no test to run."""
    tier = plan.recipe.tests
    if tier is None:
        return ()
    ctest = [str(plan.root.require("ctest")), "--test-dir", str(plan.build)]
    listed = _list_tests(ctest, runner)
    chosen = [test for test in listed if _in_tier(test, tier)]
    if not chosen:
        has = f"none of its {len(listed)} has one of the labels {', '.join(_up_to(tier))}"
        raise CommandFailed(
            f"The recipe asks for the {tier} tests, and {has if listed else 'the project has none'}."
        )
    has_gpu = os.path.exists("/dev/kfd")
    skipped = [test for test in chosen if test.needs_gpu and not has_gpu]
    runnable = [test for test in chosen if has_gpu or not test.needs_gpu]
    results = _run(ctest, runnable, listed, plan, runner, jobs, has_gpu) if runnable else []
    return (*results, *(CTestResult(test.name, "skipped", 0.0, test.labels, _NO_GPU) for test in skipped))


def failure(results: Sequence[CTestResult]) -> str | None:
    failed = [result.name for result in results if result.status == "fail"]
    if not failed:
        return None
    more = f" and {len(failed) - 3} more" if len(failed) > 3 else ""
    return f"{len(failed)} of {len(results)} tests failed: {', '.join(failed[:3])}{more}"


def _up_to(tier: Tier) -> list[str]:
    return _TIERS[: _TIERS.index(tier) + 1]


def _in_tier(test: _Listed, tier: Tier) -> bool:
    return tier is Tier.FULL or not set(test.labels).isdisjoint(_up_to(tier))


def _list_tests(ctest: list[str], runner: Runner) -> list[_Listed]:
    output = "\n".join(runner.lines([*ctest, "--show-only=json-v1"], quiet=True))
    try:
        tests = json.JSONDecoder().raw_decode(output, output.index('{\n  "'))[0]["tests"]
    except (ValueError, KeyError) as error:
        raise CommandFailed("CTest did not list the project's tests.") from error
    return [_listed(number, test) for number, test in enumerate(tests, 1)]


def _listed(number: int, test: dict[str, Any]) -> _Listed:
    properties = {each["name"]: each["value"] for each in test.get("properties", ())}
    labels = tuple(properties.get("LABELS", ()))
    resources = [
        need[".type"] for group in properties.get("RESOURCE_GROUPS", ()) for need in group["requirements"]
    ]
    needs_gpu = _GPU_LABEL in labels or any(name.startswith(("gpu", "gfx")) for name in resources)
    return _Listed(number, test["name"], labels, needs_gpu)


def _run(
    ctest: list[str],
    tests: list[_Listed],
    listed: list[_Listed],
    plan: Plan,
    runner: Runner,
    jobs: int,
    has_gpu: bool,
) -> list[CTestResult]:
    # CTest ignores a last number that no comma follows.
    # By number and from a file: names may be many, and hold any character. The build owns this folder,
    # so nothing that it left under these names may be followed.
    numbers, report = plan.build / "hipship-tests.txt", plan.build / "hipship-tests.xml"
    for path in (numbers, report):
        path.unlink(missing_ok=True)
    numbers.write_text("0,0,1," + "".join(f"{test.number}," for test in tests))
    command = [*ctest, "-I", str(numbers), "--parallel", str(jobs), "--output-on-failure"]
    command += ["--test-output-truncation", "head", "--output-junit", str(report)]
    stopped = None
    try:
        runner.run(command, gpu=True)
    except CommandFailed as error:
        stopped = error
    if not is_plain_file(report, plan.build):
        raise stopped or CommandFailed("CTest wrote no results.")
    try:
        cases = ElementTree.parse(report).findall("testcase")
    except ElementTree.ParseError as error:
        raise CommandFailed(f"CTest's results cannot be read: {error}") from error
    if len(cases) < len(tests):
        raise CommandFailed(
            f"CTest reported {len(cases)} of the {len(tests)} tests that it was asked to run."
        )
    labels = {test.name: test.labels for test in listed}
    return [_result(case, labels.get(case.get("name", ""), ()), has_gpu) for case in cases]


def _result(case: ElementTree.Element, labels: tuple[str, ...], has_gpu: bool) -> CTestResult:
    output = (case.findtext("system-out") or "").strip()
    said = next((each.get("message", "") for each in case if each.tag in ("failure", "skipped")), "")
    status: Literal["pass", "fail", "skipped"]
    if case.get("status") == "run":
        status, detail = "pass", None
    elif case.get("status") == "disabled":
        status, detail = "skipped", "The project has disabled it."
    elif said.startswith("SKIP_"):  # CTest also reports a missing program as skipped, which is a failure.
        status, detail = "skipped", output[-_MAX_DETAIL:] or "It skipped itself."
    elif not has_gpu and _NO_DEVICE.search(output):
        status, detail = "skipped", _NO_GPU
    else:
        status, detail = "fail", f"{output}\n{said}".strip()[-_MAX_DETAIL:]
    return CTestResult(case.get("name", ""), status, float(case.get("time") or 0), labels, detail)
