"""Launches on device arrays queue, and their faults come at the next wait."""

import asyncio
import json
import subprocess
import sys
import traceback

import kiln
import numpy as np
import pytest
from kiln import cuda


@cuda.jit
def step(x, by):
    i = cuda.grid(1)
    if i < len(x):
        x[i] = x[i] * 3 + by


@cuda.jit
def gather(out, x, at):
    out[cuda.grid(1)] = x[at[cuda.grid(1)]]


@cuda.jit
def divide(out, by):
    out[0] //= by[0]


@cuda.jit
def churn(x, rounds):
    total = x[cuda.grid(1)]
    for _ in range(rounds):
        total = (total * 3 + 1) & 0xFFFF
    x[cuda.grid(1)] = total


@pytest.fixture(params=["opencl", "wgpu"])
def queued(request, engine):
    kiln.use(request.param)


def on_device(*values):
    return cuda.to_device(np.array(values, np.int32))


def test_a_long_queue_keeps_its_order_among_copies_and_reused_buffers(device):
    x, expected = cuda.device_array(5, np.uint32), np.zeros(5, np.uint32)
    for by in range(700):
        step[1, 8](x, by)
        expected = expected * 3 + by
        if by % 300 == 0:
            x[1] = expected[1] = 7
            step[1, 8](cuda.device_array(5, np.uint32), 1)
    assert list(x.copy_to_host()) == list(expected)
    assert not cuda.device_array(5, np.uint32).copy_to_host().any()


@pytest.mark.parametrize("dtype", [np.uint8, np.float64])
def test_copies_between_device_arrays_keep_their_place_in_the_queue(device, dtype):
    host = np.arange(35, dtype=dtype)
    source, target = cuda.to_device(host), cuda.device_array_like(host)
    assert isinstance(target, cuda.cudadrv.devicearray.DeviceNDArray)
    target.copy_to_device(source)
    expected = host.copy()
    for to, start, count in [(8, 16, 8), (24, 0, 11), (3, 8, 8), (0, 8, 3), (16, 5, 8), (0, 0, 0)]:
        step[1, 64](source, 1)
        host = host * 3 + 1
        target[to : to + count] = source[start : start + count]
        expected[to : to + count] = host[start : start + count]
    target[:8], expected[:8] = target[8:16], expected[8:16]
    assert list(target.copy_to_host()) == list(expected)


def synchronize_an_event(_):
    event = cuda.event()
    event.record()
    event.synchronize()


@pytest.mark.parametrize(
    "wait",
    [
        lambda _: cuda.synchronize(),
        lambda _: cuda.stream().synchronize(),
        lambda out: out.copy_to_host(),
        lambda _: step[1, 8](np.zeros(2, np.int32), 1),
        synchronize_an_event,
    ],
)
def test_the_first_fault_is_raised_once_at_the_next_wait(queued, wait):
    out, good, bad, zero = on_device(0, 0), on_device(1, 0), on_device(1, 9), on_device(0)
    gather[1, 2](out, good, good)
    divide[1, 1](out, good)
    gather[1, 2](out, good, bad)
    divide[1, 1](out, zero)
    gather[1, 1](out, good, good)
    with pytest.raises(IndexError, match="index 9 .* thread 1 of block 0") as raised:
        wait(out)
    assert traceback.extract_tb(raised.tb)[-1].name == "gather"
    cuda.synchronize()
    gather[1, 2](out, good, good)
    assert list(out.copy_to_host()) == [0, 1]


def test_a_kernel_that_faults_on_its_second_launch_does_not_hide_an_earlier_fault(queued):
    out, good, bad, zero = on_device(0, 0), on_device(1, 0), on_device(1, 9), on_device(0)
    gather[1, 2](out, good, good)
    divide[1, 1](out, zero)
    gather[1, 2](out, good, bad)
    with pytest.raises(ZeroDivisionError):
        cuda.synchronize()


def test_another_device_waits_for_the_queue(queued):
    x, zero = on_device(1, 2), on_device(0)
    step[1, 8](x, 1)
    divide[1, 1](zero, zero)
    kiln.use("cpu")
    with pytest.raises(ZeroDivisionError):
        step[1, 8](x, 1)
    step[1, 8](x, 1)
    assert list(x.copy_to_host()) == [13, 22]


def test_events_measure_the_work_between_them(device):
    x, stream = cuda.device_array(4096, np.int32), cuda.stream()
    events = [cuda.event() for _ in range(3)]
    for event in events:
        churn[16, 256, stream](x, 2000)
        event.record(stream)
    while not events[-1].query():
        pass
    first, second, whole = (events[a].elapsed_time(events[b]) for a, b in [(0, 1), (1, 2), (0, 2)])
    assert first > 0 and second > 0 and whole == pytest.approx(first + second)
    assert all(bool(it._recorded[1].by_device) == (device != "cpu") for it in events)

    async def done():
        return await stream.async_done()

    assert asyncio.run(done()) is stream


FORGETFUL = """
    import sys
    import numpy as np
    from kiln import cuda

    @cuda.jit
    def first(x):
        x[0] += 1

    @cuda.jit
    def second(x):
        x[x[0]] = 1

    x = cuda.to_device(np.full(4, int(sys.argv[1]), np.int32))
    for _ in range(2):
        first[1, 1](x)
        second[1, 1](x)
    print("queued")
"""


def test_a_fault_that_nothing_waits_for_is_still_reported(command, write, monkeypatch):
    monkeypatch.setenv("KILN_DEVICE", "opencl")
    script = write(FORGETFUL)
    ran = command("run", script, "--", 5)
    assert (ran.returncode, ran.stdout) == (1, "queued\n") and "x[x[0]] = 1" in ran.stderr
    plain = subprocess.run([sys.executable, script, "5"], capture_output=True, timeout=120)
    assert b"IndexError: index 6" in plain.stderr


def test_queued_launches_are_reported_in_order_under_their_own_names(command, write):
    report = json.loads(command("run", write(FORGETFUL), "--device=wgpu", "--json", "--", 0).stdout)
    launches = [it for it in report["steps"] if it["step"] == "launch"]
    assert [(it["name"], it["clock"]) for it in launches] == [
        (name, "device") for name in ("first", "second") * 2
    ]
    assert sorted(launches, key=lambda it: it["start"]) == launches
