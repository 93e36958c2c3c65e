"""Streams and events.

All streams are the device's one queue, which keeps its order. That is one of the orders that any
use of streams allows, so no stream need ever wait for another.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from .. import _link


class Stream:
    def synchronize(self) -> None:
        _link.wait()

    @contextmanager
    def auto_synchronize(self) -> Iterator[Stream]:
        yield self
        self.synchronize()

    def add_callback(self, callback: Callable[[Stream, int, Any], object], arg: Any = None) -> None:
        self.synchronize()
        callback(self, 0, arg)

    def async_done(self) -> Any:
        import asyncio

        def done() -> Stream:
            self.synchronize()
            return self

        return asyncio.get_running_loop().run_in_executor(None, done)


class Event:
    def __init__(self, timing: bool = True) -> None:
        self._recorded: tuple[_link.Link, _link.Mark] | None = None

    def record(self, stream: object = 0) -> None:
        link = _link.current()
        self._recorded = link, link.mark()

    def query(self) -> bool:
        if self._recorded is None:
            return True
        link, mark = self._recorded
        if mark.by_host is None:
            link.poll()
        return mark.by_host is not None

    def synchronize(self) -> None:
        if self._recorded is not None:
            self._recorded[0].wait()

    def wait(self, stream: object = 0) -> None:
        pass

    def elapsed_time(self, evtend: Event) -> float:
        """The milliseconds from this event to a later one, by the device's clock if it has one."""
        if self._recorded is None or evtend._recorded is None:
            raise RuntimeError("an event has no time until it is recorded; call `record()` on both")
        (link, start), (other_link, end) = self._recorded, evtend._recorded
        if start.by_host is None or end.by_host is None:
            link.wait()
        if link is not other_link or start.by_host is None or end.by_host is None:
            raise RuntimeError("these events were recorded by different engines; record both again")
        if start.by_device and end.by_device and start.by_device[0] == end.by_device[0]:
            return (end.by_device[1] - start.by_device[1]) / 1e6
        return (end.by_host - start.by_host) / 1e6


_DEFAULT = Stream()


def default_stream() -> Stream:
    return _DEFAULT


stream, event, event_elapsed_time = Stream, Event, Event.elapsed_time
legacy_default_stream = per_thread_default_stream = default_stream
