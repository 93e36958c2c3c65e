"""Writes a kernel, its helpers and the values that they capture as one script.

Each function is preceded by its own captured names, and sees no others but those that start with
`_kiln_`. So helpers from different modules and closures never clash.
"""

from __future__ import annotations

import ast
import builtins
import inspect
from bisect import bisect_right
from collections.abc import Callable
from functools import partial
from itertools import accumulate
from types import FrameType, FunctionType, ModuleType
from typing import Any

import numpy as np

from . import _literals, _source
from ._arrays import is_array
from ._errors import CompileError, Locator, Place
from .types import Number, Signature

#: By line of the gathered text: its file, its function and the line that it was.
_Origins = dict[int, tuple[str, str, _source.Line]]


class Compilable:
    """A function with one of Kiln's decorators."""

    #: The decorator's text, which chooses the spelling.
    decorator: str
    #: The types to which a device function converts its arguments and its result.
    conversions: Signature | None = None

    def __init__(self, function: object) -> None:
        function = getattr(function, "py_func", function)
        if not isinstance(function, FunctionType):
            raise TypeError(f"a kernel must be a plain Python function, not {function!r}")
        self.py_func = function
        # Read now, since the file may be edited before the first call.
        self.source_lines = _source.lines_of(function)
        # To Python, `f` in `cpu.f` is an attribute, so no closure holds a local of that name.
        has_stages = "cpu" in _source.outer_names(function.__code__)
        self.frame = _source.defining_frame(function) if has_stages else None


class Watched:
    """Where each captured value was found, to tell whether any has been replaced."""

    ABSENT = object()

    def __init__(self) -> None:
        self.items: list[tuple[dict[str, Any], str, object]] = []
        self.attributes: list[tuple[object, str, object]] = []
        #: Whether something, such as a list, can change without being replaced.
        self.is_volatile = False

    def item(self, holder: dict[str, Any], name: str) -> Any:
        self.items.append((holder, name, holder.get(name, self.ABSENT)))
        return self.items[-1][2]

    def attribute(self, holder: object, name: str) -> Any:
        self.attributes.append((holder, name, self._read(holder, name)))
        return self.attributes[-1][2]

    def _read(self, holder: object, name: str) -> object:
        try:
            return getattr(holder, name)
        except (AttributeError, ValueError):  # An empty cell raises the second.
            return self.ABSENT

    def is_unchanged(self) -> bool:
        return (
            not self.is_volatile
            and all(holder.get(name, self.ABSENT) is it for holder, name, it in self.items)
            and all(self._read(holder, name) is it for holder, name, it in self.attributes)
        )


def _can_change(value: object) -> bool:
    return isinstance(value, list) or (isinstance(value, tuple) and any(map(_can_change, value)))


def _locate(lines: list[str], origins: _Origins, start: int, end: int) -> Place | None:
    starts = [0, *accumulate(len(line.encode()) + 1 for line in lines)]
    at = bisect_right(starts, start) - 1
    if at not in origins:
        return None
    file, function, line = origins[at]
    shift = line.shift - starts[at]
    end = min(end, starts[at + 1] - 1)
    return Place(file, line.number, max(start + shift, 0), max(end + shift, 0), function)


class Gathered:
    """Unless `with_python`, `cpu.` functions are gathered as kernel language."""

    def __init__(self, kernel: Compilable, *, with_python: bool = True) -> None:
        self.watched = Watched()
        #: The kernel's parameters, and then a name for each of `arrays`.
        self.names = list(_parameters(kernel.py_func))
        self.arrays: list[Any] = []
        #: What `cpu.f(...)` may call.
        self.functions: list[Callable[..., Any]] = []
        self._with_python = with_python
        self._lines = list(_literals.PREAMBLE)
        self._origins: _Origins = {}
        #: It holds none of the captured values, and so may be kept for ever.
        self.locate: Locator = partial(_locate, self._lines, self._origins)
        self._aliases: dict[int, str | None] = {}
        self.name = self._function(kernel)
        self.text = "\n".join(self._lines) + "\n"
        self.key = (
            self.text,
            kernel.py_func.__code__.co_filename,
            kernel.py_func.__code__.co_firstlineno,
        )

    def lines_in(self, file: str | None) -> list[int | None]:
        """For each line of the text, the line of `file` that it is."""
        origins = map(self._origins.get, range(len(self._lines)))
        return [it[2].number if it and it[0] == file else None for it in origins]

    def _function(self, given: Compilable | FunctionType) -> str:
        """Writes a function after all that it needs, and gives the name of its `def`."""
        if isinstance(given, Compilable):
            function, lines, decorators = given.py_func, given.source_lines, [given.decorator]
        else:
            function, lines, decorators = given, _source.lines_of(given), []
        self._aliases[id(given)] = None
        source = _source.find(function, lines)
        captured, body = self._captured(function, source, getattr(given, "frame", None))
        parameters = []
        for name, parameter in _parameters(function).items():
            if parameter.default is not parameter.empty:
                captured[f"default_{name}_"] = parameter.default
                name = f"{name}=default_{name}_"
            parameters.append(name)
        own_name = source.node.name if isinstance(source.node, ast.FunctionDef) else "anonymous"
        name = own_name
        if captured.get(name) is given:
            del captured[name]
        while name in captured:
            name += "_"
        # Helpers are written while these are made, and so come before them.
        bindings = [self._binding(*pair) for pair in captured.items()]
        self._lines += ["", *bindings, *decorators]
        # Defaults are in order unless some parameters are keyword-only, which `*` allows for.
        keyword_only = function.__code__.co_kwonlyargcount
        if keyword_only:
            parameters.insert(len(parameters) - keyword_only, "*")
        header = f"def {name}({', '.join(parameters)}):"
        for line in [_source.Line(header, source.node.lineno, source.node.col_offset), *body]:
            self._origins[len(self._lines)] = (source.file, own_name, line)
            self._lines.append(line.text)
        return name

    def _captured(
        self, function: FunctionType, source: _source.Source, frame: FrameType | None
    ) -> tuple[dict[str, Any], list[_source.Line]]:
        """The outer names that a function reads, and its body with `module.name` as one name."""
        code, watched = function.__code__, self.watched
        cells = dict(zip(code.co_freevars, function.__closure__ or (), strict=True))
        outer = {*_source.outer_names(code), *cells} - {*code.co_varnames, *code.co_cellvars}

        def look_up(name: str) -> Any:
            if name in cells:
                return watched.attribute(cells[name], "cell_contents")
            return watched.item(function.__globals__, name)

        parts = source.node.body if isinstance(source.node.body, list) else [source.node.body]
        nodes = [node for part in parts for node in ast.walk(part)]
        used = sorted({node.id for node in nodes if isinstance(node, ast.Name)} & outer)
        captured = {name: it for name in used if (it := look_up(name)) is not Watched.ABSENT}
        taken = {*used, *code.co_varnames, *code.co_cellvars}
        body = {line.number: line for line in source.body}
        joined: dict[ast.expr, str] = {}
        # Inner attributes come first, so that `a.b` has its name before `a.b.c` is seen.
        for node in reversed([node for node in nodes if isinstance(node, ast.Attribute)]):
            owner = node.value.id if isinstance(node.value, ast.Name) else joined.get(node.value)
            if owner == "cpu" and "cpu" in used and "cpu" not in captured:
                nearby = frame.f_locals if frame else {}
                watched.is_volatile |= frame is not None
                found = nearby[node.attr] if node.attr in nearby else look_up(node.attr)
                captured.update(self._stage(node.attr, found))
            elif owner in captured and _is_namespace(captured[owner]):
                line, name = body[node.lineno], f"{owner}_{node.attr}"
                text, start = line.text.encode(), node.col_offset - line.shift
                value = watched.attribute(captured[owner], node.attr)
                written = f"{owner}.{node.attr}".encode()
                if (
                    text.startswith(written, start)
                    and name not in taken
                    and value is not Watched.ABSENT
                ):
                    text = text[:start] + name.encode() + text[start + len(written) :]
                    body[node.lineno] = line._replace(text=text.decode())
                    captured[name], joined[node] = value, name
        return captured, list(body.values())

    def _stage(self, name: str, function: Any) -> dict[str, Any]:
        """The names through which the compiler finds what `cpu.name` calls."""
        if not self._with_python:
            return {} if function is Watched.ABSENT else {name: function}
        if function is Watched.ABSENT:
            function = getattr(builtins, name, None) or getattr(np, name, None)
        if not callable(function):
            return {}
        if function not in self.functions:
            self.functions.append(function)
        return {f"_python_{name}": self.functions.index(function)}

    def _binding(self, name: str, value: Any) -> str:
        self.watched.is_volatile |= _can_change(value)
        if statement := _literals.binding(name, value):
            return statement
        if is_array(value):
            return f'{name} = _kiln_argument("{self._array(name, value)}")'
        if not isinstance(value, Compilable):
            value = getattr(value, "py_func", value)  # One of Numba's own, from `@njit`.
        if isinstance(value, Compilable | FunctionType):
            return f"{name} = {self._helper(value)}"
        kind = f"the module `{value.__name__}`" if isinstance(value, ModuleType) else None
        return f"{name} = _kiln_unusable({kind or f'a value of type `{type(value).__name__}`'!r})"

    def _array(self, name: str, array: object) -> str:
        own = len(self.names) - len(self.arrays)
        for known, other in zip(self.names[own:], self.arrays, strict=True):
            if other is array:
                return known
        name = f"_kiln_{name}"
        while name in self.names or name in ("_kiln_numpy", "_kiln_cuda", "_kiln_argument"):
            name += "_"
        self.names.append(name)
        self.arrays.append(array)
        return name

    def _helper(self, helper: Compilable | FunctionType) -> str:
        if id(helper) not in self._aliases:
            try:
                name = self._function(helper)
            except CompileError:
                # It matters only if the compiler comes to a call of it.
                return '_kiln_unusable("a function that has `*` parameters, or no source")'
            alias = self._aliases[id(helper)] = f"_kiln_{len(self._lines)}"
            self._lines.append(f"{alias} = {name}")
            if isinstance(helper, Compilable) and helper.conversions:
                self._aliases[id(helper)] = self._converting(
                    name, alias, helper, helper.conversions
                )
        return self._aliases[id(helper)] or '_kiln_unusable("a function that calls itself")'

    def _converting(self, name: str, alias: str, helper: Compilable, signature: Signature) -> str:
        def convert(kind: object, text: str) -> str:
            return f"{_literals.expression(kind)}({text})" if isinstance(kind, Number) else text

        names = list(_parameters(helper.py_func))
        call = f"{alias}({', '.join(map(convert, signature.args, names))})"
        self._lines += [helper.decorator, f"def {name}({', '.join(names)}):"]
        self._lines += [f"    return {convert(signature.return_type, call)}", f"{alias}_ = {name}"]
        return f"{alias}_"


def _is_namespace(value: object) -> bool:
    """Whether its attributes are found here, and not by the compiler."""
    is_known = is_array(value) or _literals.binding("_", value)
    return not is_known or (isinstance(value, tuple) and hasattr(value, "_fields"))


def _parameters(function: FunctionType) -> dict[str, inspect.Parameter]:
    parameters = dict(inspect.signature(function, follow_wrapped=False).parameters)
    if any(it.kind in (it.VAR_POSITIONAL, it.VAR_KEYWORD) for it in parameters.values()):
        raise CompileError(f"`{function.__name__}` has a `*` parameter; name each one")
    return parameters
