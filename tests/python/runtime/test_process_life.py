"""Calls that meet the start of a process, its end or a fork."""

import pytest
from support import python

START = "import os, signal, threading, time, numpy as np, tenfold\n"


@pytest.mark.parametrize(
    "call",
    [
        "tenfold.sum(x)",
        "tenfold.minmax(x[:8])",
        "tenfold.sum([1, 2])",
        "tenfold.sum_product(x[:8], [1])",
        "tenfold.add(x, 1, out=x[::-1])",
        "tenfold.sum(x, Slow())",
        "tenfold.sum(x, keepdims=Slow())",
        "total.update(x)",
    ],
)
def test_python_may_exit_during_a_daemon_s_call(call):
    script = f"""
class Slow:
    def __index__(self):
        return time.sleep(0.001) or 0
    def __bool__(self):
        return time.sleep(0.001) or True
def work(x, total):
    while True:
        {call}
for _ in range(4):
    arguments = np.ones(2**16), tenfold.Accumulator("sum")
    threading.Thread(target=work, args=arguments, daemon=True).start()
time.sleep(0.05)
"""
    assert python("-c", START + script).stderr == ""


def test_a_finalizer_may_call_at_exit():
    script = """
class Log:
    def __del__(self):
        print(tenfold.mean([1, 2, 3]), tenfold.max(np.ones(2), initial=4))
log = Log()
"""
    assert python("-c", START + script).stdout == "2.0 4.0\n"


def test_the_first_call_imports_nothing_that_a_signal_handler_could_find_half_done():
    script = """
import sys
before = set(sys.modules)
tenfold.sum([1, 2], initial=1)
print(set(sys.modules) - before)
"""
    assert python("-c", START + script).stdout == "set()\n"


def test_a_child_is_refused_an_accumulator_that_was_in_use():
    script = """
import sys
sys.setswitchinterval(1000)  # so the thread has the GIL until its update releases it
idle, busy = tenfold.Accumulator("sum").update(np.ones(2**20)), tenfold.Accumulator("sum")
endless = np.broadcast_to(1.0, (2**25, 2**25))
threading.Thread(target=busy.update, args=[endless], daemon=True).start()
if os.fork() == 0:
    signal.alarm(60)
    for use in (busy.result, lambda: idle.merge(busy), idle.result):
        try:
            print(use(), flush=True)
        except RuntimeError as error:
            print("forked" in str(error), flush=True)
    os._exit(0)
os.wait()
os._exit(0)
"""
    assert python("-c", START + script).stdout == "True\nTrue\n1048576.0\n"
