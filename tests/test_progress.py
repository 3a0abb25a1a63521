"""Progress lines, and how the command shows them."""

import json
import os
import pickle
import pty
import sys
import termios

import pytest

from app.cli.output import break_lines, progress
from hipship import Depth, Finding, Severity
from hipship.progress import Countdown, read_position
from tests.support.packaging import hipship, write_tree
from worker.audit_job import _ProgressLine


def test_the_time_left_leaves_out_what_the_cache_answered():
    said, times = [], iter([0, 0, 1, 10, 20, 4000, 4001])
    countdown = Countdown(said.append, "Compiling", 1000, done=900, clock=lambda: next(times))
    for done in (910, 910, 980, 950, 1000):
        countdown.reach(done)
    assert [line.removeprefix("Compiling: ") for line in said] == [
        "900/1000",
        "910/1000",
        "910/1000, about 2 min left",
        "980/1000, about 5 s left",
        "950/1000, about 1 h 7 min left",
        "1000/1000",
    ]


@pytest.mark.parametrize(
    ("line", "step", "count"),
    [
        ("Audit 3: Step 2/9: Compiling: 1/4, about 5 s left. 1 break so far (not final): a", (2, 9), (1, 4)),
        ("Step 3/9: Checking restore", (3, 9), None),
        ("Verifying: 1/4", None, (1, 4)),
        ("Retrying a: 1/2.rpm", None, None),
    ],
)
def test_a_line_is_read_back(line, step, count):
    assert (read_position(line).step, read_position(line).count) == (step, count)


def test_a_log_gets_each_activity_and_not_each_count(capsys):
    with progress() as say:
        for activity in ("Step 1/2: Reading", "Step 2/2: Compiling"):
            for done in range(100):
                say(f"{activity}: {done}/100")
    assert capsys.readouterr().err == "Step 1/2: Reading: 0/100\nStep 2/2: Compiling: 0/100\n"


def test_a_terminal_keeps_the_count_of_a_long_line(monkeypatch):
    screen, device = pty.openpty()
    termios.tcsetwinsize(device, (24, 60))
    with open(device, "w") as stream, monkeypatch.context() as patch:
        patch.setattr(sys, "stderr", stream)
        with progress() as say:
            say(f"Step 2/9: Compiling the headers of {'x' * 80}: 3/20, about 5 s left")
            line = os.read(screen, 1000).decode().removeprefix("\r\x1b[K")
    os.close(screen)
    assert len(line) == 59 and line.startswith("Step 2/9") and line.endswith("3/20, about 5 s left")


def test_many_breaks_of_one_kind_do_not_hide_another(capsys):
    show = break_lines(Depth.COMPILE)
    for kind in ["declaration-removed"] * 50 + ["header-broken"]:
        show(Finding(kind, Severity.BREAK, "a\x1b", "Two\nlines."))
    lines = capsys.readouterr().err.splitlines()
    assert len(lines) == 12 and "there are more" in lines[10]
    assert lines[11] == "Break (not final), header-broken: a\\x1b: Two lines."


def test_each_line_of_a_job_tells_the_breaks_so_far(capsys):
    line = _ProgressLine()
    show, add = pickle.loads(pickle.dumps((line.show, line.add)))  # as the job's process gets them
    for subject in "abcd":
        add(Finding("header-removed", Severity.BREAK, subject, ""))
    show("Step 2/9: Compiling: 1/4")
    show("Linking a.h")
    *_, counted, plain = capsys.readouterr().out.splitlines()
    assert plain.startswith("Step 2/9: Linking a.h. 4 breaks")
    assert counted == "Step 2/9: Compiling: 1/4. 4 breaks so far (not final): a, b, c, ..."


@pytest.mark.slow
def test_the_command_shows_steps_and_breaks_beside_the_report(tmp_path):
    same = {f"include/fine{number}.hpp": "\n" for number in range(20)}
    old = write_tree(tmp_path / "old", same | {"include/a.hpp": "\n"})
    new = write_tree(tmp_path / "new", same | {"include/a.hpp": "Typo typo;\n"})
    flags = ("--depth", "compile", "--target", "host", "--headers", "affected", "--format", "json")
    done = hipship("audit", old, new, *flags)
    assert (done.returncode, len(json.loads(done.stdout)["not_compiled"])) == (1, 12)
    lines = done.stderr.splitlines()
    steps = [step for line in lines if (step := read_position(line).step)]
    assert sorted({number for number, _ in steps}) == list(range(1, steps[0][1] + 1))
    assert "Break (not final), header-broken: a.hpp: No longer compiles (host, c++17)." in lines[:-5]
