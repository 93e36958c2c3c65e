"""A run's tables, as Markdown."""

import math
from collections.abc import Iterable, Iterator

from .heats import Result
from .scores import GPU_STYLE, GPU_STYLE_FAST, TAICHI, Scores, Side, best_time
from .workloads import COMPUTE_BOUND, SHAPES, STANDARD, STREAMING

KILN, KILN_FAST, EXECUTOR = ("kiln",), ("kiln-fast",), ("kiln-executor",)
#: A column's sides: with default math, and then with fast math.
COLUMNS: dict[str, list[Side]] = {
    "Kiln native": [KILN, KILN_FAST],
    "Kiln executor": [EXECUTOR],
    "Kiln on PoCL": [("kiln-opencl",)],
    "NumPy": [("numpy",)],
    "Numba": [("numba",), ("numba-fast",)],
    "Taichi": [TAICHI],
    "Warp": [("warp",), ("warp-fast",)],
    "PoCL": [("pocl",), ("pocl-fast",)],
}
_STANDARD, _SHAPES = [it.name for it in STANDARD], [it.name for it in SHAPES]


def table(head: list[str], rows: Iterable[list[str]]) -> str:
    """Nothing, if there are no rows."""
    lines = [head, ["---"] * len(head), *rows]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines) if len(lines) > 2 else ""


def _number(value: float) -> str:
    return "-" if math.isnan(value) else f"{value:.0f}" if value >= 100 else f"{value:#.3g}"


def _times(scores: Scores, workloads: list[str]) -> str:
    workloads = [it for it in workloads if it in scores.workloads]
    columns = {
        title: [[scores.time(workload, side) for side in sides] for workload in workloads]
        for title, sides in COLUMNS.items()
    }
    columns = {
        title: cells
        for title, cells in columns.items()
        if not all(math.isnan(it) for cell in cells for it in cell)
    }
    rows = (
        [f"`{workload}`", *(" / ".join(map(_number, cells[at])) for cells in columns.values())]
        for at, workload in enumerate(workloads)
    )
    return table(["ms, default / fast math", *columns], rows)


def _goals(scores: Scores) -> Iterator[tuple[str, float, float | None]]:
    """Each is a speed-up, with the least that is aimed at."""
    for math_kind, kiln, gpu_style, numba in [
        ("default math", KILN, GPU_STYLE, ("numba",)),
        ("fast math", KILN_FAST, GPU_STYLE_FAST, ("numba-fast",)),
    ]:
        peers = (*gpu_style, *numba, "numpy")
        for title, workloads, side, goal in [
            ("Standard ten, over the best of Taichi, Warp and PoCL", _STANDARD, gpu_style, 3),
            ("Standard ten, over Numba", _STANDARD, numba, 2),
            ("`black_scholes`, over the best peer", ["black_scholes"], peers, 4),
            ("`mandelbrot`, over the best peer", ["mandelbrot"], peers, 4),
            ("Other shapes, over the best peer", _SHAPES, peers, None),
        ]:
            yield f"{title}, {math_kind}", scores.mean_ratio(workloads, side, kiln), goal
        ratios = [(scores.ratio(it, peers, kiln), it) for it in scores.workloads]
        if ratios := [it for it in ratios if not math.isnan(it[0])]:
            ratio, worst = min(ratios)
            yield f"The worst, `{worst}`, over the best peer, {math_kind}", ratio, 1 / 1.2
    by_hand, ours = ("pocl",), ("kiln-opencl",)
    no_product = [it for it in _STANDARD if it != "matmul"]
    for title, workloads, over, under, goal in [
        ("Executor over NumPy, standard ten but `matmul`", no_product, ("numpy",), EXECUTOR, 1),
        ("Executor over NumPy, other shapes", _SHAPES, ("numpy",), EXECUTOR, None),
        ("Executor over native, standard ten", _STANDARD, KILN, EXECUTOR, 1 / 4),
        ("Executor over native, other shapes", _SHAPES, KILN, EXECUTOR, None),
        ("Generated OpenCL over hand-written, standard ten", _STANDARD, by_hand, ours, 1 / 1.1),
        ("Generated OpenCL over hand-written, other shapes", _SHAPES, by_hand, ours, None),
    ]:
        yield title, scores.mean_ratio(workloads, over, under), goal
    for name in STREAMING:
        ceiling = ("memory", "memory-non-temporal")
        yield f"`{name}` over the memory's ceiling", scores.ratio(name, ceiling, KILN), 0.85
    for name in COMPUTE_BOUND:
        ratio = scores.ratio(name, ("kiln-1-core",), ("kiln-2-cores",))
        yield f"`{name}`, two cores over one", ratio, 1.8


def _ratios(scores: Scores) -> str:
    rows = (
        [title, f"{ratio:.2f}"]
        + (["", ""] if goal is None else [f"{goal:.2f}", "yes" if ratio >= goal else "**no**"])
        for title, ratio, goal in _goals(scores)
        if not math.isnan(ratio)
    )
    return table(
        ["Speed, as a geometric mean where there are several", "Ratio", "Goal", "Met"], rows
    )


def _bandwidth(scores: Scores, results: list[Result]) -> str:
    sides = [("memory",), ("memory-non-temporal",), KILN, EXECUTOR]
    sizes = {it["workload"]: it["array_bytes"] for it in results if it["contender"] == "memory"}
    rows = (
        [f"`{name}`", *(_number(size / 1e6 / scores.time(name, side)) for side in sides)]
        for name, size in sizes.items()
    )
    head = ["GB/s", "C, plain stores", "C, non-temporal stores", "Kiln native", "Kiln executor"]
    return table(head, rows)


def _growth(growth: list[Result]) -> str:
    def row(small: Result, large: Result) -> list[str]:
        def megabytes(result: Result) -> str:
            return f"{result['array_bytes'] / 1e6:.0f} / {result['peak_bytes'] / 1e6:.0f}"

        work, taken = large["work"] / small["work"], best_time(large) / best_time(small)
        return [
            f"`{small['workload']}`",
            f"{work:.1f}x",
            f"{taken:.1f}x",
            megabytes(small),
            megabytes(large),
        ]

    head = ["Kiln native, grown", "Work", "Time", "MB of arrays / at the peak", "The same, grown"]
    return table(head, map(row, growth[::2], growth[1::2]))


def _forms(results: list[Result]) -> str:
    rows = (
        [f"`{it['workload']}`", it["contender"], form, _number(min(rounds))]
        for it in results
        for form, rounds in it["times"].items()
    )
    return table(["Workload", "Contender", "Form", "ms"], rows)


def report(machine: str, results: list[Result], growth: list[Result], shows_forms: bool) -> str:
    scores = Scores(results)
    parts = [
        f"Measured on {machine}. No figure is from a GPU.",
        _forms(results) if shows_forms else "",
        _times(scores, _STANDARD),
        _times(scores, _SHAPES),
        _ratios(scores),
        _bandwidth(scores, results),
        _growth(growth),
    ]
    return "\n\n".join(filter(None, parts)) + "\n"
