"""Listing devices, and choosing one."""

from __future__ import annotations

from typing import Any, NamedTuple

from . import _link


class Device(NamedTuple):
    #: What `use` takes, such as `cpu` or `opencl:0`.
    id: str
    name: str
    #: `cpu`, `opencl`, `wgpu` or `cuda`.
    backend: str
    #: `cpu`, `integrated_gpu`, `discrete_gpu` or `other`. A software driver is a `cpu`.
    kind: str
    driver: str
    memory_bytes: int | None
    #: Its features and limits, as in `kiln devices --json`.
    target: dict[str, Any]

    def __repr__(self) -> str:
        return f"<Device {self.id}: {self.name}>"


def _device(fields: dict[str, Any]) -> Device:
    return Device(*(fields[name] for name in Device._fields))


def devices() -> list[Device]:
    """Every device that can run kernels here."""
    return [_device(fields) for fields in _link.current().request("devices", {})]


def current_device() -> Device:
    """The device that was chosen, or else the best one."""
    return _device(_link.current().request("device", {}))


def use(device: str | Device | None) -> None:
    """Runs later kernels on one device. With `None`, each runs on the best that can run it."""
    if not isinstance(device, str | Device | None):
        raise TypeError(f'a device is an id such as "cpu" or "opencl:0", not {device!r}')
    _link.use(device.id if isinstance(device, Device) else device)


def synchronize() -> None:
    """Waits for the launches that are queued, and raises the first fault among them."""
    _link.wait()
