"""Runs a script for `kiln run` and the window, as `python script.py` would."""

from __future__ import annotations

import io
import linecache
import os
import sys
import traceback
from contextlib import suppress
from types import ModuleType, TracebackType
from typing import Any

from . import _capture, _link, _numba
from ._errors import Place, Problem, problems_of
from ._pipe import PipeLink

_PACKAGE = os.path.dirname(__file__)


def _connect(channel: int) -> PipeLink:
    """Takes the worker's two pipes, out of reach of the script and its children."""
    if sys.platform == "win32":
        import msvcrt

        channel = msvcrt.open_osfhandle(channel, os.O_WRONLY)
        msvcrt.setmode(0, os.O_BINARY)
    os.set_inheritable(channel, False)
    link = PipeLink(os.dup(0), channel)
    given = os.environ.pop("KILN_INPUT", None)
    with open(int(given) if given else os.devnull, "rb") as source:
        os.dup2(source.fileno(), 0)
    if sys.platform != "win32" and os.isatty(0):
        _leave_job_control()
    # The one that Python made has taken standard input for a pipe.
    sys.stdin = open(0, encoding=sys.stdin.encoding, errors=sys.stdin.errors, closefd=False)
    return link


def _leave_job_control() -> None:
    """The script's process group is not the terminal's, so a read would stop the script."""
    import fcntl
    import termios

    with suppress(OSError), open("/dev/tty", "rb", buffering=0) as terminal:
        fcntl.ioctl(terminal, termios.TIOCNOTTY)


def main(channel: int) -> None:
    link, process = _connect(channel), os.getpid()
    text, file, arguments, capture = link.request("started", {"python": sys.executable})
    _link.attach(link, file)
    _numba.install()
    # The text may not be saved, and an entry with no time is never checked against the file.
    lines = io.StringIO(text, newline="").readlines()
    linecache.cache[file] = (len(text), None, lines, file)
    sys.argv = [file, *arguments]
    # The script's own folder follows, so that a file named `kiln.py` cannot hide the package.
    sys.path[1:1] = [_numba.SPAWN_PATH, os.path.dirname(file)]
    module = sys.modules["__main__"] = ModuleType("__main__")
    module.__file__ = file
    if capture:
        _capture.active.append(_capture.Capture(*capture))
    try:
        try:
            exec(compile(text, file, "exec", dont_inherit=True), vars(module))
        except SystemExit:
            _link.wait()
            raise
        _link.wait()
    except Exception as error:
        problems = _explain(error, file)
        if link.is_closed or os.getpid() != process:
            print(*(problem.render() for problem in problems), sep="\n", file=sys.stderr)
        else:
            link.request("raised", [_diagnostic(problem, file, lines) for problem in problems])
        sys.exit(1)
    if capture:
        _report(_capture.active[0])


def _report(capture: _capture.Capture) -> None:
    if not capture.scripts:
        sys.exit(f"error: no kernel had a launch number {capture.launch}, so none was captured")
    for script in capture.scripts:
        print(f"Captured {script}", file=sys.stderr)


def _without_own_frames(trace: TracebackType | None) -> TracebackType | None:
    entries = []
    while trace is not None:
        if not trace.tb_frame.f_code.co_filename.startswith(_PACKAGE):
            entries.append(trace)
        trace = trace.tb_next
    for entry in reversed(entries):
        trace = TracebackType(trace, entry.tb_frame, entry.tb_lasti, entry.tb_lineno)
    return trace


def _explain(error: Exception, file: str) -> list[Problem]:
    """Prints the traceback, unless the script's own lines tell it all."""
    trace = _without_own_frames(error.__traceback__)
    places = [_place(frame) for frame in traceback.extract_tb(trace)]
    if isinstance(error, SyntaxError) and error.filename == file and error.lineno:
        places.append(_place(traceback.FrameSummary(file, error.lineno, "<module>")))
    problems = problems_of(error)
    everywhere = [*places, *(problem.place for problem in problems if problem.place)]
    is_chained = error.__cause__ or (error.__context__ and not error.__suppress_context__)
    if is_chained or any(place.file != file for place in everywhere):
        traceback.print_exception(type(error), error, trace)
    own = list(dict.fromkeys(place for place in places if place.file == file))
    message = f"{type(error).__name__}: {error}".removesuffix(": ")
    explained = []
    for problem in problems or [Problem(message, None, None, [])]:
        place = problem.place if problem.place and problem.place.file == file else None
        place = place or (own[-1] if own else None)
        callers = [(it, "called from here") for it in own[-4:] if it != place]
        explained.append(problem._replace(place=place, labels=problem.labels + callers))
    return explained


def _place(frame: traceback.FrameSummary) -> Place:
    line = frame.lineno or 1
    text = linecache.getline(frame.filename, line).rstrip().encode()
    start, end = getattr(frame, "colno", None), getattr(frame, "end_colno", None)
    if start is None or end is None or getattr(frame, "end_lineno", None) != line:
        start, end = len(text) - len(text.lstrip()), len(text)
    return Place(frame.filename, line, start, end, frame.name)


def _diagnostic(problem: Problem, file: str, lines: list[str]) -> dict[str, Any]:
    def span(place: Place | None) -> dict[str, int]:
        if place is None or not 0 < place.line <= len(lines):
            return {"start": 0, "end": 0}
        start = len("".join(lines[: place.line - 1]).encode())
        length = len(lines[place.line - 1].rstrip().encode())
        return {"start": start + min(place.start, length), "end": start + min(place.end, length)}

    return {
        "severity": "error",
        "span": span(problem.place),
        "message": problem.message.encode(errors="replace").decode(),
        "labels": [[span(place), text] for place, text in problem.labels if place.file == file],
        "help": problem.help,
        "is_refusal": False,
    }
