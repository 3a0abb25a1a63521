import os

import pytest

TESTS = """
enable_testing()
install(FILES CMakeLists.txt DESTINATION share)
function(sh name labels script)
  add_test(NAME "${name}" COMMAND sh -c "${script}")
  set_tests_properties("${name}" PROPERTIES LABELS "${labels}")
endfunction()
sh("odd (name) *" quick "true")
sh(longer standard "true")
sh(labelled-gpu "quick;gpu" "false")
sh(finds-no-gpu quick "echo hipErrorNoDevice && false")
sh(asks-for-gpu quick "false")
set_tests_properties(asks-for-gpu PROPERTIES RESOURCE_GROUPS gpus:1)
sh(skips-itself quick "exit 77")
set_tests_properties(skips-itself PROPERTIES SKIP_RETURN_CODE 77)
sh(wrong comprehensive "echo 2 is not 3 && false")
add_test(NAME never-built COMMAND /no/such/program)
"""

no_gpu = pytest.mark.skipif(os.path.exists("/dev/kfd"), reason="this machine has a GPU")


@no_gpu
def test_a_tier_includes_the_lower_ones_and_skips_what_needs_a_gpu(project, build):
    result = build(project(TESTS), tests="standard", formats=["tar"])
    assert result.succeeded, result.error
    assert {test.name: test.status for test in result.tests} == {
        "odd (name) *": "pass",
        "longer": "pass",
        "labelled-gpu": "skipped",
        "finds-no-gpu": "skipped",
        "asks-for-gpu": "skipped",
        "skips-itself": "skipped",
    }


@no_gpu
def test_a_failed_or_missing_test_fails_the_build(project, build):
    result = build(project(TESTS), tests="full", formats=["tar"])
    failed = {test.name: test.detail for test in result.tests if test.status == "fail"}
    assert failed.keys() == {"wrong", "never-built"}
    assert "2 is not 3" in failed["wrong"]
    assert result.error.startswith("2 of 8 tests failed")
    assert not result.packages


def test_a_tier_without_tests_is_no_pass(project, build):
    result = build(project("enable_testing()\nadd_test(NAME a COMMAND true)"), tests="quick")
    assert "none of its 1 has one of the labels quick" in result.error
