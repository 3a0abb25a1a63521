import hashlib
import logging
import ssl
import subprocess
import threading
import traceback
from base64 import b64encode

import pytest

from hipship.errors import InputError
from hipship.packages.opening import open_inventory
from hipship.packages.remote import http
from hipship.packages.rpm_header import read_header
from tests.support.packaging import hipship_json
from tests.support.web import serving

RPM = "lib-1.0.rpm"
BASIC = "Basic " + b64encode(b"me:s3cret").decode()


def facts(package):
    return (
        package.name,
        package.version,
        [(e.path, e.type, e.size, e.link, e.digest) for e in package.entries],
    )


def local(path, contents=False):
    with open_inventory([path], contents=contents) as inventory:
        return facts(inventory.packages[0])


def logged_in(site):
    return site.url.replace("//", "//me:s3cret@")


@pytest.mark.parametrize("contents", [False, True])
@pytest.mark.parametrize("name", [RPM, "lib-1.0.deb", "lib-1.0.tar.gz"])
def test_a_url_reads_as_the_local_file(site, read, name, contents):
    [package] = read(f"{site.url}/{name}", contents)
    assert facts(package) == local(site.root / name, contents)
    assert (package.origin, package.has_contents) == (f"{site.url}/{name}", contents)


def test_the_command_reads_a_url_and_fetches_no_payload(site):
    listed = hipship_json("audit", f"{site.url}/{RPM}", site.root / RPM, "--depth", "files")
    assert (listed["verdict"], listed["findings"]) == ("pass", [])
    with (site.root / RPM).open("rb") as stream:
        assert site.sent() == read_header(stream).payload_offset


def test_a_server_that_ignores_range_is_left_after_the_header(site, read):
    site.answer = lambda request: request.serve(ranges=False, cut=200_000)
    assert facts(read(f"{site.url}/{RPM}")[0]) == local(site.root / RPM)
    assert len(site.requests) == 1


@pytest.mark.parametrize("ranges", [True, False])
def test_a_download_is_retried_and_resumed(site, read, ranges):
    site.script = [lambda request: request.reply(503), lambda request: request.serve(cut=300_000)]
    site.answer = lambda request: request.serve(ranges)
    assert facts(read(f"{site.url}/{RPM}", True)[0]) == local(site.root / RPM, True)
    assert [request.headers["Range"] for request in site.requests] == [None, None, "bytes=300000-"]


def test_retries_back_off_and_heed_retry_after(site, read, monkeypatch):
    waits = []
    monkeypatch.setattr(http, "BACK_OFF", (1, 2))
    monkeypatch.setattr(http.time, "sleep", waits.append)
    site.script = [lambda request: request.reply(500), lambda request: request.reply(429, Retry_After=7)]
    read(f"{site.url}/{RPM}")
    assert waits == [1, 7]


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        (lambda r: r.reply(404), "404 Not Found"),
        (lambda r: r.reply(401), "401 Unauthorized; give credentials"),
        (lambda r: r.reply(503), r"503 Service Unavailable \(tried 3 times\)"),
        (lambda r: r.reply(302, Location=r.path), "redirects more than 10 times"),
        (lambda r: r.reply(302, Location="file:///absent?s3cret"), "not an http"),
        (lambda r: r.reply(302, Location="http://127.0.0.1:s3cret/"), "not valid"),
        (lambda r: r.reply(206, b"x", Content_Range="bytes 5-5/9"), "another range"),
        (lambda r: r.reply(206, b"", Content_Range="bytes 0-5/9"), "ended the file early"),
        (lambda r: r.wfile.write(b"s3cret\r\n\r\n"), "not valid HTTP"),
        (lambda r: r.serve(cut=0), "connection broke"),
        (lambda r: r.serve(ETag=len(r.server.requests)), "changed while it was being read"),
        (lambda r: r.reply(200, bytes(range(256))), f"is not an RPM.*from http.*{RPM}"),
        (lambda r: r.reply(416), "is empty"),
    ],
)
def test_a_failure_names_its_cause_and_no_secret(site, read, caplog, answer, message):
    caplog.set_level(logging.DEBUG)
    site.answer = answer
    url = f"{logged_in(site)}/{RPM}?signature=s3cret"
    with pytest.raises(InputError, match=message) as caught:
        read(url)
    assert "s3cret" not in "".join([*traceback.format_exception(caught.value), caplog.text, *read.progress])


def test_a_silent_server_times_out(site, read, monkeypatch):
    monkeypatch.setattr(http, "TIMEOUT", 0.05)
    done = threading.Event()
    site.answer = lambda _: done.wait(10)
    with pytest.raises(InputError, match="timed out"):
        read(f"{site.url}/{RPM}")
    done.set()


@pytest.mark.parametrize("length", [{}, {"Content_Length": None, "ranges": False}])
@pytest.mark.parametrize("size", [50, 20_000, 500_000])
def test_a_truncated_package_is_refused_at_depth_files(site, read, size, length):
    (site.root / RPM).write_bytes((site.root / RPM).read_bytes()[:size])
    site.answer = lambda request: request.serve(**length)
    with pytest.raises(InputError, match=f"{RPM} is truncated or corrupt"):
        read(f"{site.url}/{RPM}")


def test_a_given_checksum_is_verified(site, read):
    digest = hashlib.sha256((site.root / RPM).read_bytes()).hexdigest()
    assert read(f"{site.url}/{RPM}#sha256={digest.upper()}")[0].name == "lib"
    with pytest.raises(InputError, match=f"does not match its sha256 checksum: it has {digest}"):
        read(f"{site.url}/{RPM}#sha256={'0' * 64}")


@pytest.mark.parametrize("length", [1 << 40, None])
def test_a_download_past_the_limit_is_refused(site, read, length):
    site.answer = lambda request: request.reply(200, b"\xff" * 100_000, Content_Length=length)
    with pytest.raises(InputError, match="max_unpacked_bytes"):
        read(f"{site.url}/{RPM}", True, max_unpacked_bytes=1000)


def test_credentials_stay_with_their_server(site, other, read, caplog):
    caplog.set_level(logging.DEBUG)
    site.script = [lambda request: request.reply(302, Location="/moved")]
    site.answer = lambda r: r.reply(307, Location=f"{other.url}/{RPM}?key=s1gned", Set_Cookie="id=s3cret")
    [package] = read(f"{logged_in(site)}/{RPM}?token=s3cret")
    assert {request.headers["Authorization"] for request in site.requests} == {BASIC}
    assert {request.path for request in other.requests} == {f"/{RPM}?key=s1gned"}
    assert not any(
        request.headers["Authorization"] or request.headers["Cookie"] for request in other.requests
    )
    said = f"{package} {read.progress} {caplog.text}"
    assert "s3cret" not in said and "s1gned" not in said


@pytest.mark.parametrize(
    ("entry", "sent"), [("machine 127.0.0.1", BASIC), ("machine b", None), ("default", None)]
)
def test_netrc_serves_only_the_host_that_it_names(site, read, tmp_path, entry, sent):
    (tmp_path / "netrc").write_text(f"{entry} login me password s3cret\n")
    read(f"{site.url}/{RPM}")
    assert site.requests[0].headers["Authorization"] == sent


def test_bad_settings_are_named_and_not_quoted(site, read, tmp_path, monkeypatch):
    (tmp_path / "netrc").write_text("machine a login me password two s3cret\n")
    with pytest.raises(InputError, match=r"^the \.netrc file has a syntax error, or others can read it$"):
        read(f"{site.url}/{RPM}")
    monkeypatch.setenv("HTTP_PROXY", logged_in(site).replace("http", "gopher"))
    with pytest.raises(InputError, match=r"^HTTP_PROXY[A-Za-z_, ]+$"):
        read(f"{site.url}/{RPM}")


def test_the_proxy_comes_from_the_environment(site, other, read, monkeypatch):
    monkeypatch.setenv("HTTP_PROXY", logged_in(other))
    read(f"{site.url}/{RPM}")
    assert not site.requests
    assert (other.requests[0].path, other.requests[0].headers["Proxy-Authorization"]) == (
        f"{site.url}/{RPM}",
        BASIC,
    )
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    read(f"{site.url}/{RPM}")
    assert site.requests


def test_tls_is_verified_and_never_dropped(built, other, read, tmp_path, monkeypatch):
    key, certificate = tmp_path / "key", tmp_path / "certificate"
    options = (
        "-newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=t -addext subjectAltName=IP:127.0.0.1"
    )
    command = ["openssl", "req", "-x509", *options.split(), "-keyout", key, "-out", certificate]
    subprocess.run(command, check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    with serving(built, tls) as site:
        with pytest.raises(InputError, match="CERTIFICATE_VERIFY_FAILED"):
            read(f"{site.url}/{RPM}")
        monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
        assert read(f"{site.url}/{RPM}")[0].name == "lib"
        site.answer = lambda request: request.reply(302, Location=f"{other.url}/{RPM}")
        with pytest.raises(InputError, match="not encrypted"):
            read(f"{site.url}/{RPM}")
    assert not other.requests


def test_retry_after_may_be_a_date_and_is_bounded(site, read, monkeypatch):
    waits = []
    monkeypatch.setattr(http.time, "sleep", waits.append)
    site.script = [lambda request: request.reply(503, Retry_After="Fri, 31 Dec 2999 23:59:59 GMT")]
    read(f"{site.url}/{RPM}")
    assert waits == [60]
