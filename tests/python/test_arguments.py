"""What can be passed to a kernel. Calls are repeated, since the second takes another path."""

import array

import kiln
import numpy as np
import pytest
from conftest import KILN
from kiln import cuda
from Urutu import Urutu

pytestmark = pytest.mark.usefixtures("device")

LAYOUTS = {
    "row-major": lambda a: a,
    "column-major": np.asfortranarray,
    "transposed": lambda a: a.T,
    "gaps": lambda a: a[1::2, ::3],
    "reversed": lambda a: a[::-1, ::-1],
    "byte-swapped": lambda a: a.astype(">i4"),
    "unaligned": lambda a: np.frombuffer(bytearray(b"x" + a.tobytes()), a.dtype, offset=1)[None],
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_any_layout_is_updated_in_place(layout):
    @Urutu
    def mark(a):
        a[ty, tx] += 100 * ty + tx

    whole, expected_whole = (np.arange(24, dtype=np.int32).reshape(4, 6) for _ in range(2))
    a, expected = LAYOUTS[layout](whole), LAYOUTS[layout](expected_whole)
    rows, columns = np.indices(a.shape, np.int32)
    for _ in range(2):
        mark([a.shape[1], a.shape[0]], a)
        expected += 100 * rows + columns
    assert a.tolist() == expected.tolist()
    assert whole.tolist() == expected_whole.tolist()


@pytest.mark.parametrize("dtype", "? i1 u1 i2 u2 i4 u4 i8 u8 f4 f8 c8 c16".split())
def test_every_dtype_keeps_to_its_own_bytes(dtype):
    @Urutu
    def copy(to, source):
        to[tx] = source[tx]

    source = np.arange(1, 4).astype(dtype)
    for _ in range(2):
        whole = np.zeros(5, dtype)
        copy([3], whole[1:4], source)
        assert whole.tolist() == [0, *source.tolist(), 0]


def test_overlapping_views_are_one_memory():
    @Urutu
    def through(first, second, seen):
        first[1] = 7
        seen[0] = second[0]
        return second, first

    @Urutu
    def shift(to, source):
        to = source + 0

    for _ in range(2):
        a, seen = np.zeros(6, np.int32), np.zeros(1, np.int32)
        first, second = a[::2], a[2:]
        returned = through([1], first, second, seen)
        assert (a.tolist(), seen[0]) == ([0, 0, 7, 0, 0, 0], 7)
        assert returned[0] is second and returned[1] is first
        b = np.arange(5000, dtype=np.int32)
        shift(b[1:], b[:-1])
        assert b.tolist() == [0, *range(4999)]
        square = np.arange(9, dtype=np.int32).reshape(3, 3)
        shift(square, square.T)
        assert square.tolist() == [[0, 3, 6], [1, 4, 7], [2, 5, 8]]


def test_the_same_array_twice_then_two_arrays():
    @Urutu
    def bump(a, b):
        a[tx] += 1
        b[tx] *= 2

    a, b = np.ones(2, np.int32), np.ones(2, np.int32)
    bump([2], a, a)
    bump([2], a, b)
    assert (a.tolist(), b.tolist()) == ([5, 5], [2, 2])


def test_lists_and_buffers_are_updated():
    @Urutu
    def add(a, b, c):
        c[tx] = a[tx] + b[tx]
        return c

    c = [0, 0, 0]
    assert add([3], [1, 2, 3], [10, 20, 30], c) is c
    assert c == [11, 22, 33]
    packed = array.array("i", c)
    add([3], [1], c, c, packed)
    assert packed.tolist() == [22, 44, 66]


def test_scalars_may_change_in_value_and_type():
    @Urutu
    def put(out, value):
        out[0] = value + 1

    out = np.zeros(1)
    values = [1, 2, 3, -4, 2**40, 0.5, 1.5, np.float32(0.25), np.int8(-3), np.uint32(7), True, 5]
    for value in values:
        put([1], out, value)
        assert out[0] == value + 1


def test_a_changing_scalar_may_size_an_array():
    @Urutu
    def count(out, n, pair):
        cells = shared(n, int32)
        out[0] = len(cells) * pair[0] + pair[1]

    out = np.zeros(1, np.int32)
    for n in (1, 2, 3, 2):
        count([1], out, n, (10, n))
        assert out[0] == 11 * n


def test_empty_arrays_and_launches_do_nothing():
    @Urutu
    def mark(a, lengths):
        lengths[0] = len(a) + 1

    lengths = np.zeros(1, np.int32)
    mark([1], [0], np.zeros(0), lengths)
    assert lengths[0] == 0
    mark([1], [1], np.zeros(0), lengths)
    assert lengths[0] == 1


def test_what_cannot_be_passed_is_named():
    @Urutu
    def copy(to, source):
        to[0] = source[0]

    a, frozen = np.zeros(2, np.int32), np.broadcast_to(np.int32(3), 2)
    copy([1], a, frozen)
    assert a[0] == 3
    refusals = [
        ((frozen, a), ValueError, "`to`, which is read-only"),
        ((a, a.view(np.float32)), ValueError, "`to` and `source` are the same memory"),
        ((a, {}), TypeError, "`source` is a dict"),
        ((a, np.zeros(1, np.float16)), TypeError, "`source` has the dtype float16"),
        ((a, np.zeros([1] * 5)), ValueError, "`source` has 5 dimensions"),
        ((a, 2**64), OverflowError, "`source` is 18446744073709551616"),
        ((a, a, a), TypeError, "too many"),
    ]
    for arguments, kind, words in refusals:
        with pytest.raises(kind, match=words):
            copy([1], *arguments)


class Tensor:
    """Another library's array, which offers only DLPack."""

    def __init__(self, array):
        self.array = array

    def __dlpack__(self, **options):
        return self.array.__dlpack__(**options)

    def __dlpack_device__(self):
        return self.array.__dlpack_device__()


def test_tensors_may_be_captured_or_have_no_dimensions():
    weights = Tensor(np.array([1, 10]))

    @cuda.jit
    def weigh(out, factor):
        out[cuda.grid(1)] = weights[cuda.grid(1)] * factor

    out = cuda.device_array_like(weights)
    weigh[1, 2](out, Tensor(np.array(3)))
    assert list(np.from_dlpack(out)) == [3, 30]
    # A negative stride would abort PyTorch.
    reversed_ = np.from_dlpack(out[::-1])
    assert (list(reversed_), reversed_.strides) == ([30, 3], (8,))


@pytest.mark.parametrize("size", [65_537, 1 << 20, (3 << 20) + 1])
def test_large_arrays_go_there_and_back_whole(size, engine):
    @cuda.jit
    def touch(a):
        a[-1] = a[0] + 1

    a = np.random.default_rng(size).integers(100, size=size, dtype=np.uint8)
    expected = np.append(a[:-1], a[0] + 1)
    touch[1, 1](a)
    assert np.array_equal(a, expected) and np.array_equal(cuda.to_device(a).copy_to_host(), a)
    assert engine != "worker" or kiln._link.outermost._window


def test_large_arrays_use_the_pipe_where_memory_cannot_be_shared(monkeypatch):
    monkeypatch.setattr(kiln._pipe, "_open_window", lambda *_: memoryview(b""))
    monkeypatch.setattr(kiln._link, "outermost", kiln._pipe.PipeLink.start([KILN, "worker"]))
    kiln.use("cpu")
    a = np.arange(1 << 19)
    assert np.array_equal(cuda.to_device(a).copy_to_host(), a)
    kiln._link.outermost._close()
