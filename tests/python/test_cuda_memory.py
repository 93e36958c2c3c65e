"""Sharing and moving CUDA memory, on the stand-in driver, whose memory is the host's."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import nvidia
import pytest

SOURCES = Path(__file__).parents[1] / "cuda"

START = """
    import ctypes, gc
    import kiln, numpy as np
    from kiln import cuda

    class Foreign:
        def __init__(self, array):
            self.__cuda_array_interface__ = array.__cuda_array_interface__

    class Tensor:
        def __init__(self, array):
            self.__dlpack__, self.__dlpack_device__ = array.__dlpack__, array.__dlpack_device__

    @cuda.jit
    def increment(a):
        a[cuda.grid(1)] += 1

    kiln.use("cuda")
    driver = ctypes.CDLL("libcuda.so")
"""

SHARING = """
    own = cuda.to_device(np.arange(5, dtype=np.int32))
    memory = (ctypes.c_int32 * 5).from_address(own.__cuda_array_interface__["data"][0])
    memory[0] = 100
    print(own[0], own.__dlpack_device__())
    for _ in range(2):
        increment[1, 2](Foreign(own[:0:-2]))
    increment[1, 1](Tensor(own[1:2]))
    adopted = cuda.as_cuda_array(Foreign(own[3:]))
    adopted[0] = 30
    print(list(memory), adopted.copy_to_host())

    # Freeing what was adopted must neither free the owner's memory nor hand it out again.
    del adopted
    gc.collect()
    cuda.to_device(np.zeros(2, np.int32))
    print(own.copy_to_host())
"""


@pytest.fixture(scope="module")
def stand_in(tmp_path_factory):
    """Builds a toolkit, and gives the variables that make Kiln find it."""
    folder = tmp_path_factory.mktemp("toolkit")
    nvrtc = max(it for root in nvidia.__path__ for it in Path(root).glob("*/lib/libnvrtc.so.1[23]"))
    for header in SOURCES.glob("*.h"):
        shutil.copy(header, folder)
    for name in ("lib", "lib64"):
        (folder / name).mkdir()
    driver = folder / "lib/libcuda.so"
    options = ["-std=c++17", "-shared", "-fPIC", "-U_FORTIFY_SOURCE", "-Wl,--no-as-needed"]
    linking = [f"-Wl,-rpath,{nvrtc.parent}", nvrtc, "-o", driver]
    subprocess.run(["g++", *options, *SOURCES.glob("*.cpp"), *linking], check=True)
    (folder / "lib64" / nvrtc.name).symlink_to(driver)
    return {
        "LD_LIBRARY_PATH": str(driver.parent),
        **dict.fromkeys(("STAND_IN_FOLDER", "CUDA_HOME", "KILN_CACHE_DIR"), str(folder)),
        **dict.fromkeys(("KILN_PYTHON", "KILN_WORKER", "VIRTUAL_ENV", "CONDA_PREFIX"), ""),
    }


@pytest.fixture
def run(stand_in, write):
    def run(script):
        command, environment = [sys.executable, write(START + script)], os.environ | stand_in
        ran = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=120)
        assert ran.returncode == 0 and not ran.stderr, ran.stderr
        return ran.stdout.splitlines()

    return run


def test_cuda_memory_is_shared_both_ways(run):
    assert run(SHARING) == ["100 (2, 0)", "[100, 2, 4, 30, 6] [30  6]", "[100   2   4  30   6]"]


def test_overlapping_foreign_arrays_are_one_memory_and_the_current_context_is_kept(run):
    script = """
    @cuda.jit
    def relay(a, b):
        a[0] = 5
        b[1] += a[0]

    def context():
        driver.cuCtxGetCurrent(ctypes.byref(handle := ctypes.c_void_p()))
        return handle.value

    own = cuda.device_array(4, np.int32)
    first, second = cuda.as_cuda_array(Foreign(own[1:])), cuda.as_cuda_array(Foreign(own[:2]))
    for _ in range(2):
        relay[1, 1](first, second)
    print(own.copy_to_host(), "b[" not in relay[1, 1].source("cuda", first, own))
    before = context()
    kiln.use("cuda:1")
    increment[1, 1](np.zeros(1))
    print(context() == before)
    """
    assert run(script) == ["[ 0 10  0  0] True", "True"]


def test_launches_on_device_arrays_make_no_wait(run):
    script = """
    @cuda.jit
    def pick(a):
        a[1] += a[a[2]]

    a, start, end = cuda.device_array(4, np.int32), cuda.event(), cuda.event()
    spare = cuda.device_array_like(a)
    before = driver.stand_in_waits()
    start.record()
    for _ in range(50):
        increment[1, 1](a)
        pick[1, 1](a)
        spare[:] = a
    end.record()
    print(driver.stand_in_waits() - before, end.query(), end.query())
    print(spare.copy_to_host(), start.elapsed_time(end) > 0)
    """
    assert run(script) == ["0 False True", "[  50 1275    0    0] True"]


def test_large_arrays_pass_once_each_way_through_pinned_memory(run):
    script = """
    a = np.arange(3_500_001, dtype=np.int32)
    increment[1, 2](a)
    a[:2] -= 1
    print(np.array_equal(a, np.arange(len(a))), driver.stand_in_pinned_bytes() / a.nbytes)
    """
    assert run(script) == ["True 2.0"]


def test_another_librarys_stream_is_waited_for_and_its_device_checked(run):
    script = """
    theirs = Foreign(own := cuda.device_array(2, np.int32))
    theirs.__cuda_array_interface__["stream"] = 4321
    increment[1, 1](theirs)
    print(driver.stand_in_last_foreign_stream(), own.copy_to_host())
    kiln.use("cuda:1")
    print(own.__dlpack_device__(), hasattr(own, "__cuda_array_interface__"))
    for address in theirs.__cuda_array_interface__["data"][0], 4096:
        theirs.__cuda_array_interface__["data"] = (address, False)
        try:
            increment[1, 1](theirs)
        except kiln.DeviceError as error:
            print(error)
    """
    stream, device, elsewhere, nowhere = run(script)
    assert (stream, device) == ("4321 [1 0]", "(2, 0) True")
    assert 'kiln.use("cuda:0")' in elsewhere and "not in CUDA's memory" in nowhere
