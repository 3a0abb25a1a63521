import pytest

from tests.support.built_packages import (
    KINDS,
    NATIVE,
    ROCK,
    ROCK_HEAD,
    WITHOUT_CORE,
    by_name,
    deb_field,
    dpkg_install,
    listing,
    made,
    rpm_field,
    rpm_lacks,
    rpm_requires,
)

pytestmark = pytest.mark.slow

HEADER = "install(FILES rock.h DESTINATION include)\n"


def assert_installs(result, tmp_path):
    assert rpm_lacks(tmp_path / "rpmdb", *made(result, ".rpm")) == []
    done = dpkg_install(tmp_path / "root", *made(result, ".deb"))
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("kind", KINDS)
def test_the_recipes_version_and_release_are_in_every_package(project, build, tmp_path, kind):
    source = project(listing(kind), ROCK, ROCK_HEAD)
    # Lower than the project's own, so that a `>=` that was left behind is not met.
    result = build(source, version="0.{version}", release="66", cmake_options=WITHOUT_CORE)

    assert {rpm_field(rpm, "EVR") for rpm in made(result, ".rpm")} == {"0.1.1.0-66"}
    assert {deb_field(deb, "Version") for deb in made(result, ".deb")} == {"0.1.1.0-66"}
    assert all("0.1.1.0-66" in path.name for path in result.packages)
    assert_installs(result, tmp_path)


def test_rocm_cmake_takes_its_suffix_and_releases_from_the_recipes_variables(project, build):
    env = {
        "ROCM_LIBPATCH_VERSION": "60403",
        "CPACK_RPM_PACKAGE_RELEASE": "66",
        "CPACK_DEBIAN_PACKAGE_RELEASE": "66~22.04",
    }
    result = build(project(listing("rocm-cmake"), ROCK, ROCK_HEAD), env=env, formats=NATIVE)

    assert {rpm_field(rpm, "EVR") for rpm in made(result, ".rpm")} == {"1.1.0.60403-66"}
    assert by_name(result, ".deb")["rock"].name.startswith("rock_1.1.0.60403-66~22.04_")


def test_zero_is_a_release_like_any_other(project, build):
    result = build(project(f"{HEADER}include(CPack)", ROCK), release="0", formats=NATIVE)

    (rpm,), (deb,) = made(result, ".rpm"), made(result, ".deb")
    assert rpm_field(rpm, "EVR") == deb_field(deb, "Version") == "2.0-0"
    assert deb.name.startswith("demo-lib_2.0-0_")


def test_a_folder_built_with_rocm_cmake_has_a_release(project, build):
    result = build(project(listing("rocm-cmake"), ROCK, ROCK_HEAD), formats=("deb",))
    assert [deb.name.rpartition("_")[0] for deb in made(result, ".deb")] == [
        "rock-dev_1.1.0-1",
        "rock_1.1.0-1",
    ]


@pytest.mark.parametrize(
    ("setting", "version"),
    [
        ('set(CPACK_PACKAGE_VERSION "v2")', "2-1"),
        ('set(CPACK_PACKAGE_VERSION "")', "0.0.0-1"),
        ('set(CPACK_DEBIAN_PACKAGE_VERSION "4:2.5-7")', "4:2.5-7"),
        ('set(CPACK_DEBIAN_PACKAGE_RELEASE "3-beta_1")', "2.0-3.beta.1"),
    ],
)
def test_a_projects_version_is_made_valid(project, build, setting, version):
    (deb,) = made(build(project(f"{HEADER}{setting}\ninclude(CPack)", ROCK), formats=("deb",)), ".deb")
    assert deb_field(deb, "Version") == version


def test_names_are_made_valid_in_the_relations_too(project, build, tmp_path):
    body = """
        install(FILES rock.h DESTINATION include COMPONENT Dev_Files)
        install(FILES LICENSE DESTINATION share COMPONENT Data)
        set(CPACK_PACKAGE_NAME "My_Lib 2")
        set(CPACK_PACKAGE_VERSION 1.0-rc1)
        set(CPACK_RPM_COMPONENT_INSTALL ON)
        set(CPACK_DEB_COMPONENT_INSTALL ON)
        set(CPACK_RPM_DEV_FILES_PACKAGE_REQUIRES "my_lib 2-Data = 1.0-rc1")
        set(CPACK_DEBIAN_DEV_FILES_PACKAGE_DEPENDS "My_Lib 2-data (= 1.0-rc1)")
        include(CPack)
    """
    result = build(project(body, ROCK))

    assert rpm_requires(by_name(result, ".rpm")["my_lib-2-Dev_Files"]) == ["my_lib-2-Data = 1.0~rc1"]
    assert (
        deb_field(by_name(result, ".deb")["my-lib-2-dev-files"], "Depends") == "my-lib-2-data (= 1.0~rc1-1)"
    )
    assert [path.name for path in made(result, ".tar.gz")] == ["My_Lib-2-1.0~rc1-Linux.tar.gz"]
    assert_installs(result, tmp_path)


def test_the_distributions_tag_and_relations_to_other_packages_are_kept(project, build):
    settings = """
        set(CPACK_RPM_PACKAGE_RELEASE "3%{?dist}")
        set(CPACK_RPM_PACKAGE_REQUIRES "other = 2.0")
        file(WRITE ${CMAKE_BINARY_DIR}/late.cmake "set(CPACK_RPM_PACKAGE_VERSION 2.0)")
        set(CPACK_PROJECT_CONFIG_FILE ${CMAKE_BINARY_DIR}/late.cmake)
        install(CODE [[file(APPEND $ENV{HOME}/.rpmmacros "%dist .el9\\n")]])
        include(CPack)
    """
    (rpm,) = made(build(project(HEADER + settings, ROCK), version="7", release="8", formats=("rpm",)), ".rpm")
    assert (rpm_field(rpm, "EVR"), rpm_requires(rpm)) == ("7-8.el9", ["other = 2.0"])
