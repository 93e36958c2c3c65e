"""A run as an SVG picture: each contender's time as a multiple of Kiln's."""

import math

from .heats import Result
from .report import COLUMNS, KILN
from .scores import Scores

#: Okabe and Ito's colours, with a shape each so that the picture reads in grey too.
MARKS = {
    "Kiln executor": ("#000000", "M-4-4 4 4M-4 4 4-4"),
    "NumPy": ("#0072b2", "M-4-4h8v8h-8z"),
    "Numba": ("#d55e00", "M-4.5 0a4.5 4.5 0 1 0 9 0a4.5 4.5 0 1 0-9 0"),
    "Taichi": ("#009e73", "M0-5 5 4h-10z"),
    "Warp": ("#cc79a7", "M0 5 5-4h-10z"),
    "PoCL": ("#e69f00", "M0-5.5 5.5 0 0 5.5-5.5 0z"),
}
WIDTH, LEFT, RIGHT, TOP, ROW = 760, 120, 730, 70, 22


def _text(x: float, y: float, words: str, anchor: str = "start") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}">{words}</text>'


def _line(x1: float, y1: float, x2: float, y2: float, colour: str) -> str:
    return f'<path d="M{x1:.1f} {y1:.1f} {x2:.1f} {y2:.1f}" stroke="{colour}"/>'


def _mark(title: str, x: float, y: float) -> str:
    colour, path = MARKS[title]
    return (
        f'<path transform="translate({x:.1f} {y})" d="{path}" fill="{colour}" stroke="{colour}"/>'
    )


def plot(results: list[Result]) -> str:
    scores = Scores(results)
    points = [
        (title, row, math.log2(ratio))
        for row, workload in enumerate(scores.workloads)
        for title in MARKS
        if not math.isnan(ratio := scores.ratio(workload, COLUMNS[title][0], KILN))
    ]
    powers = [power for _, _, power in points]
    low, high = math.floor(min([-1, *powers])), math.ceil(max([1, *powers]))
    bottom = TOP + ROW * len(scores.workloads)

    def x_of(power: float) -> float:
        return LEFT + (RIGHT - LEFT) * (power - low) / (high - low)

    def y_of(row: int) -> int:
        return TOP + ROW * row + ROW // 2

    heading = "Time as a multiple of Kiln's native tier, with default math. Right of 1 is slower."
    parts = ['<rect width="100%" height="100%" fill="white"/>', _text(LEFT, 22, heading)]
    for at, title in enumerate(MARKS):
        parts += [_mark(title, LEFT + 5 + 105 * at, 46), _text(LEFT + 16 + 105 * at, 50, title)]
    for row, workload in enumerate(scores.workloads):
        y = y_of(row)
        parts += [_line(LEFT, y, RIGHT, y, "#eee"), _text(LEFT - 12, y + 4, workload, "end")]
    for power in range(low, high + 1):
        x, colour = x_of(power), "#ddd" if power else "#000"
        parts += [
            _line(x, TOP, x, bottom, colour),
            _text(x, bottom + 18, f"{2**power:g}", "middle"),
        ]
    parts += [_mark(title, x_of(power), y_of(row)) for title, row, power in points]
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{bottom + 30}" '
        'font-family="sans-serif" font-size="12">\n' + "\n".join(parts) + "\n</svg>\n"
    )
