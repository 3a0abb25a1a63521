"""Runs the `hipship` command and its server, as a user does."""

import os
import re
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import httpx

HIPSHIP = Path(sys.executable).with_name("hipship")


def _environment(home, settings):
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("HIPSHIP_")}
    return inherited | {
        f"HIPSHIP_{key.upper()}": str(value) for key, value in {"home": home, **settings}.items()
    }


def run(home, *arguments, cwd=None, **settings):
    command = [HIPSHIP, *arguments]
    return subprocess.run(command, env=_environment(home, settings), cwd=cwd, capture_output=True, text=True)


def output_of(home, *arguments, **settings):
    done = run(home, *arguments, **settings)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def wait_for(probe, what):
    """The first true value of `probe()`. The limit only keeps a hang from lasting for ever."""
    deadline = time.monotonic() + 180
    while not (value := probe()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.05)
    return value


@contextmanager
def started(home, *arguments, **settings):
    """Runs a command in the folder above the home until the block ends. Yields a reader of its output."""
    log = home.with_name(f"{arguments[0]}.log")
    with log.open("w") as output:
        environment = _environment(home, settings)
        process = subprocess.Popen(
            [HIPSHIP, *arguments], env=environment, cwd=home.parent, stdout=output, stderr=output
        )

    def read():
        assert process.poll() is None, log.read_text()
        return log.read_text()

    try:
        yield read
    finally:
        process.terminate()
        process.wait(120)


@contextmanager
def serving(home, *flags, **settings):
    """Yields a client of `hipship serve`, on a free loopback port."""
    with started(home, "serve", "--port", "0", *flags, **settings) as read:
        url = wait_for(lambda: re.search(r"http://127\.0\.0\.1:\d+(?=\s)", read()), "the server to start")[0]
        with httpx.Client(base_url=url, timeout=120, trust_env=False) as client:
            yield client


def published_openapi(home):
    with serving(home, "--no-worker", "--public") as client:
        return client.get("/api/v1/openapi.json").raise_for_status().json()
