import os
import socket
import uuid
from contextlib import suppress
from pathlib import Path

import pytest

from hipship.errors import InputError, ToolchainError
from hipship.toolchain.sandbox import sandbox_problem

pytestmark = pytest.mark.skipif(sandbox_problem() is not None, reason=str(sandbox_problem()))

RUN_SCRIPT = "execute_process(COMMAND bash ${PROJECT_SOURCE_DIR}/script)\n"
INSTALL = "install(FILES script DESTINATION share)"


@pytest.fixture
def home(tmp_path, monkeypatch):
    folder = tmp_path / "service" / "home"
    folder.mkdir(parents=True)
    (folder / "database").write_text("CMAKE_PROJECT_NAME:STATIC=private-to-the-service\n")
    monkeypatch.setenv("HIPSHIP_HOME", str(folder))
    return folder


@pytest.fixture
def no_bubblewrap(monkeypatch):
    monkeypatch.setattr("worker.build.environment.sandbox_problem", lambda: "bubblewrap is not installed")


@pytest.fixture
def sightings(project, build, home, tmp_path, monkeypatch):
    """What a project's script finds of the things laid out for it."""
    monkeypatch.setenv("DEPLOY_KEY", "secret")
    (tmp_path / "deps").mkdir()
    (tmp_path / "deps" / "header").touch()

    def look():
        with socket.create_server(("127.0.0.1", 0)) as listener:
            script = f"""
                test -e {home}/database && echo saw home
                test -e {tmp_path}/work/build.log -o -e ../build.log && echo saw log
                test -n "$DEPLOY_KEY" && echo saw variable
                (: <> /dev/tcp/127.0.0.1/{listener.getsockname()[1]}) && echo saw listener
                test -e {tmp_path}/deps/header && echo saw dependency
                touch {tmp_path}/deps/new && echo saw writable
            """
            result = build(project(RUN_SCRIPT, {"script": script}), readable=(str(tmp_path / "deps"),))
        lines = result.log.read_text().splitlines()
        return {line.removeprefix("saw ") for line in lines if line.startswith("saw ")}, result

    return look


def test_a_build_sees_its_dependencies_and_nothing_of_the_service(sightings):
    seen, result = sightings()
    assert (seen, result.provenance.sandboxed) == ({"dependency"}, True)


@pytest.mark.usefixtures("no_bubblewrap")
def test_without_bubblewrap_a_build_sees_the_machine_and_says_so(sightings):
    seen, result = sightings()
    assert (seen, result.provenance.sandboxed) == (
        {"home", "log", "listener", "dependency", "writable"},
        False,
    )
    assert "without a sandbox, since bubblewrap is not installed" in result.log.read_text()


@pytest.mark.usefixtures("no_bubblewrap")
def test_a_required_sandbox_is_not_done_without(project, build):
    with pytest.raises(ToolchainError, match="must run in a sandbox, and bubblewrap is not installed"):
        build(project(""), require_sandbox=True)


def test_a_readable_folder_cannot_expose_the_home(project, build, home, tmp_path):
    (home / "artifacts").mkdir()
    (tmp_path / "link").symlink_to(home)
    for folder in (home.parent, home / "artifacts", tmp_path / "link"):
        with pytest.raises(InputError, match=f"builds must not see {home}"):
            build(project(""), readable=(str(folder),))


def test_a_home_inside_the_source_or_the_system_is_hidden(project, build):
    script = "ls /build/source /usr/include"
    source = project(RUN_SCRIPT, {"script": script, "state/database": ""})
    listed = build(source, private=(source / "state", Path("/usr/include"))).log.read_text().splitlines()
    assert {"script", "state", "stdio.h"}.intersection(listed) == {"script"}


@pytest.mark.parametrize("link", ["stage", "packages", "build/CMakeCache.txt"])
def test_a_link_that_a_build_leaves_is_not_followed(project, build, home, link):
    target = home / "database" if "/" in link else home
    body = f"add_custom_target(plant ALL COMMAND ln -sfn {target} /build/{link})\n{INSTALL}"
    result = build(project(body, {"script": ""}), formats=("tar",))

    assert os.listdir(home) == ["database"]
    assert "private-to-the-service" not in f"{result} {result.log.read_text()}"
    if "/" not in link:
        assert f"put a link at /build/{link}" in result.error


def running(marker):
    for path in Path("/proc").glob("[0-9]*/cmdline"):
        with suppress(OSError):
            if marker.encode() in path.read_bytes():
                return True
    return False


def test_a_time_out_kills_every_descendant_and_is_a_result(project, build):
    marker = f"sleeper-{uuid.uuid4()}"
    script = f"trap '' TERM HUP; setsid bash -c 'echo started; exec -a {marker} sleep 600' & sleep 600"
    result = build(project(RUN_SCRIPT, {"script": script}), timeout_seconds=5)

    assert "\nstarted\n" in result.log.read_text()
    assert not running(marker)
    assert result.error.startswith("The build ran past its limit of 5 s, and was stopped at: Configuring")
    assert result.provenance is not None
