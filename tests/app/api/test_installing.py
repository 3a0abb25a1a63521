"""dnf and apt-get fetch ck_kernels from a running service, by the lines on the build's page."""

import hashlib
import html
import os
import re
from pathlib import Path

import pytest

from hipship.bundled import bundled
from tests.ck_kernels.test_ck_kernels import build as cmake_build
from tests.ck_kernels.test_ck_kernels import run
from tests.support.consumers import Machine, make_key
from tests.support.service import running_service

CONSUMER = Path(__file__).parents[2] / "ck_kernels/consumer"
# The host-only stub compiles in seconds. CK_KERNELS_TARGETS='gfx90a;gfx1030' takes the real build.
TARGETS = os.environ.get("CK_KERNELS_TARGETS", "")


@pytest.fixture(scope="module")
def service(tmp_path_factory, new_backend):
    key, _ = make_key(tmp_path_factory.mktemp("keys") / "own", "open sesame")
    home = tmp_path_factory.mktemp("service")
    with running_service(
        home, backend=new_backend(), signing_key=key, signing_passphrase="open sesame"
    ) as service:
        yield service
        assert "Traceback" not in service.output()


@pytest.fixture(scope="module")
def build(service):
    service.post("/projects", name="ck_kernels", source=str(bundled("ck_kernels")), depth="files")
    build = service.post("/projects/ck_kernels/builds", gpu_targets=TARGETS)
    service.gate(build)
    return service.post(f"/builds/{build['id']}/release")


def lines_on_page(service, build, manager):
    page = service.api.get(f"{service.url}/builds/{build['id']}").text
    steps = (
        re.search(f'<pre id="{manager}-{step}"[^>]*>(.*?)</pre>', page, re.S) for step in ("setup", "install")
    )
    return [html.unescape(step[1]) for step in steps]


@pytest.mark.parametrize(("manager", "suffix"), [("dnf", ".rpm"), ("apt", ".deb")])
def test_a_consumer_links_against_what_was_fetched(service, build, manager, suffix, tmp_path):
    machine = Machine(tmp_path / "root", service.tokens["viewer"])
    output = machine.paste(*lines_on_page(service, build, manager))

    assert not re.search("^W: ", output, re.M), output
    fetched = {hashlib.sha256(file.read_bytes()).hexdigest() for file in machine.fetched()}
    own = [each for each in build["artifacts"] if each["name"].endswith(suffix)]
    assert fetched == {(each["signed"] if manager == "dnf" else each)["sha256"] for each in own}
    machine.unpack()
    (config,) = machine.root.rglob("ck_kernels-config.cmake")
    cmake_build(CONSUMER, tmp_path / "consumer", f"-Dck_kernels_DIR={config.parent}")
    targets, *algorithms = run(tmp_path / "consumer/consumer").splitlines()
    assert set(re.findall(r"gfx\w+", targets)) == set(re.findall(r"gfx\w+", TARGETS))
    assert "tiled" in algorithms


def test_another_key_is_refused(service, build, tmp_path):
    _, other = make_key(tmp_path / "other")
    for manager, refusal in (("dnf", "signature verification error"), ("apt", "is not signed")):
        setup, install = lines_on_page(service, build, manager)
        setup, swapped = re.subn(r"http://\S+/key\.asc", other.as_uri(), setup)
        machine = Machine(tmp_path / manager, service.tokens["viewer"])
        done = machine.attempt(setup, install)
        assert swapped == 1 and done.returncode != 0 and refusal in done.stdout, done.stdout
        assert not machine.fetched()
