"""Libraries that a CMake or pkg-config file links by the path that they had on the build machine."""

import pytest

from hipship import AuditOptions, Depth, audit
from hipship.toolchain.sandbox import sandbox_problem
from tests.support.packaging import make_deb, make_rpm, make_tar, write_tree

CONFIG, PC = "lib/cmake/oak/oak-config.cmake", "lib/pkgconfig/oak.pc"
RED_HAT, DEBIAN = "/usr/lib64/libz.so", "/usr/lib/x86_64-linux-gnu/libz.so"


def target(libraries):
    return (
        "add_library(oak::oak INTERFACE IMPORTED)\n"
        f'set_target_properties(oak::oak PROPERTIES INTERFACE_LINK_LIBRARIES "{libraries}")\n'
    )


def release(folder, file=CONFIG, text="", prefix="opt/oak"):
    files = {"include/oak.h": "", "lib/liboak.so.1": "", CONFIG: target("m"), file: text or target("m")}
    return write_tree(folder, {f"{prefix}/{name}": content for name, content in files.items()})


def found(old, new):
    return [one.severity for one in audit(old, new).findings if one.kind == "library-linked-by-path"]


@pytest.mark.parametrize(
    ("file", "text", "severity"),
    [
        (CONFIG, target(f"m;{RED_HAT}"), "break"),
        (CONFIG, target(r"\$<LINK_ONLY:/usr/lib/x86_64-linux-gnu/librt.a>"), "break"),
        (CONFIG, target("/usr/local/lib/libz.so.1.3"), "break"),
        (CONFIG, f"set(zlib {RED_HAT})\n{target('${zlib}')}", "break"),
        (CONFIG, f"set_property(TARGET oak::oak APPEND PROPERTY INTERFACE_LINK_LIBRARIES {DEBIAN})", "break"),
        (CONFIG, f"target_link_libraries(oak::oak INTERFACE {DEBIAN})", "break"),
        (CONFIG, f"list(APPEND deps {RED_HAT})\nlist(APPEND deps m)\n{target('${deps}')}", "break"),
        (CONFIG, f"list(APPEND oak_LIBRARIES {DEBIAN})", "break"),
        (CONFIG, f"list(APPEND hints {RED_HAT})\n{target('m')}", None),
        (CONFIG, f"set(oak_LIBRARIES oak::oak {DEBIAN})", "break"),
        (CONFIG, target("/opt/rocm/lib/libamdhip64.so"), "warning"),
        (CONFIG, target("z;-L/usr/lib64;${_IMPORT_PREFIX}/lib/libz.so;/usr/lib/liboak.so.1"), None),
        (CONFIG, f"if(EXISTS {RED_HAT})\n{target(RED_HAT)}endif()", None),
        (CONFIG, f"find_library(zlib z HINTS /usr/lib64) # {RED_HAT}\n{target('${zlib}')}", None),
        ("lib/cmake/oak/FindZ.cmake", target(RED_HAT), None),
        (PC, f"Libs: -L${{libdir}} -loak {RED_HAT}\n", "break"),
        (PC, f"zlib={RED_HAT}\nLibs.private: ${{zlib}}\n", "break"),
        (
            PC,
            f"Description: as {RED_HAT}\nlibdir=/usr/lib64\nLibs: -L/usr/lib64 -lz ${{libdir}}/libz.so\n",
            None,
        ),
    ],
)
def test_what_counts(tmp_path, file, text, severity):
    assert found(release(tmp_path / "old"), release(tmp_path / "new", file, text)) == [severity] * bool(
        severity
    )


@pytest.mark.parametrize(
    ("path", "severities"),
    [("/opt/rh/gcc-toolset-12/root/usr/lib64/libgomp.so", ["warning"]), ("/opt/oak/lib/liboak.so.1", [])],
)
def test_a_path_in_opt_from_a_tree_with_no_prefix(tmp_path, path, severities):
    old, new = release(tmp_path / "old", prefix=""), release(tmp_path / "new", text=target(path), prefix="")
    assert found(old, new) == severities


@pytest.mark.parametrize(
    ("pack", "prefix", "path", "severity"),
    [
        (make_deb, "usr", DEBIAN, "info"),
        (make_deb, "usr", RED_HAT, "break"),
        (make_deb, "opt/oak", DEBIAN, "warning"),
        (make_rpm, "usr", RED_HAT, "info"),
        (make_rpm, "opt/oak", DEBIAN, "break"),
        (make_tar, "usr", DEBIAN, "break"),
    ],
)
def test_a_package_is_made_for_one_family_of_systems(tmp_path, pack, prefix, path, severity):
    suffix = pack.__name__.removeprefix("make_")
    old, new = (
        pack(release(tmp_path / side, CONFIG, text, prefix), tmp_path / f"{side}.{suffix}")
        for side, text in (("old", ""), ("new", target(path)))
    )
    assert found(old, new) == [severity]


def test_only_a_new_path_fails(tmp_path):
    def linking(name, path):
        return release(tmp_path / name, CONFIG, target(path))

    old = linking("old", "/usr/lib/gcc/x86_64-linux-gnu/12/libgomp.so.1")
    assert found(old, linking("newer", "/usr/lib/gcc/x86_64-linux-gnu/13/libgomp.so")) == ["info"]
    assert found(old, linking("moved", "/usr/lib64/libgomp.so")) == ["break"]
    assert found(None, old) == ["warning"]


@pytest.mark.skipif(bool(sandbox_problem()), reason="needs bubblewrap")
def test_the_consumer_that_fails_follows_from_it(tmp_path):
    new = release(tmp_path / "new", CONFIG, target("/usr/lib64/libnowhere.so"))
    report = audit(release(tmp_path / "old"), new, AuditOptions(depth=Depth.COMPILE, compiler="g++"))
    findings = {one.kind: one for one in report.findings}
    assert findings["cmake-consumer-broken"].caused_by == findings["library-linked-by-path"].id
    assert not [check for check in report.checks if check.is_gap]
