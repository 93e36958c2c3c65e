"""Numba's view of the machine, in which the device that Kiln is using is the one GPU."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from .._devices import Device, current_device, devices, synchronize
from .._errors import DeviceError


class Gpu:
    id = 0
    WARP_SIZE = 32
    #: The least that Numba supports, so that scripts ask for nothing newer.
    compute_capability = (5, 0)

    def __init__(self, device: Device) -> None:
        self._device, self.name, target = device, device.name.encode(), device.target
        self.MAX_THREADS_PER_BLOCK = target["max_threads_per_block"]
        self.MAX_SHARED_MEMORY_PER_BLOCK = target["max_shared_bytes"]
        for axis, threads in zip("XYZ", target["max_threads"], strict=True):
            setattr(self, f"MAX_BLOCK_DIM_{axis}", threads)
            # Kiln splits a grid that is over the device's own limit.
            setattr(self, f"MAX_GRID_DIM_{axis}", 2**31 - 1)

    def __repr__(self) -> str:
        return f"<Kiln device {self._device.id} '{self._device.name}'>"

    def __getattr__(self, name: str) -> Any:
        raise AttributeError(f"Kiln does not support a device's `{name}`; see `kiln.devices()`")

    def __enter__(self) -> Gpu:
        return self

    def __exit__(self, *raised: object) -> None:
        pass

    def reset(self) -> None:
        """An array is freed when nothing refers to it, so there is nothing else to free."""


class Context:
    @property
    def device(self) -> Gpu:
        return get_current_device()

    def synchronize(self) -> None:
        synchronize()

    def __getattr__(self, name: str) -> Any:
        raise AttributeError(f"Kiln does not support a context's `{name}`; see `kiln.devices()`")


class _Gpus:
    @property
    def current(self) -> Gpu:
        return get_current_device()

    def __len__(self) -> int:
        return 1

    def __getitem__(self, index: int) -> Gpu:
        return [self.current][index]

    def __repr__(self) -> str:
        return repr(self.current)


gpus = _Gpus()


def is_available() -> bool:
    """Always, since `cpu` is built in."""
    return True


def detect() -> bool:
    found, current = devices(), current_device()
    print(f"Found {len(found)} devices")
    for device in found:
        print(f"{device.id:10} {device.name}{' [IN USE]' if device.id == current.id else ''}")
    return True


def get_current_device() -> Gpu:
    return Gpu(current_device())


def list_devices() -> _Gpus:
    return gpus


def select_device(device_id: int) -> Gpu:
    if device_id != 0:
        raise DeviceError(f"there is no GPU {device_id}; choose a device with `kiln.use(id)`")
    return get_current_device()


def current_context(devnum: int | None = None) -> Context:
    return Context()


def close() -> None:
    """Devices stay open until the process ends."""


@contextmanager
def defer_cleanup() -> Iterator[None]:
    yield


def profile_start() -> None:
    """`kiln run` and the window time every launch, so there is nothing to turn on or off."""


profile_stop, profiling = profile_start, defer_cleanup
