"""Numba's host interface, and device arrays."""

import pickle

import kiln
import numba
import numpy as np
import pytest
from kiln import cuda, types
from kiln.cuda import grid

pytestmark = pytest.mark.usefixtures("engine")


def increment(a):
    i = grid(1)
    if i < a.size:
        a[i] += 1


@pytest.mark.parametrize(
    "decorator",
    [
        cuda.jit,
        cuda.jit(),
        cuda.jit(fastmath=True, debug=False),
        cuda.jit("void(float32[:])"),
        cuda.jit(["(int32[:],)", "(f4[::1],)"]),
        cuda.jit(types.void(types.float32[:])),
        cuda.jit(numba.void(numba.float32[:])),
    ],
)
def test_every_form_of_jit_and_of_launch(decorator):
    kernel, a = decorator(increment), np.zeros(300, np.float32)
    kernel[2, 256](a)
    kernel[(3, 1), [128]](a)
    kernel[np.int64(2), 256, cuda.stream(), 0](a)
    kernel.forall(len(a))(a)
    kernel.forall(0)(a)
    assert a.tolist() == [4] * 300


def test_repeated_calls_convert_as_the_first_did(engine, monkeypatch):
    @cuda.jit(["void(float64[:], float32, uint8)", "void(int64[:], int32, uint8)"])
    def store(out, x, small=7):
        out[0], out[1] = x, small

    floats, ints = np.zeros(2), np.zeros(2, np.int64)
    for out, kind in [(floats, np.float32), (ints, np.int32)] * 2:
        for x in 0.1, 2.7, -3, 2**24 + 1, np.float64(0.3), True:
            store[1, 1](out, x, 200)
            store[1, 1](out, x=x)
            assert list(out) == [kind(x), 7]
    for given, wrapped in [((1, 256), [1, 0]), ((1, -1), [1, 255]), ((2**32 - 1, 1), [-1, 1])]:
        store[1, 1](ints, 1, 1)
        store[1, 1](ints, *given)
        assert list(ints) == wrapped
    with pytest.raises(TypeError, match="multiple values for argument 'x'"):
        store[1, 1](ints, 1, x=1)
    if engine == "in-process":
        monkeypatch.setattr(store, "_prepare", None)
    store[1, 1](small=255, x=-5, out=ints)
    assert list(ints) == [-5, 255]


def test_a_kernels_exception_keeps_its_class_if_python_has_it():
    class OwnError(Exception):
        pass

    words = "too: big"

    @cuda.jit
    def check(which):
        if which == 1:
            raise KeyError(words)
        raise OwnError("mine")

    with pytest.raises(KeyError, match="too: big"):
        check[1, 1](1)
    with pytest.raises(kiln.KilnError, match="OwnError: mine"):
        check[1, 1](2)


def test_signatures_convert_and_refuse():
    @cuda.jit("int32(float32)", device=True)
    def whole(x):
        return x * 2

    @numba.njit
    def half(x):
        return x / 2

    @cuda.jit("void(float64[:], int32)")
    def run(out, n):
        out[0] = whole(1.75) + half(n) + numba.float32(0.25)

    out = np.zeros(1)
    run[1, 1](out, 3.9)
    assert out[0] == 4.75
    with pytest.raises(TypeError, match=r"takes \(float64\[:\], int32\), not \(float32\[:\]"):
        run[1, 1](out.astype(np.float32), 1)
    with pytest.raises(TypeError, match="device function"):
        whole(1.0)
    with pytest.raises(ValueError, match=r"run\[blocks, threads\]"):
        run(out, 1)


def test_a_factorys_kernel_with_dynamic_shared_memory(device):
    def factory(cuda, dtype):
        def reverse(a):
            cells = cuda.shared.array(0, dtype)
            cells[cuda.threadIdx.x] = a[cuda.threadIdx.x]
            cuda.syncthreads()
            a[cuda.threadIdx.x] = cells[len(cells) - 1 - cuda.threadIdx.x]

        return cuda.jit(reverse)

    a = np.arange(4, dtype=np.float32)
    factory(cuda, types.float32)[1, 4, 0, a.nbytes](a)
    assert a.tolist() == [3, 2, 1, 0]


@pytest.mark.parametrize("dtype", [np.uint8, np.float32, np.complex64])
def test_slices_of_device_arrays_follow_numpy(device, dtype):
    kernel, expected = cuda.jit(increment), np.arange(35).reshape(5, 7).astype(dtype)
    resident = cuda.to_device(expected)
    for index in [np.s_[1], np.s_[:, 2], np.s_[3, 1:4], np.s_[::-2, -1], np.s_[0, 5:5]]:
        kernel[1, 8](resident[index])
        expected[index] += 1
        assert resident[index].copy_to_host().tolist() == expected[index].tolist()
        resident[index] = expected[index] = expected[index] * 2
    resident[2, 3] = expected[2, 3] = 9
    resident[4].copy_to_device(resident[0])
    expected[4] = expected[0]
    assert resident[2, 3] == 9
    assert resident.T.copy_to_host().tolist() == expected.T.tolist()
    assert resident.reshape(-1)[3:20].copy_to_host().tolist() == expected.ravel()[3:20].tolist()


def test_a_device_array_is_a_copy_that_follows_the_device(device):
    kernel, host = cuda.jit(increment), np.zeros(5, np.int32)
    resident, fresh = cuda.to_device(host), cuda.device_array_like(host)
    for id in [device, "opencl", "cpu", "wgpu"]:
        kiln.use(id)
        kernel[1, 8](resident)
    kernel[1, 8](fresh)
    assert not host.any()
    assert resident.copy_to_host(host) is host and host.tolist() == [4] * 5
    assert pickle.loads(pickle.dumps(fresh)).copy_to_host().tolist() == [1] * 5
    with pytest.raises(TypeError, match="incompatible dtype"):
        resident.copy_to_host(np.zeros(5))
    with pytest.raises(ValueError, match="incompatible shape"):
        resident.copy_to_device(host[1:])


def test_streams_events_and_pinned_arrays(device):
    kernel, stream = cuda.jit(increment), cuda.stream()
    start, end, pinned = cuda.event(), cuda.event(), cuda.pinned_array(4, numba.int32)
    with stream.auto_synchronize(), cuda.pinned(pinned), cuda.mapped(pinned) as mapped:
        start.record(stream)
        with pytest.raises(RuntimeError, match="recorded"):
            start.elapsed_time(end)
        resident = cuda.to_device(pinned, stream=stream)
        kernel[1, 4, stream](resident)
        resident.copy_to_host(pinned, stream=stream)
        kernel[1, 4, stream](mapped)
        end.record(stream)
    assert pinned.dtype == np.int32 and pinned.tolist() == [2] * 4
    assert cuda.event_elapsed_time(start, end) == -end.elapsed_time(start) != 0


def test_dlpack_works_both_ways(engine, device):
    class Tensor:
        def __init__(self, array):
            self.__dlpack__, self.__dlpack_device__ = array.__dlpack__, array.__dlpack_device__

    kernel, host = cuda.jit(increment), np.zeros(3, np.float32)
    kernel[1, 4](Tensor(host))
    assert host.tolist() == [1] * 3
    resident = kiln.from_dlpack(Tensor(host))
    kernel[1, 4](resident)
    exported = np.from_dlpack(resident)
    assert exported.tolist() == [2] * 3
    assert np.shares_memory(exported, host) == ((engine, device) == ("in-process", "cpu"))
    assert not hasattr(resident, "__cuda_array_interface__")


def test_the_machine_is_described_and_gaps_are_named(capsys):
    assert cuda.is_available() and cuda.detect()
    assert "[IN USE]" in capsys.readouterr().out.splitlines()[1]
    assert cuda.get_current_device().MAX_THREADS_PER_BLOCK >= 1024
    with pytest.raises(kiln.UnsupportedError, match="does not support `cuda.fp16.hadd`"):
        cuda.fp16.hadd(1, 2)
    with pytest.raises(kiln.UnsupportedError, match="link"):
        cuda.jit(link=["other.cu"])
    with pytest.raises(TypeError, match="`cuda.atomic.add` can be used only in a kernel"):
        cuda.atomic.add([0], 0, 1)
