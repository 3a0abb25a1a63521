import shutil

import pytest

from hipship.errors import InputError
from hipship.recipe import Recipe
from hipship.recipe.validation import check_recipe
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

SONAME = "librock.so.1()(64bit)"
PAPER = {
    "paper.c": "double rock(double);\ndouble paper(double x) { return rock(x) + 1; }\n",
    "paper.h": "",
    "LICENSE": "None.\n",
}


@pytest.fixture
def paper(project, build, output, tmp_path):
    """Builds a library that links librock, which is in the folder `prefix`."""

    def run(kind, prefix, **options):
        shutil.rmtree(tmp_path / "project", ignore_errors=True)
        body = f"set(LINKED {prefix}/lib/librock.so.1)\n{listing(kind, 'paper')}"
        source = project(body, PAPER, ROCK_HEAD.replace("rock", "paper"))
        return build(
            source, "paper", formats=NATIVE, readable=(str(prefix),), cmake_options=WITHOUT_CORE, **options
        )

    return run


@pytest.fixture
def loose_rock(tmp_path, output):
    """A prefix with a librock that no package holds."""
    (tmp_path / "deps/lib").mkdir(parents=True)
    (tmp_path / "rock.c").write_text("double rock(double x) { return x; }\n")
    library = tmp_path / "deps/lib/librock.so.1"
    output("cc", "-shared", "-fPIC", "-Wl,-soname,librock.so.1", tmp_path / "rock.c", "-o", library)
    return tmp_path / "deps"


@pytest.fixture
def install_as_system(tmp_path, monkeypatch, output):
    """Records packages in databases of their own, which rpm and dpkg-query then take for the system's."""

    def install(rpm, deb):
        (tmp_path / ".rpmmacros").write_text(f"%_dbpath {tmp_path}/system/rpm\n")
        monkeypatch.setenv("HOME", str(tmp_path))
        output("rpm", "-i", "--justdb", "--nodeps", rpm)
        assert dpkg_install(tmp_path / "system", deb).returncode == 0
        monkeypatch.setenv("DPKG_ADMINDIR", str(tmp_path / "system/var/lib/dpkg"))

    return install


@pytest.mark.parametrize("kind", ["none", "rocm-cmake"])
def test_a_library_installs_beside_the_rocm_cmake_one_that_it_links(
    project, build, paper, install_as_system, tmp_path, kind
):
    rock = build(project(listing("rocm-cmake"), ROCK, ROCK_HEAD), formats=NATIVE, cmake_options=WITHOUT_CORE)
    rock_rpm, rock_deb = (by_name(rock, suffix)["rock"] for suffix in (".rpm", ".deb"))
    assert deb_field(rock_deb, "Depends").startswith("libc6 (>= ")
    install_as_system(rock_rpm, rock_deb)
    result = paper(kind, tmp_path / "system/opt/rocm")

    assert rpm_lacks(tmp_path / "empty", *made(result, ".rpm")) == [SONAME]
    assert rpm_lacks(tmp_path / "empty", rock_rpm, *made(result, ".rpm")) == []
    assert (
        "paper depends on rock (>= 1.1.0-1)" in dpkg_install(tmp_path / "bare", *made(result, ".deb")).stderr
    )
    assert dpkg_install(tmp_path / "system", *made(result, ".deb")).returncode == 0


@pytest.mark.parametrize("kind", ["none", "cpack", "rocm-cmake"])
def test_a_package_that_declares_no_soname_is_required_by_name(
    project, paper, install_as_system, output, tmp_path, kind
):
    source = project(listing("rocm-cmake"), ROCK, ROCK_HEAD)
    bare = tmp_path / "bare"
    output("cmake", "-S", source, "-B", bare, "-DCMAKE_INSTALL_PREFIX=/opt/rocm", *WITHOUT_CORE)
    output("cmake", "--build", bare)
    output("cpack", "--config", bare / "CPackConfig.cmake", "-G", "RPM;DEB", "-B", bare)
    (rock_rpm,), (rock_deb,) = bare.glob("rock-1*.rpm"), bare.glob("rock_1*.deb")
    install_as_system(rock_rpm, rock_deb)
    result = paper(kind, tmp_path / "system/opt/rocm")

    assert rpm_lacks(tmp_path / "empty", *made(result, ".rpm")) == ["rock"]
    assert rpm_lacks(tmp_path / "empty", rock_rpm, *made(result, ".rpm")) == []
    assert deb_field(by_name(result, ".deb")["paper"], "Depends") == "rock"


def test_the_log_says_how_to_name_a_library_that_no_package_holds(paper, loose_rock):
    result = paper("none", loose_rock)

    assert SONAME in rpm_requires(by_name(result, ".rpm")["paper"])
    assert "rock" not in deb_field(by_name(result, ".deb")["paper"], "Depends")
    assert 'dependencies.deb.rename = {"librock.so.1" = "PACKAGE"}' in result.log.read_text()


@pytest.mark.parametrize("kind", KINDS)
def test_a_recipe_adds_drops_and_renames(paper, loose_rock, kind):
    common = {"drop": ["absent*", "rtld(*)", "libc6", "libc.so.6"], "rename": {"librock.so.1*": "rock >= 1"}}
    dependencies = {
        "rpm": {**common, "add": ["hip > 6.4", "*-devel: pkgconfig(zlib), cmake"]},
        "deb": {**common, "add": ["hip (>> 6.4) | other", "*-dev*: zlib1g-dev, cmake"]},
    }
    result = paper(kind, loose_rock, dependencies=dependencies)

    rpms, debs = by_name(result, ".rpm"), by_name(result, ".deb")
    assert [one for one in rpm_requires(rpms.pop("paper")) if one != "/bin/sh"] == ["hip > 6.4", "rock >= 1"]
    assert deb_field(debs.pop("paper"), "Depends") == "rock (>= 1), hip (>> 6.4) | other"
    assert len(rpms) == len(debs) == (kind != "cpack")
    for rpm, deb in zip(rpms.values(), debs.values(), strict=True):
        requires = {one.partition(" ")[0].removesuffix("(x86-64)") for one in rpm_requires(rpm)}
        assert requires - {"/bin/sh"} == {"paper", "cmake", "pkgconfig(zlib)"}
        assert deb_field(deb, "Depends").endswith("), zlib1g-dev, cmake")
    log = result.log.read_text()
    assert "dependencies.deb.drop: 'absent*' matched no requirement." in log
    assert "'librock.so.1*' matched no" not in log
    assert ("matched no package" in log) == (kind == "cpack")


def test_rules_reach_what_a_project_declares_and_what_rpmbuild_finds(project, build, output):
    body = """
        install(PROGRAMS tool DESTINATION bin)
        set(CPACK_RPM_PACKAGE_REQUIRES "rocm-core >= 6, gone (one or two)")
        set(CPACK_RPM_PACKAGE_REQUIRES_POST "rocm-core")
        set(CPACK_RPM_PACKAGE_PROVIDES "alias = 1")
        set(CPACK_DEBIAN_PACKAGE_DEPENDS "rocm-core (>=6), gone | stays, gone:any")
        set(CPACK_DEBIAN_PACKAGE_PREDEPENDS "rocm-core")
        include(CPack)
    """
    rules = {"drop": ["gone"], "rename": {"rocm-*": "wrong", "rocm-core": "core"}}
    dependencies = {"deb": rules, "rpm": {**rules, "rename": {**rules["rename"], "/usr/bin/perl": "perl"}}}
    result = build(project(body, {"tool": "#!/usr/bin/perl\n"}), formats=NATIVE, dependencies=dependencies)

    (rpm,), (deb,) = made(result, ".rpm"), made(result, ".deb")
    assert rpm_requires(rpm) == ["(one or two)", "core", "core >= 6", "perl"]
    assert "post: core" in output("rpm", "-qpRv", rpm)
    assert "alias = 1" in output("rpm", "-qp", "--provides", rpm)
    assert (deb_field(deb, "Depends"), deb_field(deb, "Pre-Depends")) == ("core (>= 6), stays", "core")


def test_a_component_depends_on_the_one_whose_library_it_links(project, build):
    tool = """
        add_executable(tool main.c)
        target_link_libraries(tool rock)
        install(TARGETS tool COMPONENT clients EXCLUDE_FROM_ALL)
        set(CPACK_PACKAGING_INSTALL_PREFIX /usr)
    """
    sources = ROCK | {"main.c": "double rock(double);\nint main(void) { return rock(0); }\n"}
    result = build(
        project(listing("components", before_packaging=tool), sources, ROCK_HEAD), formats=("deb",)
    )
    assert deb_field(by_name(result, ".deb")["rock-clients"], "Depends").endswith("rock (= 1.1.0-3)")


@pytest.mark.parametrize("kind", ["none", "rocm-cmake"])
def test_the_licence_vendor_and_maintainer_stay_text(project, build, kind):
    text = '100% %{name} %(id) {"Zoë\'s"}} a;b ${HOME} $ENV{HOME} @CPACK_PACKAGE_NAME@ # \\n \\'
    credits = {key: f"{key} {text}" for key in ("license", "vendor", "maintainer")}
    source = project(listing(kind), ROCK, ROCK_HEAD)
    result = build(source, formats=NATIVE, debug_packages=True, **credits)

    assert len(result.packages) == 6
    for rpm, deb in zip(made(result, ".rpm"), made(result, ".deb"), strict=True):
        assert [rpm_field(rpm, tag) for tag in ("LICENSE", "VENDOR", "PACKAGER")] == list(credits.values())
        assert [deb_field(deb, field) for field in credits] == list(credits.values())


@pytest.mark.parametrize(
    ("kind", "key", "value"),
    [
        ("rpm", "add", ["a | b"]),
        ("rpm", "add", ["rock >="]),
        ("rpm", "add", ["rock 1.0"]),
        ("rpm", "add", ["rock >= 1-2-3"]),
        ("rpm", "add", ["%(id)"]),
        ("rpm", "add", ["*-devel:"]),
        ("rpm", "add", ["rock\n"]),
        ("deb", "add", ["My_Lib"]),
        ("deb", "add", ["rock (>= v1)"]),
        ("deb", "add", ["rock (>= 1"]),
        ("deb", "add", ["rock,"]),
        ("deb", "drop", ["rock >= 1"]),
        ("deb", "rename", {"": "rock"}),
        ("deb", "rename", {"rock": "one, two"}),
    ],
)
def test_a_bad_entry_is_refused_by_its_key(kind, key, value):
    with pytest.raises(InputError, match=rf"^dependencies\.{kind}\.{key}: "):
        check_recipe(Recipe(dependencies={kind: {key: value}}))


@pytest.mark.parametrize(("by_component", "warns"), [("ON", True), ("OFF", False)])
def test_a_library_that_cpack_leaves_out_is_named(project, build, output, by_component, warns):
    body = f"""
        add_library(rock SHARED rock.c)
        install(TARGETS rock COMPONENT runtime)
        install(FILES rock.c DESTINATION share COMPONENT devel)
        set(CPACK_COMPONENTS_ALL devel)
        set(CPACK_DEB_COMPONENT_INSTALL {by_component})
        include(CPack)
    """
    result = build(project(body, {"rock.c": "int rock;\n"}, ROCK_HEAD), formats=("deb",))

    assert ("librock.so" not in output("dpkg-deb", "-c", *result.packages)) == warns
    assert ("CPack settings leave out librock.so." in result.log.read_text()) == warns
