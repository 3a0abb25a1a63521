"""Small projects in each kind of packaging, and the real rpm and dpkg as judges of what they give."""

import subprocess

ROCK = {
    "rock.c": "#include <math.h>\ndouble rock(double x) { return cos(x); }\n",
    "rock.h": "double rock(double);\n",
    "LICENSE": "None.\n",
}
ROCK_HEAD = "project(rock VERSION 1.1.0 LANGUAGES C)"
_LIBRARY = """
    add_library(NAMED SHARED NAMED.c)
    set_target_properties(NAMED PROPERTIES SOVERSION 1)
    target_link_libraries(NAMED PRIVATE m ${LINKED})
    install(TARGETS NAMED LIBRARY DESTINATION lib COMPONENT runtime NAMELINK_COMPONENT devel)
    install(FILES NAMED.h DESTINATION include COMPONENT devel)
"""
_PACKAGING = {
    "none": "",
    "cpack": "include(CPack)",
    "components": """
        set(CPACK_RPM_COMPONENT_INSTALL ON)
        set(CPACK_DEB_COMPONENT_INSTALL ON)
        set(CPACK_RPM_MAIN_COMPONENT runtime)
        set(CPACK_DEBIAN_RUNTIME_PACKAGE_NAME NAMED)
        set(CPACK_RPM_PACKAGE_RELEASE 3)
        set(CPACK_DEBIAN_PACKAGE_RELEASE 3)
        set(CPACK_RPM_DEVEL_PACKAGE_REQUIRES "NAMED%{?_isa} = 1.1.0-3")
        set(CPACK_DEBIAN_DEVEL_PACKAGE_DEPENDS "NAMED (= 1.1.0-3)")
        include(CPack)
    """,
    "rocm-cmake": """
        find_package(ROCM REQUIRED CONFIG PATHS /usr/share/rocm /opt/rocm)
        include(ROCMSetupVersion)
        include(ROCMInstallTargets)
        include(ROCMCreatePackage)
        set(BUILD_SHARED_LIBS ON)
        rocm_setup_version(VERSION 1.1.0)
        rocm_create_package(NAME NAMED DESCRIPTION "A library" MAINTAINER "CI")
    """,
}
NATIVE = ("rpm", "deb")
KINDS = list(_PACKAGING)
WITHOUT_CORE = ("-DROCM_DEP_ROCMCORE=OFF",)


def listing(kind, name="rock", before_packaging=""):
    return (_LIBRARY + before_packaging + "\n" + _PACKAGING[kind]).replace("NAMED", name)


def made(result, suffix):
    assert result.succeeded, f"{result.error}\n{result.log.read_text()[-3000:]}"
    return [path for path in result.packages if path.name.endswith(suffix)]


def _output(*command):
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout.removesuffix("\n")


def rpm_field(rpm, tag):
    return _output("rpm", "-qp", "--qf", f"%{{{tag}}}", rpm)


def rpm_requires(rpm):
    return [line for line in _output("rpm", "-qpR", rpm).splitlines() if not line.startswith("rpmlib(")]


def deb_field(deb, name):
    return _output("dpkg-deb", "-f", deb, name)


def by_name(result, suffix):
    name = (
        (lambda rpm: rpm_field(rpm, "NAME")) if suffix == ".rpm" else (lambda deb: deb_field(deb, "Package"))
    )
    return {name(path): path for path in made(result, suffix)}


def rpm_lacks(folder, *rpms):
    """What rpm misses to install them into an empty root, beyond a shell and the C library."""
    done = subprocess.run(["rpm", "--dbpath", folder, "-i", "--test", *rpms], capture_output=True, text=True)
    needs = [
        line.split(" is needed by ")[0].strip()
        for line in done.stderr.splitlines()
        if " is needed by " in line
    ]
    assert needs or done.returncode == 0, done.stderr
    return sorted({need for need in needs if not need.startswith(("/bin/sh", "libc.so", "libm.so", "rtld("))})


def dpkg_install(root, *debs):
    """Into a root that has only a record of the C library."""
    admin = root / "var/lib/dpkg"
    for folder in ("info", "updates"):
        (admin / folder).mkdir(parents=True, exist_ok=True)
    if not (admin / "status").exists():
        (admin / "info/libc6.list").write_text("")
        (admin / "status").write_text(
            "Package: libc6\nStatus: install ok installed\nVersion: 99\nArchitecture: all\n"
            "Maintainer: none\nDescription: none\n"
        )
    options = ["--force-not-root", "--force-script-chrootless", "--force-bad-path", f"--log={root}/log"]
    return subprocess.run(["dpkg", f"--root={root}", *options, "-i", *debs], capture_output=True, text=True)
