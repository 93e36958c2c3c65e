"""The way to the engine, which is in this process or at the end of a pipe."""

from __future__ import annotations

import atexit
import json
import os
import sys
import warnings
from _thread import RLock
from collections import deque
from collections.abc import Callable
from itertools import count
from typing import TYPE_CHECKING, Any
from weakref import WeakValueDictionary

from ._errors import DeviceError, Locator, from_engine

if TYPE_CHECKING:
    from ._gather import Gathered

Answerer = Callable[[bytes], bytes]
Shortcut = Callable[[Any, tuple[Any, ...]], Any]
#: The arguments of a call that fitted a signature, each with the dtype that it was converted to.
Declared = list[tuple[Any, Any]]


def encode(message: object) -> bytes:
    return json.dumps(message).encode()


class Conversation:
    """Answers the engine's questions during one request, and holds what that raises."""

    def __init__(self, handlers: dict[str, Callable[[Any], object]] | None = None) -> None:
        self.handlers = dict(handlers or {}, print=_print, warn=_warn)
        self.raised: BaseException | None = None

    def answer(self, question: bytes) -> bytes:
        [(kind, detail)] = json.loads(question).items()
        try:
            return encode({"done": self.handlers[kind](detail)})
        except BaseException as error:
            self.raised = error
            return b"{}"


def _print(text: str) -> None:
    print(text, end="")


def _warn(diagnostic: dict[str, Any]) -> None:
    warnings.warn(f"{diagnostic['message']}; {diagnostic['help']}", RuntimeWarning, stacklevel=1)


class Mark:
    """A point in the device's queue. Its times are in nanoseconds, once it has been reached."""

    by_host: int | None = None
    #: With the device's id.
    by_device: tuple[str, int] | None = None


class Link:
    """One engine, with its kernels and device arrays. Any thread may use it."""

    is_in_process = False

    def __init__(self) -> None:
        self.is_closed = False
        #: Buffers that wait for the next request, since the collector can run during one.
        self.released: deque[int] = deque()
        #: Serves calls that are made while this one waits, as from a `cpu.` function.
        self.inner: Link | None = None
        #: Whether work may ever have been queued, which takes a device array or a mark.
        self.may_queue = False
        #: By kernel, since a fault may be raised long after its call.
        self.locators: dict[int, Locator] = {}
        self._kernels: dict[tuple[object, ...], int] = {}
        self._marks: WeakValueDictionary[int, Mark] = WeakValueDictionary()
        self._mark_numbers = count()
        self._device: str | None = None

    def exchange(self, message: bytes, answer: Answerer) -> bytes:
        raise NotImplementedError

    def is_serving_this_thread(self) -> bool:
        raise NotImplementedError

    def after_fork(self) -> None:
        raise NotImplementedError

    def shortcut(self, gathered: Gathered, declared: Declared | None) -> Shortcut | None:
        """A quicker way to call a kernel, which gives `NotImplemented` where it will not do."""
        return None

    def request(
        self,
        kind: str,
        detail: object,
        locate: Locator | None = None,
        conversation: Conversation | None = None,
    ) -> Any:
        if self.is_closed:
            raise DeviceError(
                "this device array was lost with its worker, by a fork, an interruption or a "
                "crash; make it again"
            )
        if self.is_serving_this_thread():
            raise DeviceError(
                "a `cpu.` function cannot use a device array from outside it; pass the array to "
                "the function as an argument"
            )
        conversation = conversation or Conversation()
        if self.released:
            self.exchange(encode({"release": {"buffers": self._drain()}}), conversation.answer)
        reply = json.loads(self.exchange(encode({kind: detail}), conversation.answer))
        if conversation.raised is not None:
            raise conversation.raised
        if "failed" in reply:
            raise from_engine(reply["failed"], locate, self.locators)
        return reply["done"]

    def _drain(self) -> list[int]:
        buffers = []
        try:
            while True:
                buffers.append(self.released.popleft())
        except IndexError:
            return buffers

    def define(self, gathered: Gathered) -> int:
        if (kernel := self._kernels.get(gathered.key)) is None:
            lines = gathered.lines_in(script_file)
            detail = {"text": gathered.text, "names": gathered.names, "script_lines": lines}
            kernel = self._kernels[gathered.key] = self.request("define", detail, gathered.locate)
        self.locators[kernel] = gathered.locate
        return kernel

    def mark(self) -> Mark:
        self.may_queue, number = True, next(self._mark_numbers)
        mark = self._marks[number] = Mark()
        self._note(self.request("mark", number))
        return mark

    def poll(self) -> None:
        self._note(self.request("poll", {}))

    def wait(self) -> None:
        """Waits for all queued work, and raises its first fault."""
        if self.may_queue:
            self._note(self.request("wait", {}))

    def _note(self, reached: list[Any]) -> None:
        for number, by_host, by_device in reached:
            if (mark := self._marks.get(number)) is not None:
                mark.by_device, mark.by_host = by_device and tuple(by_device), by_host

    def use(self, device: str | None) -> None:
        if device != self._device:
            self.request("use", {"device": device})
            self._device = device


class NativeLink(Link):
    """The engine of the installed wheel, which works in NumPy's own memory."""

    is_in_process = True

    def __init__(self) -> None:
        from . import _native

        super().__init__()
        # The engine looks there for NVRTC.
        os.environ.setdefault("KILN_PYTHON", sys.executable)
        self._runtime = _native.Runtime(_answer_directly)
        if _is_forked:
            self._runtime.after_fork()

    def exchange(self, message: bytes, answer: Answerer) -> bytes:
        return self._runtime.request(message, answer)

    def is_serving_this_thread(self) -> bool:
        return self._runtime.is_serving_this_thread()

    def after_fork(self) -> None:
        self.is_closed = not self._runtime.after_fork()

    def shortcut(self, gathered: Gathered, declared: Declared | None) -> Shortcut:
        watched, parameters = gathered.watched, len(gathered.names) - len(gathered.arrays)
        return self._runtime.shortcut(
            self.define(gathered),
            parameters,
            watched.items,
            watched.attributes,
            watched.ABSENT,
            gathered.arrays,
            declared,
        )


def _answer_directly(question: bytes) -> bytes:
    conversation = Conversation()
    answer = conversation.answer(question)
    if conversation.raised is not None:
        raise conversation.raised
    return answer


#: The file that `kiln run` is running, if any.
script_file: str | None = None
#: The link for calls that are not made from inside another.
outermost: Link | None = None
_chosen: str | None = None
_is_forked = False
_opening = RLock()


def _open() -> Link:
    link: Link
    if command := os.environ.get("KILN_WORKER"):
        from ._pipe import PipeLink

        link = PipeLink.start(json.loads(command) if command[0] == "[" else [command, "worker"])
    else:
        try:
            link = NativeLink()
        except ImportError as error:
            raise DeviceError(
                f"this copy of the package has no engine ({error}); install Kiln's wheel with "
                f"`{sys.executable} -m pip`, or run the script with `kiln run`"
            ) from None
    link.use(_chosen)
    return link


def current() -> Link:
    global outermost
    with _opening:
        if outermost is None or outermost.is_closed:
            outermost = _open()
        link = outermost
    while link.is_serving_this_thread():
        if link.inner is None or link.inner.is_closed:
            link.inner = _open()
        link = link.inner
        if not link.is_serving_this_thread():
            link.use(_chosen)
    return link


def use(device: str | None) -> None:
    global _chosen
    link = current()
    # `None` must also undo KILN_DEVICE, of which the link does not know.
    link.request("use", {"device": device})
    link.use(device)
    _chosen = device


def wait() -> None:
    """Waits for queued work. A `cpu.` function has only its own to wait for."""
    link = outermost
    while link is not None and link.is_serving_this_thread():
        link = link.inner
    if link is not None and not link.is_closed:
        link.wait()


def attach(link: Link, file: str) -> None:
    """Has the package use the worker that started this process, to run `file`."""
    global outermost, script_file
    outermost, script_file = link, file


def _after_fork() -> None:
    global _is_forked, _opening
    _is_forked, _opening, link = True, RLock(), outermost
    while link is not None:
        link.after_fork()
        link = link.inner


# A fault must not go unseen, and a GPU's driver must not be unloaded under a running kernel.
atexit.register(wait)
if sys.platform != "win32":
    os.register_at_fork(after_in_child=_after_fork)
