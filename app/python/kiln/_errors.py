"""Kiln's exceptions, and the engine's errors as exceptions that point into the user's files."""

from __future__ import annotations

import ast
import builtins
import linecache
from collections.abc import Callable
from typing import Any, NamedTuple


class KilnError(Exception):
    """The base of Kiln's own exceptions, and a fault for which Python has none."""


class CompileError(KilnError):
    """A kernel cannot be compiled for these arguments, or for this device."""


class DeviceError(KilnError, RuntimeError):
    """A device is missing or has failed."""


class UnsupportedError(KilnError, NotImplementedError):
    """Numba has this, and Kiln does not."""


class ShortcutFailure(Exception):
    """The extension raises this, with the engine's error as JSON."""


class Place(NamedTuple):
    """Part of a line. Columns count bytes of UTF-8, as Python's own do."""

    file: str
    line: int
    start: int
    end: int
    function: str


class Problem(NamedTuple):
    message: str
    help: str | None
    place: Place | None
    labels: list[tuple[Place, str]]

    def render(self) -> str:
        lines = [self.message]
        for place, label in [*([(self.place, "")] if self.place else []), *self.labels]:
            text = linecache.getline(place.file, place.line).rstrip().replace("\t", " ").encode()
            before, marked = text[: place.start].lstrip(), text[place.start : place.end]
            width, count = (len(part.decode(errors="replace")) for part in (before, marked))
            lines.append(f'  File "{place.file}", line {place.line}, in {place.function}')
            lines.append("    " + text.lstrip().decode())
            lines.append(f"    {' ' * width}{'^' * count} {label}".rstrip())
        return "\n".join(lines + ([f"help: {self.help}"] if self.help else []))


Locator = Callable[[int, int], Place | None]

_PLAIN: dict[str, type[Exception]] = {
    "argument": ValueError,
    "memory": MemoryError,
    "device": DeviceError,
    "link": DeviceError,
}


def problems_of(error: BaseException) -> list[Problem]:
    """What the engine said, if the exception came from it."""
    return list(getattr(error, "_kiln_problems", []))


def from_engine(
    failure: dict[str, Any], locate: Locator | None, kernels: dict[int, Locator] | None = None
) -> Exception:
    """`locate` finds the place for a span of the called kernel's text, and `kernels` of any."""
    [(kind, detail)] = failure.items()
    if kind == "thread" and kernels:
        locate, detail = kernels[detail[0]], detail[1]
    if kind in _PLAIN:
        return _PLAIN[kind](detail)
    problems = [_problem(it, locate) for it in (detail if kind == "compile" else [detail])]
    error: Exception
    if kind == "compile":
        error = CompileError("\n\n".join(problem.render() for problem in problems))
    else:
        error = _fault(problems[0])
    vars(error)["_kiln_problems"] = problems
    return error


def _problem(diagnostic: dict[str, Any], locate: Locator | None) -> Problem:
    def place(span: dict[str, int]) -> Place | None:
        return locate(span["start"], span["end"]) if locate and span["end"] else None

    labels = [(found, text) for span, text in diagnostic["labels"] if (found := place(span))]
    return Problem(diagnostic["message"], diagnostic["help"], place(diagnostic["span"]), labels)


def _fault(problem: Problem) -> Exception:
    name, _, rest = problem.message.partition(": ")
    kind = getattr(builtins, name, None)
    # Unicode's errors and groups of exceptions need more than a message.
    is_plain = isinstance(kind, type) and issubclass(kind, Exception)
    kind = kind if is_plain and not name.startswith(("Unicode", "ExceptionGroup")) else None
    message = rest if kind else problem.message
    error: Exception = (kind or KilnError)(problem._replace(message=message, place=None).render())
    return _raised_at(error, problem.place) if problem.place else error


def _raised_at(error: Exception, place: Place) -> Exception:
    """Ends the traceback in the kernel, as if Python had run it, by raising from its line."""
    statement = ast.parse("raise error")
    for node in ast.walk(statement):
        vars(node).update(lineno=place.line, end_lineno=place.line)
        vars(node).update(col_offset=place.start, end_col_offset=max(place.start, place.end))
    code = compile(statement, place.file, "exec").replace(co_name=place.function)
    try:
        exec(code, {"error": error})
    except Exception:
        pass
    return error.with_traceback(error.__traceback__ and error.__traceback__.tb_next)
