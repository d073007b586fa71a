"""A lock outlives no holder, on a file system without flock either."""

import subprocess
import sys

import pytest

PROGRAM = """
import errno, fcntl, pathlib, platform, socket, sys, time
def absent(*_): raise OSError(errno.ENOSYS, "Function not implemented")
node, seconds = sys.argv[1], float(sys.argv[2])
socket.gethostname = platform.node = lambda: node
fcntl.flock = absent
from dualicl.store import locks
locks.LEASE_SECONDS = 0.6
with locks.holding(pathlib.Path("job/.lock"), "a job"):
    print("holding", flush=True)
    time.sleep(seconds)
"""


def start(node, seconds):
    command = [sys.executable, "-c", PROGRAM, node, str(seconds)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, text=True)


@pytest.mark.slow
def test_another_node_waits_for_a_live_holder_and_goes_on_after_a_kill():
    with start("one", 600) as first:
        try:
            assert first.stdout.readline() == "holding\n"
            second = start("two", 0)
            assert f"process {first.pid} on one" in second.stdout.readline()
            with pytest.raises(subprocess.TimeoutExpired):
                second.wait(2)
        finally:
            first.kill()
    assert second.communicate(timeout=60)[0] == "holding\n"
