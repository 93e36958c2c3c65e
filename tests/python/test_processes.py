"""Threads, forks and Ctrl+C."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from kiln import cuda

KERNELS = """
    import os, signal, sys, threading
    import kiln, numpy as np
    from kiln import cuda

    kiln.use("cpu")

    @cuda.jit
    def count(a, rounds):
        done = 0
        while done != rounds:
            done += 2
        a[cuda.grid(1)] += done

    def total():
        a = np.zeros(1 << 14, int)
        count[64, 256](a, 2)
        return a.sum() >> 14
"""


def python(script):
    result = subprocess.run([sys.executable, script], capture_output=True, text=True, timeout=120)
    assert result.returncode == 0, result.stderr
    return result.stdout


def test_threads_share_a_kernel(device):
    @cuda.jit
    def add(a, amount):
        a[cuda.grid(1)] += amount

    def work(amount):
        host, resident = np.zeros(8, np.int32), cuda.device_array(8, np.int32)
        for _ in range(20):
            add[1, 8](host, amount)
            add[1, 8](resident, amount)
        return (host + resident.copy_to_host()).tolist()

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(work, range(8))) == [[40 * amount] * 8 for amount in range(8)]


@pytest.mark.parametrize("tier", ["executor", "native"])
def test_ctrl_c_stops_an_endless_kernel(engine, write, tier, monkeypatch):
    monkeypatch.setenv("KILN_CPU_TIER", tier)
    script = """
    total()
    for blocks in (1, 64):
        count[blocks, 256](np.zeros(1 << 14, int), 2)
        threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT)).start()
        try:
            count[blocks, 256](np.zeros(1 << 14, int), 1)
        except KeyboardInterrupt:
            print("stopped", total())
    """
    assert python(write(KERNELS + script)) == "stopped 2\n" * 2


def test_a_forked_child_launches_even_if_its_parent_is_busy(engine, write):
    script = """
    def fork():
        if os.fork() == 0:
            print("child", total(), flush=True)
            os._exit(0)
        os.wait()

    total()
    fork()
    kiln.devices()
    fork()
    print("parent", total(), flush=True)

    inside, done = threading.Event(), threading.Event()
    def wait():
        inside.set()
        done.wait()

    @kiln.Urutu
    def busy():
        cpu.wait()

    threading.Thread(target=busy).start()
    inside.wait()
    fork()
    done.set()
    """
    assert python(write(KERNELS + script)) == "child 2\nchild 2\nparent 2\nchild 2\n"
