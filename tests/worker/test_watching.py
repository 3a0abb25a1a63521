import errno
import subprocess
from unittest.mock import Mock

import httpx
import pytest

from hipship.errors import InputError
from hipship.options import Depth
from hipship.packages.remote.hosts import check_host
from hipship.service import builds, projects, watches
from hipship.service.builds import submissions
from hipship.service.projects import create_project
from hipship.settings import Settings
from tests.support.packaging import make_deb, make_rpm, write_tree
from tests.support.web import serving
from worker.watching import poll_due_watches


class Watched:
    """A real repository on loopback, with a watch on lib and lib-dev."""

    def __init__(self, kind, store, site):
        self.kind, self.store, self.site = kind, store, site
        create_project(store, "lib", depth=Depth.FILES)
        spec = f"{kind}:{site.url}#lib,lib-dev"
        self.settings = Settings(allowed_hosts=[site.url.removeprefix("http://")])
        self.watch = watches.create_watch(
            store,
            "lib",
            spec,
            line="nightly",
            interval_seconds=900,
            allowed_hosts=self.settings.allowed_hosts,
        )

    def publish(self, version, names=("lib", "lib-dev"), text="int x;"):
        root = self.site.root
        for name in names:
            tree = write_tree(root.parent / f"{name}-{version}", {f"usr/include/{name}.h": text})
            make, suffix = (make_rpm, "rpm") if self.kind == "dnf" else (make_deb, "deb")
            make(tree, root / f"{name}-{version}.{suffix}", name=name, version=version)
        index = "createrepo_c ." if self.kind == "dnf" else "dpkg-scanpackages --multiversion . > Packages"
        subprocess.run(index, shell=True, cwd=root, check=True, capture_output=True)

    def poll(self):
        """The labels of the line's builds, oldest first, and the watch as stored."""
        watches.make_due(self.store, "lib", self.watch.id)
        poll_due_watches(self.settings, self.store)
        with self.store.read() as session:
            self.builds = builds.list_builds(session, line="nightly")[::-1]
            self.watch = watches.get_watch(session, projects.get_project(session, "lib"), self.watch.id)
            self.refused = [row.error for row in watches.list_seen(session, self.watch) if row.error]
        return [build.label.removesuffix("-1") for build in self.builds]


@pytest.fixture
def watched(request, store, tmp_path, monkeypatch):
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    (tmp_path / "site").mkdir()
    with serving(tmp_path / "site") as site:
        yield Watched(getattr(request, "param", "apt"), store, site)


@pytest.mark.parametrize("watched", ["dnf", "apt"], indirect=True)
def test_each_new_build_is_imported_once_in_order_and_gated(watched):
    watched.publish("1.8")
    watched.publish("1.9")
    assert watched.poll() == ["1.9"]
    watched.publish("1.10~rc1")
    watched.publish("1.10")
    watched.publish("1.11", names=["lib"])
    assert watched.poll() == watched.poll() == ["1.9", "1.10~rc1", "1.10"]
    watched.publish("1.11", names=["lib-dev"])
    assert watched.poll()[-1] == "1.11"
    watched.publish("1.11", names=["lib-dev"], text="int other;")
    assert watched.poll()[-2:] == ["1.11", "1.11"]
    assert all(b.gate and b.origin == "watched" and len(b.artifacts) == 2 for b in watched.builds)
    assert watched.watch.error is None


def test_a_watch_is_left_alone_until_it_is_due(watched):
    watched.publish("1")
    watched.poll()
    watched.site.requests.clear()
    poll_due_watches(watched.settings, watched.store)
    assert watched.site.requests == []


def test_a_redirect_to_an_unlisted_host_is_not_followed(watched):
    watched.publish("1")
    with serving(watched.site.root) as elsewhere:
        watched.site.answer = lambda request: request.reply(302, Location=f"{elsewhere.url}/{request.name}")
        assert watched.poll() == []
        assert "not in the setting allowed_hosts" in watched.watch.error
        assert elsewhere.requests == []
        watched.settings = Settings(allowed_hosts=["127.0.0.1"])
        assert watched.poll() == ["1"]


def test_a_build_that_stays_missing_holds_the_next_back_for_one_poll(watched):
    watched.publish("1")
    watched.poll()
    watched.publish("2")
    watched.publish("3")
    (watched.site.root / "lib-2.deb").unlink()
    assert watched.poll() == ["1"]
    assert "404" in watched.watch.error
    assert watched.poll() == ["1", "3"]
    assert [reason[:2] for reason in watched.refused] == ["2:"]


def test_a_worker_that_dies_before_it_records_an_import_does_not_double_it(watched, monkeypatch):
    watched.publish("1")

    def die(*_, build_id=None, **__):
        if build_id:
            raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(watches, "record_seen", die)
        with pytest.raises(KeyboardInterrupt):
            watched.poll()
    assert watched.poll() == ["1"]


def test_a_fault_of_the_worker_is_shown_and_refuses_no_build(watched, monkeypatch):
    watched.publish("1")
    no_room = InputError("cannot unpack it")
    no_room.__cause__ = OSError(errno.ENOSPC, "No space left on device")
    for fault, shown in ((no_room, "cannot unpack"), (KeyError(), "internal error")):
        with monkeypatch.context() as patch:
            patch.setattr(submissions, "add_upload", Mock(side_effect=fault))
            assert watched.poll() == watched.refused == []
        assert shown in watched.watch.error
    assert watched.poll() == ["1"]


@pytest.mark.parametrize(
    ("entry", "allowed", "refused"),
    [
        ("Repo.example", "https://REPO.example:8443/x", "https://repo.example.evil.example"),
        ("repo.example:443", "https://repo.example", "http://repo.example"),
        ("*.example.com", "https://a.b.example.com", "https://badexample.com"),
        ("[::1]:80", "http://[::1]/", "http://[::1]:81/"),
        ("repo.example", "http://u:p@repo.example", "http://repo.example@other.example"),
    ],
)
def test_allowed_hosts(entry, allowed, refused):
    check_host(httpx.URL(allowed), [entry])
    with pytest.raises(InputError, match="allowed_hosts"):
        check_host(httpx.URL(refused), [entry])
