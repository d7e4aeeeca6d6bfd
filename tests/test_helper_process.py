"""How helper processes talk, fail and end."""

import subprocess
import sys

import pytest

from gymdeck.engine.errors import RunError
from gymdeck.engine.helper_process import Ended, HelperProcess
from tests.hosts.writing import alive, write
from tests.support import eventually


@pytest.fixture
def helper(tmp_path, monkeypatch):
    """Writes the module `job`, whose `main` has this one line."""
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=":")
    return lambda line: write(tmp_path / "job.py", f"import os, time\ndef main(parent, *words):\n    {line}\n").stem


def test_typed_messages_go_both_ways_whatever_the_helper_prints(helper):
    large = bytes(range(256)) * 10_000
    with HelperProcess(helper("print('noise'); parent.send((parent.receive(bytes), words))"), "a b", "") as process:
        for timeout in (0, 0.01):
            with pytest.raises(TimeoutError):
                process.receive(object, timeout)
        process.send(large)
        assert process.receive(tuple[bytes, tuple[str, ...]]) == (large, ("a b", ""))


def test_a_failure_arrives_as_its_cause_even_if_messages_were_left_unread(helper):
    with HelperProcess(helper("raise KeyError('lost')")) as process:
        process.send("unread")
        eventually(lambda: not alive(process.pid))
        process.send("too late")
        with pytest.raises(RunError, match="KeyError: 'lost'"):
            process.receive(str)


@pytest.mark.parametrize(("line", "status"), [("raise SystemExit(3)", 3), ("os.kill(os.getpid(), 9)", -9)])
def test_a_silent_end_gives_its_status(helper, line, status):
    with HelperProcess(helper(line)) as process, pytest.raises(Ended) as caught:
        process.receive(str)
    assert caught.value.status == status


def test_a_busy_helper_ends_with_its_parent(helper):
    module = helper("parent.send(os.getpid()); time.sleep(60)")
    code = f"from gymdeck.engine.helper_process import HelperProcess; print(HelperProcess({module!r}).receive(int))"
    pid = int(subprocess.run([sys.executable, "-c", code], check=True, capture_output=True).stdout)
    assert eventually(lambda: not alive(pid), patience=20)
