"""An engine in another process. It asks for the bytes of arrays as it needs them."""

from __future__ import annotations

import ctypes
import json
import mmap
import os
from _thread import allocate_lock, get_ident
from typing import TYPE_CHECKING

from ._errors import DeviceError
from ._link import Answerer, Link, encode

if TYPE_CHECKING:
    from subprocess import Popen


def _memory(address: int, size: int) -> memoryview:
    return memoryview((ctypes.c_ubyte * size).from_address(address)).cast("B")


def _open_window(path: str, proof: list[int]) -> memoryview:
    """The worker's shared memory, which is empty if it cannot be reached from here."""
    try:
        if os.readlink(path).startswith("/memfd:kiln"):
            with open(path, "r+b") as file:
                window = memoryview(mmap.mmap(file.fileno(), 0))
            if window[: len(proof)] == bytes(proof):
                return window
    except (OSError, ValueError):
        pass
    return memoryview(b"")


class PipeLink(Link):
    def __init__(self, reader: int, writer: int, worker: Popen[bytes] | None = None) -> None:
        super().__init__()
        self._reader, self._writer, self._worker = open(reader, "rb", closefd=False), writer, worker
        self._descriptors = [reader, writer]
        self._lock = allocate_lock()
        self._thread: int | None = None
        #: Memory that the worker shares, through which large arrays pass in pieces.
        self._window = memoryview(b"")

    @classmethod
    def start(cls, command: list[str]) -> PipeLink:
        """`command` is one that starts `kiln worker`."""
        import subprocess

        (reader, to_us), (from_us, writer) = os.pipe(), os.pipe()
        try:
            # In a session of its own, it is spared a Ctrl+C that this process may survive.
            worker = subprocess.Popen(
                [*command, "--driver"], stdin=from_us, stdout=to_us, start_new_session=True
            )
        except OSError as error:
            os.close(reader)
            os.close(writer)
            raise DeviceError(f"cannot start `{command[0]}` ({error}); check KILN_WORKER") from None
        finally:
            os.close(to_us)
            os.close(from_us)
        return cls(reader, writer, worker)

    def is_serving_this_thread(self) -> bool:
        return self._thread == get_ident()

    def exchange(self, message: bytes, answer: Answerer) -> bytes:
        with self._lock:
            try:
                self._thread = get_ident()
                return self._converse(message, answer)
            except BaseException as error:
                # Half an exchange cannot be resumed, and closing is what stops a running kernel.
                self._close()
                if isinstance(error, EOFError | BrokenPipeError):
                    raise DeviceError(
                        "Kiln's worker has ended: a driver may have crashed, or memory run out. "
                        "Call again, or try another device or smaller arrays"
                    ) from None
                raise
            finally:
                self._thread = None

    def _converse(self, message: bytes, answer: Answerer) -> bytes:
        if self.is_closed:
            raise EOFError
        self._write(message + b"\n")
        while (line := self._reader.readline()).endswith(b"\n"):
            if line.startswith((b'{"done"', b'{"failed"')):
                return line
            if line.startswith(b'{"fetch"'):
                self._write(_memory(*json.loads(line)["fetch"]))
            elif line.startswith(b'{"store"'):
                target = _memory(*json.loads(line)["store"])
                if self._reader.readinto(target) < len(target):
                    break
            elif line.startswith((b'{"fill"', b'{"empty"')):
                [(verb, (address, size, offset))] = json.loads(line).items()
                own, shared = _memory(address, size), self._window[offset : offset + size]
                target, source = (shared, own) if verb == "fill" else (own, shared)
                target[:] = source
                self._write(b"\n")
            elif line.startswith(b'{"window"'):
                self._window = _open_window(*json.loads(line)["window"])
                self._write(encode({"done": bool(self._window)}) + b"\n")
            else:
                self._write(answer(line) + b"\n")
        raise EOFError

    def _write(self, data: bytes | memoryview) -> None:
        rest = memoryview(data)
        while rest:
            rest = rest[os.write(self._writer, rest) :]

    def _close(self) -> None:
        worker, self._worker = self._worker, None
        self.after_fork()
        if worker is not None:
            worker.kill()
            worker.wait()

    def after_fork(self) -> None:
        self.is_closed, self._thread = True, None
        while self._descriptors:
            os.close(self._descriptors.pop())
