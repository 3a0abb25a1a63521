"""Work that is shared with forks gives what one process would, whatever becomes of the forks."""

import errno
import os
import signal
import threading
import time

import pytest

from hipship import AuditOptions, audit
from hipship.cxx.parse import analysis
from hipship.forks import available, forked, share_out
from tests.support.packaging import write_tree


def square(number):
    return number * number


@pytest.mark.parametrize("length", [0, 1, 255, 256, 257, 1000])
def test_each_item_has_its_result_in_order(length):
    assert share_out(range(length), square, square, 3) == [number * number for number in range(length)]


def test_a_fork_works_in_another_process_and_sends_more_than_a_pipe_holds():
    with forked(lambda: (os.getpid(), "x" * 1_000_000)) as result:
        pid, text = result()
    assert (pid != os.getpid(), len(text)) == (True, 1_000_000)


@pytest.mark.parametrize("end", [lambda: signal.raise_signal(signal.SIGKILL), lambda: 1 / 0])
def test_what_a_fork_took_and_did_not_deliver_is_done_here(tmp_path, end):
    taken = tmp_path / "taken"

    def there(number):
        taken.touch()
        end()

    def here(number):
        while not taken.exists():
            time.sleep(0.001)
        return square(number)

    assert share_out([1, 2, 3], here, there, 2) == [1, 4, 9]


def test_with_no_memory_for_a_fork_all_is_done_here(monkeypatch):
    def refuse():
        raise OSError(errno.ENOMEM, "no memory")

    monkeypatch.setattr(os, "fork", refuse)
    assert share_out([1, 2, 3], square, square, 2) == [1, 4, 9]


def test_a_fork_that_nobody_waits_for_is_ended(tmp_path):
    def linger():
        (tmp_path / "part").write_text(str(os.getpid()))
        (tmp_path / "part").rename(tmp_path / "pid")
        signal.pause()

    with forked(linger):
        while not (tmp_path / "pid").exists():
            time.sleep(0.001)
    with pytest.raises(ProcessLookupError):
        os.kill(int((tmp_path / "pid").read_text()), 0)


def test_nothing_is_forked_beside_another_thread():
    answers = []
    thread = threading.Thread(target=lambda: answers.append(available(4)))
    thread.start()
    thread.join()
    assert answers == [1]


def test_an_audit_says_the_same_with_forks_and_from_the_cache_that_they_filled(tmp_path, monkeypatch):
    def release(name, reads):
        helper = "template <class P> struct Lean { int n = P::a; };\n"
        user = '#include "helper.hpp"\ntemplate <class P> int op%d(P) { return Lean<P>{}.n + P::%s; }\n'
        users = {f"include/op{number}.hpp": user % (number, reads) for number in range(2)}
        return write_tree(tmp_path / name, {"include/helper.hpp": helper, **users})

    old, new = release("old", "a"), release("new", "extra")
    alone = audit(old, new, AuditOptions(jobs=1)).findings
    assert {"op0", "op1"} <= {finding.subject for finding in alone}
    monkeypatch.setattr(analysis, "_WORTH_A_PROCESS", 1)
    monkeypatch.setattr("threading.active_count", lambda: 1)
    options = AuditOptions(jobs=2, cache_dir=tmp_path / "cache")
    assert [audit(old, new, options).findings for _ in range(2)] == [alone, alone]
