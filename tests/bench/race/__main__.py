"""Times Kiln beside its peers, and prints the tables as Markdown."""

import argparse
import json
import os
import platform
import re
import sys
import time
from importlib import metadata
from pathlib import Path
from typing import Any

from .heats import run_heat, started
from .plot import plot
from .report import report
from .roster import ROSTER
from .workloads import BY_NAME, SHAPES, STANDARD

GROUPS = {"standard": STANDARD, "shapes": SHAPES} | {name: [it] for name, it in BY_NAME.items()}
GROWTH = 10


def _options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="tests/bench/run", description=__doc__)
    add = parser.add_argument
    for flag, names, default in [
        ("--contenders", ROSTER, list(ROSTER)),
        ("--workloads", GROUPS, ["standard", "shapes"]),
    ]:
        add(flag, nargs="+", choices=names, default=default, metavar="NAME", help=" ".join(names))
    add("--rounds", type=int, default=3, help="turns for each contender (default: 3)")
    add("--scale", type=float, default=1.0, help="multiplies each workload's work")
    add("--no-growth", action="store_true", help="skip the runs at ten times the work")
    add("--forms", action="store_true", help="also show every form's time")
    add("--out", type=Path, help="a folder for results.json, report.md and speed.svg")
    add("--again", type=Path, metavar="JSON", help="report these results, and time nothing")
    return parser.parse_args()


def _machine() -> str:
    models = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    installed = {it.name: it.version for it in metadata.distributions()}
    packages = ("kiln", "numpy", "numba", "taichi", "warp-lang", "pyopencl")
    versions = ", ".join(f"{it} {installed[it]}" for it in packages if it in installed)
    cores = len(os.sched_getaffinity(0))
    return f"{cores} cores of {models[0] if models else platform.machine()}, with {versions}"


def _measure(options: argparse.Namespace) -> dict[str, Any]:
    workloads = list(dict.fromkeys(it for name in options.workloads for it in GROUPS[name]))
    contenders = [
        it
        for name, it in ROSTER.items()
        if name in options.contenders and any(work.name in it.workloads for work in workloads)
    ]
    start, results, growth = time.monotonic(), [], []

    def announce(what: str) -> None:
        print(f"{time.monotonic() - start:4.0f} s  {what}", file=sys.stderr)

    with started(contenders) as processes:
        for workload in workloads:
            announce(workload.name)
            results += run_heat(workload, options.scale, processes, options.rounds)
    if "kiln" in options.contenders and not options.no_growth:
        for workload in (it for it in workloads if it in STANDARD):
            announce(f"{workload.name}, growing")
            for scale in (options.scale, GROWTH * options.scale):
                # A new process has a peak of its own.
                with started([ROSTER["kiln"]]) as processes:
                    growth += run_heat(workload, scale, processes, min(options.rounds, 2))
    announce("done")
    return {"machine": _machine(), "results": results, "growth": growth}


def main() -> None:
    options = _options()
    run = json.loads(options.again.read_text()) if options.again else _measure(options)
    text = report(run["machine"], run["results"], run["growth"], options.forms)
    print(text)
    if options.out:
        options.out.mkdir(parents=True, exist_ok=True)
        (options.out / "results.json").write_text(json.dumps(run, indent=1))
        (options.out / "report.md").write_text(text)
        (options.out / "speed.svg").write_text(plot(run["results"]))
    for result in run["results"] + run["growth"]:
        if result["wrong"]:
            sys.exit(f"{result['contender']} gave a wrong result in {', '.join(result['wrong'])}")


main()
